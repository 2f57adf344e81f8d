"""Writes one made-up input of benchmarks/everything.py into a folder.

python benchmarks/inputs.py KIND COUNT FOLDER
"""

import sys
from pathlib import Path

import records

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import made_operations
import printed
from fleet import write_fleet

from tbtui.plan.sparse.routines import ROUTINES
from tbtui.record.events import End
from tbtui.record.writer import RecordWriter

SIZES = [2**power for power in range(10, 35)]


def rings(folder, links):
    records.write(folder / "input", links, 60, 1)


def pairs(folder, links):
    records.write(folder / "input", links, 20, 2, all_pairs=True)


def long(folder, seconds):
    records.write(folder / "input", 4096, seconds, 0.1)


def _write_operations(folder, made):
    run = type(made)(made.header)
    for state in made.rounds.values():
        run.apply(state.round)
    with (folder / "input").open("wb") as file:
        writer = RecordWriter(file, run)
        for number, state in made.rounds.items():
            count = len(state.round.operations)
            writer.write(made_operations.timed(number, *(10**6 * (1 + (at == 1)) + at % 97 for at in range(count))))
        writer.write(End(run.t, "done"))


def sparse(folder, hosts):
    _write_operations(folder, made_operations.sparse(hosts, 8, list(ROUTINES)))


def allreduce(folder, hosts):
    _write_operations(folder, made_operations.allreduce(hosts, 8, 8, SIZES))


def _table(number):
    return printed.table(hosts=(f"node{number:04}",), sizes=SIZES, gbps=100 + number % 7)


def nccl_logs(folder, count):
    printed.write(folder, {f"input/{number}.log": _table(number) for number in range(count)})


def nccl_log(folder, tables):
    (folder / "input").write_text("".join(map(_table, range(tables))))


def noisy_log(folder, lines):
    noise = (
        f"node1:4711:{n % 64} [{n % 8}] NCCL INFO Channel {n % 32:02}/0 : {n % 8}[0] -> 1[1] via P2P/IPC/read\n"
        for n in range(lines)
    )
    (folder / "input").write_text("".join(noise) + _table(1))


def hpcg_logs(folder, count):
    printed.write(folder, {f"input/{number}.log": printed.hpcg() for number in range(count)})


def rocsparse_log(folder, calls):
    (folder / "input").write_text("".join(printed.sparse(device=n % 8, m=4096 + n // 8) for n in range(calls)))


def transferbench_log(folder, tests):
    banner, _, test = (Path(printed.__file__).with_name("made_up_logs") / "config_ranks.log").read_text().split("\n", 2)
    (folder / "input").write_text(f"{banner}\n" + "".join(f"Test {number + 1}:\n{test}" for number in range(tests)))


def config(folder, lines):
    (folder / "input").write_text("".join(f"2 {1 + n % 64} (G0->G0->G1) (G2->G2->G{n % 8})\n" for n in range(lines)))


def fleet(folder, nodes):
    write_fleet(folder, nodes)


if __name__ == "__main__":
    kind, count, where = sys.argv[1:]
    globals()[kind](Path(where), int(count))
