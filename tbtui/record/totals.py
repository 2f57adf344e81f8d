"""Running count, sum, minimum and maximum of every series of a run."""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbtui.record.events import Number

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]

# Slot 0 never has a sample, so that "no such series" can be looked up like any other.
NO_SLOT = 0

_BYTES, _COUNT, _SUM, _MIN, _MAX, _LATEST = range(6)
_EMPTY = np.array([[np.nan], [0], [0], [np.nan], [np.nan], [np.nan]])


class Rates(NamedTuple):
    """GB/s by slot: NaN where nothing was measured."""

    now: Floats
    avg: Floats
    min: Floats
    max: Floats
    samples: Floats
    # The durations themselves, of every kind of series.
    mean_ns: Floats
    min_ns: Floats
    max_ns: Floats
    # The slots whose figures a table marks.
    blamed: frozenset[int] = frozenset()


class Totals:
    """A column, or slot, per series."""

    def __init__(self) -> None:
        self._table = _EMPTY.copy()
        self._used = 1

    @property
    def slots(self) -> int:
        return self._used

    @property
    def sizes(self) -> Floats:
        """By slot, the bytes of a sample."""
        return self._table[_BYTES, : self._used]

    @property
    def latest(self) -> Floats:
        """By slot, the GB/s of its last tick."""
        return self._table[_LATEST, : self._used]

    def extend(self, sizes: list[float]) -> slice:
        """New slots, for series that move `sizes` bytes a sample (NaN for those that move none)."""
        slots = slice(self._used, self._used + len(sizes))
        if slots.stop > self._table.shape[1]:
            self._table = np.hstack([self._table, np.repeat(_EMPTY, slots.stop, axis=1)])
        self._table[_BYTES, slots] = sizes
        self._used = slots.stop
        return slots

    def gbps(self, slots: slice, samples: Floats) -> Floats:
        return _ratio(self._table[_BYTES, slots] * samples[0], samples[1])

    def add(self, slots: slice, samples: Floats) -> Floats:
        """Take in rows of count, sum, minimum and maximum. Returns their GB/s."""
        part = self._table[:, slots]
        count, total, low, high = samples
        seen = count > 0
        counts, sums, least, most = part[_COUNT:_LATEST]
        counts += count
        np.add(sums, total, out=sums, where=seen)
        np.fmin(least, low, out=least, where=seen)
        np.fmax(most, high, out=most, where=seen)
        gbps = self.gbps(slots, samples)
        self.set_latest(slots, gbps)
        return gbps

    def restore(self, slots: slice, samples: Floats) -> None:
        part = self._table[:, slots]
        latest = part[_LATEST].copy()
        part[_COUNT:] = _EMPTY[_COUNT:]
        self.add(slots, samples)
        part[_LATEST] = latest

    def take_bytes(self, slot: int, size: int) -> None:
        self._table[_BYTES, slot] = (self._table[_BYTES, slot] - size) or np.nan

    def set_latest(self, slots: slice, gbps: Floats) -> None:
        # As precise as the history, and as a checkpoint has it.
        np.copyto(self._table[_LATEST, slots], gbps.astype(np.float32), where=~np.isnan(gbps))

    def rows(self, slots: slice) -> list[list[Number]]:
        """Count, sum, minimum and maximum, as a tick holds them."""
        rows = np.nan_to_num(self._table[_COUNT:_LATEST, slots])
        return [(row.astype(np.int64) if (row % 1 == 0).all() else row).tolist() for row in rows]

    def mean(self, slot: int) -> float:
        count: float = self._table.item(_COUNT, slot)
        return self._table.item(_SUM, slot) / count if count else np.nan

    def rates(self) -> Rates:
        size, count, total, shortest, longest, latest = self._table[:, : self._used]
        # Durations are averaged and then inverted. A byte per nanosecond is 1 GB/s.
        average = _ratio(size * count, total)
        least, most = (np.where(ns > 0, ns, np.nan) for ns in (shortest, longest))
        gbps = latest.copy(), average, _ratio(size, longest), _ratio(size, shortest)
        return Rates(*gbps, count.copy(), _ratio(total, count), least, most)

    def copy(self) -> "Totals":
        totals = copy.copy(self)
        totals._table = self._table[:, : self._used].copy()
        return totals


def _ratio(moved: Floats, ns: Floats) -> Floats:
    return moved / np.where(ns > 0, ns, np.nan)
