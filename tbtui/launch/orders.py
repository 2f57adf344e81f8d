"""What the screen asks of running ranks. Any thread gives orders, and the one that records passes them on."""

import threading
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from tbtui.launch.pool import Pool
from tbtui.plan.job import Job
from tbtui.protocol import CHANGE_COMMAND, PAUSE_COMMAND, RESUME_COMMAND

_ENDED = "The run has ended, and its ranks are gone."


class Change(NamedTuple):
    job: Job
    # For the record, if it is accepted.
    notices: list[str]
    # One of them is called, on another thread.
    accept: Callable[[], None]
    refuse: Callable[[str], object]


class Orders:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._unsent: deque[Job | bytes] = deque()
        self._unanswered: deque[Change] = deque()
        self._lock = threading.Lock()
        self._closed = False

    def pause(self, paused: bool) -> None:
        self._unsent.append(PAUSE_COMMAND if paused else RESUME_COMMAND)

    def change(self, change: Change) -> None:
        with self._lock:
            if not self._closed:
                self._unanswered.append(change)
                self._unsent.append(change.job)
                return
        change.refuse(_ENDED)

    def send(self) -> None:
        """Nothing may come between the pieces of a job."""
        while self._unsent and not self._pool.is_sending_job:
            order = self._unsent.popleft()
            self._pool.send(CHANGE_COMMAND if isinstance(order, Job) else order)
            if isinstance(order, Job):
                self._pool.send_job(order)

    def answer(self) -> Change:
        """The one that the ranks have just answered."""
        return self._unanswered.popleft()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        while self._unanswered:
            self.answer().refuse(_ENDED)
