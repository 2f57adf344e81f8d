"""Times every feature through the installed command, at three sizes, and flags growth that is worse than linear.

python benchmarks/everything.py [--only PATTERN ...] [--inputs FOLDER]
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pexpect
from features import FEATURES
from pseudo_terminal import COMMAND, ENVIRONMENT, Screen, head, row

# A verdict of findings, or an unknown one, is no failure of the command.
GOOD_STATUSES = (0, 1, 3)
# Ten times the work may take so many times as long. Sorting and caches explain that much.
MOST_GROWTH = 15
# Less CPU time than this between two sizes is noise.
LEAST_SECONDS = 0.1


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self):
        return f"{self.wall:.2f} / {self.cpu:.2f} / {self.megabytes:.0f}"


def folder_for(feature, size, inputs):
    folder = inputs / (f"{feature.input}-{size}" if feature.input else "none")
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=inputs) as scratch:
            (made := Path(scratch) / "made").mkdir()
            if feature.input:
                # In a process of its own: a child's peak of memory is never below its parent's.
                writer = [sys.executable, Path(__file__).with_name("inputs.py")]
                subprocess.run([*writer, feature.input, str(size), made], check=True, env=ENVIRONMENT)
            made.rename(folder)
    return folder


def until_it_ends(words):
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": errors}
        _, status, usage = os.wait4(subprocess.Popen([COMMAND, *words], env=ENVIRONMENT, **streams).pid, 0)
        wall = time.perf_counter() - began
        errors.seek(0)
        said = errors.read()
    if os.waitstatus_to_exitcode(status) not in GOOD_STATUSES or re.search("^(Error|Traceback)", said, re.MULTILINE):
        raise RuntimeError(said.strip().rpartition("\n")[2])
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def until_it_shows(words):
    screen = Screen(*words)
    try:
        wall = screen.first_frame()
    except (AssertionError, pexpect.EOF):
        screen.child.close(force=True)
        raise RuntimeError("no figure showed") from None
    cpu = sum(sum(process.cpu_times()[:4]) for process in (screen.process, *screen.process.children(recursive=True)))
    return Cost(wall, cpu, screen.close())


def growth(costs):
    """How many times as long the tenfold input takes as the large one, without the start that the small one shows."""
    small, large, tenfold = (cost.cpu for cost in costs)
    return max(tenfold - small, 0) / max(large - small, LEAST_SECONDS)


def measure(feature, inputs):
    """Prints its row, and returns whether it is sound."""
    costs = []
    sizes = f"{', '.join(map(str, feature.sizes))} {feature.unit}" if feature.unit else ""
    for size in feature.sizes:
        os.chdir(folder_for(feature, size, inputs))
        try:
            costs.append((until_it_shows if feature.on_screen else until_it_ends)(feature.words.format(size).split()))
        except RuntimeError as error:
            row(feature.name, sizes, *costs, f"FAILED: {error}")
            return False
    if len(costs) == 1:
        row(feature.name, sizes, *costs, "", "", "")
        return True
    is_linear = growth(costs) <= MOST_GROWTH
    row(feature.name, sizes, *costs, f"{growth(costs):.0f}x" + " WORSE THAN LINEAR" * (not is_linear))
    return is_linear


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=[""], metavar="PATTERN", help="of names, as in pairs/ or html")
    parser.add_argument("--inputs", type=Path, metavar="FOLDER", help="keep the inputs here, to profile or rerun")
    arguments = parser.parse_args()
    chosen = [feature for feature in FEATURES if re.search("|".join(arguments.only), feature.name)]
    if not chosen:
        parser.error("--only fits the name of no feature")
    subprocess.run([sys.executable, "-m", "compileall", "-q", Path(find_spec("tbtui").origin).parent], check=True)
    head("Wall seconds / CPU seconds / peak MB", "Feature", "Sizes", "Small", "Large", "Tenfold", "Growth")
    with tempfile.TemporaryDirectory() as scratch:
        (inputs := (arguments.inputs or Path(scratch)).resolve()).mkdir(exist_ok=True)
        flagged = [feature.name for feature in chosen if not measure(feature, inputs)]
    sys.exit(f"\nFailed, or worse than linear: {', '.join(flagged)}" if flagged else 0)


if __name__ == "__main__":
    main()
