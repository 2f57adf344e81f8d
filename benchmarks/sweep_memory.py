"""What a round of an endless sweep adds to the front end's memory, in process and on made-up ticks.

python benchmarks/sweep_memory.py [TAB...] [--rounds 3000]
"""

import argparse
import asyncio
import gc
import sys
import tempfile
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from sweep_runs import endless

from tbtui.record.writer import RecordWriter
from tbtui.ui.app import Monitor
from tbtui.ui.svg import Still, settle
from tbtui.ui.tabs import KEYS

ROUNDS_A_STEP = 50


def growing(run, steps, rounds, samples):
    """The run, again and again. Its memory is sampled in between."""
    with tempfile.TemporaryFile() as file:
        writer = RecordWriter(file, run)
        while len(run.rounds) < rounds:
            for event in chain.from_iterable(islice(steps, ROUNDS_A_STEP)):
                writer.write(event)
            yield run
            samples.append((len(run.rounds), psutil.Process().memory_info().rss))


async def on_screen(runs, tabs):
    source = Still(next(runs).snapshot(), "LIVE")
    app = Monitor(source)
    # As on a terminal.
    gc.freeze()
    gc.set_threshold(10_000, 5, 5)
    async with app.run_test(size=(200, 50)) as pilot:
        for run, tab in zip(runs, cycle(tabs)):
            source.run = run.snapshot()
            app.update()
            await app.action_open_tab(tab)
            await settle(pilot)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tabs", nargs="*", help=f"of {', '.join(KEYS)}, to open in turn; without any, no screen")
    parser.add_argument("--rounds", type=int, default=3000)
    arguments, samples = parser.parse_args(), []
    runs = growing(*endless("rsweep", devices=2, backend="cpu", SWEEP_SEED=1), arguments.rounds, samples)
    if arguments.tabs:
        asyncio.run(on_screen(runs, arguments.tabs))
    else:
        list(runs)
    # Caches fill in the first quarter.
    rounds, resident = np.array(samples[len(samples) // 4 :]).T
    print(f"{np.polyfit(rounds, resident, 1)[0] / 1e3:.1f} KB a round, {resident[-1] / 1e6:.0f} MB at the end")


if __name__ == "__main__":
    main()
