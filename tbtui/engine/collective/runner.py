"""A rank's part in collectives, whatever the library: its buffers, their data and the check."""

import numpy as np

from tbtui.engine.backend import Arena, Backend, Buffer
from tbtui.engine.collective import contents
from tbtui.engine.collective.library import Library, Member
from tbtui.engine.operations import Crew, Setup, Work, Wrong
from tbtui.engine.pattern import WORD_BYTES, Data
from tbtui.plan.collectives import counts_of
from tbtui.record.events import Device, Round
from tbtui.record.routes import PLAIN_MEMORY
from tbtui.units import plural

# rccl-tests' two buffers are allocations of their own, and so are aligned.
_ALIGNMENT = 2 * 2**20


class CollectiveRunner:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._library = _library(setup)
        self._groups: list[tuple[str, ...]] = []
        # A device's allocation serves every size up to its own.
        self._held: dict[Arena, Buffer] = {}

    def prepare(self, round_: Round, crew: Crew) -> Work:
        if (groups := [operation.devices for operation in round_.operations]) != self._groups:
            self.close()
            self._library.join(round_.operations, crew)
            self._groups = groups
        members = []
        for name, (number, place) in self._setup.seats(round_.operations).items():
            operation = round_.operations[number]
            counts = counts_of(operation.name, operation.bytes, len(operation.devices))
            buffers = self._buffers(self._setup.devices[name], counts.sent * WORD_BYTES, counts.received * WORD_BYTES)
            members.append(Member(number, operation, place, counts.given, *buffers))
        return _Work(self._setup.backend, self._library, members, crew)

    def close(self) -> None:
        self._library.close()
        self._groups = []
        for arena in list(self._held):
            self._release(arena)

    def _buffers(self, device: Device, sent: int, received: int) -> tuple[Buffer, Buffer]:
        backend, arena = self._setup.backend, Arena(device, PLAIN_MEMORY if device.ordinal is None else "default", "")
        second = sent + -sent % _ALIGNMENT
        size = second + received
        if arena in self._held and self._held[arena].size < size:
            self._release(arena)
        if arena not in self._held:
            backend.check_room({arena: size})
            self._held[arena] = Buffer(device, backend.allocate({arena: size})[arena], size)
        address = self._held[arena].address
        return Buffer(device, address, sent), Buffer(device, address + second, received)

    def _release(self, arena: Arena) -> None:
        self._setup.backend.release(arena, self._held.pop(arena).address)


class _Work:
    def __init__(self, backend: Backend, library: Library, members: list[Member], crew: Crew) -> None:
        self._backend = backend
        self._library = library
        self._members = members
        self._crew = crew
        self._fill([piece for member in members for piece in contents.sent(member)])

    def time(self, calls: int) -> dict[int, int]:
        slowest: dict[int, int] = {}
        for member, ns in zip(self._members, self._library.time(self._members, calls, self._crew), strict=True):
            slowest[member.number] = max(ns, slowest.get(member.number, 1))
        return slowest

    def wipe(self) -> None:
        self._fill([(member.received, Data(0, 0)) for member in self._members])

    def check(self) -> list[Wrong]:
        return self._crew.meanwhile(lambda: list(filter(None, map(self._check, self._members))))

    def _fill(self, pieces: list[tuple[Buffer, Data]]) -> None:
        def fill() -> None:
            for buffer, data in pieces:
                self._backend.fill(buffer, data)

        self._crew.meanwhile(fill)

    def _check(self, member: Member) -> Wrong | None:
        compared = [(buffer, self._backend.compare(buffer, data)) for buffer, data in contents.expected(member)]
        if not (wrong := [(buffer, bad) for buffer, bad in compared if bad]):
            return None
        (buffer, first), device = wrong[0], member.received.device.name
        index = (buffer.address - member.received.address + first.offset) // WORD_BYTES
        found, right = np.array([first.found, first.expected], np.uint32).view(np.float32)
        count = plural(sum(bad.words for _, bad in wrong), "wrong value")
        return Wrong(member.number, device, f"{device} has {count}: value {index:,} is {found!s}, not {right!s}")


def _library(setup: Setup) -> Library:
    if setup.job.backend == "cpu":
        from tbtui.engine.collective.by_mpi import Mpi

        return Mpi(setup)
    from tbtui.engine.collective.by_nccl import Nccl

    return Nccl(setup)
