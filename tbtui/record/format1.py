"""Checkpoints of format 1 have no history. A coarse one follows from how the totals grew between them."""

import math
from itertools import islice
from typing import BinaryIO

import numpy as np

from tbtui.record import checkpoints
from tbtui.record.events import Checkpoint
from tbtui.record.round_state import require
from tbtui.record.run import Run
from tbtui.record.spans import Span, summed
from tbtui.record.timeline import AGGREGATE, Timeline
from tbtui.record.totals import Floats

# Less than this is read through, which keeps every tick.
_LEAST_JUMP_BYTES = 2**20
# Starting a few before the goal leaves ticks for the sparklines.
_CHECKPOINTS_BACK = 2
_SPANS = 48


def starts(file: BinaryIO, after: int, until: float) -> list[Checkpoint]:
    """Those that are worth a jump from the offset `after`, the best first."""
    found = checkpoints.backwards(file, after + _LEAST_JUMP_BYTES, until)
    return list(islice(found, _CHECKPOINTS_BACK - 1, _CHECKPOINTS_BACK + 1))


def restore_history(file: BinaryIO, run: Run, last: Checkpoint) -> None:
    """Of a run that has just taken in `last`."""
    ends = (last.offset * part // _SPANS for part in range(1, _SPANS))
    found = (next(checkpoints.backwards(file, 0, math.inf, before), last) for before in ends)
    spread = {checkpoint.offset: checkpoint for checkpoint in (*found, last)}
    spans, start, before = [], 0.0, np.zeros((2, run.totals.slots))
    for _, checkpoint in sorted(spread.items()):
        sums = before.copy()
        for total in checkpoint.totals:
            require(total.round in run.rounds, "no such round")
            state = run.rounds[total.round]
            sums[:, state.slots] = state.samples(total)[:2]
            if not state.ticks and any(total.n):
                run.rounds[total.round] = state._replace(ticks=1, began=start)
        spans.append(_span(run, start, checkpoint.t, sums - before))
        start, before = checkpoint.t, sums
    run.aggregates.clear()
    run.times = Timeline()
    run.times.spans, run.times.folded_slots = tuple(spans), run.totals.slots


def _span(run: Run, start: float, end: float, grown: Floats) -> Span:
    """Its slowest and fastest iterations are not known."""
    totals, slots = run.totals, slice(0, run.totals.slots)
    totals.set_latest(slots, totals.gbps(slots, grown))
    whole = [state.aggregate_slot for state in run.rounds.values() if totals.sizes[state.aggregate_slot] > 0]
    grown[:, AGGREGATE] = grown[0, whole] @ totals.sizes[whole], grown[1, whole].sum()
    samples = np.vstack([grown, np.full_like(grown, np.nan)]).astype(np.float32)
    return summed(start, end, [(slots, samples)], totals.slots)
