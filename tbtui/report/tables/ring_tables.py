"""TransferBench's two ring tables."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tbtui.record.events import Ring, Round
from tbtui.record.executors import ON_GPU
from tbtui.record.links import RingLinks
from tbtui.record.routes import GPU_MEMORY
from tbtui.record.run import RoundState, Run
from tbtui.record.totals import Floats, Rates
from tbtui.report import words
from tbtui.report.figures import FAULT_LABELS, aggregate_line, hanging, mark, spread
from tbtui.report.tables.boxes import boxed_columns
from tbtui.report.tables.grids import device_kind
from tbtui.units import format_rate

_PAGE_COLUMNS = 24


class _Column(NamedTuple):
    executor: str
    gbps: Floats
    faults: list[str | None]
    marks: list[str]

    def cells(self, *statistics: str) -> list[str]:
        """A figure a hop, then the statistics. A fault has no bandwidth."""
        sound = self.gbps.copy()
        sound[list(map(bool, self.faults))] = math.nan
        hops = [FAULT_LABELS[bad] if bad else format_rate(gbps) for gbps, bad in zip(sound, self.faults, strict=True)]
        hops = [hop + mark for hop, mark in zip(hops, self.marks, strict=True)]
        return hanging(hops + [format_rate(getattr(spread(sound), name.lower())) for name in statistics])


def by_round(tables: Callable[[Run, Rates, list[RingLinks]], Iterator[str]], run: Run, rates: Rates) -> Iterator[str]:
    rings = defaultdict(list)
    for ring in run.index.rings:
        rings[ring.round].append(ring)
    for number, state in run.rounds.items():
        yield from tables(run, rates, rings[number])
        yield aggregate_line(rates, state)
        yield from _overlap(run, state)


def table_per_ring(run: Run, rates: Rates, rings: list[RingLinks]) -> Iterator[str]:
    kind = device_kind(run)
    statistics = ("MAX", "AVG", "MIN")
    for ring in rings:
        ends = [f"{run.devices[name].rank:>5} {run.devices[name].index:>5} " for name in ring.members]
        columns = [
            ["  Src   Src ", f" Rank   {kind} ", *ends, *(f"{name:>11} " for name in statistics)],
            ["  Dst   Dst ", f" Rank   {kind} ", *ends[1:], ends[0], "", "", ""],
        ]
        for column in _columns(run, rates, ring):
            figures = _right_aligned(column.cells(*statistics), at_least=6)
            columns.append([f" {column.executor} BW   ", " (GB/s)", *(f" {figure} " for figure in figures)])
        yield ""
        yield f"--- Pod Ring Group {ring.id} ---"
        yield from boxed_columns(run.header, columns, rules_before=(2, 2 + len(ends)))


def column_per_ring(run: Run, rates: Rates, rings: list[RingLinks]) -> Iterator[str]:
    statistics = ("MIN", "AVG", "MAX", "SUM")
    per_page = _PAGE_COLUMNS // (3 if run.index.has_nic else 2)
    for start in range(0, len(rings), per_page):
        blocks = []
        for ring in rings[start : start + per_page]:
            title = f"Ring{ring.id:02}"
            devices = [run.devices[name] for name in ring.members]
            names = [f"R{d.rank:02}:{d.index}" if len(run.header.ranks) > 1 else str(d.index) for d in devices]
            parts = [_right_aligned([title, "Device", *names, *statistics], at_least=6)]
            for column in _columns(run, rates, ring):
                parts.append(_right_aligned([title, f"{column.executor} BW", *column.cells(*statistics)], at_least=7))
            joined = [" ".join(cells) for cells in zip(*parts, strict=True)]
            blocks += parts if run.header.setting("OUTPUT_TO_CSV") else [joined]
        height = len(blocks[0])
        yield from boxed_columns(run.header, blocks, rules_before=(2, height - 4, height - 1))


def _columns(run: Run, rates: Rates, ring: RingLinks) -> Iterator[_Column]:
    index = run.index
    links = [index.links[hop] for hop in ring.hops]
    sides = [(index.executor, index.direct_slots, [link.direct for link in links])]
    sides += [("NIC", index.nic_slots, [link.nic for link in links])] * index.has_nic
    for executor, slots, flows in sides:
        marks = [mark(rates, flow) for flow in flows]
        yield _Column(executor, rates.avg[slots[ring.hops]], list(map(run.fault, flows)), marks)


def _right_aligned(cells: list[str], at_least: int) -> list[str]:
    width = max(at_least, *map(len, cells))
    return [cell.rjust(width) for cell in cells]


def banner(benchmark: str, run: Run, mode: str = "") -> Iterator[str]:
    header = run.header
    first = next((link.direct.transfer for link in run.index.links if link.direct), None)
    if first is None:
        return
    memory = first.src_memory if first.sources else first.dst_memory
    on_gpu, in_gpu = first.executor in ON_GPU, memory in GPU_MEMORY.values()
    queue_pairs = max((flow.transfer.sub_execs for flow in run.index.flows if flow.transfer.path == "verbs"), default=0)
    folded = words.folding(header)
    yield f"{'GPU-' * on_gpu}{first.executor} {benchmark} benchmark:"
    yield "=" * 30
    yield (
        f"[{header.size or 'N/A'} bytes per Transfer] [{first.executor}:{first.sub_execs or 'N/A'}] {mode}"
        f"[MemType:{memory}{' GPU' * in_gpu}] [NIC QueuePairs:{queue_pairs}] "
        f"[#Ranks:{len(header.ranks)}]{f' [Folded: {folded}]' if folded else ''}"
        + " [NIC chosen by MPI]"
        * ("mpi" in run.index.paths)
    )
    yield from ring_lines([state.round for state in run.rounds.values()])


def ring_lines(rounds: list[Round]) -> Iterator[str]:
    rings: list[Ring] = [ring for round_ in rounds for ring in round_.rings]
    if rings:
        yield f"{len(rings)} ring(s) of {len(rings[0].members)} devices:"
    nics = {(t.ring, t.src): f" ({t.src_nic.partition(':')[2]})" for r in rounds for t in r.transfers if t.src_nic}
    for ring in rings:
        members = [name + nics.get((ring.id, name), "") for name in ring.members]
        yield f"  Ring {ring.id}: {' -> '.join([*members, ring.members[0]])}"


def _overlap(run: Run, state: RoundState) -> Iterator[str]:
    shares = [f"R{run.devices[name].rank} {share:.1%}" for name, share in run.overlaps(state).items()]
    if shares:
        yield f"Overlap of a rank's transfers: {', '.join(shares)}"
