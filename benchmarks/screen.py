"""Drives the installed command in a pseudo-terminal, and prints the screen's tables of docs/performance.md.

python benchmarks/screen.py [--only PART ...]
"""

import argparse
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import records
from pseudo_terminal import ENVIRONMENT, Screen, head, row

from tbtui.units import format_clock

TABS = ["Rings", "Links", "Matrix", "History", "Summary", "Hosts", "Log"]
SLOW_LINE_BYTES = 125_000
DOWN, UP = "\x1b[B", "\x1b[A"
SOAK_SPEED = 300


def go_live(record, links, interval, speed=1):
    pool = [sys.executable, Path(__file__).with_name("synthetic_pool.py"), links, interval, speed]
    screen = Screen("run", "rings", "--launcher", shlex.join(map(str, pool)), "--record", record, "--force")
    screen.first_frame()
    return screen


def key_times(screen, count):
    """The 99th percentile in ms. An arrow's answer cannot be told from new data, so the pause key follows it."""
    times = []
    for number in range(count):
        screen.read(random.uniform(0.02, 0.3))
        times.append(screen.answer((DOWN, UP)[number % 2] + " ", "PAUSED"))
        screen.read(0.02)
        times.append(screen.answer(" ", "LIVE"))
    return f"{np.percentile(times, 99) * 1000:.0f}"


def time_tabs(folder, arguments, links, interval):
    titles = ("CPU", "kB/s", "Key, ms", "At 1 Mbit/s, ms", "CPU, paused", "Opens in, ms")
    head(f"{links:,} links, live, a tick every {interval} s", "Tab", *titles)
    screen = go_live(folder / "live.jsonl", links, interval)
    screen.read(3)
    screen.answer("7", r"\[7 Log")
    for name in arguments.tabs:
        number = TABS.index(name) + 1
        screen.read(0.5)
        opens = screen.answer(str(number), rf"\[{number} {name}") if arguments.tabs != ["Log"] else 0
        screen.read(3)
        share, kilobytes = screen.load(arguments.seconds)
        quick = key_times(screen, arguments.keys // 2)
        screen.bytes_a_second = SLOW_LINE_BYTES
        slow = key_times(screen, arguments.keys // 6)
        screen.bytes_a_second = None
        screen.answer(" ", "PAUSED")
        screen.read(0.5)
        paused, _ = screen.load(3)
        screen.answer(" ", "LIVE")
        row(name, f"{share:.1%}", f"{kilobytes:.1f}", quick, slow, f"{paused:.1%}", f"{opens * 1000:.0f}")
    print(f"\nMost memory: {screen.close():.0f} MB")


def tabs(folder, arguments):
    time_tabs(folder, arguments, 4096, 0.1)


def large(folder, arguments):
    time_tabs(folder, arguments, 8192, 2)
    time_tabs(folder, arguments, 65536, 2)


def bare_import():
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import textual.app"], check=True, env=ENVIRONMENT)
    return time.perf_counter() - began


def longest_seek(screen, seconds):
    screen.answer(" ", "PAUSED")
    times = []
    for t in random.sample(range(2, seconds), min(8, seconds - 2)):
        screen.answer("g", "Go to")
        screen.child.send(format_clock(t))
        screen.read(0.4)
        times.append(screen.answer("\r", f" {format_clock(t)}/"))
        screen.read(0.3)
    return max(times)


def paused_load(screen):
    shares = []
    for number in range(1, len(TABS) + 1):
        screen.child.send(str(number))
        screen.read(2)
        shares.append(screen.load(2)[0])
    return max(shares)


def replays(folder, arguments):
    titles = ("First frame, s", "Times a bare import of Textual", "Longest seek, s", "CPU, paused", "MB")
    head("Replays: medians of five starts, and the worst tab when paused", "Record", *titles)
    for links, seconds, interval in ((8, 60, 0.1), (4096, 10, 0.1), (4096, 830, 0.1), (8192, 60, 1), (65536, 60, 1)):
        records.write(path := folder / "replay.jsonl", links, seconds, interval)
        trials = []
        for trial in range(5):
            bare, screen = bare_import(), Screen("--replay", path)
            trials.append((screen.first_frame(), bare))
            if trial < 4:
                screen.close()
        (took, bare), seek, paused = (
            map(median, zip(*trials, strict=True)),
            longest_seek(screen, seconds),
            paused_load(screen),
        )
        name = f"{links:,} links, {path.stat().st_size / 1e6:,.1f} MB"
        row(name, f"{took:.2f}", f"{took / bare:.1f}", f"{seek:.2f}", f"{paused:.1%}", f"{screen.close():.0f}")


def soak(folder, arguments):
    head(f"A day of 4,096 links at their default tick of 2 s, {SOAK_SPEED} times as fast", "Hours", "MB")
    screen = go_live(os.devnull, 4096, 2, SOAK_SPEED)
    for hour in range(1, 24):
        screen.child.send(str(hour % len(TABS) + 1))
        # By the pool's pace, since only the changed digits of the clock are sent.
        screen.read(3600 / SOAK_SPEED)
        if hour % 6 == 1:
            row(hour, f"{screen.process.memory_info().rss / 1e6:.0f}")
    screen.read(600, "STOPPED")
    row("24, the most", f"{screen.close():.0f}")


def main():
    parts = {part.__name__: part for part in (tabs, replays, large, soak)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--tabs", nargs="+", choices=TABS, default=TABS)
    parser.add_argument("--seconds", type=float, default=8, help="of load on each tab")
    parser.add_argument("--keys", type=int, default=100, help="on each tab")
    arguments = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            parts[name](Path(folder), arguments)


if __name__ == "__main__":
    main()
