"""The axes of a plot. Their ends are round numbers, so that the picture stands still while a run grows."""

import math
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np

from tbtui.record.totals import Floats
from tbtui.units import format_clock

_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200)
_LEAST_SECONDS = 4
_CELLS_A_CLOCK, _CELLS_A_SIZE = 12, 7
_HEADROOM = 1.02


class Axis(NamedTuple):
    low: float
    high: float
    labels: dict[float, str]
    is_log: bool = False

    def share(self, values: Floats | float) -> Floats:
        """How far along they lie, from 0 to 1."""
        scale: Callable[..., Floats] = np.log if self.is_log else np.asarray
        found: Floats = (scale(values) - scale(self.low)) / (scale(self.high) - scale(self.low))
        return found


def from_zero(top: float, lines: int) -> Axis:
    """For a plot of so many lines, its other axis included. No two labels share one."""
    top = top * _HEADROOM if top > 0 else 1
    least = top / min(max(lines // 3, 3), 8, max(lines - 3, 1))
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(decade * factor for factor in (1, 2, 2.5, 5, 10) if decade * factor >= least)
    marks = [step * number for number in range(math.ceil(top / step) + 1)]
    return Axis(0, marks[-1], {mark: f"{mark:g}" for mark in marks})


def of_time(start: float, stop: float, cells: int, grows: bool) -> Axis:
    """One that grows ends at its next label."""
    stop = max(stop, start + (_LEAST_SECONDS if grows else 1e-3))
    least = (stop - start) / max(cells // _CELLS_A_CLOCK, 1)
    step = next(step for steps in (_CLOCK_STEPS, count(86400, 86400)) for step in steps if step >= least)
    stop = math.ceil(stop / step) * step if grows else stop
    marks = range(math.ceil(start / step) * step, int(stop) + 1, step)
    return Axis(start, stop, {mark: format_clock(mark) for mark in marks})


def of_values(values: list[int], show: Callable[[int], str]) -> Axis:
    """Those that were measured are its labels, as far as they fit."""
    return Axis(min(values), max(max(values), min(values) + 1), {one: show(one) for one in sorted(values)})


def of_sizes(sizes: list[int], show: Callable[[int], str], cells: int) -> Axis:
    """Logarithmic. Its labels are evenly spaced, as far as the sizes are."""
    stride = math.ceil(len(sizes) / max(cells // _CELLS_A_SIZE, 1))
    return of_values(sizes, show)._replace(labels={size: show(size) for size in sorted(sizes)[::stride]}, is_log=True)
