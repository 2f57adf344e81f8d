"""Starts a launcher, and passes on the lines that it prints."""

import queue
import subprocess
import threading
from typing import IO, NamedTuple

from tbtui.errors import UsageError
from tbtui.launch.placement import Command


class Output(NamedTuple):
    # None at the end of the stream.
    line: bytes | None
    from_stdout: bool


def start(
    command: Command, output: "queue.SimpleQueue[Output]", close_fds: bool = True, pass_fds: tuple[int, ...] = ()
) -> "subprocess.Popen[bytes]":
    try:
        process = subprocess.Popen(
            command.argv,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=command.environment,
            close_fds=close_fds,
            pass_fds=pass_fds,
            # Ctrl-C reaches the front end alone, which then ends the launcher in order.
            start_new_session=True,
            # With SIGPIPE still ignored, a launcher that loses the front end lives to clean up.
            restore_signals=False,
        )
    except OSError as error:
        raise UsageError(f"{command.argv[0]} cannot be started: {error.strerror}. Check its path.") from None
    for stream in (process.stdout, process.stderr):
        threading.Thread(target=_drain, args=[stream, stream is process.stdout, output], daemon=True).start()
    return process


def _drain(stream: IO[bytes], from_stdout: bool, output: "queue.SimpleQueue[Output]") -> None:
    with stream:
        for line in stream:
            output.put(Output(line, from_stdout))
    output.put(Output(None, from_stdout))
