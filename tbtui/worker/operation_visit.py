"""A visit to a round of operations. A sample is the time of one call, from many in a row on the slowest rank."""

import math
from collections import defaultdict

import numpy as np

from tbtui.engine.operations import Runner, Wrong
from tbtui.errors import UsageError
from tbtui.plan.options import OPTIONS
from tbtui.record.events import Ending, Notice, Round, WrongResult
from tbtui.worker.samples import Tally
from tbtui.worker.team import Team
from tbtui.worker.visit import Venue, Visit

_MOST_CALLS = 5000


class OperationVisit(Visit):
    def __init__(self, venue: Venue, crew: Team, round_: Round, runner: Runner) -> None:
        super().__init__(venue, crew, round_, Tally(list(range(len(round_.series)))))
        self._runner = runner
        self._skipped = venue.skipped
        self._calls = venue.values["NUM_SUBITERATIONS"]

    def run(self) -> Ending | None:
        if self._round.id not in self._skipped:
            try:
                self._work = self._crew.attempt(lambda: self._runner.prepare(self._round, self._crew))
            except UsageError as refusal:
                self._skip(refusal)
            else:
                return super().run()
        return "stopped" if self._mail.stop_wanted else "done" if self._pace.is_last_visit else None

    def _skip(self, refusal: UsageError) -> None:
        self._skipped.add(self._round.id)
        if self._crew.leads:
            self._mail.post(Notice(self._pace.t, "warning", f"{self._round.operations[0].title} is skipped: {refusal}"))

    def _get_ready(self) -> None:
        """Finds how many calls make a sample so long that starting and awaiting them no longer counts."""
        wanted = 1e6 * self._values.get("MIN_SAMPLE_MS", int(OPTIONS["MIN_SAMPLE_MS"].default_text))
        if not wanted:
            return
        # The first call loads code and connects.
        self._time(1)
        while self._calls < _MOST_CALLS and (ns := max(self._time(self._calls))) < wanted:
            self._calls = min(math.ceil(1.2 * self._calls * wanted / max(ns, 1)), _MOST_CALLS)

    def _time(self, calls: int) -> list[int]:
        self._crew.attend()
        self._crew.line_up()
        own = self._work.time(calls)
        return self._crew.largest(*(own.get(number, 0) for number in range(len(self._round.operations))))

    def _iterate(self) -> int:
        self._ns = np.array(self._time(self._calls), dtype=np.int64)
        return int(self._ns.max())

    def _sample(self, ns: int, keep: bool) -> None:
        self._tally.count(np.maximum((self._ns + self._calls // 2) // self._calls, 1), self._ns > 0, keep)

    def _wipe(self) -> None:
        self._work.wipe()

    def _check(self) -> None:
        found: dict[int, list[Wrong]] = defaultdict(list)
        for theirs in self._crew.exchange(self._work.check()):
            for wrong in theirs:
                found[wrong.operation].append(wrong)
        self._work.wipe()
        for number, wrongs in found.items():
            if self._crew.leads and number not in self._wrong:
                devices = [wrong.device for wrong in wrongs]
                self._mail.post(WrongResult(self._pace.t, self._round.id, number, wrongs[0].reason, devices))
            self._wrong.add(number)
