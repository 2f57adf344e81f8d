"""Reads a record, finished or growing, up to any time in it."""

import contextlib
import math
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tbtui.errors import UsageError
from tbtui.record import checkpoints, format1
from tbtui.record.codec import DamagedError, decode
from tbtui.record.events import Checkpoint, Event, Header, Progress, Reading, Resume, Round, Stretch, Tick
from tbtui.record.opening import is_record, next_line, open_record, read_header, require_few_idle
from tbtui.record.run import Run
from tbtui.record.spans import Span

__all__ = ["RecordReader", "is_record", "load"]

_MOST_TRIES = 4
# A jump goes through the ticks that a run holds, each at this share of the cost of applying it.
RECALL_COST = 0.4


class Place(NamedTuple):
    """A run as it stood, and where its record goes on."""

    run: Run
    offset: int


def load(path: Path, until: float = math.inf) -> Run:
    """The run as it stood at a time, or as it stands at the end of its record."""
    with open_record(path) as file:
        reader = RecordReader(file)
        reader.jump(until, verified_bytes=math.inf)
        reader.advance(until)
        reader.run.damaged_lines += reader.ends_mid_line
        return reader.run


class RecordReader:
    def __init__(self, file: BinaryIO, other: "RecordReader | None" = None) -> None:
        """It shares what it learns with `other`, which reads the same record."""
        self._file = file
        self.ends_mid_line = False
        self._ahead: tuple[Event, int] | None = None
        self._spans: dict[int, Span] = other._spans if other else {}
        # By phase, the place where its plan is known and nothing has run.
        self.openings: dict[int, Place] = other.openings if other else {}
        # The offsets of the damaged lines that it has come across.
        self.damaged: set[int] = other.damaged if other else set()
        if other:
            self.resume(self.openings[0])
            return
        self.run = Run(read_header(file))
        # Of the first line that is not applied yet.
        self.offset = file.tell()
        while isinstance(self.peek(), Round):
            self.step()
        self.openings.setdefault(0, self.place)

    @property
    def place(self) -> Place:
        return Place(self.run.snapshot(), self.offset)

    @property
    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def resume(self, place: Place) -> None:
        self.run = place.run.snapshot()
        self._go(place.offset)

    def advance(self, until: float = math.inf, stop: float = math.inf) -> bool:
        """Applies the events up to the time `until`, or as many as there are. False if it ends at the offset `stop`."""
        while (event := self.peek()) and getattr(event, "t", -math.inf) <= until:
            if self.offset >= stop:
                return False
            self.step()
        return True

    def jump(self, until: float = math.inf, verified_bytes: float = 0) -> None:
        """Goes on to the last sound checkpoint before that time, if that saves reading.

        Within the first `verified_bytes` it makes sure that it passes no damaged line.
        """
        run, offset = self.run, self.offset
        for checkpoint in self._starts(until, verified_bytes):
            self.run = run.snapshot()
            with contextlib.suppress(DamagedError):
                self._take_up(checkpoint, offset)
                return
        self.run = run
        self._go(offset)

    def peek(self) -> Event | None:
        """The next event."""
        idle = 0
        while not self._ahead and (line := next_line(self._file)):
            self.ends_mid_line = False
            try:
                self._ahead = decode(line), len(line)
            except DamagedError:
                require_few_idle(self._file, idle := idle + 1)
                if not (line.endswith(b"\n") or line.isspace()):
                    # The writer may be in the middle of it: read it again next time.
                    self._file.seek(self.offset)
                    self.ends_mid_line = True
                    return None
                if not line.isspace():
                    self._skip(self.offset)
                self.offset += len(line)
        return self._ahead[0] if self._ahead else None

    def step(self) -> None:
        """Applies the event that peek() gave."""
        start = self.offset
        try:
            self._apply(self._take())
        except DamagedError:
            self._skip(start)

    def _starts(self, until: float, verified_bytes: float) -> Iterator[Checkpoint]:
        offset = self.offset
        if self.run.header.format == 1:
            yield from format1.starts(self._file, offset, until)
            return
        for checkpoint in islice(checkpoints.backwards(self._file, offset, until), _MOST_TRIES):
            gone_over = checkpoint.offset - checkpoint.resume.recent if checkpoint.resume else math.inf
            if checkpoint.offset - offset < RECALL_COST * gone_over:
                break
            if checkpoint.offset <= verified_bytes and not checkpoints.vouches(self._file, checkpoint):
                break
            yield checkpoint

    def _skip(self, offset: int) -> None:
        self.run.damaged_lines += 1
        self.damaged.add(offset)

    def _take(self) -> Event:
        if not (self.peek() and self._ahead):
            raise DamagedError("a line is missing")
        (event, length), self._ahead = self._ahead, None
        self.offset += length
        return event

    def _go(self, offset: int) -> None:
        self._file.seek(min(offset, self.size))
        self.offset, self._ahead, self.ends_mid_line = offset, None, False

    def _take_up(self, checkpoint: Checkpoint, known: int) -> None:
        """Leaves the run as reading from the offset `known` up to the checkpoint would."""
        damaged = self.run.damaged_lines
        for start, stop in checkpoint.kept:
            if stop > known:
                self._go(max(start, known))
            while known < stop and self.offset < stop:
                # One that is kept ends a phase.
                if isinstance(event := self._take(), Checkpoint):
                    self._restore(event)
                else:
                    self._apply(event)
        self._restore(checkpoint)
        if self.run.damaged_lines > damaged:
            raise DamagedError("a line that it needs is damaged")

    def _restore(self, checkpoint: Checkpoint) -> None:
        """Goes through the lines that the run held at that time, and ends behind the checkpoint's own."""
        if resume := checkpoint.resume:
            self._recall(resume, checkpoint.offset)
        self.run.apply(checkpoint)
        if not resume:
            format1.restore_history(self._file, self.run, checkpoint)
        self._go(checkpoint.offset)
        self.offset += len(next_line(self._file))

    def _recall(self, resume: Resume, stop: int) -> None:
        self._spans = {offset: self._spans.get(offset) or self._span_at(offset) for offset in resume.spans}
        self.run.resume(resume, tuple(self._spans.values()))
        for offset in resume.readings:
            self._go(offset)
            if not isinstance(reading := self._take(), Reading):
                raise DamagedError("no reading")
            self.run.apply(reading)
        self._go(resume.recent)
        while self.offset < stop:
            if isinstance(event := self._take(), Tick | Progress):
                self.run.recall(event)

    def _apply(self, event: Event) -> None:
        if isinstance(event, Header):
            raise UsageError(f"{self._file.name} holds more than one run. Split it at each header line.")
        self.run.apply(event)
        if isinstance(event, Round) and self.run.active is None and len(self.run.rounds) == self.run.header.rounds:
            self.openings.setdefault(len(self.run.earlier), self.place)

    def _span_at(self, offset: int) -> Span:
        self._go(offset)
        if not isinstance(line := self._take(), Stretch):
            raise DamagedError("no stretch")
        return Span.of(line, self.run.totals.slots)
