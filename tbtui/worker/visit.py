"""The timed loop of one round. Its ranks take each step together, and the first of them decides which."""

import time
from collections import Counter
from typing import NamedTuple

from tbtui.engine.backend import BadData
from tbtui.engine.load import Load
from tbtui.engine.nic import Moved
from tbtui.plan.choices import Values
from tbtui.record.events import Ending, LinkDown, Progress, Round
from tbtui.record.run import KEPT_ITERATIONS
from tbtui.worker.mail import Outbox
from tbtui.worker.pace import END_RUN, Pace, Step
from tbtui.worker.samples import Samples, make_iterations, make_tick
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


class Visit:
    def __init__(self, venue: Venue, crew: Team, round_: Round, load: Load) -> None:
        self._mail, self._pace, self._values, self._rails, self._kept = venue
        self._crew = crew
        self._round = round_
        self._load = load
        self._samples = Samples(round_, load.executed, crew.leads, load.repeats)
        self._keeps_each = bool(venue.values["SHOW_ITERATIONS"]) or "SHOW_PERCENTILES" in venue.values.lists
        self._wrong: set[int] = set()
        # It was left for an order before it was over.
        self.is_halted = False

    @property
    def found_wrong_data(self) -> bool:
        return bool(self._wrong)

    def run(self) -> Ending | None:
        """Until the round is left. Returns how the run ends, if it does; only the leader knows all of it."""
        crew, load = self._crew, self._load
        if not load.nics.probed:
            self._probe()
        for _ in range(self._values["NUM_WARMUPS"]):
            if crew.follow(lambda: self._mail.stop_wanted or self._mail.has_order or self._pace.out_of_time):
                break
            self._iterate()
        # Or the warm-ups' data would pass for that of the timed iterations.
        load.wipe_copies()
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

    def _probe(self) -> None:
        """A few bytes over each NIC link, so that one without a path is reported and not waited for."""
        if any(transfer.executor == "NIC" for transfer in self._round.transfers):
            self._crew.barrier()
            self._load.nics.probe(self._crew.attend)
            self._retire_failed_links(never_worked=True)

    def _iterate(self) -> int:
        """Returns the host's time in ns, closing barrier included, as TransferBench counts it."""
        crew, load = self._crew, self._load
        crew.attend()
        crew.line_up()
        start = time.perf_counter_ns()
        load.start()
        load.nics.run(crew.attend, self._report_progress, load.repeats)
        load.wait()
        crew.barrier()
        # A rank that left the opening barrier late has seen only a part of the iteration.
        ns, failures = crew.largest(time.perf_counter_ns() - start, len(load.nics.failures))
        if failures:
            self._retire_failed_links(never_worked=False)
        return ns

    def _measure(self) -> Step:
        ns = self._iterate()
        nics = self._load.nics
        keep = self._keeps_each and self._kept[self._round.id] < KEPT_ITERATIONS
        if keep:
            self._kept[self._round.id] += 1
        # After a failure the aggregate would count bytes that did not move.
        self._samples.add(self._load.spans(), ns if nics.down == nics.pathless else None, nics.down, keep)
        mail, pace = self._mail, self._pace
        return Step(
            self._crew.follow(lambda: END_RUN if mail.stop_wanted else pace.after_iteration(ns, mail.has_order))
        )

    def _report_progress(self, moved: list[Moved]) -> None:
        numbers, sizes, ns = (list(column) for column in zip(*moved, strict=True))
        self._mail.post(
            Progress(self._pace.t, self._round.id, [self._samples.series_of[n] for n in numbers], sizes, ns)
        )

    def _retire_failed_links(self, never_worked: bool) -> None:
        nics = self._load.nics
        told = self._crew.exchange((nics.failures, nics.unopened))
        failures = {number: why for found, _ in told for number, why in found.items()}
        unopened = {number for _, numbers in told for number in numbers}
        nics.retire(failures)
        for number, why in sorted(failures.items()):
            transfer = self._round.transfers[number]
            rails = {self._rails.get(nic or "") for nic in (transfer.src_nic, transfer.dst_nic)}
            # A NIC whose port is down is on no rail.
            if no_path := never_worked and number not in unopened and len(rails) == 2 and None not in rails:
                nics.pathless.add(number)
            if self._crew.leads:
                self._mail.post(LinkDown(self._pace.t, self._round.id, number, why, no_path))

    def _check(self) -> None:
        load, all_sources = self._load, self._values["VALIDATE_SOURCE"]
        wrong = self._from_all(load.check_destinations())
        if not (wrong or all_sources):
            return
        spoilt = self._from_all(load.check_sources(None if all_sources else wrong))
        for number, bad in (spoilt | wrong).items():
            if self._crew.leads and number not in self._wrong:
                self._mail.post(load.explain(self._round.id, number, bad, number not in spoilt, self._pace.t))
            self._wrong.add(number)

    def _from_all(self, own: dict[int, BadData]) -> dict[int, BadData]:
        return {number: bad for found in self._crew.exchange(own) for number, bad in found.items()}

    def _tick(self, checks: int) -> None:
        if summaries := self._crew.exchange(self._samples.take(), only_to_leader=True):
            if summaries[0].each:
                self._mail.post(make_iterations(self._pace.t, self._round, summaries))
            self._pace.note_tick(self._mail.post(make_tick(self._pace.t, self._round, summaries, checks)))
