"""The decisions of a round's first rank: when to tick, to check the data, to move on and to end."""

import math
import time
from collections.abc import Callable
from enum import IntFlag

from tbtui.plan.job import Plan

_SHORTEST_TICK_SECONDS = 0.1
RECORD_BYTES_PER_SECOND = 200e6 / 3600
# The rest is for checkpoints, telemetry and the other lines.
_TICK_BYTES_PER_SECOND = 0.8 * RECORD_BYTES_PER_SECOND
_CHECK_SECONDS = 2.0
_VISIT_SECONDS = 1.0
# Visits are shorter where a pass over all rounds would take longer than this.
_PASS_SECONDS = 30.0


class Step(IntFlag):
    TICK = 1
    CHECK = 2
    LEAVE = 4
    END = 8
    # The visit is left for an order, and taken up again after it.
    HALT = 16


LEAVE_ROUND = Step.TICK | Step.CHECK | Step.LEAVE
END_RUN = LEAVE_ROUND | Step.END


class Pace:
    def __init__(self, plan: Plan, interval: float | None, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._started = clock()
        self._interval = interval
        self.enter_phase(plan)

    def enter_phase(self, plan: Plan) -> None:
        """Its duration counts from the start of the run, like the clock."""
        interval = self._interval
        self._iterations = plan.values["NUM_ITERATIONS"]
        self._check_seconds = 0 if plan.values["ALWAYS_VALIDATE"] > 0 else _CHECK_SECONDS
        self._rounds = len(plan.rounds)
        self._endless = plan.later is not None
        self._duration = plan.duration or math.inf
        self._share_seconds = max(self._duration - self.t, 0) / self._rounds
        self._visits = 0
        self._tick_seconds = interval or _SHORTEST_TICK_SECONDS
        self._line_seconds = interval or 0.0

    @property
    def t(self) -> float:
        return round(self._clock() - self._started, 3)

    @property
    def out_of_time(self) -> bool:
        return self.t >= self._duration

    @property
    def is_last_visit(self) -> bool:
        # Every round is measured at least once, even when the time is up.
        return self._visits >= self._rounds and (self.out_of_time or bool(self._iterations and not self._endless))

    def enter_round(self, seconds: float | None = None) -> None:
        """Every rank counts the rounds, since any may lead one. `seconds` take the place of NUM_ITERATIONS."""
        self._visits += 1
        self._seconds = seconds
        self._done = self._timed_ns = 0
        self._spent = 0.0

    def begin_timing(self) -> None:
        """After a halt, what the visit has done before still counts."""
        self._ticked = self._checked = self.t
        self._entered = self._ticked - self._spent

    def after_iteration(self, ns: int, halts: bool = False) -> Step:
        now = self.t
        self._done += 1
        self._timed_ns += ns
        if self.out_of_time or self._visit_is_over(now):
            return END_RUN if self.is_last_visit else LEAVE_ROUND
        if halts:
            self._spent = now - self._entered
            return LEAVE_ROUND | Step.HALT

        step = Step(0)
        if now - self._checked >= self._check_seconds:
            self._checked = now
            step |= Step.CHECK
        if now - self._ticked >= self._tick_seconds:
            self._ticked = now
            step |= Step.TICK
        return step

    def note_tick(self, line_bytes: int) -> None:
        """Long lines come less often, so that the record's growth has a bound."""
        self._line_seconds = self._interval or line_bytes / _TICK_BYTES_PER_SECOND
        self._tick_seconds = self._interval or max(_SHORTEST_TICK_SECONDS, self._line_seconds)

    def _visit_is_over(self, now: float) -> bool:
        if self._seconds:
            return now - self._entered >= self._seconds
        if self._iterations > 0:
            return self._done >= self._iterations
        if self._iterations < 0:
            return self._timed_ns >= -self._iterations * 1e9
        # A visit ends on a tick, so that leaving adds no line to the record.
        visit = max(min(_VISIT_SECONDS, _PASS_SECONDS / self._rounds), self._line_seconds)
        visit = min(visit, self._share_seconds)
        due = now - self._ticked >= min(self._tick_seconds, visit)
        return (self._rounds > 1 or self._endless) and now - self._entered >= visit and due
