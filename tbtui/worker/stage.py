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
from tbtui.errors import UsageError
from tbtui.plan.choices import Values
from tbtui.record.events import Round, Tuning
from tbtui.worker.survey import Survey
from tbtui.worker.team import Team

# In the order of Tuning's fields.
_TUNING_OPTIONS = ("GFX_BLOCK_SIZE", "GFX_UNROLL", "GFX_WORD_SIZE", "GFX_TEMPORAL")


class Stage:
    def __init__(self, world: Team, host: MPI.Intracomm, found: Survey, values: Values) -> None:
        self._world = world
        self._values = values
        self._number = world.comm.rank
        self._devices = {device.name: device for rank in found.ranks for device in (*rank.devices, *rank.cpus)}
        self._hosts = {rank.rank: rank.host for rank in found.ranks}
        self._neighbours = {rank for rank, host in self._hosts.items() if host == self._hosts[self._number]}
        # A host with GPUs has host memory and CPU executors too.
        cpu = found.backend if isinstance(found.backend, CpuBackend) else CpuBackend(self._number, 0, host)
        self._memory = Memory(found.backend, cpu, self._number)
        self._opener = LinkOpener(self._memory, values, world.duplicate(), found.job.timeout)
        self._table = pattern.table_of(values)
        self._teams: dict[tuple[int, ...], Team] = {}

    def lay_out(self, rounds: list[Round]) -> None:
        """They take the place of any before. Raises UsageError if they do not fit, and allocates nothing."""
        self._layout = Layout(rounds, self._devices, self._hosts, self._values["BYTE_OFFSET"])
        self._world.attempt(lambda: self._memory.check(self._layout, self._neighbours))

    def change(self, rounds: list[Round], values: Values) -> UsageError | None:
        """Lays out and connects a new phase. If that fails it returns why, and the old one is ready to go on."""
        world, memory, before = self._world, self._memory, self._layout
        layout = world.meanwhile(lambda: Layout(rounds, self._devices, self._hosts, values["BYTE_OFFSET"]))
        surplus = memory.surplus(layout)
        try:
            world.attempt(lambda: memory.check(layout, self._neighbours, surplus))
        except UsageError as refusal:
            return refusal
        try:
            self._move_to(layout, lambda: memory.give_back(surplus))
        except UsageError as refusal:
            self._move_to(before, memory.undo_allocation)
            return refusal
        self._values, self._table = values, pattern.table_of(values)
        return None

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
        for ranks in self._members.values():
            if self._number in ranks and ranks not in self._teams:
                self._teams[ranks] = world.part(ranks)

    def crew(self, round_: Round) -> Team | None:
        """The ranks with a part in the round, if this is one of them."""
        return self._teams.get(self._members[round_.id])

    def load(self, round_: Round) -> Load:
        own = zip(astuple(round_.tuning or Tuning()), _TUNING_OPTIONS, strict=True)
        tuning = Tuning(*(self._values.get(name) if value is None else value for value, name in own))
        method = Method(tuning, self._values["NUM_SUBITERATIONS"])
        return Load(self._memory, self._layout.rounds[round_.id], self._links[round_.id], method, self._table)
