"""The timed loop of one round. Its ranks take each step together, and the first of them decides which."""

from abc import ABC, abstractmethod
from collections import Counter
from typing import NamedTuple

from tbtui.plan.choices import Values
from tbtui.record.events import Ending, Round
from tbtui.record.run import KEPT_ITERATIONS
from tbtui.worker.mail import Outbox
from tbtui.worker.pace import END_RUN, Pace, Step
from tbtui.worker.samples import Tally, make_iterations, make_tick
from tbtui.worker.team import Team


class Venue(NamedTuple):
    """What all visits of a run share."""

    mail: Outbox
    pace: Pace
    values: Values
    # Each active NIC's.
    rails: dict[str, int]
    # How many single iterations of each round have been sent.
    kept: Counter[int]
    # The rounds that turned out not to run here.
    skipped: set[int]


class Visit(ABC):
    def __init__(self, venue: Venue, crew: Team, round_: Round, tally: Tally) -> None:
        self._mail, self._pace, self._values, self._kept = venue.mail, venue.pace, venue.values, venue.kept
        self._crew = crew
        self._round = round_
        self._tally = tally
        self._keeps_each = bool(venue.values["SHOW_ITERATIONS"]) or "SHOW_PERCENTILES" in venue.values.lists
        self._wrong: set[int] = set()
        # It was left for an order before it was over.
        self.is_halted = False

    @property
    def found_wrong_data(self) -> bool:
        return bool(self._wrong)

    def run(self) -> Ending | None:
        """Until the round is left. Returns how the run ends, if it does; only the leader knows all of it."""
        crew = self._crew
        self._get_ready()
        for _ in range(self._values["NUM_WARMUPS"]):
            if crew.follow(lambda: self._mail.stop_wanted or self._mail.has_order or self._pace.out_of_time):
                break
            self._iterate()
        # Or the warm-ups' data would pass for that of the timed iterations.
        self._wipe()
        if crew.follow(lambda: self._mail.stop_wanted):
            return "stopped"
        if crew.follow(lambda: self._mail.has_order):
            self.is_halted = True
            return None

        self._pace.begin_timing()
        checks = 0
        while True:
            step = self._measure()
            if Step.CHECK in step and self._values["ALWAYS_VALIDATE"] >= 0:
                self._check()
                checks += 1
            fatal = self.found_wrong_data and not self._values["CONTINUE_ON_ERROR"]
            if Step.TICK in step or fatal:
                self._tick(checks)
                checks = 0
            if fatal:
                return "mismatch"
            if Step.END in step:
                return "stopped" if self._mail.stop_wanted else "done"
            if Step.LEAVE in step:
                self.is_halted = Step.HALT in step
                return None

    @abstractmethod
    def _get_ready(self) -> None:
        """Before the warm-ups."""

    @abstractmethod
    def _iterate(self) -> int:
        """Returns its time in ns."""

    @abstractmethod
    def _sample(self, ns: int, keep: bool) -> None:
        """Adds the last iteration to the tally."""

    @abstractmethod
    def _wipe(self) -> None:
        """So that the next check sees only new data."""

    @abstractmethod
    def _check(self) -> None:
        """Reports what is wrong, and adds it to `_wrong`."""

    def _measure(self) -> Step:
        ns = self._iterate()
        keep = self._keeps_each and self._kept[self._round.id] < KEPT_ITERATIONS
        if keep:
            self._kept[self._round.id] += 1
        self._sample(ns, keep)
        mail, pace = self._mail, self._pace
        return Step(
            self._crew.follow(lambda: END_RUN if mail.stop_wanted else pace.after_iteration(ns, mail.has_order))
        )

    def _tick(self, checks: int) -> None:
        if summaries := self._crew.exchange(self._tally.take(), only_to_leader=True):
            if summaries[0].each:
                self._mail.post(make_iterations(self._pace.t, self._round, summaries))
            self._pace.note_tick(self._mail.post(make_tick(self._pace.t, self._round, summaries, checks)))
