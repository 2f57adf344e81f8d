"""How large a map's cells are and how many hosts each holds, from the whole map down to figures."""

from typing import NamedTuple

from tbtui.report.heat.heat_layers import Layer
from tbtui.report.heat.heat_map import UNFOLDED, Axis
from tbtui.ui.drawing.canvas import host_label

CORNER = "src\\dst"
# Of a figure with its cursor and its mark: rounded, and as the tables have it.
LEAST_FIGURE_WIDTH, FIGURE_WIDTH = 5, 7
_WIDEST_CELL, _TALLEST_CELL = 13, 3
_FOLD_STEP = 4
# The box, and the line about the cursor.
_SIDE_CELLS, _OTHER_LINES = 4, 3


class Zoom(NamedTuple):
    axis: Axis
    # The labels take so many cells at the left, and so many lines on top.
    stub: int
    head: int
    # The room for the map.
    columns: int
    lines: int
    # Of a cell. Its height is in half lines.
    width: int = 1
    halves: int = 1

    @property
    def has_figures(self) -> bool:
        return self.halves > 1 and self.width >= LEAST_FIGURE_WIDTH

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and the columns in sight."""
        rows, columns = 2 * self.lines // self.halves, self.columns // self.width
        return max(min(rows, self.axis.count), 1), max(min(columns, self.axis.count), 1)

    @property
    def corner(self) -> tuple[int, int]:
        return _SIDE_CELLS // 2 + self.stub, 1 + self.head

    def line_of(self, row: int) -> int:
        """The middle one of a row, counted from the first in sight."""
        return self.corner[1] + (row * self.halves + (self.halves - 1) // 2) // 2


def zooms(layer: Layer, width: int, height: int, has_halves: bool) -> list[Zoom]:
    """The first shows all, and the last has a figure for each pair."""
    host_width = max(len(host_label(host, max(width // 6, 4))) for host in set(layer.hosts))
    end_width = max(map(len, layer.ends))

    def room(axis: Axis) -> Zoom:
        # One cell is for the cursor's mark.
        stub = 1 + min(max(host_width + (0 if axis.fold else 1 + end_width), len(CORNER)), width // 3)
        head = 1 if axis.fold else 2
        return Zoom(axis, stub, head, max(width - _SIDE_CELLS - stub, 1), max(height - _OTHER_LINES - head, 1))

    def most(zoom: Zoom) -> int:
        return min(zoom.columns, zoom.lines * (1 + has_halves))

    finest = whole = room(Axis(layer, UNFOLDED))
    if len(layer.ends) > most(finest):
        whole = room(Axis.by_hosts(layer, most(room(Axis(layer, 1)))))
    steps = [_filling(whole)]
    fold = whole.axis.fold
    while fold:
        fold = max(fold // _FOLD_STEP, 1) if fold > 1 else UNFOLDED
        steps.append(room(Axis(layer, fold))._replace(width=2, halves=2))
    if steps[-1].axis.fold or steps[-1].halves == 1 or steps[-1].width < FIGURE_WIDTH:
        steps.append(finest._replace(width=FIGURE_WIDTH, halves=2))
    return steps


def _filling(zoom: Zoom) -> Zoom:
    width, lines = min(zoom.columns // zoom.axis.count, _WIDEST_CELL), zoom.lines // zoom.axis.count
    if not lines:
        return zoom._replace(width=min(width, 3))
    # A figure needs a middle line.
    return zoom._replace(width=width, halves=2 * (_TALLEST_CELL if lines >= _TALLEST_CELL and width > 8 else 1))
