"""Ticks that are too old to keep, summed up over stretches of time."""

import contextlib
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tbtui.record.codec import DamagedError
from tbtui.record.events import Stretch
from tbtui.record.packing import pack, unpack
from tbtui.record.totals import Singles

# Rows: the slot, and the count, sum, minimum and maximum of its samples.
_ROWS = 5
# A float32 holds whole numbers up to here.
_MOST_SLOTS = 2**24
_BYTE_ROWS = np.zeros((4 * _ROWS, 0), dtype=np.uint8)
# So many of a float32's 23 bits are given up, which is at most 0.025%, so that it packs well.
_DROPPED_BITS = 12


class Span:
    """Never changed. One that comes from a record is unpacked only when it is looked at."""

    def __init__(self, start: float, end: float, content: Singles | Stretch) -> None:
        self.start, self.end, self._content = start, end, content
        self.width = content.width if isinstance(content, Stretch) else content.shape[1]

    @classmethod
    def of(cls, line: Stretch, slots: int) -> "Span":
        if line.width > slots or zlib.crc32(line.table) != line.crc:
            raise DamagedError("not the table that was written")
        return cls(line.start, line.end, line)

    @property
    def table(self) -> Singles:
        """A column for each slot that has a sample, in their order."""
        if isinstance(content := self._content, Stretch):
            content = self._content = _unpacked(content)
        return content

    def column(self, slot: int) -> Singles | None:
        table = self.table
        at = table[0].searchsorted(np.float32(slot))
        return table[1:, at] if at < table.shape[1] and table[0, at] == slot else None

    def rounded(self) -> "Span":
        table = self.table.copy()
        bits = table[1:].view(np.uint32)
        bits[:] = (bits + (1 << _DROPPED_BITS - 1)) >> _DROPPED_BITS << _DROPPED_BITS
        return Span(self.start, self.end, table)

    def packed(self) -> Stretch:
        planes = pack(self.table.astype("<f4").view(np.uint8).reshape(_ROWS, -1, 4).transpose(0, 2, 1))
        return Stretch(self.start, self.end, self.width, zlib.crc32(planes), planes)


def _unpacked(line: Stretch) -> Singles:
    """One that makes no sense leaves a gap in the curves."""
    with contextlib.suppress(DamagedError):
        planes = unpack(line.table, _BYTE_ROWS, range(line.width + 1)).reshape(_ROWS, 4, -1)
        table: Singles = np.stack([planes[:, byte] for byte in range(4)], axis=2).view("<f4")[:, :, 0]
        if ((table[0] >= 0) & (table[0] < _MOST_SLOTS)).all():
            return table
    return np.zeros((_ROWS, 0), dtype=np.float32)


def summed(start: float, end: float, parts: Sequence[tuple[slice | NDArray[np.intp], Singles]], slots: int) -> Span:
    """Each part is some slots and their samples, which are 0, 0, NaN and NaN where there are none."""
    total = np.full((_ROWS, slots), np.nan, dtype=np.float32)
    total[0], total[1:3] = np.arange(slots), 0
    for where, samples in parts:
        total[1:3, where] += samples[:2]
        total[3, where] = np.fmin(total[3, where], samples[2])
        total[4, where] = np.fmax(total[4, where], samples[3])
    return Span(start, end, total.compress(total[1] > 0, axis=1))


def joined(early: Span, late: Span) -> Span:
    parts = [(span.table[0].astype(np.intp), span.table[1:]) for span in (early, late)]
    return summed(early.start, late.end, parts, 1 + max(int(slots.max(initial=0)) for slots, _ in parts))
