"""Host memory and the CPU executor. On their own they are the cpu back end, with stand-ins for devices."""

import contextlib
import ctypes
import mmap
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from mpi4py import MPI

from tbtui.engine import placing
from tbtui.engine.backend import Arena, BadData, Batch, Buffer, Copy, Method, require_room
from tbtui.engine.cpu_batch import CHUNK_WORDS, CpuBatch, Words, words_at
from tbtui.engine.pattern import WORD_BYTES, Data
from tbtui.errors import UsageError
from tbtui.hardware import numa
from tbtui.plan.job import device_name
from tbtui.record.events import Device
from tbtui.units import format_size

_SHARED_FOLDER = Path("/dev/shm")


class CpuBackend:
    def __init__(self, rank: int, devices: int, host: MPI.Intracomm) -> None:
        nodes = numa.nodes()
        self._cores = {node.number: node.cores for node in nodes}
        self.devices = _stand_ins(rank, devices, nodes, psutil.virtual_memory().available // host.size)
        self.versions: dict[str, str] = {}
        self._host = host
        self._private: dict[int, mmap.mmap] = {}
        self._windows: list[MPI.Win] = []

    def check_room(self, arenas: Mapping[Arena, int]) -> None:
        require_room(sum(arenas.values()), psutil.virtual_memory().available, "host memory")
        if _SHARED_FOLDER.is_dir():
            shared = sum(size for arena, size in arenas.items() if arena.shared)
            require_room(shared, shutil.disk_usage(_SHARED_FOLDER).free, f"shared memory ({_SHARED_FOLDER})")

    def check_reach(self, exe: Device, arena: Arena) -> None:
        """The plan has settled what a thread can address."""

    def open_window(self, arenas: Mapping[Arena, int]) -> None:
        """Room for those of the next allocate() that are shared. Every rank of the host calls it at the same time."""
        # A page more, so that the first arena can start on one.
        size = sum(size for arena, size in arenas.items() if arena.shared) + mmap.PAGESIZE
        self._windows.append(MPI.Win.Allocate_shared(size, comm=self._host))
        self._next_shared = _page_aligned(self._window_address(-1, self._host.rank))

    def close_windows(self) -> None:
        """With all shared arenas. Every rank of the host calls it at the same time."""
        while self._windows:
            self._windows.pop().Free()

    def allocate(self, arenas: Mapping[Arena, int]) -> dict[Arena, int]:
        # A window's pages stay where MPI has put them.
        return {
            arena: self._take_shared(size) if arena.shared else placing.on_node(arena.device, size, self._take)
            for arena, size in arenas.items()
        }

    def release(self, arena: Arena, address: int) -> None:
        del self._private[address]

    def share(self, arena: Arena, address: int) -> Any:
        return len(self._windows) - 1, self._host.rank, address - self._window_address(-1, self._host.rank)

    def map(self, handle: Any, exe: Device) -> int:
        window, place, offset = handle
        return self._window_address(window, place) + int(offset)

    def export_dmabuf(self, buffer: Buffer) -> None:
        """Host memory is registered by its address."""

    def fill(self, buffer: Buffer, data: Data) -> None:
        if data == Data(0, 0):
            ctypes.memset(buffer.address, 0, buffer.size)
            return
        for _, words, expected in _chunks(buffer, data):
            words[:] = expected

    def compare(self, buffer: Buffer, data: Data) -> BadData | None:
        first, count = None, 0
        for start, words, expected in _chunks(buffer, data):
            wrong = np.flatnonzero(words != expected)
            count += len(wrong)
            if first is None and len(wrong):
                first = (start + int(wrong[0])) * WORD_BYTES, int(words[wrong[0]]), int(expected[wrong[0]])
        return first and BadData(first[0], count, *first[1:])

    def batch(self, copies: list[Copy], method: Method) -> Batch:
        return CpuBatch(copies, method.repeats, self._cores)

    def _take(self, size: int) -> int:
        # Not from the heap, whose pages may lie on another node already.
        try:
            pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
        except OSError as error:
            raise UsageError(
                f"{format_size(size)} of host memory cannot be had: {error.strerror}. Give a smaller size."
            ) from None
        with contextlib.suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
        self._private[address := MPI.Get_address(pages)] = pages
        return address

    def _take_shared(self, size: int) -> int:
        self._next_shared += size
        return self._next_shared - size

    def _window_address(self, window: int, place: int) -> int:
        return self._windows[window].Shared_query(place)[0].address


def _stand_ins(rank: int, count: int, nodes: list[numa.Node], free: int) -> list[Device]:
    """They take the NUMA nodes in turn, where memory can be put on one."""
    usable = [node for node in nodes if node.cores and node.memory_bytes]
    if len(usable) < 2 or not placing.libnuma():
        usable = [numa.Node(None, set().union(*(node.cores for node in nodes)), 0)]
    homes = (usable[index % len(usable)] for index in range(count))
    return [
        Device(
            device_name("cpu", rank, i),
            rank,
            i,
            "CPU stand-in",
            compute_units=len(home.cores),
            numa=home.number,
            free_bytes=free // count,
        )
        for i, home in enumerate(homes)
    ]


def _chunks(buffer: Buffer, data: Data) -> Iterator[tuple[int, Words, Words]]:
    """The buffer beside what it should hold."""
    words = words_at(buffer.address, buffer.size)
    steps = data._replace(key=0).words(0, min(CHUNK_WORDS, len(words)))
    for start in range(0, len(words), CHUNK_WORDS):
        chunk = words[start : start + CHUNK_WORDS]
        yield start, chunk, data.words(start, len(chunk)) if data.table else steps[: len(chunk)] + data.words(start, 1)


def _page_aligned(address: int) -> int:
    return address + -address % mmap.PAGESIZE
