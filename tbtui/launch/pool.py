"""The launcher's process, and the lines that come out of it."""

import contextlib
import os
import queue
import subprocess
import threading
import time
from pathlib import Path

import msgspec
import psutil

from tbtui import STARTED, __version__
from tbtui.launch.guard import Ranks, end_process, start_guard
from tbtui.launch.placement import Command, Placement
from tbtui.launch.process import Output, start
from tbtui.plan.job import Job
from tbtui.protocol import PIECE_BYTES, STOP_COMMAND, TO_BE_CONTINUED

_RESERVE_SECONDS, _HASTY_SECONDS = 3, 1


def worker_command(placement: Placement, backend: str, ranks: int | None) -> Command:
    return placement.command(["-m", "tbtui.worker", __version__, backend, str(ranks or 0)], ranks)


class Pool:
    def __init__(self, placement: Placement, backend: str, ranks: int | None, deadline: float | None = None) -> None:
        """`deadline` is the seconds from the start of this process by which the ranks must be gone."""
        self.deadline = deadline
        command = worker_command(placement, backend, ranks)
        # The launcher has started this process, whose child is then rank 0 alone.
        self.is_one_rank = launched = placement.way == "launched"
        self.name = "The launcher" if placement.launcher else Path(command.argv[0]).name
        self._output: queue.SimpleQueue[Output] = queue.SimpleQueue()
        # The clock of files may lag a little.
        since, (lifeline, held) = time.time() - 1, os.pipe()
        # A rank reaches the launcher that started this process through a descriptor that it inherits.
        self._process = start(command, self._output, close_fds=not launched, pass_fds=() if launched else (held,))
        self._guard = start_guard(self._process.pid, Ranks(lifeline, since))
        os.close(lifeline)
        os.close(held)
        self._closing = threading.Lock()
        self._unsent = memoryview(b"")

    def send_job(self, job: Job) -> None:
        # The entries of a list in a preset are a subclass of str.
        self._unsent = memoryview(msgspec.json.encode(job, enc_hook=str))
        self.send_piece_of_job()

    @property
    def is_sending_job(self) -> bool:
        return bool(self._unsent)

    def send_piece_of_job(self) -> None:
        piece, self._unsent = self._unsent[:PIECE_BYTES], self._unsent[PIECE_BYTES:]
        self.send(bytes(piece) + (TO_BE_CONTINUED if self._unsent else b"\n"))

    def send(self, command: bytes) -> None:
        assert self._process.stdin
        # A launcher that has ended is noticed by the end of its output.
        with contextlib.suppress(BrokenPipeError):
            os.write(self._process.stdin.fileno(), command)

    def receive(self, timeout: float) -> Output | None:
        try:
            return self._output.get(timeout=timeout)
        except queue.Empty:
            return None

    @property
    def is_overdue(self) -> bool:
        """There is just time left to end the ranks by force, and to report."""
        if not self.deadline:
            return False
        return time.monotonic() - STARTED > self.deadline - min(_RESERVE_SECONDS, self.deadline / 2)

    def close(self, patient: bool) -> int:
        """Returns the launcher's status once it is gone. If `patient`, it first gets time to end in order."""
        with self._closing:
            if self._process.poll() is None:
                self.send(STOP_COMMAND)
                launcher = psutil.Process(self._process.pid)
                if self.deadline:
                    end_process(launcher, patient and not self.is_overdue, _HASTY_SECONDS)
                else:
                    end_process(launcher, patient)
            assert self._guard.stdin
            self._guard.stdin.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._guard.wait(0 if self.is_overdue else _HASTY_SECONDS)
            return self._process.wait()
