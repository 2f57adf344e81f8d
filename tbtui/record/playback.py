"""A run as a source for the screen: as it is now, or played from any time of its record at any speed."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from tbtui.errors import UsageError
from tbtui.record.opening import is_gzipped
from tbtui.record.run import Run
from tbtui.record.seeking import Seeker

SPEEDS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128, 256)


class Source(Protocol):
    @property
    def state(self) -> str:
        """LIVE, REPLAY, FOLLOWING, or UNFINISHED for a run that has no end and has fallen silent."""

    def snapshot(self) -> Run: ...


class Followed:
    """The end of a record, which may be growing."""

    def __init__(self, path: Path) -> None:
        self.seeker = Seeker(path)
        self._path = None if is_gzipped(path) else path
        self._known: tuple[object, Run] | None = None

    @property
    def state(self) -> str:
        try:
            silence = time.time() - self._path.stat().st_mtime if self._path else math.inf
        except OSError:
            silence = math.inf
        return "FOLLOWING" if silence < self.seeker.run.overdue_after else "UNFINISHED"

    def snapshot(self) -> Run:
        version = self.seeker.size, self.seeker.damaged_lines, self.state
        if not self._known or self._known[0] != version:
            self._known = version, self._read()
        return self._known[1]

    def _read(self) -> Run:
        self.seeker.go()
        run = self.seeker.run.snapshot()
        is_cut = self.seeker.ends_mid_line and bool(run.end or self.state == "UNFINISHED")
        run.damaged_lines = self.seeker.damaged_lines + is_cut - sum(phase.damaged_lines for phase in run.earlier)
        return run


class Playback:
    def __init__(
        self, path: Path | None, clock: Callable[[], float] = time.monotonic, live: Source | None = None
    ) -> None:
        """`live` is the run that is being recorded to `path`. Without a path it can only be paused."""
        self.path = path
        self._clock = clock
        self._edge: Source = live or Followed(path or Path())
        # Opened at once, since another record may take its name. A live run's may not have its header yet.
        self._seeker = Seeker(path, self._edge.seeker) if path and isinstance(self._edge, Followed) else None
        # The run as far as it has come.
        self.whole = self._edge.snapshot()
        self._shown = self.whole
        # None at the end, or live.
        self._position: float | None = None
        self._last_read: float | None = None
        self.paused = False
        self.speed: float = 1
        # Counts the times that it has gone elsewhere than on.
        self.jumps = 0

    @property
    def state(self) -> str:
        return self._edge.state if self._position is None else "REPLAY"

    @property
    def position(self) -> float:
        return self._shown.t if self._position is None else self._position

    @property
    def is_growing(self) -> bool:
        return not self.whole.end and self._edge.state in ("LIVE", "FOLLOWING")

    @property
    def is_behind(self) -> bool:
        """Whether the run goes on beyond what is shown."""
        return self.is_growing and (self.paused or self._position is not None)

    def play(self) -> None:
        """From the first figures on."""
        self.seek(0)
        self.step(1)
        self.paused = False

    def toggle_pause(self) -> None:
        self.paused, self._last_read = not self.paused, None

    def change_speed(self, steps: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + steps, 0), len(SPEEDS) - 1)]

    def skip_to_end(self) -> None:
        self.paused = False
        self.seek(math.inf)

    def seek(self, t: float) -> None:
        self.whole = self._edge.snapshot()
        self._move(max(t, 0))
        self.jumps, self._last_read = self.jumps + 1, None

    def stop_at(self, t: float) -> None:
        """At the first line from that time on."""
        self.paused = True
        self.seek(t)
        if self._shown.t < t:
            self.step(1)

    def step(self, ticks: int) -> None:
        """To the next tick or the one before, and stays there."""
        self.paused = True
        if ticks > 0:
            seeker = self._open()
            seeker.go(self.position)
            self.seek(seeker.next_tick())
            return
        times = sorted({moment.t for phase in self._shown.phases[-2:] for moment in phase.times.recent})
        # An end may come some time after the last tick, and shows other figures.
        earlier = [t for t in times if t < self._shown.t] if self._shown.end else times[:-1]
        self.seek(earlier[-1] if earlier else 0)

    def snapshot(self) -> Run:
        if not self.paused:
            self.whole, now = self._edge.snapshot(), self._clock()
            passed, self._last_read = 0 if self._last_read is None else now - self._last_read, now
            self._move(math.inf if self._position is None else self._position + passed * self.speed)
        return self._shown

    def _move(self, t: float) -> None:
        if t >= self.whole.t:
            self._position, self._shown = None, self.whole
            return
        seeker = self._open()
        seeker.go(t)
        self._position, self._shown = t, seeker.run.snapshot()

    def _open(self) -> Seeker:
        if not self.path:
            raise UsageError("This run has no record to go back in.")
        if not self._seeker:
            seeker = Seeker(self.path)
            if seeker.run.header.started != self.whole.phases[0].header.started:
                raise UsageError(f"{self.path} is now the record of another run, so this one cannot be scrolled back.")
            self._seeker = seeker
        return self._seeker
