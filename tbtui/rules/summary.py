"""The summary: statistics over nodes, by category."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from tbtui.rules.patterns import pool, select
from tbtui.rules.results import INVALID_RUN, Results
from tbtui.rules.rulefile import SummaryRule
from tbtui.rules.statistics import RowStatistics, rounded

Order = Literal["main", "natural"]
Value = float | int | str

_COLLECTIVE = re.compile(r"((?:rccl|mpi)-bw(?::[^/]*)?)/([^_]+)_([0-9]{1,30})_(.+)")
_HPCG = re.compile(r"(gpu-hpcg(?::[^/]*)?)/(.+?)_p(\d+)x(\d+)x(\d+)_n(\d+)x(\d+)x(\d+)(?:_([a-z_]+))?(?::\d+)?")
_NUMBER = re.compile(r"([0-9]{1,30})([KMGT]?)")
_HPCG_SUBJECTS = [
    "setup_time",
    "optimization_time",
    "total_time",
    "ddot",
    "waxpby",
    "spmv",
    "mg",
    "total",
    "final",
]
_HPCG_KINDS = [None, "flops", "bandwidth", "flops_per_process", "bandwidth_per_process"]
_OF_TEXTS: dict[str, Callable[[list[str]], Value]] = {
    "min": min,
    "max": max,
    "count": lambda t: float(len(t)),
}


class Row(NamedTuple):
    """A metric or a pool of them, with a value for each statistic. A rule that selects nothing has one with no name."""

    name: str
    metrics: list[int]
    statistics: list[str]
    values: list[Value]


Summary = dict[str, list[Row]]


def summarise(
    rules: list[SummaryRule], results: Results, notices: list[str], places: int = 2, order: Order = "main"
) -> Summary:
    summary: Summary = {}
    for rule in rules:
        pools = pool(select(rule.patterns, results, notices).metrics, results, rule.aggregate)
        values = _values(rule, pools, results, places)
        names = sorted(pools, key=natural_key if order == "natural" else None)
        rows = [Row(name, pools[name], rule.statistics, values[name]) for name in names]
        rows += _invalid_runs(pools, results)
        summary.setdefault(rule.category, []).extend(
            rows or [Row("", [], rule.statistics, [""] * len(rule.statistics))]
        )
    return summary


def natural_key(name: str) -> tuple[Any, ...]:
    """The order of SuperBench's dtk fork: collectives by size, then HPCG as its log has it, then the rest.

    Our own runs come last, with their numbers and sizes in order.
    """
    if match := _COLLECTIVE.fullmatch(name):
        return 0, match[1], match[2], int(match[3]), match[4], name
    if match := _HPCG.fullmatch(name):
        grid = [int(number) for number in match.groups()[2:8]]
        return 1, match[1], _place(match[2], _HPCG_SUBJECTS), _place(match[9], _HPCG_KINDS), grid, name
    if name.startswith("transfers:"):
        return 3, _NUMBER.sub(_sortable, name.replace("/", " ")), name
    return 2, name


def _sortable(number: re.Match[str]) -> str:
    """A text that sorts as the number does, and before any letter. A sweep has too many names for keys of tuples."""
    digits = str(int(number[1]) * 1024 ** " KMGT".index(number[2] or " "))
    return f"\0{chr(len(digits))}{digits}"


def _invalid_runs(pools: dict[str, list[int]], results: Results) -> list[Row]:
    """A row that counts them, for each benchmark of which some are among the figures."""
    marks = {
        m: name for m in results.by_benchmark.get("gpu-hpcg", []) if (name := results.metrics[m]).endswith(INVALID_RUN)
    }
    shown = {results.metrics[m].partition("/")[0] for metrics in pools.values() for m in metrics if marks}
    counts = {m: int((results.values[m] > 0).sum()) for m, name in marks.items() if name.partition("/")[0] in shown}
    return [Row(marks[m], [m], ["count"], [float(n)]) for m, n in counts.items() if n and marks[m] not in pools]


def _place(word: str | None, known: list[Any]) -> int:
    return known.index(word) if word in known else len(known)


def _values(rule: SummaryRule, pools: dict[str, list[int]], results: Results, places: int) -> dict[str, list[Value]]:
    # Pools of one size are the rows of one array.
    by_size = defaultdict(list)
    for name, metrics in pools.items():
        by_size[len(metrics)].append(name)
    values: dict[str, list[Any]] = {}
    for names in by_size.values():
        of_rows = RowStatistics(results.values[[pools[name] for name in names]].reshape(len(names), -1))
        columns = [of_rows.of(statistic).tolist() for statistic in rule.statistics]
        for name, count, *row in zip(names, of_rows.of("count"), *columns, strict=True):
            values[name] = [rounded(value, places) for value in row]
            if not count and (texts := [t for metric in pools[name] for t in results.texts.get(metric, {}).values()]):
                values[name] = [_OF_TEXTS[s](texts) if s in _OF_TEXTS else float("nan") for s in rule.statistics]

    # SuperBench's tables are all floats, unless every cell is an integer that its rounding leaves alone.
    integral = set(rule.statistics) == {"count"} or (
        set(rule.statistics) <= {"min", "max", "count"}
        and len(by_size) == 1
        and all(results.is_integral(metric) for metrics in pools.values() for metric in metrics)
    )
    if integral and not (places and any(0 in row for row in values.values())):
        return {name: [int(value) for value in row] for name, row in values.items()}
    return values
