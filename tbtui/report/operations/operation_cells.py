"""An operation's figures as cells, the same on the screen and in every table."""

import math

from tbtui.record.tasks import figures_at
from tbtui.report.figures import FAULT_LABELS
from tbtui.report.operations.scores import Scores
from tbtui.report.operations.sheets import Sheet
from tbtui.report.verdict_words import link_name
from tbtui.units import format_change, format_size
from tbtui.verdict.findings import Bound

FAILED = FAULT_LABELS["wrong data"]
OF_ONE_RING = "The slowest link bounds one ring: several rings at once, or a tree, can exceed it."

# The titles of the columns that hold no numbers.
WORDS = ("routine", "part", "library", "device", "group", "hosts")
_COLLECTIVE = {"time": "time us", "algbw": "algbw GB/s", "busbw": "busbw GB/s"}
TITLES = {
    "collective": _COLLECTIVE | {f"in_place_{name}": f"in-place {name}" for name in _COLLECTIVE},
    "sparse": {"time": "time us", "bandwidth": "GB/s", "gflops": "GFLOP/s"},
    "hpcg": {
        "flops": "GFLOP/s",
        "bandwidth": "GB/s",
        "flops_per_process": "GFLOP/s a process",
        "bandwidth_per_process": "GB/s a process",
        "time": "time s",
    },
}


def leading_title(sheet: Sheet) -> str:
    return TITLES[sheet.first.kind][sheet.leading]


def number(value: float, is_stated: bool = False) -> str:
    """A log's figure keeps all its digits."""
    if math.isnan(value):
        return "N/A"
    if is_stated:
        return f"{value:.2f}" if round(value, 2) == value else f"{value:.10g}"
    return f"{value:#.2g}" if 0 < value < 0.0995 else f"{value:.2f}"


def leading_cell(scores: Scores, group: int, point: int, mark: str) -> str:
    if scores.failed[group, point]:
        return FAILED
    return number(scores.values[group, point], scores.sheet.is_stated) + mark * bool(scores.blamed[group, point])


def cells(scores: Scores, group: int, point: int, mark: str) -> dict[str, str]:
    """By title. All operations of a sheet have the same titles."""
    sheet, operation = scores.sheet, scores.sheet.tasks[group, point].operation
    figures = operation.stated or figures_at(operation, scores.ns[group, point])
    found = {sheet.point_noun: sheet.labels[point]}
    found |= {"library": operation.library} if operation.kind == "sparse" else {}
    found |= {"side": sheet.sides[point]} if sheet.sides else {}
    for name, title in TITLES[operation.kind].items():
        if name in sheet.figure_names:
            text = FAILED if scores.failed[group, point] else number(figures.get(name, math.nan), sheet.is_stated)
            found[title] = text + mark * bool(name == sheet.leading and scores.blamed[group, point])
    if len(sheet.groups) > 1:
        found["vs median"] = format_change(scores.shares[group, point] - 1)
    if scores.baseline is not None:
        found["vs baseline"] = format_change(scores.values[group, point] / scores.baseline[group, point] - 1)
    if scores.has_bounds:
        gbps = bound.gbps if (bound := scores.bound(group)) else math.nan
        share = scores.values[group, point] / gbps
        found |= {"ring bound": number(gbps), "of bound": "N/A" if math.isnan(share) else f"{share:.0%}"}
    return found


def describe_bound(bound: Bound) -> str:
    """Its link has the name that it has in the ring run."""
    link = bound.slowest
    how = ", ".join([" to ".join(bound.hosts), link.executor, *[format_size(link.bytes)] * bool(link.bytes)])
    return f"{number(bound.gbps)} GB/s, set by {link_name(link)} ({how}) in {bound.source}"
