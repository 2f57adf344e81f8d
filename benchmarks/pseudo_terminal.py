"""The installed command in a 200x50 pseudo-terminal, and what it costs there."""

import contextlib
import os
import re
import sys
import time
from pathlib import Path

import pexpect
import psutil

COMMAND = str(Path(sys.executable).with_name("tbtui"))
# An installed package has its byte code.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Screen:
    def __init__(self, *words, command=None):
        environment = ENVIRONMENT | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
        self.began = time.perf_counter()
        program, *arguments = map(str, [*(command or [COMMAND]), *words])
        self.child = pexpect.spawn(program, arguments, dimensions=(50, 200), env=environment)
        self.child.delaybeforesend = None
        self.process = psutil.Process(self.child.pid)
        # The rate of the line, if it is limited.
        self.bytes_a_second = None

    def read(self, seconds, until=None):
        """The number of bytes that came. With `until`, a pattern, it ends as soon as they hold that."""
        deadline, size, tail = time.perf_counter() + seconds, 0, b""
        while (left := deadline - time.perf_counter()) > 0:
            with contextlib.suppress(pexpect.TIMEOUT):
                piece = self.child.read_nonblocking(1024 if self.bytes_a_second else 65536, left)
                size, tail = size + len(piece), tail[-200:] + piece
                if self.bytes_a_second:
                    time.sleep(len(piece) / self.bytes_a_second)
                if until and re.search(until.encode(), tail):
                    return size
        assert until is None, f"{until} did not show"
        return size

    def answer(self, keys, sign):
        """The seconds until it shows."""
        began = time.perf_counter()
        self.child.send(keys)
        self.read(60, sign)
        return time.perf_counter() - began

    def load(self, seconds):
        """The share of a core, and kB/s."""
        before = sum(self.process.cpu_times()[:2])
        size = self.read(seconds)
        return (sum(self.process.cpu_times()[:2]) - before) / seconds, size / seconds / 1000

    def first_frame(self):
        """The seconds from the start until a figure with decimals is on the screen."""
        self.read(60, r"[ m]\d+\.\d+[ ↓\x1b]")
        return time.perf_counter() - self.began

    def close(self):
        """Returns the most memory that it held, in MB."""
        kibibytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.child.pid}/status").read_text())[1]
        self.child.send("q")
        self.child.expect(pexpect.EOF, timeout=60)
        return int(kibibytes) * 1024 / 1e6


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def head(title, *cells):
    print(f"\n{title}\n")
    row(*cells)
    print("|---" * len(cells) + "|")
