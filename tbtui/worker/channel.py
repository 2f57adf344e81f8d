"""Rank 0's line to the front end."""

import os
import sys
import threading
from collections import deque

import msgspec

from tbtui.plan.job import Job
from tbtui.protocol import (
    CHANGE_COMMAND,
    FAILURE_MARK,
    HEARTBEAT,
    NEXT_PIECE,
    PAUSE_COMMAND,
    PIECE_BYTES,
    RESUME_COMMAND,
    START_COMMAND,
    TO_BE_CONTINUED,
)
from tbtui.record.codec import decode, encode
from tbtui.record.events import Event, Refusal
from tbtui.record.run import Run


class Channel:
    def __init__(self) -> None:
        # Whatever a library prints goes to stderr from here on, where it cannot tear an event in two.
        self._events = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._unread = b""
        self.stop_wanted = threading.Event()
        # Those not yet served: the job of a new phase, or a command to pause or resume. And how many have come in all.
        self.orders: deque[Job | bytes] = deque()
        self.order_count = 0
        # For a plan that goes by its results: it takes in every event that is sent.
        self.run: Run | None = None

    def send(self, event: Event) -> int:
        """Returns the length of the line."""
        return self.send_line(encode(event))

    def send_heartbeat(self) -> None:
        self.send_line(HEARTBEAT)

    def report_failure(self, reason: str) -> None:
        """For any rank."""
        print(FAILURE_MARK + " ".join(reason.split()), file=sys.stderr, flush=True)

    def receive_job(self) -> Job | None:
        pieces = [self._read_line()]
        while pieces[-1].endswith(TO_BE_CONTINUED):
            pieces[-1] = pieces[-1].removesuffix(TO_BE_CONTINUED)
            self.send_line(NEXT_PIECE)
            pieces.append(self._read_line())
        return msgspec.json.decode(b"".join(pieces), type=Job) if pieces[-1].endswith(b"}\n") else None

    def await_start(self) -> bool:
        if self._read_line() != START_COMMAND:
            return False
        threading.Thread(target=self._take_orders, daemon=True).start()
        return True

    def _take_orders(self) -> None:
        """Up to the stop command, or the end of the input if the front end is gone."""
        while (line := self._read_line()) in (PAUSE_COMMAND, RESUME_COMMAND, CHANGE_COMMAND):
            if not (order := self.receive_job() if line == CHANGE_COMMAND else line):
                break
            self.orders.append(order)
            self.order_count += 1
        self.stop_wanted.set()

    def _read_line(self) -> bytes:
        # Python aborts at its exit if a thread still waits in a buffered reader.
        while b"\n" not in self._unread and (more := os.read(0, 2 * PIECE_BYTES)):
            self._unread += more
        line, end, self._unread = self._unread.partition(b"\n")
        return line + end

    def send_line(self, line: bytes) -> int:
        self._events.write(line)
        self._events.flush()
        if self.run and line not in (HEARTBEAT, NEXT_PIECE) and not isinstance(event := decode(line), Refusal):
            self.run.apply(event)
        return len(line)
