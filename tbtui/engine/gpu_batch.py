"""The GFX and DMA executors, and the ping-pong."""

from collections import defaultdict

import cupy
import numpy as np

from tbtui.engine import kernels
from tbtui.engine.backend import Batch, Copy, Method, Spans
from tbtui.engine.gpu_kernels import Gpu
from tbtui.record.routes import GPU_MEMORY

runtime = cupy.cuda.runtime

_ANSWER_SECONDS = 10


class _GfxLaunch:
    """One kernel for all the copies: HIP has few hardware queues, and further streams would take turns."""

    def __init__(self, gpu: Gpu, copies: list[Copy], method: Method) -> None:
        variant = kernels.variant_for(copies, method.tuning, gpu.vendor.BEST_TEMPORAL)
        rows, base, ends = kernels.copy_tables(copies, variant, method.repeats)
        self._gpu = gpu
        self._kernel = gpu.kernel("copy", variant)
        self._grid, self._block = (len(rows), int(rows["blocks"].max())), (variant.threads,)
        self._busy = np.arange(self._grid[1]) < rows["blocks"][:, np.newaxis]
        self._stamps = cupy.empty((*self._grid, 2), dtype=np.int64)
        self._arguments = (cupy.asarray(rows.view(np.uint8)), np.uint64(base), self._stamps, cupy.asarray(ends))
        self._stream = cupy.cuda.Stream(non_blocking=True)

    def start(self) -> None:
        self._kernel(self._grid, self._block, self._arguments, stream=self._stream)

    def wait(self) -> None:
        self._stream.synchronize()

    def spans(self) -> Spans:
        stamps = self._stamps.get(stream=self._stream)
        starts = stamps[..., 0].min(axis=1, where=self._busy, initial=np.iinfo(np.int64).max)
        stops = stamps[..., 1].max(axis=1, where=self._busy, initial=np.iinfo(np.int64).min)
        return _in_ns(np.column_stack([starts, stops]), self._gpu)


class _PingPongLaunch:
    """One kernel for all the sides, since each waits for another."""

    def __init__(self, gpu: Gpu, copies: list[Copy], method: Method) -> None:
        rows, base = kernels.side_table(copies)
        rows["laps"] *= method.repeats
        self._gpu = gpu
        self._copies = copies
        self._kernel = gpu.kernel("ping_pong")
        self._stamps = cupy.empty((len(rows), 2), dtype=np.int64)
        self._arguments = (cupy.asarray(rows.view(np.uint8)), np.uint64(base), self._stamps)
        self._patience = np.uint64(_ANSWER_SECONDS * 1e9 / gpu.ns_per_tick)
        self._stream = cupy.cuda.Stream(non_blocking=True)
        self._launches = 0

    def start(self) -> None:
        arguments = (*self._arguments, np.uint32(self._launches % 2**32), self._patience)
        self._kernel((len(self._copies),), (1,), arguments, stream=self._stream)
        self._launches += 1

    def wait(self) -> None:
        self._stream.synchronize()

    def spans(self) -> Spans:
        stamps = self._stamps.get(stream=self._stream)
        for side in np.flatnonzero(stamps[:, 1] == 0):
            transfer = self._copies[side].transfer
            raise RuntimeError(f"the ping-pong of {transfer.link} got no answer for {_ANSWER_SECONDS} s")
        return _in_ns(stamps, self._gpu)


class _DmaLaunch:
    """A stream for each copy, timed by events."""

    def __init__(self, gpu: Gpu, copies: list[Copy], method: Method) -> None:
        self._repeats = method.repeats
        self._lanes = [
            (_memcpys(gpu, copy), cupy.cuda.Stream(non_blocking=True), cupy.cuda.Event(), cupy.cuda.Event())
            for copy in copies
        ]

    def start(self) -> None:
        for memcpys, stream, began, ended in self._lanes:
            runtime.eventRecord(began.ptr, stream.ptr)
            for memcpy in memcpys * self._repeats:
                runtime.memcpyAsync(*memcpy, stream.ptr)
            runtime.eventRecord(ended.ptr, stream.ptr)

    def wait(self) -> None:
        for _, _, _, ended in self._lanes:
            ended.synchronize()

    def spans(self) -> Spans:
        origin = self._lanes[0][2]
        elapsed_ms = cupy.cuda.get_elapsed_time
        pairs = [(elapsed_ms(origin, began), elapsed_ms(began, ended)) for _, _, began, ended in self._lanes]
        spans: Spans = np.rint(np.array(pairs) * 1e6).astype(np.int64).cumsum(axis=1)
        return spans


_EXECUTORS: dict[str, type[_GfxLaunch | _DmaLaunch]] = {"GFX": _GfxLaunch, "DMA": _DmaLaunch}


class GpuBatch:
    def __init__(self, gpus: dict[int | None, Gpu], copies: list[Copy], method: Method) -> None:
        groups = defaultdict(list)
        for position, copy in enumerate(copies):
            kind = _PingPongLaunch if copy.transfer.laps else _EXECUTORS[copy.transfer.executor]
            groups[gpus[copy.exe.ordinal].ordinal, kind].append(position)
        self._count = len(copies)
        self._launches: list[tuple[int, list[int], Batch]] = []
        for (ordinal, kind), positions in groups.items():
            runtime.setDevice(ordinal)
            launch = kind(gpus[ordinal], [copies[position] for position in positions], method)
            self._launches.append((ordinal, positions, launch))
            runtime.deviceSynchronize()

    def start(self) -> None:
        for ordinal, _, launch in self._launches:
            runtime.setDevice(ordinal)
            launch.start()

    def wait(self) -> None:
        for ordinal, _, launch in self._launches:
            runtime.setDevice(ordinal)
            launch.wait()

    def spans(self) -> Spans:
        spans = np.empty((self._count, 2), dtype=np.int64)
        for ordinal, positions, launch in self._launches:
            runtime.setDevice(ordinal)
            spans[positions] = launch.spans()
        return spans


def _memcpys(gpu: Gpu, copy: Copy) -> list[tuple[int, int, int, int]]:
    transfer, on_gpus = copy.transfer, set(GPU_MEMORY.values())
    kinds = (
        gpu.vendor.DMA_COPY_KIND if {transfer.src_memory, spot.memory} <= on_gpus else runtime.memcpyDefault
        for spot in transfer.destinations
    )
    return [(to, copy.sources[0], transfer.bytes, kind) for to, kind in zip(copy.destinations, kinds, strict=True)]


def _in_ns(stamps: Spans, gpu: Gpu) -> Spans:
    # Relative to one of them, since a float cannot hold a raw clock to the nanosecond.
    spans: Spans = np.rint((stamps - stamps[0, 0]) * gpu.ns_per_tick).astype(np.int64)
    return spans
