"""The tables of a run's operations, for the text report, Markdown and HTML."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from tbtui.record.run import Run
from tbtui.report.figures import BLAMED
from tbtui.report.markup import Table
from tbtui.report.operations.operation_cells import (
    OF_ONE_RING,
    WORDS,
    cells,
    describe_bound,
    leading_cell,
    leading_title,
    number,
)
from tbtui.report.operations.scores import Scores
from tbtui.report.operations.sheets import sheets_of
from tbtui.report.tables.boxes import boxed
from tbtui.units import plural
from tbtui.verdict.findings import Verdict

# So many groups have a column each, and a collective's a table each too. More have a row each.
_FEW_GROUPS = 8


class Section(NamedTuple):
    scores: Scores
    tables: list[Table]
    # Sentences that follow them.
    notes: list[str]


def sections(run: Run, verdict: Verdict) -> Iterator[Section]:
    for sheet in sheets_of(run.index):
        scores, count = Scores(sheet, run, verdict), len(sheet.groups)
        in_full = count == 1 or (count <= _FEW_GROUPS and sheet.first.kind != "sparse")
        tables = [_of_group(scores, group) for group in range(count)] if in_full else []
        tables += [_compared(scores)] if count > 1 else []
        yield Section(scores, tables, list(_about_bounds(scores)))


def as_text(run: Run, verdict: Verdict) -> Iterator[str]:
    lead = "# " * bool(run.header.setting("OUTPUT_TO_CSV"))
    gap = [""] * (not (lead or run.index.has_only_tasks))
    for _, tables, notes in sections(run, verdict):
        for title, header, rows in tables:
            yield from (*gap, f"{lead}{title}")
            gap = [""] * (not lead)
            left = [at for at, name in enumerate(header) if name in WORDS]
            yield from boxed(run.header, [header, *rows], left=left)
        yield from (lead + note for note in notes)


def _of_group(scores: Scores, group: int) -> Table:
    sheet = scores.sheet
    rows = [cells(scores, group, point, BLAMED) for point in range(len(sheet.points)) if (group, point) in sheet.tasks]
    title = f"{sheet.title}: {scores.name(group)} ({scores.hosts(group)})"
    return Table(title, list(rows[0]), [list(row.values()) for row in rows])


def _compared(scores: Scores) -> Table:
    sheet, points = scores.sheet, range(len(scores.sheet.points))
    few = len(sheet.groups) <= _FEW_GROUPS
    groups = range(len(sheet.groups)) if few else scores.odd_first
    # A line for each group, with what is said of each point around them.
    lines = [["library", "", *sheet.libraries]] * (sheet.first.kind == "sparse")
    lines += [["side", "", *sheet.sides]] * bool(sheet.sides)
    for group in groups:
        figures = (leading_cell(scores, group, point, BLAMED) for point in points)
        lines.append([scores.name(group), scores.hosts(group), *figures])
    lines.append(["median", "", *map(number, scores.medians)])
    header = [sheet.point_noun if few else sheet.group_noun, "hosts", *sheet.labels]
    if scores.has_bounds:
        bounds = (number(bound.gbps if (bound := scores.bound(group)) else math.nan) for group in groups)
        for line, cell in zip((header, *lines), ("ring bound", *bounds, ""), strict=True):
            line.insert(len(line) if few else 2, cell)
    title = f"{sheet.title}: {leading_title(sheet)} of {plural(len(sheet.groups), sheet.group_noun)}"
    if few:
        header, *lines = map(list, zip(header, *lines, strict=True))
    return Table(title, header, lines)


def _about_bounds(scores: Scores) -> Iterator[str]:
    bounds = [(group, bound) for group in scores.odd_first if (bound := scores.bound(group))]
    if len(bounds) > _FEW_GROUPS:
        bounds.sort(key=lambda one: one[1].gbps)
    for group, bound in bounds[:_FEW_GROUPS]:
        yield f"Ring bound of {scores.name(group)}: {describe_bound(bound)}."
    yield from [f"And {len(bounds) - _FEW_GROUPS:,} higher bounds."] * (len(bounds) > _FEW_GROUPS)
    yield from [OF_ONE_RING] * bool(bounds)
