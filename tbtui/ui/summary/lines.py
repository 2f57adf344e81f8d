"""The lines of the Summary tab: the overview, a row's values by node, and a node's reasons."""

import math
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from rich.style import Style

from tbtui.report.analysis.analysis_files import flagged_count
from tbtui.rules.analysis import Analysis
from tbtui.rules.results import Results
from tbtui.rules.statistics import RowStatistics, rounded
from tbtui.rules.summary import Row
from tbtui.ui.drawing import palette
from tbtui.units import plural

Keep = Callable[[str], bool]
# A category and a row's name, or None and a flagged node's name. It outlives a rerun of the rules.
Target = tuple[str | None, str]

_BAR_CELLS = 20


class Line(NamedTuple):
    name: str
    figures: str = ""
    style: Style = palette.TEXT
    target: Target | None = None
    # Of the longest name in its section; 0 for a line of prose.
    name_width: int = 0
    heads: bool = False
    bar: float = math.nan
    column_ends: tuple[int, ...] = ()


def overview(analysis: Analysis, keep: Keep, width: int) -> Iterator[Line]:
    results = analysis.results
    if analysis.findings is not None:
        flagged = [
            Line(name, f"{f.categories}: {', '.join(f.details[:3])}", palette.BAD, (None, name))
            for f in analysis.findings
            if keep("\n".join([name := results.nodes[f.node], f.categories, *f.details]))
        ]
        title = flagged_count(analysis.findings, results)
        heading = Line(f"✗ {title}", style=palette.BAD) if analysis.findings else Line(title)
        yield from _section(heading, flagged, least_name_width=0)

    for category, rows in analysis.summary.items():
        if kept := [row for row in rows if keep(f"{category}\n{row.name}")]:
            yield from _category(category, [row for row in kept if row.name])

    if notices := [notice for notice in analysis.notices if keep(notice)]:
        yield Line(plural(len(notices), "warning"), style=palette.WARNING, heads=True)
        yield from (line for notice in notices for line in _prose(notice, width, palette.DIM))


def detail(analysis: Analysis, target: Target, keep: Keep, width: int) -> Iterator[Line]:
    category, name = target
    results = analysis.results
    if category is None:
        for finding in analysis.findings or []:
            if results.nodes[finding.node] == name:
                yield Line(f"{name}: {finding.categories}", style=palette.BAD, heads=True)
                yield from (line for text in filter(keep, finding.details) for line in _prose(text, width))
                return
    for row in analysis.summary.get(category or "", []):
        if row.name == name:
            yield from _values_by_node(row, results, keep, width)
            return
    yield Line(f"{name} is no longer among the results. Esc goes back.", style=palette.DIM)


def _category(category: str, rows: list[Row]) -> Iterator[Line]:
    statistics = list(dict.fromkeys(statistic for row in rows for statistic in row.statistics))
    values = (dict(zip(row.statistics, row.values, strict=True)) for row in rows)
    header, *figures = _aligned([statistics, *([_text(of.get(s, "")) for s in statistics] for of in values)])
    lines = [Line(row.name, text, target=(category, row.name)) for row, text in zip(rows, figures, strict=True)]
    yield from _section(Line(category, header), lines or [Line("no metric matches", style=palette.DIM)], len(category))


def _values_by_node(row: Row, results: Results, keep: Keep, width: int) -> Iterator[Line]:
    """Nodes that lack a value first, then the lowest. A pool shows each node's lowest, mean and highest."""
    values = results.values[row.metrics].T
    pooled = len(row.metrics) > 1
    names = ["min", "mean", "max", "count"] if pooled else ["min"]
    columns = np.array([RowStatistics(values).of(name) for name in names]).T
    lowest, top = columns[:, 0], np.fmax.reduce(columns[:, 0])
    nodes = [n for n in np.lexsort((lowest, -np.isnan(values).sum(axis=1))).tolist() if keep(results.nodes[n])]
    texts = results.texts.get(row.metrics[0], {})
    cells = [[texts.get(n) or _text(rounded(value, 4)) for value in columns[n].tolist()] for n in nodes]
    header, *figures = _aligned([names if pooled else ["value"], *cells])

    overall = ", ".join(f"{name} {_text(value)}" for name, value in zip(row.statistics, row.values, strict=True))
    yield from _prose(row.name, width, palette.STRONG)
    yield from _prose(overall + f"; {len(row.metrics)} metrics a node" * pooled, width, palette.DIM)
    shares = lowest / top if 0 < top < math.inf else np.full(len(lowest), np.nan)
    lines = [Line(results.nodes[n], text, bar=shares[n]) for n, text in zip(nodes, figures, strict=True)]
    yield from _section(Line("node", header), lines, len("node"))


def bar_spans(share: float) -> list[tuple[str, Style]]:
    filled = round(_BAR_CELLS * min(max(share, 0), 1))
    return [("  " + "■" * filled, palette.CALM), ("■" * (_BAR_CELLS - filled), palette.FAINT)]


def _section(heading: Line, lines: list[Line], least_name_width: int) -> Iterator[Line]:
    name_width = max([least_name_width, *(len(line.name) for line in lines)])
    style = palette.ACCENT if heading.style is palette.TEXT else heading.style
    # Titles are aligned to the right, so each ends where its column does.
    ends = tuple(word.end() for word in re.finditer(r"\S+", heading.figures))
    for line in (heading._replace(heads=True, style=style), *lines):
        yield line._replace(name_width=name_width * bool(line.figures), column_ends=ends)


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)) for row in rows]


def _prose(text: str, width: int, style: Style = palette.TEXT) -> Iterator[Line]:
    lines = [text] if len(text) <= width else textwrap.wrap(text, max(width, 10), subsequent_indent="  ")
    return (Line(line, style=style) for line in lines)


def _text(value: float | int | str) -> str:
    return "N/A" if value != value else str(value)
