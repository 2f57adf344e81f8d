"""One run, from the front end's side: plan, start, record, stop."""

import contextlib
import itertools
import threading
import time
from collections.abc import Callable
from typing import BinaryIO, TypeVar

from msgspec.structs import replace

from tbtui.errors import BrokeOffError, UsageError
from tbtui.launch.listener import Listener, PoolLostError
from tbtui.launch.orders import Orders
from tbtui.launch.pool import Pool
from tbtui.protocol import START_COMMAND, STOP_COMMAND
from tbtui.record.events import (
    End,
    Ending,
    Event,
    Header,
    Notice,
    Pause,
    Phase,
    Progress,
    Reading,
    Refusal,
    Round,
    Tick,
)
from tbtui.record.run import Run
from tbtui.record.writer import RecordWriter

T = TypeVar("T")

_STOP_SECONDS = 5
_MOST_LAUNCHER_LINES = 500


class Session:
    state = "LIVE"
    # From the moment that has_plan() is true.
    run: Run

    def __init__(self, pool: Pool, timeout: float) -> None:
        self._pool = pool
        self._listener = Listener(pool, timeout)
        self.slurm = self._listener.slurm
        self.orders = Orders(pool)
        # A new phase and its rounds so far, which nobody must see apart.
        self._opening: list[Event] = []
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self._early_lines: list[str] = []
        # What the ranks have to say about their plan.
        self.plan_notices: list[str] = []
        self._launcher_lines = itertools.count()
        self._stop: Ending | None = None
        self._abandoned: End | None = None
        self._started = self._stopped_at = self._measured_at = self._longest_gap = 0.0

    def has_plan(self) -> bool:
        """Waits a moment for the ranks' plan. Raises UsageError if they refuse the job or do not come up."""
        try:
            event = self._listener.next()
        except PoolLostError as lost:
            error = BrokeOffError if self.slurm.ending else UsageError
            raise error(f"The ranks did not start. {self.slurm.cure}{lost}") from None
        match event:
            case Refusal():
                raise UsageError(event.reason)
            case End():
                raise BrokeOffError(f"The ranks did not start. {event.reason}")
            case Header():
                self.run = Run(event)
            case Round():
                self.run.apply(event)
            case Notice():
                self.plan_notices.append(event.text)
            case str() if len(self._early_lines) < _MOST_LAUNCHER_LINES:
                self._early_lines.append(event)
        return isinstance(event, Header | Round) and len(self.run.rounds) >= (self.run.header.rounds or 0)

    def start(self, record: BinaryIO, notices: list[str]) -> None:
        self._started = self._measured_at = time.monotonic()
        threading.Thread(target=self._record, args=[record, notices], daemon=True).start()

    def stop(self, how: Ending) -> None:
        """Ask the ranks to finish their iteration, check the data and end. Safe in a signal handler."""
        if not self._stop:
            self._stopped_at, self._stop = time.monotonic(), how

    def abandon(self, how: Ending, reason: str) -> None:
        """End the record now, without the ranks. Safe in a signal handler."""
        self._abandoned = self._abandoned or End(self._t, how, reason)

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the record is complete. The ranks may take a moment more to go."""
        return self._ended.wait(seconds)

    def snapshot(self) -> Run:
        with self._lock:
            return self.run.snapshot()

    def look(self, at: Callable[[Run], T]) -> T:
        """Cheaper than a snapshot, but recording waits meanwhile."""
        with self._lock:
            return at(self.run)

    def _record(self, record: BinaryIO, notices: list[str]) -> None:
        in_order = False
        try:
            self._writer = RecordWriter(record, self.run)
            for text in notices:
                self._write(Notice(0, "warning", text))
            for text in self._early_lines:
                self._write_launcher_line(text)
            self._pool.send(START_COMMAND)
            in_order = self._relay()
        except OSError as error:
            self._break_off(f"The record cannot be written: {error.strerror}. Give --record another place.")
            in_order = True
        except Exception as error:
            self._break_off(f"Recording failed: {type(error).__name__}: {error}")
        finally:
            # A write that failed fails again here.
            with contextlib.suppress(OSError):
                record.close()
            self._ended.set()
            self.orders.close()
            self._pool.close(patient=in_order)

    def _relay(self) -> bool:
        """Record events up to an end. Returns whether it was the ranks that ended the run."""
        asked_to_stop = False
        try:
            while True:
                if self._stop and not asked_to_stop:
                    self._pool.send(STOP_COMMAND)
                    asked_to_stop = True
                if not asked_to_stop:
                    self.orders.send()
                if end := self._abandoned or self._overdue_stop():
                    self._write(end)
                    return False
                match event := self._listener.next():
                    case None:
                        pass
                    case str():
                        self._write_launcher_line(event)
                    case Phase():
                        self._opening = [event]
                    case Round() if self._opening:
                        self._open_phase(event)
                    case Refusal(goes_on=True):
                        self._write(Notice(self.run.t, "refused", event.reason))
                        self.orders.answer().refuse(event.reason)
                    case End(goes_on=True):
                        self._write(event)
                    case Pause() | Reading() if self.run.end:
                        # The finished phase stays as it was while the ranks wait for another.
                        pass
                    case Refusal():
                        self._write(End(self._t, "broken", event.reason))
                        return True
                    case End():
                        self._write(replace(event, how=self._stop) if self._stop and event.how == "stopped" else event)
                        return True
                    case _:
                        self._write(event)
        except PoolLostError as lost:
            self._write(End(self._t, "broken", str(lost)))
            return False

    def _open_phase(self, round_: Round) -> None:
        self._opening.append(round_)
        phase = self._opening[0]
        assert isinstance(phase, Phase)
        if len(self._opening) > (phase.header.rounds or 0):
            change = self.orders.answer()
            self._write(*self._opening, *(Notice(phase.t, "warning", text) for text in change.notices))
            self._opening = []
            change.accept()

    def _overdue_stop(self) -> End | None:
        """Ranks stop only between two iterations, and on a slow link one takes long. They get that time."""
        waited = time.monotonic() - max(self._stopped_at, self._measured_at)
        if not self._stop or waited < _STOP_SECONDS + 2 * self._longest_gap:
            return None
        if self.run.active is None or self.run.paused:
            return End(self._t, self._stop)
        how: Ending = "interrupted" if self._stop == "interrupted" else "broken"
        return End(self._t, how, "The ranks did not stop in time, so the last data is unchecked.")

    def _write_launcher_line(self, text: str) -> None:
        if next(self._launcher_lines) < _MOST_LAUNCHER_LINES:
            self._write(Notice(self.run.t if self.run.end else self._t, "launcher", text))

    def _write(self, *events: Event) -> None:
        if self.run.end and isinstance(end := events[0], End):
            # Whatever becomes of the waiting ranks, the finished phase's data was checked.
            if not end.reason:
                return
            events = (Notice(self.run.t, "warning", f"After this phase had finished: {end.reason}"),)
        now = time.monotonic()
        if isinstance(events[0], Tick | Progress):
            self._longest_gap = max(self._longest_gap, now - self._measured_at)
        if isinstance(events[0], Tick | Progress | Pause | Phase):
            self._measured_at = now
        with self._lock:
            for event in events:
                self._writer.write(event)

    def _break_off(self, reason: str) -> None:
        with self._lock:
            self.run.apply(End(self._t, "broken", reason))

    @property
    def _t(self) -> float:
        return round(time.monotonic() - self._started, 3)
