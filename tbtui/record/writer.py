"""Writes a record, a whole line at a time, with checkpoints."""

import zlib
from collections import deque
from typing import Any, BinaryIO

from msgspec import Raw

from tbtui.record.codec import encode
from tbtui.record.events import Checkpoint, Event, Phase, Progress, Reading, Resume, Tick
from tbtui.record.run import Run
from tbtui.record.spans import Span

# Checkpoints are at least this far apart, and take about a ninth of the file. A seek reads on from the last.
_CHECKPOINT_GAP_BYTES = 64 * 1024
_CHECKPOINT_SHARE = 8


class RecordWriter:
    """Applies each event to the run and stores it."""

    def __init__(self, file: BinaryIO, run: Run) -> None:
        self._file = file
        self._run = run
        self._offset = self._crc = 0
        self._kept: list[tuple[int, int]] = []
        # The offsets of the lines that the run still holds.
        self._moments: deque[int] = deque()
        self._readings: deque[int] = deque(maxlen=run.readings.maxlen)
        self._spans: dict[Span, int] = {}
        self._next_checkpoint = _CHECKPOINT_GAP_BYTES
        self._put(run.header)
        for state in run.rounds.values():
            self._store(state.round)

    def write(self, event: Event) -> None:
        if isinstance(event, Phase):
            # A kept line, so that any later checkpoint brings the whole phase back.
            self._keep(self._put_checkpoint())
            self._moments.clear()
            self._readings.clear()
        self._run.apply(event)
        self._store(event)
        if isinstance(event, Tick) and self._offset >= self._next_checkpoint:
            self._put_checkpoint()

    def _store(self, event: Event) -> None:
        start = self._put(event)
        if isinstance(event, Tick | Progress):
            self._moments.append(start)
            while len(self._moments) > len(self._run.times.recent):
                self._moments.popleft()
            return
        if isinstance(event, Reading):
            self._readings.append(start)
            if event is not self._run.first_reading:
                return
        self._keep(start)

    def _keep(self, start: int) -> None:
        if self._kept and self._kept[-1][1] == start:
            start = self._kept.pop()[0]
        self._kept.append((start, self._offset))

    def _put_checkpoint(self) -> int:
        run, times = self._run, self._run.times
        # A closed span is written once. An open one is new each time, so it counts as a part of the checkpoint.
        closed = len(times.spans) - bool(times.filling)
        spans = {span: self._spans.get(span) or self._put(span.packed()) for span in times.spans[:closed]}
        start = self._offset
        self._spans = spans | {span: self._spans.get(span) or self._put(span.packed()) for span in times.spans[closed:]}
        offsets = list(self._spans.values())
        offset = self._offset
        recent = self._moments[0] if self._moments else offset
        resume = Resume(recent, list(self._readings), offsets, times.filling, times.folded_slots)
        # One at a time, since as Python's numbers they would take as much memory as all the rest of a long sweep.
        totals: list[Any] = [Raw(encode(run.round_total(number))[:-1]) for number in run.rounds]
        self._put(Checkpoint(run.t, offset, self._kept, totals, run.past(), resume, self._crc))
        self._next_checkpoint = self._offset + max(_CHECKPOINT_GAP_BYTES, _CHECKPOINT_SHARE * (self._offset - start))
        return offset

    def _put(self, event: Event) -> int:
        """Returns the line's offset."""
        start, line = self._offset, encode(event)
        self._file.write(line)
        self._file.flush()
        self._offset, self._crc = start + len(line), zlib.crc32(line, self._crc)
        return start
