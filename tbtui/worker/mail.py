"""Messages between rank 0 and the others, outside the collective steps: events, telemetry and signs of life.

Every rank attends to its mail whenever it waits or polls. One that has not for too long is lost.
"""

import os
import time
from collections import deque
from typing import Any, NamedTuple

from mpi4py import MPI

from tbtui.errors import Status
from tbtui.record.codec import encode
from tbtui.record.events import Event, Number, Progress, Reading
from tbtui.worker.channel import Channel
from tbtui.worker.pace import RECORD_BYTES_PER_SECOND, Pace
from tbtui.worker.sensing import Sensing

_ATTEND_SECONDS = 0.02
_PING_SECONDS = 0.25
_PROGRESS_SECONDS = 0.2
_READING_SECONDS = 1.0
_READING_SHARE = 0.04
# Of --timeout: rank 0 speaks before the front end loses patience, and the others give up only after that.
_LOST_SHARE, _ORPHANED_SHARE = 0.75, 1.5
_NAMED_RANKS = 8
_STOP = "stop"


class RankLostError(Exception):
    pass


class _Ping(NamedTuple):
    telemetry: list[Number | None] | None


class _Orders(NamedTuple):
    """How many the front end has given so far."""

    given: int


class Outbox:
    """The mail of any rank but the first."""

    def __init__(self, comm: MPI.Intracomm, timeout: float) -> None:
        self.stop_wanted = False
        # Counted, since word of an order may come after it has been served.
        self.orders_served = self._orders_given = 0
        self._comm = comm
        self._timeout = timeout
        self._pace: Pace | None = None
        self._sensing: Sensing | None = None
        # How many each rank has.
        self._gauges: list[int] = []
        self._unread: deque[tuple[float, MPI.Request]] = deque()
        self._attended = self._pinged = 0.0
        self._closed = False

    @property
    def t(self) -> float:
        return self._pace.t if self._pace else 0.0

    @property
    def has_order(self) -> bool:
        return self._orders_given > self.orders_served

    def begin(self, pace: Pace, sensing: Sensing, gauges: list[int]) -> None:
        """The load starts, and with it the clock and the telemetry."""
        self._pace, self._sensing, self._gauges = pace, sensing, gauges

    def post(self, event: Event) -> int:
        """Returns the length of its line in the record."""
        line = encode(event)
        self._deliver(event if isinstance(event, Progress) else line)
        return len(line)

    def attend(self) -> None:
        now = time.monotonic()
        if now - self._attended >= _ATTEND_SECONDS:
            self._attended = now
            status = MPI.Status()
            while message := self._comm.improbe(status=status):
                self._receive(status.source, message.recv())
            while self._unread and self._unread[0][1].Test():
                self._unread.popleft()
            self._keep_watch(now)

    def is_delivered(self) -> bool:
        return not self._unread

    def send_last_telemetry(self) -> None:
        self._ping(fresh=True)

    def close(self) -> None:
        """Send nothing more, so that no letter is left unread."""
        self._closed = True

    def _ping(self, fresh: bool = False) -> None:
        self._deliver(_Ping(self._sensing.take(fresh) if self._sensing else None))

    def _deliver(self, letter: Any) -> None:
        self._send(0, letter)

    def _send(self, rank: int, letter: Any) -> None:
        # It completes when it has been received, which tells that the other end lives.
        self._unread.append((time.monotonic(), self._comm.issend(letter, rank)))

    def _receive(self, rank: int, letter: Any) -> None:
        self.stop_wanted = self.stop_wanted or letter == _STOP
        if isinstance(letter, _Orders):
            self._orders_given = letter.given

    def _keep_watch(self, now: float) -> None:
        if self._unread and now - self._unread[0][0] > _ORPHANED_SHARE * self._timeout:
            # No launcher can end a rank on a host that is cut off.
            os._exit(Status.BROKE_OFF)
        if not self._unread and not self._closed and now - self._pinged >= _PING_SECONDS:
            self._pinged = now
            self._ping()


