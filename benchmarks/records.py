"""Large synthetic records, and what it costs to open them, to seek in them and to take in their ticks.

python benchmarks/records.py [LINKS [SECONDS [INTERVAL]]]
"""

import itertools
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from msgspec.structs import replace

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from fabrics import empty_run
from synthetic import SIZE, planned

from tbtui.record.codec import decode, encode
from tbtui.record.events import End, Tick
from tbtui.record.playback import Playback
from tbtui.record.writer import RecordWriter

GPUS_A_HOST, TICKS_MADE, VALUES_MADE = 8, 61, 300_000


def plan(links, interval, all_pairs=False):
    """One round: of rings of 16 over so many GPUs, or beyond 8,192 links of all pairs."""
    run = _all_pairs(links) if all_pairs or links > 8192 else _rings(links)
    run.header = replace(run.header, interval=interval, rounds=len(run.rounds))
    return run


def _rings(links):
    return planned("rings", max(links // GPUS_A_HOST, 1), min(links, GPUS_A_HOST), RING_SIZE=min(links, 16))


def _all_pairs(links):
    hosts = max(math.isqrt(links) // GPUS_A_HOST, 1)
    run, build = empty_run(hosts)
    gpus = [gpu for rank in range(hosts) for gpu in build.site.gpus(rank)]
    run.apply(build.round([build.hop(a, b)[0] for a, b in itertools.product(gpus, gpus)]))
    return run


def ticks(run, seconds, interval):
    """Steady: 100 GB/s with noise of 0.5%, and one link at half that. The rounds take turns."""
    random, made, count = np.random.default_rng(0), [], max(round(interval * 100e9 / SIZE), 1)
    states = list(run.rounds.values())
    for state in states * math.ceil(min(TICKS_MADE, 1 + VALUES_MADE // run.totals.slots) / len(states)):
        ns = SIZE / 100 * random.normal(1, 0.005, len(state.round.series))
        ns[state.links[1:2]] *= 1 if state.round.id else 2
        rows = np.array([np.full(len(ns), count), ns * count, ns * 0.98, ns * 1.02], dtype=np.int64)
        made.append(Tick(0, state.round.id, *rows.tolist(), checks=1))
    for number, tick in zip(range(1, round(seconds / interval) + 1), itertools.cycle(made)):
        yield replace(tick, t=round(number * interval, 3))


def write(path, links, seconds, interval, end=True, all_pairs=False):
    """As a run would have recorded it. 4,096 links at 0.1 s make 1 GB in 830 s."""
    run = plan(links, interval, all_pairs)
    with Path(path).open("wb") as file:
        writer = RecordWriter(file, run)
        for tick in ticks(run, seconds, interval):
            writer.write(tick)
        if end:
            writer.write(End(run.t, "done"))


def cpu_seconds(work, *arguments):
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def megabytes():
    """The most that this process has held. getrusage() would count its parent's too."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 // 10**6


def measure(path):
    began = time.process_time()
    playback = Playback(path)
    whole = playback.snapshot()
    print(f"{path.stat().st_size / 1e6:,.0f} MB, {len(whole.index.links):,} links, {whole.t:,.0f} s")
    print(f"open: {time.process_time() - began:.3f} s")
    seeks = [cpu_seconds(playback.seek, t) for t in np.random.default_rng(0).uniform(0, whole.t, 30)]
    print(f"seek: median {np.median(seeks):.3f} s, longest {max(seeks):.3f} s")
    print(f"memory: {megabytes()} MB")


def measure_ticks(links):
    run = plan(links, 0.1)
    lines = [encode(tick) for tick in ticks(run, 30 if links <= 8192 else 6, 0.1)]
    with Path(os.devnull).open("wb") as file:
        for name, take in (("replay", run.snapshot().apply), ("live", RecordWriter(file, run).write)):
            spent = sum(cpu_seconds(lambda line=line, take=take: take(decode(line))) for line in lines)
            print(f"{name}: {spent / len(lines) * 10:.1%} of a core at 10 Hz")


def main(links="4096", seconds="830", interval="0.1"):
    if not links.isdigit():
        return measure(Path(links))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.jsonl"
        spent = cpu_seconds(write, path, int(links), float(seconds), float(interval))
        print(f"written in {spent:.0f} s, with {megabytes()} MB of memory", flush=True)
        # In a process of its own, so that the memory is the reader's.
        subprocess.run([sys.executable, __file__, path], check=True)
    return measure_ticks(int(links))


if __name__ == "__main__":
    main(*sys.argv[1:])
