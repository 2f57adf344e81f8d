"""How each link has fared against its own past: a few numbers for each, and its dips. docs/baseline.md has the method.

Levels and losses are logarithms of GB/s. All is worked out as the ticks come, since the ticks are not kept.
"""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbtui.record.codec import DamagedError
from tbtui.record.packing import pack, unpack
from tbtui.record.totals import Floats, Singles

Mask = NDArray[np.bool_]

# A link's first ticks show what is usual for it. After that, so many weigh in its level and its scatter.
LEARNING_TICKS, _MEMORY_TICKS = 16, 48
# A spell begins with a tick that lacks so much, and so many times the scatter. It lasts while half of that is lacking.
_LOW, _LOW_SCATTERS = -np.log(0.89), 4
# What makes a spell a dip. Its ticks' losses must also add up to so many times the scatter.
_DIP_LOSS, _DIP_SECONDS, _DIP_ITERATIONS, _DIP_SCATTERS = -np.log(0.82), 2.0, 5, 12
# A link runs up a debt while it is more than a twentieth below its early level, and pays it off otherwise.
_TOLERATED, _MOST_DEBT = 0.05, 0.3
# What nearly all links of a round lack at once is the job's doing.
_FEWEST_FOR_A_LULL, _SPARED = 3, 0.15
# A pause of the job pulls at a level no more than that.
_FURTHEST_STEP = 1.0
# Of each link: the first ones and the latest.
KEPT_DIPS = 4


class Tracks(NamedTuple):
    """By slot."""

    ticks: Singles
    began: Singles
    early: Singles
    level: Singles
    # The mean distance of a tick from the level.
    scatter: Singles
    debt: Singles
    debt_since: Singles
    # Of the spell of low ticks that it is in. Its seconds leave out other rounds' turns.
    spell_ticks: Singles
    spell_since: Singles
    spell_seconds: Singles
    spell_losses: Singles
    spell_iterations: Singles

    @property
    def spell_loss(self) -> Singles:
        return (self.spell_losses / np.maximum(self.spell_ticks, 1)).astype(np.float32)

    @property
    def is_behind(self) -> Mask:
        """Its latest ticks were all below its early level."""
        return self.debt > _MOST_DEBT - _TOLERATED / 2

    def has_been_low(self, seconds: float) -> Mask:
        return (self.spell_seconds >= seconds) & (self.spell_iterations >= _DIP_ITERATIONS)

    @property
    def in_dip(self) -> Mask:
        deep: Mask = (self.spell_loss >= _DIP_LOSS) & (self.spell_losses >= _DIP_SCATTERS * self.scatter)
        return deep & self.has_been_low(_DIP_SECONDS)


class Dips(NamedTuple):
    """Those that are over, in the order in which they ended."""

    slot: Floats
    # It is the link's first, second and so on.
    number: Floats
    start: Floats
    end: Floats
    seconds: Floats
    level: Floats
    loss: Floats


