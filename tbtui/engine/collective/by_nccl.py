"""Collectives by RCCL or NCCL, which CuPy has under one name. Each GPU has a communicator and a stream.

The library's calls block while a peer is missing, so a thread makes them and the rank goes on answering.
"""

import os
from collections.abc import Callable
from functools import partial
from typing import ClassVar, TypeVar

import cupy

from tbtui.engine.collective.library import Member, require_answer
from tbtui.engine.collective.nccl_calls import Seat, Steps, captured, nccl, one_call, runtime, timed
from tbtui.engine.operations import Crew, Setup
from tbtui.errors import StuckError, UsageError
from tbtui.plan.collectives import LIBRARIES, missing_library
from tbtui.record.events import Operation

T = TypeVar("T")

# Without peer access the data goes through host memory. The others would use the GPUs' links in spite of that.
_PCIE_ONLY = {"NCCL_P2P_DISABLE": "1", "NCCL_NVLS_ENABLE": "0", "NCCL_MNNVL_ENABLE": "0", "RCCL_MSCCLPP_ENABLE": "0"}


def versions(backend: str) -> dict[str, str]:
    return {LIBRARIES[backend].lower(): str(nccl.get_version())} if nccl.available else {}


class Nccl:
    # The library reads its variables once in a process.
    _began_pcie_only: ClassVar[int | None] = None

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._name = LIBRARIES[setup.job.backend]
        self._pcie_only = setup.values.get("PCIE_ONLY")
        self._seats: dict[str, Seat] = {}
        # The graphs of the members and the number of calls that were last timed.
        self._launches: Steps = []
        self._captured: tuple[list[Member], int] | None = None
        if not nccl.available:
            raise UsageError(missing_library(setup.job.backend))
        if self._began_pcie_only not in (None, self._pcie_only or 0):
            raise UsageError(f"PCIE_ONLY cannot change once {self._name} has run. Quit, and start again.")

    def join(self, operations: list[Operation], crew: Crew) -> None:
        Nccl._began_pcie_only = self._pcie_only or 0
        if self._pcie_only:
            os.environ.update(_PCIE_ONLY)
        elif self._pcie_only == 0:
            os.environ.pop("NCCL_P2P_DISABLE", None)
        seats = self._setup.seats(operations)
        # A check goes on without its collective. Any other run has nothing else to do.
        step = partial(self._step, "start", crew, UsageError if self._setup.job.pattern.adaptive else StuckError)
        led = [group for group, place in seats.values() if place == 0]
        own = crew.attempt(lambda: step(lambda: {group: nccl.get_unique_id() for group in led}))
        ids = {group: token for theirs in crew.exchange(own) for group, token in theirs.items()}

        def connect() -> dict[str, Seat]:
            made = {}
            nccl.groupStart()
            for name, (group, place) in seats.items():
                runtime.setDevice(ordinal := self._setup.devices[name].ordinal)
                comm = nccl.NcclCommunicator(len(operations[group].devices), ids[group], place)
                stream = cupy.cuda.Stream(non_blocking=True)
                made[name] = Seat(ordinal, comm, stream, cupy.cuda.Event(), cupy.cuda.Event())
            nccl.groupEnd()
            return made

        self._seats = crew.attempt(lambda: step(connect))

    def time(self, members: list[Member], calls: int, crew: Crew) -> list[int]:
        return self._step(members[0].operation.title, crew, StuckError, lambda: self._time(members, calls))

    def close(self) -> None:
        # A communicator waits for the end of the graphs that use it.
        self._launches, self._captured = [], None
        for seat in self._seats.values():
            seat.comm.destroy()
        self._seats = {}

    def _step(self, what: str, crew: Crew, failure: type[Exception], work: Callable[[], T]) -> T:
        def watch(waited: float) -> None:
            for seat in self._seats.values():
                seat.comm.check_async_error()
            require_answer(f"{self._name}'s {what}", waited, self._setup.job.timeout)

        try:
            return crew.meanwhile(work, watch)
        except (nccl.NcclError, runtime.CUDARuntimeError) as error:
            raise failure(f"{self._name}'s {what} failed ({error}). NCCL_DEBUG=WARN makes it say more.") from None

    def _time(self, members: list[Member], calls: int) -> list[int]:
        seats = [self._seats[member.sent.device.name] for member in members]
        if not self._setup.values.get("USE_GRAPH"):
            return timed(seats, one_call(members, seats) * calls)
        if self._captured != (members, calls):
            self._launches, self._captured = captured(seats, one_call(members, seats) * calls), (members, calls)
        return timed(seats, self._launches)
