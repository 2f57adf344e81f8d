"""Runs tbtui and TransferBench on GPU 0 in one go, and prints the tables of docs/performance.md.

python benchmarks/against_transferbench.py /path/to/TransferBench
"""

import argparse
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

import cupy
from pseudo_terminal import Screen

from tbtui.record.reader import load
from tbtui.units import parse_size

SIZE = "256M"
REPEATS = 3
TUNINGS = [
    {"GFX_BLOCK_SIZE": threads, "GFX_UNROLL": unroll, "GFX_SINGLE_TEAM": team}
    for threads, unroll, team in itertools.product(("256", "512"), ("4", "8"), ("0", "1"))
]


class Bench:
    def __init__(self, peer, folder):
        self.peer = peer
        self.record = folder / "run.jsonl"
        self.config = folder / "copy.cfg"
        properties = cupy.cuda.runtime.getDeviceProperties(0)
        self.gpu = properties["name"].decode()
        self.all_blocks = properties["multiProcessorCount"]

    def tbtui_command(self, size, blocks, *more):
        """A ring of one: a copy within the GPU."""
        options = [
            "--devices",
            "1",
            "--set",
            f"NUM_SUB_EXEC={blocks}",
            "--record",
            str(self.record),
            "--force",
            # This process holds the GPU too, for memcpy.
            "--share",
        ]
        return [sys.executable, "-m", "tbtui", "run", "podring", size, *options, *more]

    def recorded_rates(self):
        """The link's GB/s, and the CPU-timed aggregate."""
        run = load(self.record)
        assert run.end.how == "done" and run.checks and not run.mismatches
        return run.totals.rates().avg[[run.index.flows[0].slot, run.rounds[0].aggregate_slot]]

    def tbtui(self, size, blocks, *more):
        subprocess.run(self.tbtui_command(size, blocks, *more), check=True, capture_output=True)
        return self.recorded_rates()

    def on_screen(self, size, blocks, *more):
        return Screen(*self.tbtui_command(size, blocks, *more)[3:], command=[sys.executable, "-m", "tbtui"])

    def tbtui_live(self, size, blocks, *more):
        screen = self.on_screen(size, blocks, *more)
        screen.read(120, "DONE")
        screen.close()
        return self.recorded_rates()

    def tbtui_run(self, *words):
        flags = ["--devices", "1", "--share", "--record", self.record, "--force"]
        subprocess.run([sys.executable, "-m", "tbtui", "run", *words, *flags], check=True, capture_output=True)

    def tbtui_config(self, size):
        """Runs the config that transferbench() has last run."""
        self.tbtui_run(self.config, size)
        run = load(self.record)
        assert run.validation == "passed"
        return run.totals.rates().avg[[flow.slot for flow in run.index.flows]].tolist()

    def transferbench(self, size, counts, tuning=None, routes=("G0 G0 G0",)):
        self.config.write_text("".join(f"1 {blocks} {route}\n" for route in routes for blocks in counts))
        command = [self.peer, self.config, size]
        done = subprocess.run(command, env=os.environ | (tuning or {}), check=True, capture_output=True, text=True)
        rates = [float(rate) for rate in re.findall(r"Transfer +0+ *[|│] *([\d.]+) GB/s", done.stdout)]
        assert len(rates) == len(counts) * len(routes), done.stdout
        return rates


