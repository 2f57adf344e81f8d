"""A run's operations: a collective's bandwidth against size, and the tables."""

import math
from collections.abc import Iterator

import numpy as np

from tbtui.record.run import Run
from tbtui.report import overview
from tbtui.report.figures import BLAMED_LEGEND
from tbtui.report.operations.operation_cells import leading_title
from tbtui.report.operations.operation_tables import sections
from tbtui.report.operations.scores import Scores
from tbtui.report.page.chart import Line, chart
from tbtui.report.page.tags import Html, join, paragraphs, table
from tbtui.verdict.findings import Verdict

_LINES, _MOST_TICKS, _ROWS = 4, 12, 1024


def draw(run: Run, verdict: Verdict) -> Html:
    return join(_parts(run, verdict))


def _parts(run: Run, verdict: Verdict) -> Iterator[Html]:
    for scores, tables, notes in sections(run, verdict):
        if scores.sheet.is_collective:
            yield _over_size(scores)
        yield from (table(overview.shortened(one, _ROWS)) for one in tables)
        yield paragraphs([*notes, *[BLAMED_LEGEND] * bool(scores.blamed.any())], "note")


def _over_size(scores: Scores) -> Html:
    sheet = scores.sheet
    logs = np.log2(np.maximum(np.array(sheet.points, dtype=float), 1))
    if logs[-1] == logs[0]:
        return Html()
    places = (logs - logs[0]) / (logs[-1] - logs[0])
    groups = scores.odd_first[: _LINES - (len(sheet.groups) > _LINES)]
    names = [f"{scores.name(group)} ({scores.hosts(group)})" for group in groups]
    lines = [Line(name, places, scores.values[group]) for name, group in zip(names, groups, strict=True)]
    lines += [Line("the median group", places, scores.medians)] * (len(sheet.groups) > _LINES)
    if bound := scores.bound(groups[0]):
        lines.append(Line(f"the ring bound of {names[0]}", places, np.full(len(places), bound.gbps)))
    ticks = list(zip(places.tolist(), sheet.labels, strict=True))[:: math.ceil(len(places) / _MOST_TICKS)]
    return chart(f"{sheet.title}: {leading_title(sheet)} over size (log)", lines, ticks)
