"""A round within a run, and whether the lines about it fit."""

import math
import struct
from collections import Counter
from collections.abc import Set
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from tbtui.record.codec import DamagedError
from tbtui.record.events import NOMINAL_BYTES, Progress, Round, Tick
from tbtui.record.links import Slots
from tbtui.record.parts import SHORTEST_NS
from tbtui.record.timeline import Moment
from tbtui.record.totals import NO_SLOT, Floats, Totals

# The sum, minimum and maximum of a series without a sample.
_UNSEEN = np.array([[0], [np.nan], [np.nan]])


class RoundState(NamedTuple):
    """Replaced, never changed, so that snapshots can share it."""

    round: Round
    slots: slice
    aggregate: int | None
    # The positions of its series of bandwidth.
    links: Slots
    checks: int = 0
    ticks: int = 0
    # The time of its first tick.
    began: float = math.nan
    # Its first iterations, if they were asked for, each in ns by series. NaN is no sample.
    iterations: tuple[Floats, ...] = ()

    @property
    def aggregate_slot(self) -> int:
        return NO_SLOT if self.aggregate is None else int(self.slots.start + self.aggregate)

    def executor_slots(self) -> dict[tuple[str, str], int]:
        """By `Transfer.engine`. An executor with one transfer has that transfer's figures."""
        transfers, uses = self.round.transfers, Counter(t.engine for t in self.round.transfers if not t.laps)
        slots = dict.fromkeys(uses, NO_SLOT)
        for slot, series in enumerate(self.round.series, self.slots.start):
            if series.transfer is not None and series.kind in ("bandwidth", "executor"):
                engine = transfers[series.transfer].engine
                if series.kind == "executor" or uses[engine] == 1:
                    slots[engine] = slot
        return slots

    def samples(self, tick: Tick) -> Floats:
        rows = (tick.n, tick.sum, tick.min, tick.max)
        width = len(self.round.series)
        require(all(len(row) == width for row in rows), "not an entry per series")
        try:
            # Several times as fast as NumPy is with lists.
            packed = b"".join(struct.Struct(f"{width}q").pack(*row) for row in rows)
        except struct.error:
            samples = np.array(rows, dtype=np.float64)
            return np.where(samples < SHORTEST_NS, 0, samples)
        return np.frombuffer(packed, np.int64).reshape(len(rows), width).astype(np.float64)

    def moment(self, t: float, totals: Totals, samples: Floats, gbps: Floats) -> Moment:
        kept, aggregate = samples.astype(np.float32), None
        if not (seen := samples[0] > 0).all():
            kept[1:, ~seen] = _UNSEEN
        if self.aggregate is not None and (size := totals.sizes[self.aggregate_slot]) > 0:
            aggregate = (kept[:, self.aggregate] * [size, 1, 1 / size, 1 / size]).astype(np.float32)
        return Moment(t, self.round.id, self.slots, gbps.astype(np.float32), kept, aggregate)

    def progress(self, progress: Progress) -> Moment:
        gbps = np.full(len(self.round.series), np.nan, dtype=np.float32)
        require(len(progress.series) == len(progress.bytes) == len(progress.ns), "lists of unlike length")
        require(max(progress.series, default=0) < len(gbps), "no such series")
        gbps[progress.series] = np.divide(progress.bytes, progress.ns)
        return Moment(progress.t, progress.round, self.slots, gbps)


def check_round(round_: Round, devices: Set[str]) -> None:
    named = {name for transfer in round_.transfers for name in (transfer.src, transfer.dst)}
    named.update(transfer.exe for transfer in round_.transfers)
    named.update(spot.device for transfer in round_.transfers for spot in transfer.more_src + transfer.more_dst)
    named.update(name for ring in round_.rings for name in ring.members)
    named.update(series.device for series in round_.series if series.device)
    named.update(name for operation in round_.operations for name in operation.devices)
    require(named <= devices, "no such device")
    positions = [series.transfer or 0 for series in round_.series if series.transfer is not None]
    positions += [transfer.partner for transfer in round_.transfers if transfer.partner is not None]
    require(max(positions, default=-1) < len(round_.transfers), "no such transfer")
    require(not (round_.transfers and round_.operations), "transfers beside operations")
    operations = [series.operation for series in round_.series if series.operation is not None]
    require(max(operations, default=-1) < len(round_.operations), "no such operation")


def with_shared_parts(round_: Round) -> Round:
    """A sweep draws its many rounds from few transfers, and each line has its own copy of them."""
    return replace(round_, transfers=list(map(_shared, round_.transfers)), series=list(map(_shared, round_.series)))


@lru_cache(maxsize=2**13)
def _shared(part: Any) -> Any:
    return part


def bytes_per_sample(round_: Round) -> list[float]:
    """By series. NaN for those that are no bandwidth."""
    transfers = round_.transfers
    by_engine: Counter[tuple[str, str]] = Counter()
    for transfer in transfers:
        by_engine[transfer.engine] += transfer.moved_bytes
    sizes = [math.nan] * len(round_.series)
    for position, series in enumerate(round_.series):
        if series.kind == "aggregate":
            sizes[position] = by_engine.total()
        elif series.transfer is not None and series.kind == "bandwidth":
            sizes[position] = transfers[series.transfer].bytes
        elif series.transfer is not None and series.kind == "executor":
            sizes[position] = by_engine[transfers[series.transfer].engine]
        elif series.operation is not None:
            sizes[position] = round_.operations[series.operation].bytes
    return [size or NOMINAL_BYTES for size in sizes]


def require(holds: bool, problem: str) -> None:
    if not holds:
        raise DamagedError(problem)
