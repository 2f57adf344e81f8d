"""Gets rounds ready to run: their memory, their NIC links and their crews. All ranks take each step together."""

from collections.abc import Callable

from mpi4py import MPI
from msgspec.structs import astuple

from tbtui.engine import pattern
from tbtui.engine.backend import Method
from tbtui.engine.cpu import CpuBackend
from tbtui.engine.layout import Layout
from tbtui.engine.load import Load
from tbtui.engine.memory import Memory
from tbtui.engine.nic import LinkOpener, NicLinks
from tbtui.engine.operations import Runner, Setup, open_runner
from tbtui.errors import UsageError
from tbtui.plan.choices import Values
from tbtui.plan.job import Job
from tbtui.record.events import Round, Tuning
from tbtui.worker.operation_visit import OperationVisit
from tbtui.worker.survey import Survey
from tbtui.worker.team import Team
from tbtui.worker.transfer_visit import TransferVisit
from tbtui.worker.visit import Venue, Visit

# In the order of Tuning's fields.
_TUNING_OPTIONS = ("GFX_BLOCK_SIZE", "GFX_UNROLL", "GFX_WORD_SIZE", "GFX_TEMPORAL")


class Stage:
    def __init__(self, world: Team, host: MPI.Intracomm, found: Survey, values: Values) -> None:
        self._world = world
        self._number = world.comm.rank
        self._devices = {device.name: device for rank in found.ranks for device in (*rank.devices, *rank.cpus)}
        self._hosts = {rank.rank: rank.host for rank in found.ranks}
        self._neighbours = {rank for rank, host in self._hosts.items() if host == self._hosts[self._number]}
        # A host with GPUs has host memory and CPU executors too.
        cpu = found.backend if isinstance(found.backend, CpuBackend) else CpuBackend(self._number, 0, host)
        self._memory = Memory(found.backend, cpu, self._number)
        self._opener = LinkOpener(self._memory, values, world.duplicate(), found.job.timeout)
        self._table = pattern.table_of(values)
        self._setup = Setup(found.job, values, found.backend, self._number, self._devices)
        self._runners: dict[str, Runner] = {}

    def lay_out(self, rounds: list[Round]) -> None:
        """They take the place of any before. Raises UsageError if they do not fit, and allocates nothing."""
        self.close_runners()
        self._runners = self._open_runners(rounds, self._setup)
        self._layout = Layout(rounds, self._devices, self._hosts, self._setup.values["BYTE_OFFSET"])
        self._world.attempt(lambda: self._memory.check(self._layout, self._neighbours))

    def change(self, job: Job, rounds: list[Round], values: Values) -> UsageError | None:
        """Lays out and connects a new phase. If that fails it returns why, and the old one is ready to go on."""
        world, memory, before = self._world, self._memory, self._layout
        layout = world.meanwhile(lambda: Layout(rounds, self._devices, self._hosts, values["BYTE_OFFSET"]))
        surplus = memory.surplus(layout)
        setup = self._setup._replace(job=job, values=values)
        self.close_runners()
        try:
            runners = self._open_runners(rounds, setup)
            world.attempt(lambda: memory.check(layout, self._neighbours, surplus))
        except UsageError as refusal:
            return refusal
        try:
            self._move_to(layout, lambda: memory.give_back(surplus))
        except UsageError as refusal:
            self._move_to(before, memory.undo_allocation)
            return refusal
        self._setup, self._runners, self._table = setup, runners, pattern.table_of(values)
        return None

    def _open_runners(self, rounds: list[Round], setup: Setup) -> dict[str, Runner]:
        kinds = {round_.operations[0].kind for round_ in rounds if round_.operations}
        if not kinds:
            return {}
        return self._world.attempt(lambda: self._world.meanwhile(lambda: {k: open_runner(k, setup) for k in kinds}))

    def close_runners(self) -> None:
        for runner in self._runners.values():
            runner.close()

    def _move_to(self, layout: Layout, give_back: Callable[[], None]) -> None:
        self._opener.close()
        # Closing a window blocks, so the wait for a slow rank must come first.
        self._world.barrier()
        self._world.attempt(give_back)
        self._layout = layout
        self.connect()

    def connect(self) -> None:
        """Allocate, share and register their memory. One rank's failure in any step fails all."""
        world, memory, layout = self._world, self._memory, self._layout
        self._opener.close()
        shared = world.exchange(world.attempt(lambda: memory.allocate(layout)))
        world.attempt(lambda: memory.map(layout, {arena: handle for own in shared for arena, handle in own.items()}))
        self._links: dict[int, NicLinks] = world.attempt(lambda: self._opener.open(layout))
        mine = {end: offer for of_round in self._links.values() for end, offer in of_round.offers().items()}
        offers = {end: offer for theirs in world.exchange(mine) for end, offer in theirs.items()}
        for of_round in self._links.values():
            of_round.connect(offers)

        self._members = {number: layout.ranks_of(number) for number in layout.rounds}
        # Making a team blocks, so the wait for a slow rank must come first.
        world.barrier()
        self._teams = world.divide(self._members.values())

    def visit(self, venue: Venue, round_: Round) -> Visit | None:
        """If this rank has a part in the round."""
        if not (crew := self._teams.get(self._members[round_.id])):
            return None
        if round_.operations:
            return OperationVisit(venue, crew, round_, self._runners[round_.operations[0].kind])
        return TransferVisit(venue, crew, round_, self.load(round_))

    def load(self, round_: Round) -> Load:
        values = self._setup.values
        own = zip(astuple(round_.tuning or Tuning()), _TUNING_OPTIONS, strict=True)
        tuning = Tuning(*(values.get(name) if value is None else value for value, name in own))
        method = Method(tuning, values["NUM_SUBITERATIONS"])
        return Load(self._memory, self._layout.rounds[round_.id], self._links[round_.id], method, self._table)
