"""Where a ring's nodes and arrows go.

Four or more members that fit in two rows form a rectangle. Any other ring snakes down the panel, and its
last hop returns to the first member up the left margin.
"""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Point = tuple[int, int]

_MARGIN = 3
_LONGEST_HOP = 26


@dataclass(frozen=True)
class NodeShape:
    boxed: bool
    node_width: int
    nic: bool

    @property
    def node_height(self) -> int:
        return 3 if self.boxed else 1

    @property
    def hop_width(self) -> int:
        """Room for a figure, its mark and the arrowhead, and for `NIC 100.0↓` below them."""
        return 10 if self.boxed or self.nic else 7

    @property
    def row_gap(self) -> int:
        return 2 if self.boxed else 3 if self.nic else 1

    def row_width(self, nodes: int, hop_width: int | None = None) -> int:
        return nodes * self.node_width + (nodes - 1) * (hop_width or self.hop_width)

    def least_width(self, members: int) -> int:
        """For the ring's flattest layout."""
        if members >= 4:
            return self.row_width(-(-members // 2))
        return _MARGIN + max(self.row_width(members), self.node_width // 2 + self.hop_width + 2)


class Route(NamedTuple):
    """A hop: the corners of its line, ending at the arrowhead, and the stretch that holds its figure."""

    points: list[Point]
    label_y: int
    label_from: int
    label_width: int
    align: str


class RingLayout:
    def __init__(self, members: int, shape: NodeShape, width: int) -> None:
        self.shape = shape
        self.nodes: list[Point] = []
        rectangle = members >= 4 and shape.least_width(members) <= width
        if rectangle:
            self._place_rectangle(members, width)
        else:
            self._place_snake(members, width)
        self.routes = [self._route(src, dst) for src, dst in zip(self.nodes, self.nodes[1:], strict=False)]
        self.routes.append(self._route(self.nodes[-1], self.nodes[0]) if rectangle else self._way_back())
        lowest_figure = max(route.label_y for route in self.routes) + shape.nic
        self.height = max(self.nodes[-1][1] + shape.node_height, lowest_figure + 1)

    @cached_property
    def figures(self) -> NDArray[np.intp]:
        """By hop, the column and the line of its figure's middle."""
        return np.array([(route.label_from + route.label_width // 2, route.label_y) for route in self.routes])

    def between(self, top: int, bottom: int) -> range:
        """The members that reach into these lines, themselves or with their hops."""
        reach = self.shape.node_height + self.shape.row_gap
        return range(*(bisect_left(self.nodes, y, key=itemgetter(1)) for y in (top - reach, bottom)))

    def _place_rectangle(self, members: int, width: int) -> None:
        upper, lower = -(-members // 2), members // 2
        span = min(width, self.shape.row_width(upper, _LONGEST_HOP)) - self.shape.node_width
        span -= span % (upper - 1)
        left = (width - span - self.shape.node_width) // 2
        below = self.shape.node_height + self.shape.row_gap
        self.nodes += [(left + span * i // (upper - 1), 0) for i in range(upper)]
        self.nodes += [(left + span - span * i // (lower - 1), below) for i in range(lower)]

    def _place_snake(self, members: int, width: int) -> None:
        shape, room = self.shape, width - _MARGIN
        most = max((room + shape.hop_width) // (shape.node_width + shape.hop_width), 1)
        columns = -(-members // -(-members // most))
        hop = min(max((room - columns * shape.node_width) // max(columns - 1, 1), shape.hop_width), _LONGEST_HOP)
        used = max(shape.row_width(columns, hop), shape.least_width(1) - _MARGIN)
        left = _MARGIN + max(room - used, 0) // 2
        for position in range(members):
            row, column = divmod(position, columns)
            column = columns - 1 - column if row % 2 else column
            self.nodes.append((left + column * (shape.node_width + hop), row * (shape.node_height + shape.row_gap)))

    def _route(self, src: Point, dst: Point) -> Route:
        shape = self.shape
        if src[1] == dst[1]:
            y = src[1] + shape.node_height // 2
            first, last = min(src[0], dst[0]) + shape.node_width, max(src[0], dst[0]) - 1
            ends = [(first, y), (last, y)]
            rightwards = dst[0] > src[0]
            return Route(ends if rightwards else ends[::-1], y, first + (not rightwards), last - first, "center")
        x = src[0] + shape.node_width // 2
        first, last = min(src[1], dst[1]) + shape.node_height, max(src[1], dst[1]) - 1
        # The line starts in the cell under or over its node, so that even a hop of one cell has a direction.
        ends = [(x, first - 1), (x, last)] if dst[1] > src[1] else [(x, last + 1), (x, first)]
        return self._beside(ends, x, max(last - 1, first))

    def _way_back(self) -> Route:
        shape = self.shape
        (first_x, _), (last_x, last_y) = self.nodes[0], self.nodes[-1]
        x, margin, middle = last_x + shape.node_width // 2, first_x - _MARGIN, shape.node_height // 2
        y = last_y + shape.node_height + (shape.nic and not shape.boxed)
        points = [
            (x, last_y + shape.node_height - 1),
            (x, y),
            (margin, y),
            (margin, middle),
            (first_x - 1, middle),
        ]
        if x - margin > shape.hop_width + 2:
            return Route(points, y, margin + 1, x - margin - 1, "center")
        return Route(points, y, x + 2, shape.hop_width, "left")

    def _beside(self, points: list[Point], x: int, y: int) -> Route:
        """The figure goes on the side that faces the middle of the ring."""
        if x == self.nodes[0][0] + self.shape.node_width // 2:
            return Route(points, y, x + 2, self.shape.hop_width, "left")
        return Route(points, y, x - 1 - self.shape.hop_width, self.shape.hop_width, "right")
