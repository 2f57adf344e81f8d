"""Whether the memory of the front end and of the ranks stays flat in long runs on `cpu`, on a 200x50 pseudo-terminal.

python benchmarks/memory.py [CASE...] [--minutes 30]
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pexpect
import psutil
from pseudo_terminal import Screen, head, row

from tbtui.record.reader import load


def next_tab(screen, step):
    screen.child.send(str(step % 7 + 1))


def next_phase(screen, step):
    screen.answer("s", "Next, on")
    screen.answer("\x12", f"phase {step + 2}")


# What to run, and what to do between two samples.
CASES = {
    "podring": ("podring 1M --devices 2", next_tab),
    "sweep": ("rsweep 64K --devices 2", next_tab),
    "headless": ("rsweep 64K --devices 2 --headless", lambda screen, step: None),
    "steered": ("podring 1M --devices 2", next_phase),
    "allreduce": ("allreduce 1M --ranks 2", next_tab),
    "sparse": ("sparse --ranks 1", next_tab),
}
SAMPLE_SECONDS = 2
# Of the run, each part's median is a column.
PARTS = 6


def soak(name, minutes):
    """The run, and for each process its resident MB in each part of the time."""
    what, act = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "run.jsonl")
        flags = f"--backend cpu --duration {minutes + 5}m --record {record}"
        screen = Screen("run", *what.split(), *flags.split())
        screen.first_frame()
        ranks = {f"R{rank.rank}": psutil.Process(rank.pid) for rank in load(record).header.ranks}
        processes, samples = {"front end": screen.process} | ranks, []
        ends = time.monotonic() + 60 * minutes
        while time.monotonic() < ends:
            act(screen, len(samples))
            screen.read(SAMPLE_SECONDS)
            samples.append([process.memory_info().rss / 1e6 for process in processes.values()])
        screen.child.terminate()
        screen.child.expect(pexpect.EOF, timeout=600)
        phases = load(record).phases
    rounds = sum(len(phase.rounds) for phase in phases)
    parts = np.array([np.median(part, axis=0) for part in np.array_split(samples, PARTS)])
    return [
        (name, len(phases), rounds, process, *(f"{mb:.1f}" for mb in column))
        for process, column in zip(processes, parts.T, strict=True)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"of {', '.join(CASES)}; they run at once")
    parser.add_argument("--minutes", type=float, default=30)
    arguments = parser.parse_args()
    spans = (f"to {arguments.minutes * (part + 1) / PARTS:.3g} min" for part in range(PARTS))
    head("Median resident MB", "Run", "Phases", "Rounds", "Process", *spans)
    with ProcessPoolExecutor(len(arguments.cases)) as pool:
        for rows in pool.map(soak, arguments.cases, [arguments.minutes] * len(arguments.cases)):
            for cells in rows:
                row(*cells)


if __name__ == "__main__":
    main()
