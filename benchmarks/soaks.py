"""How often a made-up soak gets a false finding or misses a dip, and what the signs over time cost.

python benchmarks/soaks.py
"""

import argparse
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from soaks import all_to_all, soaked, ticks

from tbtui.record.codec import encode
from tbtui.verdict.judge import Judge

# Seconds a tick, iterations a tick, and rounds that take turns.
SHAPES = ((0.1, None, 1), (0.1, None, 3), (2.5, None, 1), (1.0, 1, 1))


def accuracy(arguments):
    print("| Noise | Sound soaks with a finding | Dips of 5 s named exactly |\n|---|---|---|")
    for noise in (0.01, 0.02, 0.03):
        false, exact = [], []
        for trial in range(arguments.trials):
            step, iterations, rounds = SHAPES[trial % len(SHAPES)]
            seed, seconds = [arguments.seed, round(100 * noise), trial], arguments.ticks * step
            course = {"step": step, "noise": noise, "outliers": 0.001, "iterations": iterations, "turn": 10}
            plan = all_to_all(rounds=rounds)
            false.append(bool(Judge().verdict(soaked(plan, seconds, seed=seed, **course)).suspects))
            # A dip shows only in the rounds that run meanwhile, and only in five iterations or more.
            if rounds == 1 and not iterations:
                start = np.random.default_rng(seed).uniform(60, 90)
                run = soaked(plan, 100, shares=[("R0:G3", start, start + 5, 0.6)], seed=seed, **course)
                exact.append([(s.name, s.problem) for s in Judge().verdict(run).suspects] == [("R0:G3", "dipped")])
        print(f"| {noise:.0%} | {sum(false)} of {len(false)} | {sum(exact)} of {len(exact)} |", flush=True)


def day(arguments):
    """4,144 links, of which one dips in the third hour and another slows at the end."""
    run, seconds = all_to_all(hosts=74), 3600 * arguments.hours
    shares = [("R5:G1>R5:G2", 9000, 9005, 0.6), ("R9:G4>R9:G0", seconds - 20, seconds, 0.6)]
    took = []
    for tick in ticks(run, seconds, 2.5, shares, noise=0.03, outliers=0.001, seed=arguments.seed):
        took.append(timed(run.apply, tick))
        if tick.t % (seconds / 4) == 0:
            print(f"After {tick.t / 3600:g} h a checkpoint's past takes {len(encode(run.past())):,} bytes.")
    print(f"A tick is applied in {median(took):.2f} ms.")
    for judge, name in ((Judge(), "alone"), (Judge(baseline=run), "with a baseline")):
        first, *later = (timed(judge.verdict, run) for _ in range(10))
        print(f"A verdict {name} takes {first:.0f} ms at first, and then {median(later):.0f} ms.")
    for suspect in Judge().verdict(run).suspects:
        print(suspect.name, suspect.problem, *suspect.evidence)


def timed(function, argument):
    began = time.process_time()
    function(argument)
    return 1000 * (time.process_time() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--trials", type=int, default=200, help="for each noise")
    parser.add_argument("--ticks", type=int, default=1000, help="of each trial")
    parser.add_argument("--hours", type=float, default=24, help="of the large soak")
    arguments = parser.parse_args()
    if arguments.trials:
        accuracy(arguments)
    if arguments.hours:
        day(arguments)


if __name__ == "__main__":
    main()
