"""`tbtui run sparse` on the first GPU, against a bare loop over the same calls and against the memory's bandwidth.

The bare loop has no ranks, events, checks or record: the host's clock runs round the calls and one synchronize.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cupy

from tbtui.engine.sparse.on_gpu import GpuPlatform
from tbtui.engine.sparse.problems import PROBLEMS
from tbtui.engine.sparse.runner import stencil_source
from tbtui.engine.sparse.task import Task
from tbtui.record.reader import load
from tbtui.record.tasks import figures_of

LOOPS, LOOP_SECONDS = 3, 0.2
COPY_BYTES = 2**31
MOST_ADDED, LEAST_SHARE = 0.02, 0.7


def loop(call, calls):
    cupy.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    for _ in range(calls):
        call()
    cupy.cuda.runtime.deviceSynchronize()
    return (time.perf_counter() - start) / calls


def bare_seconds(call):
    calls = max(round(LOOP_SECONDS / loop(call, 3)), 3)
    return statistics.median(loop(call, calls) for _ in range(LOOPS))


def ceilings():
    """GB/s: the memory's clock times its bus, and a copy's bytes read and written."""
    attributes = cupy.cuda.Device().attributes
    peak = 2 * attributes["MemoryClockRate"] * 1e3 * attributes["GlobalMemoryBusWidth"] / 8
    source, destination = cupy.random.random(COPY_BYTES // 8), cupy.empty(COPY_BYTES // 8)
    copied = 2 * COPY_BYTES / bare_seconds(lambda: destination.data.copy_from_device(source.data, COPY_BYTES))
    return peak / 1e9, copied / 1e9


def main():
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "run.jsonl")
        command = [sys.executable, "-m", "tbtui", "run", "sparse", "--devices", "1", "--record", record, *sys.argv[1:]]
        began = time.monotonic()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds, run = time.monotonic() - began, load(record)
    device, (peak, copied) = run.header.devices[0], ceilings()
    print(f"{device.model}: peak {peak:,.0f} GB/s, copy {copied:,.0f} GB/s. The run took {seconds:.0f} s.\n")
    print("| Routine | By | Side | GFLOP/s | GB/s | Of the peak | µs | Bare loop, µs | Added |\n" + "|---" * 9 + "|")
    missed = False
    for task in run.index.tasks:
        name, side, found = task.operation.name, run.rounds[task.round].round.labels["side"], figures_of(run, task)
        ready = Task(name, PROBLEMS[name](stencil_source(side)), GpuPlatform(), device)
        bare = 1e6 * bare_seconds(ready.call)
        added, share = found["time"] / bare - 1, found["bandwidth"] / peak
        missed |= added >= MOST_ADDED or (name == "spmv" and share < LEAST_SHARE)
        figures = f"{found['gflops']:,.0f} | {found['bandwidth']:,.0f} | {share:.0%} | {found['time']:,.1f}"
        print(f"| `{name}` | {task.operation.library} | {side} | {figures} | {bare:,.1f} | {added:+.1%} |")
    sys.exit(missed)


if __name__ == "__main__":
    main()
