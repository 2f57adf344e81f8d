"""Finds the checkpoints of a record without reading it through."""

import contextlib
import math
import os
import re
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from tbtui.record.codec import DamagedError, decode
from tbtui.record.events import Checkpoint
from tbtui.record.opening import next_line

_START = b'\n{"type":"checkpoint"'
_HEAD = re.compile(re.escape(_START) + rb',"t":([0-9]+(?:\.[0-9]+)?),"offset":([0-9]+),')
_HEAD_BYTES = 96
_CHUNK_BYTES = 2**18


def backwards(file: BinaryIO, after: int, until: float, before: int | None = None) -> Iterator[Checkpoint]:
    """Those beyond the offset `after` whose time is at most `until`, the last first. Moves the file's position."""
    before = os.fstat(file.fileno()).st_size if before is None else before
    while (start := _last_in_time(file, after, before, until)) is not None:
        file.seek(start + 1)
        before = start
        # Its writer may be in the middle of it.
        with contextlib.suppress(DamagedError):
            if isinstance(checkpoint := decode(next_line(file)), Checkpoint):
                yield checkpoint


def _last_in_time(file: BinaryIO, low: int, high: int, until: float) -> int | None:
    best = None
    while low < high:
        middle = high if until == math.inf else (low + high + 1) // 2
        if (found := _last_start(file, low, middle)) is None:
            low = middle
            continue
        head = _HEAD.match(os.pread(file.fileno(), _HEAD_BYTES, found))
        # Its offsets are wrong in a file that was edited or had its line ends changed.
        if head and int(head[2]) == found + 1 and float(head[1]) <= until:
            low, best = middle, found
        else:
            high = found
    return best


def vouches(file: BinaryIO, checkpoint: Checkpoint) -> bool:
    """Whether all that lies before it is as it was written."""
    crc = 0
    for start in range(0, checkpoint.offset, _CHUNK_BYTES):
        crc = zlib.crc32(os.pread(file.fileno(), min(_CHUNK_BYTES, checkpoint.offset - start), start), crc)
    return crc == checkpoint.crc


def _last_start(file: BinaryIO, low: int, high: int) -> int | None:
    """Of those that begin from `low` on, and before `high`."""
    for stop in range(high, low, -_CHUNK_BYTES):
        start = max(stop - _CHUNK_BYTES, low)
        if (found := os.pread(file.fileno(), stop - start + len(_START) - 1, start).rfind(_START)) >= 0:
            return start + found
    return None
