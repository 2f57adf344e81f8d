"""A run beside its baseline, link by link and operation by operation."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from tbtui.hostlist import fold, is_stand_in
from tbtui.record.run import Run
from tbtui.record.tasks import group_name
from tbtui.report import figures
from tbtui.report.markup import Table
from tbtui.report.operations.operation_cells import FAILED, TITLES, number
from tbtui.report.verdict_words import blamed_on, link_name
from tbtui.units import exact_size, format_change, format_rate, plural
from tbtui.verdict.findings import Comparison, Verdict

_HEADER = ("link", "hosts", "transfer", "baseline GB/s", "now GB/s", "change")
_OF_OPERATIONS = ("devices", "hosts", "operation", "figure", "baseline", "now", "change")
_FIGURES = (*_HEADER[-3:], *_OF_OPERATIONS[-3:])


class Compared(NamedTuple):
    link: str
    hosts: list[str]
    round: int
    executor: str
    bytes: int | None
    baseline_gbps: float
    gbps: float
    # As a share of the baseline: -0.2 is a fifth slower.
    change: float
    fault: str | None
    suspect: str | None

    def cells(self) -> list[str]:
        transfer = filter(None, (self.executor, self.bytes and exact_size(self.bytes), f"round {self.round + 1}"))
        now = figures.FAULT_LABELS[self.fault] if self.fault else format_rate(self.gbps)
        change = _marked_change(self)
        hosts = " > ".join(host for host in self.hosts if not is_stand_in(host))
        return [self.link, hosts, " ".join(map(str, transfer)), format_rate(self.baseline_gbps), now, change]


class ComparedOperation(NamedTuple):
    devices: tuple[str, ...]
    hosts: list[str]
    operation: str
    figure: str
    baseline: float
    now: float
    change: float
    fault: str | None
    suspect: str | None

    def cells(self) -> list[str]:
        who = [group_name(self.devices), fold({host for host in self.hosts if not is_stand_in(host)})]
        now = FAILED if self.fault else number(self.now)
        return [*who, self.operation, self.figure, number(self.baseline), now, _marked_change(self)]


def _marked_change(row: Compared | ComparedOperation) -> str:
    return format_change(row.change, 1) + figures.BLAMED * bool(row.suspect and not row.fault)


def change(now: float, before: float) -> float:
    return now / before - 1 if before > 0 else math.nan


def compared(run: Run, verdict: Verdict, comparison: Comparison) -> list[Compared]:
    """The worst first: what has failed, then by change, and last what lacks one of its figures."""
    rates, rows = run.totals.rates(), []
    for flow in run.index.flows:
        transfer = flow.transfer
        before, now = float(comparison.gbps[flow.slot]), figures.sound(run, rates.avg, flow)
        hosts = list(dict.fromkeys(run.hosts[end] for end in (transfer.src, transfer.dst)))
        which = link_name(transfer), hosts, flow.round, transfer.executor, transfer.bytes or None
        suspect = blamed_on(verdict, flow.slot)
        rows.append(Compared(*which, before, now, change(now, before), run.fault(flow), suspect))
    return sorted(rows, key=_merit)


def compared_operations(run: Run, verdict: Verdict, comparison: Comparison) -> list[ComparedOperation]:
    """Those that both runs have, the worst first."""
    rows = []
    for task in run.index.tasks:
        if both := comparison.operations.get(task.slot):
            operation = task.operation
            hosts = list(dict.fromkeys(run.hosts[name] for name in operation.devices))
            which = operation.devices, hosts, operation.title, TITLES[operation.kind][operation.leading]
            fault = "wrong data" if (task.round, task.number) in run.wrong_results else None
            suspect = blamed_on(verdict, task.slot)
            rows.append(ComparedOperation(*which, *both, change(*both[::-1]), fault, suspect))
    return sorted(rows, key=_merit)


def tables(run: Run, verdict: Verdict, most: int | None = None) -> Iterator[Table]:
    """None without a baseline. Each has at most `most` rows."""
    if not (comparison := verdict.comparison):
        return
    rows = compared(run, verdict, comparison)
    both = [row for row in rows if not math.isnan(row.baseline_gbps)]
    here = [row for row in rows if math.isnan(row.baseline_gbps)]

    def title(text: str, count: int, noun: str = "transfer") -> str:
        return f"{text}: {plural(count, noun)}" + f", of which these are the first {most}" * (count > (most or count))

    changes, there = comparison.changes, comparison.only_there
    if changes:
        cells = [[part.what, part.text] for part in changes[:most]]
        yield Table(title("Parts that differ from the baseline", len(changes), "part"), ("how", "part"), cells)
    worst_first = "Against the baseline, worst first"
    if rows:
        yield Table(title(worst_first, len(both)), _HEADER, [row.cells() for row in both[:most]])
    if operations := compared_operations(run, verdict, comparison):
        cells = [row.cells() for row in operations[:most]]
        yield Table(title(worst_first, len(operations), "operation"), _OF_OPERATIONS, cells)
    if here:
        header = *_HEADER[:3], _HEADER[4]
        cells = [[*row[:3], row[4]] for row in map(Compared.cells, here[:most])]
        yield Table(title("Without a figure in the baseline", len(here)), header, cells)
    if there:
        cells = [[name, format_rate(gbps)] for name, gbps in there[:most]]
        yield Table(title("Only in the baseline", len(there)), (_HEADER[0], _HEADER[3]), cells)


def lines(run: Run, verdict: Verdict, most: int | None = None) -> Iterator[str]:
    for table in tables(run, verdict, most):
        rows, columns = list(table.rows), []
        for cells in zip(table.header, *rows, strict=True):
            align = str.rjust if cells[0] in _FIGURES else str.ljust
            column = figures.hanging(list(cells))
            width = max(map(len, column))
            columns += [[align(cell, width) for cell in column]] * any(cells[1:])
        yield str(table.title)
        yield from ("  " + "  ".join(row).rstrip() for row in zip(*columns, strict=True))
        yield from [figures.BLAMED_LEGEND] * any(row[-1].endswith(f"%{figures.BLAMED}") for row in rows)
        yield ""


def as_document(run: Run, verdict: Verdict) -> dict[str, Any] | None:
    if not (comparison := verdict.comparison):
        return None
    return {
        "parts": [part._asdict() for part in comparison.changes],
        "links": [row._asdict() for row in compared(run, verdict, comparison)],
        "operations": [row._asdict() for row in compared_operations(run, verdict, comparison)],
        "only_in_baseline": [{"link": name, "baseline_gbps": float(gbps)} for name, gbps in comparison.only_there],
    }


def _merit(row: Compared | ComparedOperation) -> float:
    if row.fault and row.fault != "no path":
        return -math.inf
    return math.inf if math.isnan(row.change) else row.change
