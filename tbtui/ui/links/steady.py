"""Keeps a long table still while its figures only tremble: for the eye, and for a slow line. News shows at once."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tbtui.record.links import Slots
from tbtui.record.totals import Floats
from tbtui.ui.drawing.canvas import Span
from tbtui.ui.state.frame import Frame

Cells = list[list[Span]]

_ROWS_A_SECOND = 12
# A figure that has moved by such a share is news, and so is a row that is so far out of order.
_NEWS, _FAR_OUT_OF_ORDER = 0.1, 0.2
# Less disorder is mended after so many seconds, unless it is slight.
_SORT_SECONDS, _SLIGHT = 10, 0.01


class SteadyOrder:
    def __init__(self) -> None:
        self._order: Slots = np.arange(0)
        self._links = self._order
        self._sorted_at = 0.0

    def sort(self, links: Slots, keys: Floats, t: float) -> Slots:
        """`keys` are by link, and `t` is the run's time."""
        if not (np.array_equal(links, self._links) and self._still_holds(keys[self._order], t)):
            self._order, self._links, self._sorted_at = links[np.argsort(keys[links], kind="stable")], links, t
        return self._order

    def _still_holds(self, keys: Floats, t: float) -> bool:
        keys = np.nan_to_num(keys, nan=1e300, neginf=-1e300, posinf=1e299)
        slack = (_SLIGHT if t - self._sorted_at > _SORT_SECONDS else _FAR_OUT_OF_ORDER) * np.abs(keys)
        return bool((np.maximum.accumulate(keys) - keys <= slack).all())


class _Row(NamedTuple):
    cells: Cells
    figures: tuple[float, ...]
    t: float


class SteadyRows:
    """Rows without news take turns, the oldest first."""

    def __init__(self) -> None:
        self._rows: dict[int, _Row] = {}
        self._t = 0.0

    def cells(self, frame: Frame, links: list[int], in_hand: int | None, make: Callable[[int], Cells]) -> list[Cells]:
        t, held = frame.run.t, self._rows
        due = set()
        if turns := int((t - self._t) * _ROWS_A_SECOND):
            self._t = t
            due = set(sorted((link for link in links if link in held), key=lambda link: held[link].t)[:turns])
        self._rows = {}
        for link in links:
            row, figures = held.get(link), _figures(frame, link)
            is_due = row and row.t != t and (link in due or link == in_hand)
            if not row or is_due or not all(map(_are_alike, row.figures, figures)):
                row = _Row(make(link), figures, t)
            self._rows[link] = row
        return [row.cells for row in self._rows.values()]


def _figures(frame: Frame, link: int) -> tuple[float, ...]:
    sides = (frame.direct, frame.nic)
    return tuple(float(by[link]) for s in sides for by in (s.shown, s.min, s.expected, s.baseline, s.blamed, s.failed))


def _are_alike(before: float, now: float) -> bool:
    return abs(now - before) <= _NEWS * before or (math.isnan(before) and math.isnan(now))
