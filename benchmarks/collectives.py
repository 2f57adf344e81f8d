"""What tbtui's timing adds to a bare loop over the same call of RCCL or NCCL, on one GPU.

python benchmarks/collectives.py
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import cupy
from cupy.cuda import nccl

from tbtui.record.operations import COLLECTIVES
from tbtui.record.reader import load
from tbtui.record.tasks import figures_of
from tbtui.units import exact_size, parse_size

BARE_SECONDS = 0.2


def by_tbtui(name, low, high):
    """Microseconds a call, by size."""
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder) / "run.jsonl"
        sizes = ["--set", f"MIN_BYTES={low}", "--set", f"MAX_BYTES={high}"]
        command = [sys.executable, "-m", "tbtui", "run", name, "--devices", "1", "--share", "--record", record, *sizes]
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True)
        run = load(record)
    return {task.operation.bytes: figures_of(run, task)["time"] for task in run.index.tasks}


def bare(name, size, comm):
    """Microseconds a call by the host's clock, as rccl-tests takes them."""
    stream, count = cupy.cuda.Stream(non_blocking=True), size // 4
    # In one allocation, as tbtui has them: where they lie decides how well small ones fit the cache.
    sent, received = cupy.arange(2 * count, dtype=cupy.float32).reshape(2, count)
    cupy.cuda.runtime.deviceSynchronize()
    a, b, kind, on = sent.data.ptr, received.data.ptr, nccl.NCCL_FLOAT32, stream.ptr

    def alltoall():
        nccl.groupStart()
        comm.send(a, count, kind, 0, on)
        comm.recv(b, count, kind, 0, on)
        nccl.groupEnd()

    call = {
        "allreduce": lambda: comm.allReduce(a, b, count, kind, nccl.NCCL_SUM, on),
        "alltoall": alltoall,
        "allgather": lambda: comm.allGather(a, b, count, kind, on),
        "reducescatter": lambda: comm.reduceScatter(a, b, count, kind, nccl.NCCL_SUM, on),
        "broadcast": lambda: comm.broadcast(a, b, count, kind, 0, on),
        "reduce": lambda: comm.reduce(a, b, count, kind, nccl.NCCL_SUM, 0, on),
    }[name]

    def loop(calls):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        stream.synchronize()
        return (time.perf_counter() - start) / calls

    loop(2)
    return 1e6 * loop(max(round(BARE_SECONDS / loop(5)), 5))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=COLLECTIVES)
    parser.add_argument("--low", type=parse_size, default="8M")
    parser.add_argument("--high", type=parse_size, default="16G")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    comm = nccl.NcclCommunicator(1, nccl.get_unique_id(), 0)
    cupy.cuda.set_allocator(None)
    print("| Collective | Size | Bare loop, us | Its spread | tbtui, us | Added |\n|---|---|---|---|---|---|")
    for name in arguments.names:
        ours, theirs = [], []
        for _ in range(arguments.repeats):
            ours.append(by_tbtui(name, arguments.low, arguments.high))
            theirs.append({size: bare(name, size, comm) for size in ours[-1]})
        for size in ours[0]:
            loop, own = (median(times[size] for times in side) for side in (theirs, ours))
            spread = (max(times[size] for times in theirs) - min(times[size] for times in theirs)) / loop
            print(f"| {name} | {exact_size(size)} | {loop:.2f} | {spread:.1%} | {own:.2f} | {own / loop - 1:+.1%} |")


if __name__ == "__main__":
    main()
