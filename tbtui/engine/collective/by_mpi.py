"""Collectives by MPI's non-blocking calls, so that a rank which waits goes on answering."""

import os
import time
from collections.abc import Callable
from functools import partial

from mpi4py import MPI

from tbtui.engine.collective.library import Member, require_answer
from tbtui.engine.operations import Crew, Setup
from tbtui.record.events import Operation

_ATTEND_NS = 100_000_000


class Mpi:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._comm: MPI.Comm = MPI.COMM_NULL

    def join(self, operations: list[Operation], crew: Crew) -> None:
        [(group, place)] = self._setup.seats(operations).values()
        # Splitting blocks, so the wait for a slow rank must come first.
        crew.barrier()
        self._comm = crew.comm.Split(group, place)

    def time(self, members: list[Member], calls: int, crew: Crew) -> list[int]:
        [member] = members
        call, what = self._call(member), f"MPI's {member.operation.title}"
        now = attended = start = time.perf_counter_ns()
        for _ in range(calls):
            began, request = now, call()
            # It never naps, since MPI moves the data only within Test().
            while not request.Test():
                os.sched_yield()
                if (now := time.perf_counter_ns()) - attended > _ATTEND_NS:
                    attended = now
                    crew.attend()
                    require_answer(what, (now - began) / 1e9, self._setup.job.timeout)
        return [time.perf_counter_ns() - start]

    def close(self) -> None:
        self._comm.free()

    def _call(self, member: Member) -> Callable[[], MPI.Request]:
        comm = self._comm
        sent, received = (
            (MPI.buffer.fromaddress(b.address, b.size), MPI.FLOAT) for b in (member.sent, member.received)
        )
        if member.operation.name == "broadcast":
            return partial(comm.Ibcast, received) if member.place else partial(_broadcast, comm, sent[0], received[0])
        calls: dict[str, Callable[..., MPI.Request]] = {
            "allreduce": comm.Iallreduce,
            "alltoall": comm.Ialltoall,
            "allgather": comm.Iallgather,
            "reducescatter": comm.Ireduce_scatter_block,
            "reduce": comm.Ireduce,
        }
        return partial(calls[member.operation.name], sent, received)


def _broadcast(comm: MPI.Comm, sent: MPI.buffer, received: MPI.buffer) -> MPI.Request:
    """For the root. MPI broadcasts in place, where RCCL gives the root a copy too."""
    received[:] = sent
    return comm.Ibcast((sent, MPI.FLOAT))