def memcpy_ceiling(size):
    """Copies queued back to back, so that no launch gap lowers the ceiling."""
    runtime, size = cupy.cuda.runtime, parse_size(size)
    source = cupy.random.randint(0, 2**31, size // 4, dtype=cupy.int32)
    destination = cupy.empty_like(source)
    began, ended, rates = cupy.cuda.Event(), cupy.cuda.Event(), []
    for _ in range(REPEATS):
        for iteration in range(-3, 10):
            if iteration == 0:
                began.record()
            runtime.memcpyAsync(destination.data.ptr, source.data.ptr, size, runtime.memcpyDeviceToDevice, 0)
        ended.record()
        ended.synchronize()
        rates.append(10 * size / cupy.cuda.get_elapsed_time(began, ended) / 1e6)
    return max(rates)


def table(title, rows):
    lines = ["| " + " | ".join(f"{c:.1f}" if isinstance(c, float) else str(c) for c in row) + " |" for row in rows]
    print(f"\n{title}\n", lines[0], "|" + "---|" * len(rows[0]), *lines[1:], sep="\n", flush=True)


def ratios(ours, theirs):
    return [f"{a / b:.2f}x" for a, b in zip(ours, theirs, strict=True)]


def blocks(bench):
    counts = [count for count in (1, 4, 8, 16, 32, 64) if count < bench.all_blocks] + [bench.all_blocks]
    ours = [median(bench.tbtui(SIZE, count)[0] for _ in range(REPEATS)) for count in counts]
    defaults = list(map(median, zip(*(bench.transferbench(SIZE, counts) for _ in range(REPEATS)), strict=True)))
    tuned = list(map(max, zip(defaults, *(bench.transferbench(SIZE, counts, t) for t in TUNINGS), strict=True)))
    table(
        f"GB/s at {SIZE}",
        [
            ["Thread blocks", *counts],
            ["tbtui, defaults", *ours],
            ["TransferBench, defaults", *defaults],
            ["TransferBench, best tuning", *tuned],
            ["against its defaults", *ratios(ours, defaults)],
            ["against its best", *ratios(ours, tuned)],
        ],
    )
    for name, theirs in (("defaults", defaults), ("best tuning", tuned)):
        print(f"Geometric mean against its {name}: {geometric_mean(ours) / geometric_mean(theirs):.3f}x")


def sizes(bench):
    names = ["4K", "1M", "64M", "256M", "4G"]
    ours = [median(bench.tbtui(size, bench.all_blocks)[0] for _ in range(REPEATS)) for size in names]
    theirs = [bench.transferbench(size, [bench.all_blocks])[0] for size in names]
    ceilings = [memcpy_ceiling(size) for size in names]
    table(
        "GB/s with all blocks",
        [
            ["Size", *names],
            ["tbtui", *(f"{rate:.4g}" for rate in ours)],
            ["TransferBench, defaults", *(f"{rate:.4g}" for rate in theirs)],
            ["memcpy", *(f"{rate:.4g}" for rate in ceilings)],
            ["tbtui's share of memcpy", *(f"{a / b:.1%}" for a, b in zip(ours, ceilings, strict=True))],
        ],
    )


def host_links(bench):
    routes = {"to the GPU, by kernel": "C0 G0 G0", "to the host, by kernel": "G0 G0 C0"}
    routes |= {"to the GPU, by DMA": "C0 D0 G0", "to the host, by DMA": "G0 D0 C0"}
    # In turn, and more often than elsewhere, since the host's other work shows in these.
    runs = [(bench.transferbench(SIZE, [8], routes=routes.values()), bench.tbtui_config(SIZE)) for _ in range(5)]
    sides = [list(zip(*side, strict=True)) for side in zip(*runs, strict=True)]
    theirs, ours = ([f"{median(rates):.1f} ({min(rates):.1f} to {max(rates):.1f})" for rates in side] for side in sides)
    rows = zip(routes, ours, theirs, ratios(map(median, sides[1]), map(median, sides[0])), strict=True)
    table(f"GB/s between pinned host memory and the GPU at {SIZE}", [["", "tbtui", "TransferBench", "ratio"], *rows])


def shapes(bench):
    routes, counts = {"read": "G0 G0 N0", "write": "N0 G0 G0", "two sources": "G0G0 G0 G0"}, [1, 8, bench.all_blocks]
    tuned = list(map(max, *(bench.transferbench(SIZE, counts, tuning, routes.values()) for tuning in TUNINGS)))
    ours = bench.tbtui_config(SIZE)
    cases = zip(itertools.product(routes, counts), ours, tuned, ratios(ours, tuned), strict=True)
    rows = [[*case, *figures] for case, *figures in cases]
    table(f"GB/s at {SIZE}", [["", "Thread blocks", "tbtui", "TransferBench, best tuning", "ratio"], *rows])


def small(bench):
    [theirs], [ours] = bench.transferbench("4K", [1]), bench.tbtui_config("4K")
    table("Microseconds for 4 KiB", [["tbtui", "TransferBench"], [4.096 / ours, 4.096 / theirs]])


def sweeps(bench):
    def peer(*words):
        subprocess.run([bench.peer, *words], check=True, capture_output=True)

    rows = [["Command", "tbtui", "TransferBench", "ratio"]]
    for words in (["scaling", "64M"], ["cmdline", "0", "1 8 G0 G0 G0"]):
        ours, theirs = seconds(bench.tbtui_run, *words), seconds(peer, *words)
        rows.append([" ".join(words), f"{ours:.2f}", f"{theirs:.2f}", *ratios([theirs], [ours])])
    table("Seconds for the whole command", rows)


def seconds(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def whole_command(bench):
    rows = [["Size", "tbtui", "TransferBench", "ratio"]]
    for size in (SIZE, "4G"):
        ours = median(seconds(bench.tbtui, size, 8) for _ in range(REPEATS))
        theirs = seconds(bench.transferbench, size, [8])
        rows.append([size, f"{ours:.2f}", f"{theirs:.2f}", *ratios([theirs], [ours])])
    table("Seconds for the whole command: one validated transfer, 8 blocks", rows)


def watching(bench):
    rows = [["Thread blocks", "figure", "headless", "live", "change"]]
    for count in (8, bench.all_blocks):
        arguments = (SIZE, count, "--duration", "3")
        pairs = [(bench.tbtui(*arguments), bench.tbtui_live(*arguments)) for _ in range(REPEATS)]
        for position, figure in enumerate(("link", "aggregate")):
            headless, live = (median(rates[position] for rates in side) for side in zip(*pairs, strict=True))
            rows.append([count, figure, headless, live, f"{live / headless - 1:+.2%}"])
    table(f"GB/s at {SIZE}, headless and on a 200x50 screen", rows)


def first_sample(bench):
    times = []
    for _ in range(REPEATS):
        screen = bench.on_screen(SIZE, 8)
        times.append(screen.first_frame())
        screen.close()
    print(f"\nThe first sample is on the screen after {median(times):.2f} s.")


def main():
    every = blocks, sizes, host_links, shapes, small, whole_command, sweeps, watching, first_sample
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transferbench", type=Path, help="the TransferBench binary")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.transferbench.resolve(), Path(folder))
        print(f"{bench.gpu}, CuPy {cupy.__version__}, runtime {cupy.cuda.runtime.runtimeGetVersion()}")
        for name in arguments.only:
            parts[name](bench)


if __name__ == "__main__":
    main()
