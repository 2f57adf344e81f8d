"""Ranks as a group. No step blocks inside MPI, so that a rank which waits can still tell who is missing."""

import array
import contextlib
import io
import os
import pickle
import re
import socket
import time
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import TypeVar, cast

import mpi4py

from tbtui.errors import UsageError
from tbtui.extras import NO_MPI

mpi4py.rc.initialize = False
try:
    from mpi4py import MPI
except (ImportError, RuntimeError) as error:
    raise UsageError(
        f"No MPI library could be loaded on {socket.gethostname()} ({' '.join(str(error).split())[:300]}). {NO_MPI}"
    ) from None

T = TypeVar("T")

_UNDISTURBED_SECONDS = 0.1
_SPIN_SECONDS = 0.25
_NAP_SECONDS = 0.002
_IDLE_NAP_SECONDS, _IDLE_NAP_RATIO = 0.02, 16
# Always the same thread: a new one makes its first calls to a GPU slowly, which would count in a timing.
_HELPER = ThreadPoolExecutor(1)


class _SharedError(UsageError):
    """All ranks of a team raise it together."""


class Team:
    """Its first rank leads. A team that is `idle` never spins, and pays for it in milliseconds."""

    def __init__(self, comm: MPI.Intracomm, attend: Callable[[], None] = lambda: None, idle: bool = False) -> None:
        self.comm = comm
        self.attend = attend
        self.leads = comm.rank == 0
        self._idle = idle
        self._parts: dict[tuple[int, ...], Team] = {}

    def divide(self, wanted: Iterable[tuple[int, ...]]) -> dict[tuple[int, ...], "Team"]:
        """Those teams that this rank is in. Earlier ones end, as MPICH has room for only 2,048."""
        own = dict.fromkeys(ranks for ranks in wanted if self.comm.rank in ranks)
        for ranks in sorted(self._parts.keys() - own):
            self._parts.pop(ranks).comm.Free()
        self._parts = {ranks: self._parts.get(ranks) or Team(self._comm_of(ranks), self.attend) for ranks in own}
        return self._parts

    def _comm_of(self, ranks: tuple[int, ...]) -> MPI.Intracomm:
        return self.duplicate() if len(ranks) == self.comm.size else self.comm.Create_group(self.comm.group.Incl(ranks))

    def barrier(self) -> None:
        self.wait(self.comm.Ibarrier().Test)

    def line_up(self) -> None:
        """A barrier that all leave at once: a rank that napped through the first is awake for the second."""
        self.barrier()
        self.barrier()

    def follow(self, decide: Callable[[], int]) -> int:
        """A small number that the leader decides."""
        number = array.array("i", [decide() if self.leads else 0])
        self.wait(self.comm.Ibcast(number).Test)
        return number[0]

    def largest(self, *numbers: int) -> list[int]:
        largest = array.array("q", numbers)
        self.wait(self.comm.Iallreduce(MPI.IN_PLACE, largest, MPI.MAX).Test)
        return largest.tolist()

    def exchange(self, value: T, only_to_leader: bool = False) -> list[T]:
        """Every rank's value. It goes by way of the leader: an all-gather would pass it round a ring of naps."""
        mine, sizes = pickle.dumps(value), array.array("i", [0] * self.comm.size)
        size = array.array("i", [len(mine)])
        self.wait(self.comm.Igather(size, sizes).Test)
        joined = bytearray(sum(sizes))
        self.wait(self.comm.Igatherv(mine, (joined, sizes.tolist()) if self.leads else None).Test)
        stream = io.BytesIO(joined)
        values = [pickle.load(stream) for _ in sizes] if self.leads else []
        return values if only_to_leader else self.announce(lambda: values)

    def announce(self, make: Callable[[], T]) -> T:
        """A value that the leader makes."""
        pickled = bytearray(pickle.dumps(make()) if self.leads else b"")
        size = self.follow(lambda: len(pickled))
        pickled = pickled or bytearray(size)
        self.wait(self.comm.Ibcast(pickled).Test)
        return cast(T, pickle.loads(pickled))

    def duplicate(self) -> MPI.Intracomm:
        comm, request = self.comm.Idup()
        self.wait(request.Test)
        return comm

    def attempt(self, step: Callable[[], T]) -> T:
        """Take a step on every rank. If any raises UsageError, all do."""
        try:
            result, refusal = step(), None
        except _SharedError:
            raise
        except UsageError as error:
            refusal = f"R{self.comm.rank} on {socket.gethostname()}: {error}"
        if self.largest(refusal is not None)[0]:
            raise _SharedError(next(filter(None, self.exchange(refusal))))
        return result

    def meanwhile(self, work: Callable[[], T], watch: Callable[[float], None] = lambda _: None) -> T:
        """For what takes long and needs no MPI: a thread does it, so that this rank goes on answering.

        `watch` is told the seconds so far. If it raises, the thread is left behind.
        """
        outcome, began = _HELPER.submit(work), time.monotonic()
        # It sleeps, or it would take the interpreter's lock from work that is being timed.
        while wait([outcome], _UNDISTURBED_SECONDS).not_done:
            self.attend()
            watch(time.monotonic() - began)
        return outcome.result()

    def wait(self, done: Callable[[], bool]) -> None:
        began = time.monotonic()
        while not done():
            waited = time.monotonic() - began
            # A short wait may be part of a timing, which the mail must stay out of.
            if self._idle or waited > _UNDISTURBED_SECONDS:
                self.attend()
            if self._idle:
                time.sleep(min(waited / _IDLE_NAP_RATIO, _IDLE_NAP_SECONDS))
            elif waited < _SPIN_SECONDS:
                os.sched_yield()
            else:
                time.sleep(_NAP_SECONDS)


def join_world(expected_size: int) -> tuple[Team, MPI.Intracomm]:
    """All ranks, and those of this host."""
    MPI.Init_thread(MPI.THREAD_FUNNELED)
    comm = MPI.COMM_WORLD
    if expected_size and comm.size != expected_size:
        _unlink_mpich_segments()
        plugin = "pmix" if "Open MPI" in library() else "pmi2"
        cure = (
            f"Give srun --mpi={plugin}" if "SLURM_STEP_ID" in os.environ else "Put that library's mpiexec first on PATH"
        )
        raise UsageError(
            f"{expected_size} ranks were started, but they found only {comm.size} of each other: the launcher does "
            f"not suit the library that they loaded ({library()}). {cure}."
        )
    sharing = cast(MPI.Intracomm, comm.Split_type(MPI.COMM_TYPE_SHARED))
    host = cast(MPI.Intracomm, sharing.Split(zlib.crc32(socket.gethostname().encode()) >> 1))
    world = Team(comm, idle=True)
    world.barrier()
    _unlink_mpich_segments()
    return world, host


def library() -> str:
    return " ".join(MPI.Get_library_version().strip("\0").splitlines()[0].split(",")[0].split())


def _unlink_mpich_segments() -> None:
    """MPICH 5 removes these only in an orderly exit. Once every rank has mapped them, their names can go."""
    with contextlib.suppress(FileNotFoundError):
        for name in re.findall(rb"/dev/shm/mpich_shm_\w+", Path("/proc/self/maps").read_bytes()):
            Path(os.fsdecode(name)).unlink(missing_ok=True)
