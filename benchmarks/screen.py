"""Drives the installed command in a 200x50 pseudo-terminal, and prints the screen's tables of docs/performance.md.

python benchmarks/screen.py
"""

import argparse
import contextlib
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pexpect
import psutil
import records

COMMAND = str(Path(sys.executable).with_name("tbtui"))
TABS = ["Rings", "Links", "Matrix", "History", "Summary", "Hosts", "Log"]
SLOW_LINE_BYTES = 125_000
DOWN, UP = "\x1b[B", "\x1b[A"


class Screen:
    def __init__(self, *words):
        environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
        # As in an installed package.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self.began = time.perf_counter()
        self.child = pexpect.spawn(COMMAND, list(map(str, words)), dimensions=(50, 200), env=environment)
        self.child.delaybeforesend = None
        self.process = psutil.Process(self.child.pid)
        self.bytes_a_second = None

    def read(self, seconds, until=None):
        """The bytes that came. With `until`, it ends as soon as they hold that."""
        deadline, data = time.perf_counter() + seconds, b""
        while (left := deadline - time.perf_counter()) > 0:
            with contextlib.suppress(pexpect.TIMEOUT):
                piece = self.child.read_nonblocking(1024 if self.bytes_a_second else 65536, left)
                data += piece
                if self.bytes_a_second:
                    time.sleep(len(piece) / self.bytes_a_second)
                if until is not None and until in data:
                    return data
        assert until is None, f"{until} did not show"
        return data

    def answer(self, key, sign):
        began = time.perf_counter()
        self.child.send(key)
        self.read(30, sign)
        return time.perf_counter() - began

    def load(self, seconds):
        """The share of a core, and kB/s."""
        before = sum(self.process.cpu_times()[:2])
        size = len(self.read(seconds))
        return (sum(self.process.cpu_times()[:2]) - before) / seconds, size / seconds / 1000

    def key_times(self, count):
        """Of the pause key, whose answer can be told from the rest, pressed at random moments as the run goes."""
        times = []
        for _ in range(count):
            self.read(random.uniform(0.02, 0.15))
            times.append(self.answer(" ", b"PAUSED"))
            self.answer(" ", b"REPLAY")
        return np.percentile(times, 99) * 1000

    def first_frame(self):
        self.read(60, b"GB/s")
        return time.perf_counter() - self.began

    def close(self):
        megabytes = int(Path(f"/proc/{self.child.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000
        self.child.send("q")
        self.child.expect(pexpect.EOF)
        return megabytes


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def head(title, *cells):
    print(f"\n{title}\n")
    row(*cells)
    print("|---" * len(cells) + "|")


def tabs(folder, arguments, links=4096, interval=0.1):
    records.write(path := folder / "steady.jsonl", links, 60 + 25 * len(TABS), interval)
    titles = ("CPU", "kB/s", "Key, ms", "At 1 Mbit/s, ms", "CPU, paused")
    head(f"{links:,} links, a tick every {interval} s", "Tab", *titles)
    screen = Screen("--replay", path)
    screen.first_frame()
    for number, name in enumerate(TABS, 1):
        if name in arguments.tabs:
            screen.child.send(str(number))
            screen.read(2)
            share, kilobytes = screen.load(arguments.seconds)
            quick = screen.key_times(arguments.keys)
            screen.bytes_a_second = SLOW_LINE_BYTES
            slow = screen.key_times(arguments.keys // 4)
            screen.bytes_a_second = None
            screen.answer(" ", b"PAUSED")
            screen.read(0.5)
            paused, _ = screen.load(2)
            screen.answer(" ", b"REPLAY")
            row(name, f"{share:.1%}", f"{kilobytes:.1f}", f"{quick:.0f}", f"{slow:.0f}", f"{paused:.1%}")
    print(f"\nMost memory: {screen.close():.0f} MB")


def huge(folder, arguments):
    tabs(folder, arguments, 65536, 30)


def start(folder, arguments):
    def bare_import():
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import textual.app"], check=True)
        return time.perf_counter() - began

    head("The first frame with data, medians of five", "Record", "Seconds", "Times a bare import of Textual", "MB")
    for name, links, seconds in (("8 links", 8, 60), ("4,096 links", 4096, 10), ("4,096 links", 4096, 900)):
        records.write(path := folder / "start.jsonl", links, seconds, 0.1)
        trials = []
        for _ in range(5):
            bare, screen = bare_import(), Screen("--replay", path)
            trials.append((screen.first_frame(), bare, screen.close()))
        took, bare, megabytes = map(median, zip(*trials, strict=True))
        row(f"{name}, {path.stat().st_size / 1e6:,.0f} MB", f"{took:.2f}", f"{took / bare:.1f}", f"{megabytes:.0f}")


def main():
    parts = {part.__name__: part for part in (start, tabs, huge)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--tabs", nargs="+", choices=TABS, default=TABS)
    parser.add_argument("--seconds", type=float, default=5, help="of load on each tab")
    parser.add_argument("--keys", type=int, default=100, help="on each tab")
    arguments = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            parts[name](Path(folder), arguments)


if __name__ == "__main__":
    main()
