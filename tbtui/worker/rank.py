"""From a job to a finished run, on every rank."""

import itertools
import socket
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import get_args

from mpi4py import MPI
from msgspec.structs import replace

from tbtui.errors import UsageError
from tbtui.hardware.telemetry import Sensors
from tbtui.plan.job import SCREEN_SECONDS, Job, make_plan
from tbtui.protocol import PAUSE_COMMAND
from tbtui.record import steps
from tbtui.record.events import End, Ending, Event, Header, Notice, Pause, Phase, Refusal, Remark, Round
from tbtui.record.run import Run
from tbtui.worker.channel import Channel
from tbtui.worker.examination import examine_hosts
from tbtui.worker.headers import header_of
from tbtui.worker.mail import Inbox, Outbox, RankLostError
from tbtui.worker.pace import Pace
from tbtui.worker.resting import await_order
from tbtui.worker.sensing import Sensing
from tbtui.worker.stage import Stage
from tbtui.worker.survey import Survey, survey, survey_again
from tbtui.worker.team import Team
from tbtui.worker.visit import Venue

# An ending's weight is its position here. Of those that a round's ranks report, the heaviest counts.
_ENDINGS: tuple[Ending | None, ...] = (None, *get_args(Ending))


def serve(world: Team, host: MPI.Intracomm, channel: Channel) -> bool:
    """Returns whether all ranks are still there."""
    job = world.announce(channel.receive_job)
    if job is None:
        return True
    hosts, comm = world.exchange(socket.gethostname()), world.duplicate()
    mail = Inbox(comm, job.timeout, channel, hosts) if world.leads else Outbox(comm, job.timeout)
    world.attend = mail.attend
    try:
        # First, or the doctor would find these very ranks on the GPUs.
        remarks = examine_hosts(world, host, job, hosts) if job.pattern.asks_doctor and not job.dry_run else []
        _Rank(world, host, channel, mail, survey(world, host, job)).serve(remarks)
    except UsageError as error:
        if world.leads:
            channel.send(Refusal(str(error)))
    except RankLostError as lost:
        channel.send(End(mail.t, "broken", str(lost)))
        return False
    # The front end has its last line by now, and ends the ranks if they hang here.
    mail.close()
    world.wait(mail.is_delivered)
    # No rank may leave while another still uses its memory.
    world.barrier()
    return True


