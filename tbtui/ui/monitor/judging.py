"""Keeps a verdict up with a run that moves, off the screen's thread and at a small share of a core."""

import time
from collections.abc import Callable

from tbtui.record.run import Run
from tbtui.verdict.findings import Verdict
from tbtui.verdict.judge import Judge

_LEAST_REST_SECONDS, _MOST_REST_SECONDS = 0.5, 30
_REST_FACTOR = 100


class Judging:
    """`begin` and `finish` are for the screen's thread, and `judge` for another one between them."""

    def __init__(self, judge: Judge, clock: Callable[[], float] = time.monotonic) -> None:
        self._judge = judge
        self._clock = clock
        self._busy = False
        self._version: object = None
        self._rest_until = 0.0
        self._costs = (0.0, 0.0)

    def begin(self, version: object, urgent: bool) -> bool:
        """Whether a verdict is due. `version` changes whenever the run does."""
        if self._busy or version == self._version or (self._clock() < self._rest_until and not urgent):
            return False
        self._busy, self._version = True, version
        return True

    def judge(self, run: Run) -> Verdict:
        began = time.thread_time()
        verdict = self._judge.verdict(run)
        self._costs = self._costs[1], time.thread_time() - began
        return verdict

    def finish(self) -> None:
        # The first verdict also takes in the plan, and says nothing of what the next will cost.
        rest = max(_LEAST_REST_SECONDS, _REST_FACTOR * min(self._costs))
        self._rest_until = self._clock() + min(rest, _MOST_REST_SECONDS)
        self._busy = False
