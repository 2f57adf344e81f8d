"""The CPU executor: a thread for each slice of each copy, bound to the executor's NUMA node, all let go at once."""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbtui.engine.backend import Copy, Spans
from tbtui.engine.pattern import WORD_BYTES

# Pieces of this size stay in the cache.
CHUNK_WORDS = 64 * 1024
_SLICE_STEP_BYTES = 256
# It grows to what the largest round needs. New threads for each round cost time, and in a rank they leak memory.
_THREADS = ThreadPoolExecutor(sys.maxsize)

Words = NDArray[np.uint32]


class _Slice(NamedTuple):
    cores: set[int] | None
    move: Callable[[], object]


class CpuBatch:
    def __init__(self, copies: list[Copy], repeats: int, cores: Mapping[int | None, set[int]]) -> None:
        """`cores` are by NUMA node."""
        self._slices: list[_Slice] = []
        self._firsts = []
        for copy in copies:
            self._firsts.append(len(self._slices))
            size = copy.transfer.bytes
            step = -(-size // (copy.transfer.sub_execs * _SLICE_STEP_BYTES)) * _SLICE_STEP_BYTES
            moves = (_mover(copy, start, min(step, size - start)) for start in range(0, size, step))
            self._slices += [_Slice(cores.get(copy.exe.numa), move) for move in moves]
        self._repeats = repeats
        self._gate = threading.Barrier(len(self._slices))
        self._spans: list[tuple[int, int]] = []

    def start(self) -> None:
        self._running = _THREADS.map(self._run, self._slices)

    def wait(self) -> None:
        self._spans = list(self._running)

    def spans(self) -> Spans:
        starts, stops = np.array(self._spans, dtype=np.int64).T
        return np.column_stack([np.minimum.reduceat(starts, self._firsts), np.maximum.reduceat(stops, self._firsts)])

    def _run(self, part: _Slice) -> tuple[int, int]:
        if part.cores:
            # Of this thread alone.
            os.sched_setaffinity(0, part.cores)
        self._gate.wait()
        start = time.perf_counter_ns()
        for _ in range(self._repeats):
            part.move()
        return start, time.perf_counter_ns()


def words_at(address: int, size: int) -> Words:
    return np.frombuffer(memoryview((ctypes.c_char * size).from_address(address)), dtype=np.uint32)


def _mover(copy: Copy, start: int, size: int) -> Callable[[], object]:
    if len(copy.sources) == len(copy.destinations) == 1:
        return partial(ctypes.memmove, copy.destinations[0] + start, copy.sources[0] + start, size)
    sources, destinations = ([words_at(at + start, size) for at in ends] for ends in (copy.sources, copy.destinations))
    if not sources:
        return partial(_write, destinations, copy.constant)
    if not destinations:
        return lambda: [words.max() for words in sources]
    return partial(_sum, sources, destinations, np.empty(min(CHUNK_WORDS, size // WORD_BYTES), dtype=np.uint32))


def _write(destinations: list[Words], word: int) -> None:
    for destination in destinations:
        destination.fill(word)


def _sum(sources: list[Words], destinations: list[Words], scratch: Words) -> None:
    for start in range(0, len(sources[0]), CHUNK_WORDS):
        part = slice(start, start + CHUNK_WORDS)
        total = sources[0][part]
        for source in sources[1:]:
            total = np.add(total, source[part], out=scratch[: len(total)])
        for destination in destinations:
            destination[part] = total