class Inbox(Outbox):
    """Rank 0's mail. It passes events on to the front end."""

    def __init__(self, comm: MPI.Intracomm, timeout: float, channel: Channel, hosts: list[str]) -> None:
        super().__init__(comm, timeout)
        self._channel = channel
        self._hosts = hosts
        self._heard = [time.monotonic()] * comm.size
        self._progress: list[Progress] = []
        self._telemetry: dict[int, list[Number | None]] = {}
        self._progress_due = self._reading_due = 0.0

    def begin(self, pace: Pace, sensing: Sensing, gauges: list[int]) -> None:
        super().begin(pace, sensing, gauges)
        self._reading_due = time.monotonic()

    def _deliver(self, letter: Any) -> None:
        self._receive(0, letter)

    def write_reading(self) -> None:
        if self._telemetry and self._gauges:
            values = [v for rank, count in enumerate(self._gauges) for v in self._telemetry.get(rank, [None] * count)]
            size = self._channel.send(Reading(self.t, values))
            self._telemetry = {}
            pause = max(_READING_SECONDS, size / (_READING_SHARE * RECORD_BYTES_PER_SECOND))
            self._reading_due = time.monotonic() + pause

    def _receive(self, rank: int, letter: Any) -> None:
        self._heard[rank] = time.monotonic()
        match letter:
            case _Ping(list() as telemetry) if telemetry:
                self._telemetry[rank] = telemetry
            case Progress():
                self._progress.append(letter)
            case bytes():
                # A tick is newer than the progress that came before it.
                self._write_progress()
                self._channel.send_line(letter)

    def _keep_watch(self, now: float) -> None:
        if self._closed:
            return
        if self._channel.stop_wanted.is_set() and not self.stop_wanted:
            self.stop_wanted = True
            self._tell_all(_STOP)
        if (given := self._channel.order_count) > self._orders_given:
            self._orders_given = given
            self._tell_all(_Orders(given))
        if now >= self._progress_due:
            self._write_progress()
        if now - self._pinged >= _PING_SECONDS:
            self._pinged = now
            self._call_the_roll(now)
            self._ping()
            self._channel.send_heartbeat()
            expected = sum(map(bool, self._gauges))
            # It waits a while for the ranks whose telemetry is late.
            if now >= self._reading_due + (_READING_SECONDS if len(self._telemetry) < expected else 0):
                self.write_reading()

    def _tell_all(self, letter: Any) -> None:
        for rank in range(1, self._comm.size):
            self._send(rank, letter)

    def _write_progress(self) -> None:
        if not self._progress:
            return
        latest = {s: (b, ns) for p in self._progress for s, b, ns in zip(p.series, p.bytes, p.ns, strict=True)}
        moved, ns = (list(column) for column in zip(*latest.values(), strict=True))
        size = self._channel.send(Progress(self.t, self._progress[-1].round, list(latest), moved, ns))
        self._progress = []
        self._progress_due = time.monotonic() + max(_PROGRESS_SECONDS, 2 * size / RECORD_BYTES_PER_SECOND)

    def _call_the_roll(self, now: float) -> None:
        limit, hosts = _LOST_SHARE * self._timeout, self._hosts
        if min(self._heard[1:], default=now) >= now - limit:
            return
        # Ranks that were lost together were last heard a ping apart.
        lost = [rank for rank in range(1, len(hosts)) if now - self._heard[rank] > limit - 2 * _PING_SECONDS]
        first = f"R0 on {hosts[0]}"
        if len(lost) == len(hosts) - 1 and len(set(hosts[1:])) > 1:
            raise RankLostError(f"{first} has heard from no other rank for {limit:.3g} s: its link may be down.")
        names = [f"R{rank} on {hosts[rank]}" for rank in lost[:_NAMED_RANKS]] + ["others"] * (len(lost) > _NAMED_RANKS)
        raise RankLostError(
            f"{', '.join(names)} did not answer {first} for {limit:.3g} s: frozen, stuck on a GPU, or cut off by "
            "a link that is down. If one step really takes that long, raise --timeout."
        )
