"""Keeps noise from repainting a map. With another `view`, after a leap, or in a run that stands, all is exact."""

from collections.abc import Callable

import numpy as np

from tbtui.record.totals import Floats
from tbtui.report.heat.heat_map import Cells
from tbtui.ui.state.frame import Frame

_NOISE = 0.1


class Calm:
    def __init__(self, flows_on: Callable[[Frame], bool]) -> None:
        """`flows_on` says whether what was drawn of that frame may stay."""
        self._flows_on = flows_on
        self._cells: tuple[object, Frame, Cells] | None = None
        self._figures: tuple[object, Frame, Floats] | None = None

    def cells(self, frame: Frame, view: object, cells: Cells) -> Cells:
        if self._cells and self._cells[0] == view and self._flows_on(self._cells[1]):
            cells = cells.steadied(self._cells[2])
        self._cells = view, frame, cells
        return cells

    def figures(self, frame: Frame, view: object, values: Floats) -> Floats:
        """All are renewed together now and then, and one that really moves at once."""
        if self._figures and self._figures[0] == view and self._flows_on(self._figures[1]):
            _, frame, held = self._figures
            values = np.where(np.abs(values - held) < _NOISE * held, held, values)
        self._figures = view, frame, values
        return values
