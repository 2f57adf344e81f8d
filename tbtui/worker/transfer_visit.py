"""A visit to a round of transfers."""

import time

from tbtui.engine.backend import BadData
from tbtui.engine.load import Load
from tbtui.engine.nic import Moved
from tbtui.record.events import LinkDown, Progress, Round
from tbtui.worker.samples import Samples
from tbtui.worker.team import Team
from tbtui.worker.visit import Venue, Visit


class TransferVisit(Visit):
    def __init__(self, venue: Venue, crew: Team, round_: Round, load: Load) -> None:
        self._samples = Samples(round_, load.executed, crew.leads, load.repeats)
        super().__init__(venue, crew, round_, self._samples)
        self._rails = venue.rails
        self._load = load

    def _get_ready(self) -> None:
        """A few bytes over each NIC link, so that one without a path is reported and not waited for."""
        if not self._load.nics.probed and any(transfer.executor == "NIC" for transfer in self._round.transfers):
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

    def _sample(self, ns: int, keep: bool) -> None:
        nics = self._load.nics
        # After a failure the aggregate would count bytes that did not move.
        self._samples.add(self._load.spans(), ns if nics.down == nics.pathless else None, nics.down, keep)

    def _wipe(self) -> None:
        self._load.wipe_copies()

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
