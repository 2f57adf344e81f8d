"""NIC transfers for hosts without verbs: MPI messages between host buffers, over whichever NIC MPI chooses."""

from collections import deque
from collections.abc import Callable
from typing import cast

from mpi4py import MPI

from tbtui.engine.wire import End, Wire

# Small enough for progress to show on a slow link, with enough in flight to ride out slow answers.
_CHUNKS, _LEAST_CHUNK_BYTES, _MOST_CHUNK_BYTES = 128, 256 * 1024, 1024 * 1024
_CHUNKS_IN_FLIGHT = 6


class MpiTransport:
    def __init__(self, comm: MPI.Comm) -> None:
        self._comm = comm

    def open(self, end: End) -> Wire:
        return _MpiWire(self._comm, end)

    def forget_buffers(self) -> None:
        """MPI keeps track of what it has registered."""


class _MpiWire:
    offer = None

    def __init__(self, comm: MPI.Comm, end: End) -> None:
        self._end = end
        # Two for each transfer. A library may have as few as 2**15.
        self._tag = 2 * (end.number % ((cast(int, MPI.COMM_WORLD.Get_attr(MPI.TAG_UB)) + 1) // 2))
        self._buffer = MPI.buffer.fromaddress(end.buffer.address, end.buffer.size)
        self._move: Callable[..., MPI.Request] = comm.Isend if end.is_source else comm.Irecv
        self._confirm: Callable[..., MPI.Request] = comm.Irecv if end.is_source else comm.Isend
        self._chunk = min(max(end.buffer.size // _CHUNKS, _LEAST_CHUNK_BYTES), _MOST_CHUNK_BYTES)
        self._flying: deque[tuple[int, MPI.Request]] = deque()
        self._size = self._posted = self._done = 0
        self._receipt: MPI.Request | None = None

    def connect(self, offer: None) -> None:
        """MPI is connected already."""

    def post(self, size: int) -> None:
        self._size, self._posted, self._done, self._receipt = size, 0, 0, None
        self._fill_window()

    def poll(self) -> int:
        while self._flying and self._flying[0][1].Test():
            self._done = self._flying.popleft()[0]
            self._fill_window()
        if self._done < self._size:
            return self._done
        # A send completes while its bytes still wait in a socket, so the receiver says when all have come.
        if self._receipt is None:
            self._receipt = self._confirm(bytearray(), self._end.other_rank, self._tag + 1)
        return self._size if self._receipt.Test() else self._size - 1

    def close(self) -> None:
        # Those of a link that failed still wait, and would take a later round's data.
        for _, request in () if self._end.is_source else self._flying:
            request.Cancel()

    def _fill_window(self) -> None:
        while len(self._flying) < _CHUNKS_IN_FLIGHT and self._posted < self._size:
            start, self._posted = self._posted, min(self._posted + self._chunk, self._size)
            request = self._move(self._buffer[start : self._posted], self._end.other_rank, self._tag)
            self._flying.append((self._posted, request))