class _Rank:
    def __init__(self, world: Team, host: MPI.Intracomm, channel: Channel, mail: Outbox, found: Survey) -> None:
        self._mail = mail
        self._world = world
        self._channel = channel
        self._first = self._found = found
        self._plan = make_plan(found.job, found.ranks)
        # The first limit that a phase has holds for all later ones.
        self._ends_at = self._plan.duration
        self._stage = Stage(world, host, found, self._plan.values)
        rank = found.ranks[world.comm.rank]
        self._sensors = Sensors(rank, found.job.backend, found.job.nic_port)

    def serve(self, remarks: list[Remark]) -> None:
        world, found = self._world, self._found
        self._stage.lay_out(self._plan.rounds)
        gauges = world.exchange(self._sensors.gauges, only_to_leader=True)
        self._gauges = list(itertools.chain(*gauges))
        if world.leads:
            for text in (*found.notices, *self._plan.notices):
                self._channel.send(Notice(0, "warning", text))
            self._channel.send(header := header_of(found, self._plan, self._gauges, remarks))
            self._send_rounds(header)
        # Nothing is allocated until the front end has a record to write to.
        if not world.announce(self._channel.await_start):
            return
        self._stage.connect()
        sensing = Sensing(self._sensors)
        world.barrier()
        self._pace = Pace(self._plan, found.job.interval)
        self._mail.begin(self._pace, sensing, list(map(len, gauges)))
        while not (ending := self._run_phase()):
            self._pace.enter_phase(self._plan)
        self._read_sensors()
        self._tell(End(self._pace.t, ending))
        self._stage.close_runners()

    def _run_phase(self) -> Ending | None:
        """Returns how the run ends, or None if another phase is ready."""
        world, mail, plan = self._world, self._mail, self._plan
        nics = (rank.nics for rank in self._found.ranks)
        rails = {nic.name: rail for own in nics for rail, nic in enumerate(own) if nic.state == "ACTIVE"}
        venue = Venue(mail, self._pace, plan.values, rails, Counter(), set())
        any_wrong = 0
        skipped: set[int] = set()
        for round_ in self._rounds():
            self._pace.enter_round(steps.seconds(round_))
            unfinished = 1
            while unfinished:
                weight, wrong, unfinished, has_order, is_skipped = world.largest(
                    *self._visit(venue, round_), mail.has_order, round_.id in venue.skipped
                )
                skipped.update([round_.id] * is_skipped)
                if len(skipped) == len(plan.rounds) and plan.later is None:
                    raise UsageError("Every round was skipped, so there is nothing to run.")
                any_wrong |= wrong
                if _ENDINGS[weight] == "done":
                    return self._finish("mismatch" if any_wrong else "done")
                if ending := _ENDINGS[weight] or (self._serve_orders() if has_order else None):
                    return "mismatch" if any_wrong else ending
                if self._plan is not plan:
                    return None
        return self._finish("mismatch" if any_wrong else "done")

    def _finish(self, ending: Ending) -> Ending | None:
        """A phase that was steered to keeps the ranks for another, until the run's end."""
        return self._serve_orders(finished=ending) if self._found.job.phase else ending

    def _visit(self, venue: Venue, round_: Round) -> tuple[int, bool, bool]:
        """The weight of its ending, whether data was wrong, and whether it was halted."""
        # A rank with no part in the round sleeps through it.
        if not (visit := self._stage.visit(venue, round_)):
            return 0, False, False
        ending = visit.run()
        self._world.wait(self._mail.is_delivered)
        return _ENDINGS.index(ending), visit.found_wrong_data, visit.is_halted

    def _serve_orders(self, finished: Ending | None = None) -> Ending | None:
        """The load has stopped, with its data checked. Returns when it is to go on, or with how the run ends."""
        self._read_sensors()
        ends_at, paused = self._ends_at or self._pace.t + SCREEN_SECONDS, False
        if finished:
            self._tell(End(self._pace.t, finished, goes_on=self._pace.t < ends_at))
        next_order = partial(await_order, self._world, self._channel, self._mail, self._pace, ends_at)
        while not isinstance(order := self._world.announce(next_order), str):
            self._mail.orders_served += 1
            if not isinstance(order, Job):
                paused = order == PAUSE_COMMAND
            elif refusal := self._change(order):
                self._tell(Refusal(str(refusal), goes_on=True))
            else:
                return None
            if not (paused or finished):
                self._tell(Pause(self._pace.t, resumes=True))
                return None
        return order

    def _change(self, job: Job) -> UsageError | None:
        """Gets the next phase ready, or returns why the old one stays."""
        try:
            found = survey_again(self._world, self._first, replace(job, phase=self._found.job.phase + 1))
            plan = self._world.meanwhile(lambda: make_plan(found.job, found.ranks))
        except UsageError as error:
            return error
        if refusal := self._stage.change(found.job, plan.rounds, plan.values):
            return refusal
        t = self._pace.t
        self._ends_at = self._ends_at or (plan.duration and t + plan.duration)
        self._found, self._plan = found, plan._replace(duration=None if job.pattern.adaptive else self._ends_at)
        if self._world.leads:
            self._channel.send(Phase(t, header := header_of(found, self._plan, self._gauges, [])))
            self._send_rounds(header)
            for text in plan.notices:
                self._channel.send(Notice(t, "warning", text))
        # No tick may overtake the rounds.
        self._world.barrier()
        return None

    def _send_rounds(self, header: Header) -> None:
        self._channel.run = Run(header) if self._found.job.pattern.adaptive else None
        for round_ in self._plan.rounds:
            self._channel.send(round_)

    def _read_sensors(self) -> None:
        """As the load stops, so that what its last second did to the error counters is known."""
        self._mail.send_last_telemetry()
        self._world.wait(self._mail.is_delivered)
        self._world.barrier()
        if isinstance(self._mail, Inbox):
            self._mail.write_reading()

    def _tell(self, event: Event) -> None:
        if self._world.leads:
            self._channel.send(event)

    def _rounds(self) -> Iterator[Round]:
        if self._plan.later is None:
            yield from itertools.cycle(self._plan.rounds)
            return
        yield from self._plan.rounds
        later, newest = self._plan.later, self._plan.rounds[-1].id
        while round_ := self._choose(later) if self._found.job.pattern.adaptive else next(later, None):
            self._stage.lay_out([round_])
            # A long sweep comes back to its earlier rounds.
            if round_.id > newest:
                newest = round_.id
                self._tell(round_)
            self._stage.connect()
            yield round_

    def _choose(self, later: Iterator[Round]) -> Round | None:
        """Rank 0 alone has the results. A round's last tick has reached it before any rank leaves that round."""
        world = self._world

        def choose() -> Round | None:
            if not self._channel.run:
                return None
            self._plan.results.run = self._channel.run.snapshot()
            return world.meanwhile(lambda: next(later, None))

        chosen = world.attempt(choose)
        return world.announce(lambda: chosen)
