"""How far a run has come, and how long it has still to go."""

import math
from typing import NamedTuple

from tbtui.record.events import Round
from tbtui.record.run import RoundState, Run

# The first moments are mostly set-up, and foretell nothing.
_LEAST_SECONDS = 1.0


class Outlook(NamedTuple):
    # The round that was measured last, counted from 1.
    number: int
    rounds: int | None
    # Every round has been measured, and the run cycles on.
    repeats: bool
    seconds_left: float | None
    # The time comes from the pace so far, and not from a limit.
    is_estimate: bool
    # Of the whole run, from 0 to 1. None if it has no end in sight.
    share: float | None


def outlook(run: Run) -> Outlook | None:
    """None before the first tick and after the end."""
    if run.end or run.active is None:
        return None
    header, states = run.header, list(run.rounds.values())
    position = list(run.rounds).index(run.active)
    is_open = header.endless and not run.has_begun_again
    rounds = header.most_rounds if is_open else run.planned_rounds
    cycles = not is_open and (header.endless or _number(run, "NUM_ITERATIONS") == 0)
    # A reader that starts at a checkpoint has the checks of earlier visits, but not their ticks.
    repeats = cycles and len(states) > 1 and bool(states[-1].ticks or states[-1].checks)
    done = position + _share_of_visit(run, states[position])
    by_pace = _by_pace(run, states, done, rounds) if rounds and not repeats else None
    sweep_limit, spent = _number(run, "SWEEP_TIME_LIMIT") * header.endless, run.t - run.began
    limits = [header.duration, sweep_limit and run.began + sweep_limit]
    by_limit = min((limit - run.t for limit in limits if limit), default=None)

    if by_limit is None:
        left = None if cycles else by_pace
    elif by_pace is None:
        left = max(by_limit, 0)
    elif cycles or (by_limit <= 0 and not header.endless):
        # Every round is measured once, even when the time is up.
        left = max(by_limit, by_pace)
    else:
        left = max(min(by_limit, by_pace), 0)
    if left is not None:
        share: float | None = spent / (spent + left) if left else 1
    else:
        share = min(done / rounds, 1) if rounds and not (cycles and (repeats or rounds == 1)) else None
    return Outlook(position + 1, rounds, repeats, left, left == by_pace, share)


def _number(run: Run, name: str) -> int:
    value = run.header.setting(name)
    return value if isinstance(value, int) else 0


def _share_of_visit(run: Run, state: RoundState) -> float:
    wanted, slot = _number(run, "NUM_ITERATIONS"), state.aggregate_slot or state.slots.start
    count, ns, *_ = (sum(row) for row in run.totals.rows(slice(slot, slot + 1)))
    return min(count / wanted if wanted > 0 else ns / 1e9 / -wanted, 1) if wanted else 1


def _by_pace(run: Run, states: list[RoundState], done: float, rounds: int) -> float | None:
    spent = float(run.seconds_under_load())
    if spent < _LEAST_SECONDS or not done:
        return None
    left, iterations = max(rounds - done, 0), _number(run, "NUM_ITERATIONS")
    seconds = spent / done * left
    if run.header.size == 0 and iterations > 0:
        # In a size sweep the bytes of the last rounds outweigh all the rest.
        sizes = [_bytes_of(state.round) for state in states]
        begun = math.ceil(done)
        surplus = max(sum(sizes[begun:]) - sum(sizes[:begun]) / begun * left, 0)
        timed = (state for state in states if state.round.operations and state.ticks)
        calls = (state.round.operations[0].bytes / run.totals.mean(state.slots.start) for state in timed)
        fastest = max((0, *calls, *(gbps for _, gbps in run.aggregates))) * 1e9
        seconds += surplus * (iterations + _number(run, "NUM_WARMUPS")) / fastest if fastest else 0
    return seconds


def _bytes_of(round_: Round) -> int:
    """Its operations run side by side, so one stands for all."""
    return sum(one.moved_bytes for one in round_.transfers) + sum(one.bytes for one in round_.operations[:1])
