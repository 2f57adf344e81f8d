"""Every series over the whole run, in bounded memory: the latest ticks as they are, and older ones in spans."""

import copy
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from tbtui.record.spans import Span, joined, summed
from tbtui.record.totals import NO_SLOT, Floats, Singles

# The latest ticks are kept up to so many, or so many values. A reader goes through them again after each jump.
_RECENT_TICKS, RECENT_VALUES, _FEWEST_RECENT = 600, 150_000, 4
_BATCH_TICKS, _BATCH_VALUES = 32, 2**17
# A span stays open until it stands for so many ticks of each series. That bounds its share of the record.
_TICKS_A_SPAN = 32
_MOST_SPANS, _MOST_COLUMNS, _FEWEST_SPANS = 256, 600_000, 24
# In a span, the aggregate of whichever round ran has the slot that no series has.
AGGREGATE = NO_SLOT


class Curve(NamedTuple):
    """By time, oldest first: the mean, and the least and the most of single iterations. NaN where there was none."""

    times: Floats
    mean: Floats
    low: Floats
    high: Floats


class Moment(NamedTuple):
    """A tick, or progress within an iteration, which has no samples."""

    t: float
    round: int
    slots: slice
    gbps: Singles
    samples: Singles | None = None
    # The samples of the round's aggregate as if each had moved one byte, so that those of unlike rounds add up.
    aggregate: Singles | None = None

    def column(self, slot: int) -> Singles | None:
        if self.samples is not None and self.slots.start <= slot < self.slots.stop:
            return self.samples[:, slot - self.slots.start]
        return self.aggregate if slot == AGGREGATE else None


class Timeline:
    def __init__(self) -> None:
        # Replaced, never changed, so that snapshots can share them.
        self.recent: tuple[Moment, ...] = ()
        self.spans: tuple[Span, ...] = ()
        # How many values the newest span stands for, while it is open.
        self.filling = 0
        # Slots from this one on are in no span yet.
        self.folded_slots = 0
        self._values = 0
        self._by_round: dict[int, list[Singles]] | None = None

    def add(self, moment: Moment) -> None:
        self.recall(moment)
        if len(self.recent) < _RECENT_TICKS + _BATCH_TICKS and self._values < RECENT_VALUES:
            return
        count = values = 0
        while count < _BATCH_TICKS and values < _BATCH_VALUES and count < len(self.recent):
            count, values = count + 1, values + len(self.recent[count].gbps)
        left = len(self.recent) - count
        if left >= _RECENT_TICKS or (left >= _FEWEST_RECENT and self._values - values >= RECENT_VALUES):
            batch, self.recent, self._values = self.recent[:count], self.recent[count:], self._values - values
            self._fold(batch)

    def recall(self, moment: Moment) -> None:
        """Takes in one that is known to be among the recent."""
        self.recent, self._by_round = (*self.recent, moment), None
        self._values += len(moment.gbps)

    def latest(self, round_id: int) -> list[Singles]:
        """GB/s by series, in each of the round's recent moments."""
        if self._by_round is None:
            by_round = defaultdict(list)
            for moment in self.recent:
                by_round[moment.round].append(moment.gbps)
            self._by_round = by_round
        return self._by_round.get(round_id, [])

    def durations(self, slot: int) -> Curve:
        """In ns. A tick stands at its end, and a span at its middle."""
        ticks = [moment for moment in self.recent if moment.samples is not None]
        times = [(span.start + span.end) / 2 for span in self.spans] + [tick.t for tick in ticks]
        columns = [span.column(slot) for span in self.spans] + [tick.column(slot) for tick in ticks]
        table = np.full((len(times), 4), np.nan)
        if found := [at for at, column in enumerate(columns) if column is not None]:
            table[found] = [columns[at] for at in found]
        count, total, shortest, longest = np.where(table > 0, table, np.nan).T
        mean = total / count
        return Curve(np.array(times), mean, np.minimum(shortest, mean), np.maximum(longest, mean))

    def rates(self, slot: int, size: float) -> Curve:
        times, mean, shortest, longest = self.durations(slot)
        return Curve(times, size / mean, size / longest, size / shortest)

    def copy(self) -> "Timeline":
        return copy.copy(self)

    def _fold(self, batch: tuple[Moment, ...]) -> None:
        parts = [(moment.slots, moment.samples) for moment in batch if moment.samples is not None]
        slots = max(moment.slots.stop for moment in batch)
        # A round that is new has cost the record more than its span will, and may never run again.
        worth = sum(samples.shape[1] for _, samples in parts) + _TICKS_A_SPAN * max(slots - self.folded_slots, 0)
        whole = slice(AGGREGATE, AGGREGATE + 1)
        parts += [(whole, moment.aggregate[:, None]) for moment in batch if moment.aggregate is not None]
        spans = list(self.spans)
        span = summed(spans[-1].end if spans else batch[0].t, batch[-1].t, parts, slots)
        if self.filling:
            span = joined(spans.pop(), span)
        self.filling, self.folded_slots = self.filling + worth, max(self.folded_slots, slots)
        if not self.filling or self.filling >= _TICKS_A_SPAN * (span.width - 1):
            span, self.filling = span.rounded(), 0
        self.spans = _thinned([*spans, span])


def _thinned(spans: list[Span]) -> tuple[Span, ...]:
    """Joins the neighbours that are shortest for their age. The newest span may be open, and is left alone."""
    while len(spans) > _MOST_SPANS or (
        len(spans) > _FEWEST_SPANS and sum(span.width for span in spans) > _MOST_COLUMNS
    ):
        starts, ends = np.array([(span.start, span.end) for span in spans[:-1]]).T
        ages = np.abs(spans[-1].end - starts[:-1]) + 1e-3
        at = int(np.argmin((ends[1:] - starts[:-1]) / np.sqrt(ages)))
        spans[at : at + 2] = [joined(*spans[at : at + 2]).rounded()]
    return tuple(spans)
