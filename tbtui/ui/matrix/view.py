"""Where the user is in one layer: the zoom, the part in sight, and the cursor."""

import numpy as np
from textual.geometry import clamp

from tbtui.record.links import Slots
from tbtui.report.heat.heat_layers import Layer
from tbtui.ui.matrix.zoom import Zoom, zooms


class View:
    def __init__(self, layer: Layer) -> None:
        self.layer = layer
        # Ends, not groups, so that it stays in its place through a zoom or a resize.
        self.cursor = (0, 0)
        self.depth = 0
        self.zooms: list[Zoom] = []
        self.rows = self.columns = range(0)
        self._fitted: object = None
        self._places: tuple[object, Slots] = (None, np.arange(0))

    @property
    def zoom(self) -> Zoom:
        return self.zooms[self.depth]

    @property
    def cell(self) -> tuple[int, int]:
        """The cursor's row and column in the whole map."""
        row, column = self.zoom.axis.group_of[list(self.cursor)].tolist()
        return row, column

    @property
    def key(self) -> tuple[object, ...]:
        return self.zoom, self.rows, self.columns

    @property
    def places(self) -> Slots:
        if self._places[0] != self.key:
            self._places = self.key, self.zoom.axis.places(self.rows, self.columns)
        return self._places[1]

    def change_layer(self, layer: Layer) -> None:
        """The cursor stays on its ends, if the other layer has them."""
        names = [self.layer.ends[end] for end in self.cursor]
        row, column = (layer.ends.index(name) if name in layer.ends else 0 for name in names)
        self.layer, self.cursor = layer, (row, column)

    def fit(self, width: int, height: int, has_halves: bool) -> None:
        if self._fitted != (self.layer, width, height, has_halves):
            self._fitted = self.layer, width, height, has_halves
            was_closest = 0 < self.depth == len(self.zooms) - 1
            self.zooms = zooms(self.layer, width, height, has_halves)
            self.zoom_to(len(self.zooms) if was_closest else self.depth)

    def zoom_to(self, depth: int) -> None:
        self.depth = clamp(depth, 0, len(self.zooms) - 1)
        self.rows = self.columns = range(0)

    def point_at(self, transfer: int) -> None:
        self.cursor = int(self.layer.rows[transfer]), int(self.layer.columns[transfer])

    def go_to(self, row: int, column: int) -> None:
        axis = self.zoom.axis
        self.cursor = axis.starts[clamp(row, 0, axis.count - 1)], axis.starts[clamp(column, 0, axis.count - 1)]

    def scroll(self) -> None:
        """As little as keeps the cursor in sight. After a jump or a zoom, it is in the middle."""

        def window(before: range, at: int, size: int) -> range:
            is_near = before and before.start - 1 <= at <= before.stop
            start = clamp(before.start, at - size + 1, at) if is_near else at - size // 2
            start = clamp(start, 0, self.zoom.axis.count - size)
            return range(start, start + size)

        self.rows, self.columns = map(window, (self.rows, self.columns), self.cell, self.zoom.shape)

    def cells_at(self, x: int, y: int) -> list[tuple[int, int]]:
        """Under a character, counted from the first in sight. It may hold two."""
        zoom = self.zoom
        column, half = (x - zoom.corner[0]) // zoom.width, 2 * (y - zoom.corner[1])
        rows = dict.fromkeys((half // zoom.halves, (half + 1) // zoom.halves))
        return [(row, column) for row in rows if 0 <= row < len(self.rows) and 0 <= column < len(self.columns)]
