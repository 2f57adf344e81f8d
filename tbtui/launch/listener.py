"""Turns the pool's output into events, and says who was lost when the pool ends or falls silent."""

import re
import time
from collections import deque

from tbtui.launch.pool import Pool
from tbtui.launch.slurm import SlurmJob
from tbtui.plan.environment import hide
from tbtui.protocol import FAILURE_MARK, HEARTBEAT, NEXT_PIECE
from tbtui.record.codec import DamagedError, decode
from tbtui.record.events import Event, Header, Rank

JOB_ENDED = "The job was ended, by the loss of a rank or by Slurm. The launcher's own output says which."

_POLL_SECONDS = 0.1
_QUOTED_LINES = 12
# Imports from a shared file system can take long, whatever --timeout says.
_LEAST_START_SECONDS = 60
_SILENCE_SHARE = 0.85
# How srun, Open MPI and MPICH name the first rank that died.
_DEATHS = re.compile(
    r"srun: error: (?P<node>\S+): tasks? (?P<task>\d+)\S*: (?P<how>[^\n]+)"
    r"|process rank (?P<rank>\d+) with PID \d+ on node (?P<on>\S+)\s+exited on\s+(?P<signal>signal \d+ \([^)]*\))"
    r"|PID \d+ RUNNING AT (?P<host>\S+)\s+EXIT CODE: (?P<code>\d+)"
)
_LAUNCHERS_OWN = re.compile(r"\W*(srun|slurmstepd\S*|mpiexec|mpirun|prterun)\b|=|\[|YOUR APP|This typically|Please see")


class PoolLostError(Exception):
    """The ranks have ended or fallen silent. The message says what is known."""


class Listener:
    def __init__(self, pool: Pool, timeout: float) -> None:
        self.slurm = SlurmJob()
        self._pool = pool
        self._timeout = timeout
        self._limit = max(timeout, _LEAST_START_SECONDS)
        self._silence = 0.0
        self._heard = False
        self._open_streams = 2
        self._ranks: list[Rank] = []
        self._failure: str | None = None
        self._death: re.Match[str] | None = None
        self._last_words: deque[str] = deque(maxlen=_QUOTED_LINES)
        self._late_words: deque[str] = deque(maxlen=_QUOTED_LINES)

    def next(self) -> Event | str | None:
        """An event, a line that the launcher or a library printed, or None after a short wait for either."""
        if self._pool.is_overdue:
            raise PoolLostError(
                f"The deadline of {self._pool.deadline:g} s has come. If nothing hangs, raise DEADLINE."
            )
        if not self._open_streams or self._silence > self._limit:
            raise PoolLostError(self._failure or self.slurm.ending or self._describe_death() or self._describe_loss())
        began = time.monotonic()
        output = self._pool.receive(_POLL_SECONDS)
        # Neither time in Slurm's queue nor time for which this process was suspended is the ranks' silence.
        self._silence += min(time.monotonic() - began, 2 * _POLL_SECONDS) * (not self.slurm.is_queued)
        if output is None:
            return None
        if output.line is None:
            self._open_streams -= 1
            return None
        if output.from_stdout:
            self._silence = 0
            if output.line.split() == HEARTBEAT.split():
                self._limit, self._heard = _SILENCE_SHARE * self._timeout, True
                return None
            if output.line.split() == NEXT_PIECE.split():
                self._pool.send_piece_of_job()
                return None
            try:
                event = decode(output.line)
            except DamagedError:
                pass
            else:
                self._ranks = event.ranks if isinstance(event, Header) else self._ranks
                return event
        return self._note(hide(output.line.decode(errors="replace").rstrip()))

    def _note(self, text: str) -> str | None:
        if not text.strip("-= "):
            return None
        if FAILURE_MARK in text:
            text = text.partition(FAILURE_MARK)[2]
            self._failure = self._failure or text
        # srun cancels the step itself once a task has died, which is then no news.
        if not self._death:
            self.slurm.note(text)
        if self._death:
            # srun may report a death before it passes on what the rank wrote.
            if not _LAUNCHERS_OWN.match(text):
                self._late_words.append(text)
        else:
            self._last_words.append(text.strip("= "))
            self._death = _DEATHS.search("\n".join(self._last_words))
        return text

    def _describe_death(self) -> str | None:
        found = self._death
        if not found:
            return None
        how, host = (
            found["how"] or found["signal"] or f"code {found['code']}",
            found["node"] or found["on"] or found["host"],
        )
        number = found["task"] or found["rank"]
        # MPICH gives the pid of the host's first rank, whichever died.
        there = [str(rank.rank) for rank in self._ranks if rank.host.partition(".")[0] == host.partition(".")[0]]
        number = number or (there[0] if len(there) == 1 else None)
        killed = re.search(r"Killed|\b9$|Out Of Memory", how)
        cause = " It was killed, by someone or for lack of memory." if killed else self._quote(before=found.start())
        return f"{f'R{number}' if number else 'A rank'} on {host} died ({how}).{cause}"

    def _quote(self, before: int | None = None) -> str:
        words = " ".join([*"\n".join(self._last_words)[:before].split(), *" ".join(self._late_words).split()])
        return f" The last output was: {words}" if words else ""

    def _describe_loss(self) -> str:
        if not self._open_streams:
            status = self._pool.close(patient=True)
            if self._pool.is_one_rank:
                # It is as likely to have been ended because another rank died.
                return JOB_ENDED
            return f"{self._pool.name} ended early, with status {status}.{self._quote()}"
        if not self._heard:
            return f"No word came from them in {self._limit:g} s; --timeout gives more.{self._quote()}"
        return (
            f"R0{f' on {self._ranks[0].host}' if self._ranks else ''} sent nothing for {self._limit:.3g} s: it is "
            "frozen, stuck on a GPU, or cut off from this host. If one step really takes that long, raise --timeout."
        )