class Course:
    def __init__(self) -> None:
        self._table = np.zeros((len(Tracks._fields), 1), dtype=np.float32)
        self._used = 1
        # Replaced, never changed.
        self._dips = np.zeros((len(Dips._fields), 0))
        self._t = 0.0
        # For how many seconds all links of a round were slow together, and when that first happened.
        self.lull = (0.0, 0.0)

    @property
    def t(self) -> float:
        """Of the last tick."""
        return self._t

    @property
    def tracks(self) -> Tracks:
        return Tracks(*self._table[:, : self._used])

    @property
    def dips(self) -> Dips:
        return Dips(*self._dips)

    def extend(self, slots: slice) -> None:
        if slots.stop > self._table.shape[1]:
            self._table = np.pad(self._table, ((0, 0), (0, slots.stop)))
        self._used = slots.stop

    def resume(self, t: float) -> None:
        """The next tick begins here, so that a time without load counts for nothing."""
        self._t = t

    def add(self, t: float, slots: NDArray[np.intp], samples: Floats, gbps: Floats) -> None:
        """A tick's count, sum, minimum and maximum, and its GB/s, for the links that have a sample in it."""
        start, self._t = min(self._t, t), t
        if not self._table[0, slots].any():
            # Most rounds of a sweep have no second tick.
            self._table[:2, slots] = np.array([[1], [start]])
            return
        count, total, _, longest = samples
        # The tick without its slowest iteration.
        rest = (count > 1) & (total > longest)
        ns = np.where(rest, (total - longest) / np.maximum(count - 1, 1), total / count)
        logs = np.log(gbps * total / count / ns).astype(np.float32)
        table = self._table[:, slots]
        own = Tracks(*table)
        settled = own.ticks > LEARNING_TICKS
        loss = (own.level - logs) * settled
        shared = _shared(loss)
        loss -= max(shared, 0)
        # A tick of one iteration may be a pause.
        if count.min() > 1 and _shared((own.early - logs) * settled) >= _DIP_LOSS:
            seconds, since = self.lull
            self.lull = seconds + t - start, since if seconds else start

        low = loss > np.maximum(_LOW, _LOW_SCATTERS * own.scatter) / (1 + (own.spell_ticks > 0))
        if (over := ~low & (own.spell_ticks > 0)).any():
            self._keep(Tracks(*table[:, over]), slots[over], start)
            table[Tracks._fields.index("spell_ticks") :, over] = 0
        if low.any():
            # However the delay was spread, at least so many iterations took a tenth longer than usual.
            limit = 1.1 * ns * np.exp(-np.where(low, loss, 0))
            slow = np.clip((total - count * limit) / np.maximum(longest - limit, 1e-9), 0, count)
            own.spell_since[low & (own.spell_ticks == 0)] = start
            for row, more in ((own.spell_seconds, t - start), (own.spell_losses, loss), (own.spell_iterations, slow)):
                np.add(row, more, out=row, where=low)
            own.spell_ticks[low] += 1
        _follow(own, logs, shared, low, t)
        self._table[:, slots] = table

    def packed(self) -> tuple[bytes, bytes]:
        return pack(self._table[:, : self._used]), pack(self._dips)

    def unpacked(self, t: float, tracks: bytes, dips: bytes, lull: tuple[float, float]) -> "Course":
        course = copy.copy(self)
        course._table = unpack(tracks, self._table, range(self._used, self._used + 1))
        course._dips = unpack(dips, self._dips, range(KEPT_DIPS * self._used))
        course._t, course.lull = t, lull
        slots = course.dips.slot
        if not (np.isfinite(course._table).all() and np.isfinite(course._dips).all()):
            raise DamagedError("no numbers")
        if ((slots < 0) | (slots >= self._used)).any():
            raise DamagedError("no such series")
        return course

    def copy(self) -> "Course":
        course = copy.copy(self)
        course._table = self._table[:, : self._used].copy()
        return course

    def _keep(self, own: Tracks, slots: NDArray[np.intp], end: float) -> None:
        if not (dipped := own.in_dip).any():
            return
        before, counts = self.dips, np.zeros(self._used)
        np.maximum.at(counts, before.slot.astype(np.intp), before.number)
        ends = np.full(len(slots), end)
        new = [slots, counts[slots] + 1, own.spell_since, ends, own.spell_seconds, own.level, own.spell_loss]
        superseded = (before.number >= KEPT_DIPS) & np.isin(before.slot, slots[dipped])
        self._dips = np.hstack([self._dips[:, ~superseded], np.array(new)[:, dipped]])


def _shared(loss: Singles) -> float:
    """What nearly all links lack, or if it is negative, what they have gained."""
    if len(loss) < _FEWEST_FOR_A_LULL:
        return 0
    spared = int(_SPARED * len(loss))
    least, most = np.sort(loss)[[spared, -1 - spared]].tolist()
    return float(max(least, 0) + min(most, 0))


def _follow(own: Tracks, logs: Singles, shared: float, low: Mask, t: float) -> None:
    """The level stands still in a spell, and an outlier moves it no more than an ordinary tick."""
    settled = own.ticks > LEARNING_TICKS
    reach = np.where(settled, np.maximum(_LOW_SCATTERS * own.scatter, np.float32(_TOLERATED)), np.inf)
    step = np.clip(logs + shared - own.level, -reach, reach)
    weight = ~low / np.clip(own.ticks, 1, _MEMORY_TICKS)
    own.scatter[:] += (np.abs(step) * (own.ticks > 1) - own.scatter) * weight
    own.level[:] += (step - min(shared, _FURTHEST_STEP)) * weight
    np.copyto(own.early, own.level, where=~settled)
    np.clip(own.debt + (own.early - logs - _TOLERATED) * settled, 0, _MOST_DEBT, out=own.debt)
    own.debt_since[own.debt == 0] = t
    own.ticks[:] += 1
