"""One collective as calls of RCCL or NCCL on a rank's GPUs, and its time by their own clocks."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

import cupy

from tbtui.engine.collective.contents import pieces
from tbtui.engine.collective.library import Member

with warnings.catch_warnings():
    # It warns if the library is missing, which `available` tells too.
    warnings.simplefilter("ignore")
    from cupy.cuda import nccl as nccl

T = TypeVar("T")
runtime = cupy.cuda.runtime

Steps = list[Callable[[], None]]


class Seat(NamedTuple):
    ordinal: int | None
    comm: Any
    stream: Any
    began: Any
    ended: Any


def one_call(members: list[Member], seats: list[Seat]) -> Steps:
    steps = [step for member, seat in zip(members, seats, strict=True) for step in _steps(member, seat)]
    # Outside a group, one GPU's call could wait for another's, which this thread has yet to make.
    return [nccl.groupStart, *steps, nccl.groupEnd] if len(steps) > 1 else steps


def _steps(member: Member, seat: Seat) -> Steps:
    """The library's calls for one collective on one GPU."""
    comm, stream, floats, kind = seat.comm, seat.stream.ptr, member.floats, nccl.NCCL_FLOAT32
    if member.operation.name == "alltoall":
        # CuPy has no call for it. This is what RCCL's own does.
        ways = zip(pieces(member.sent, floats), pieces(member.received, floats), strict=True)
        return [
            partial(call, piece.address, floats, kind, peer, stream)
            for peer, both in enumerate(ways)
            for call, piece in zip((comm.send, comm.recv), both, strict=True)
        ]
    call, *more = {
        "allreduce": (comm.allReduce, nccl.NCCL_SUM),
        "allgather": (comm.allGather,),
        "reducescatter": (comm.reduceScatter, nccl.NCCL_SUM),
        "broadcast": (comm.broadcast, 0),
        "reduce": (comm.reduce, nccl.NCCL_SUM, 0),
    }[member.operation.name]
    return [partial(call, member.sent.address, member.received.address, floats, kind, *more, stream)]


def _on_each(seats: list[Seat], act: Callable[[Seat], T]) -> list[T]:
    results = []
    for seat in seats:
        runtime.setDevice(seat.ordinal)
        results.append(act(seat))
    return results


def timed(seats: list[Seat], steps: Steps) -> list[int]:
    _on_each(seats, lambda seat: seat.began.record(seat.stream))
    for step in steps:
        step()
    _on_each(seats, lambda seat: seat.ended.record(seat.stream))
    _on_each(seats, lambda seat: seat.ended.synchronize())
    return _on_each(seats, lambda seat: round(1e6 * cupy.cuda.get_elapsed_time(seat.began, seat.ended)))


def captured(seats: list[Seat], steps: Steps) -> Steps:
    """The launches of a graph for each GPU."""
    _on_each(seats, lambda seat: seat.stream.begin_capture())
    for step in steps:
        step()
    launches: Steps = _on_each(seats, lambda seat: partial(_launch, seat, seat.stream.end_capture()))
    # A graph's first launch uploads it.
    timed(seats, launches)
    return launches


def _launch(seat: Seat, graph: Any) -> None:
    runtime.setDevice(seat.ordinal)
    graph.launch(seat.stream)
