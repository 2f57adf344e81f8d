"""The distributions of a link's detail: of its own samples, and of its peers."""

from typing import NamedTuple

import numpy as np
from textual.geometry import Region

from tbtui.record.totals import Floats
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, shorten
from tbtui.ui.history.over_time import Line, TimeChart
from tbtui.ui.state.catalogue import NO_PEERS
from tbtui.ui.state.frame import Frame, figure
from tbtui.units import plural

# A title, a line of bars, and the labels.
LEAST_LINES = 3
_BLOCKS = np.array(list(" ▁▂▃▄▅▆▇█"))
# Half the narrowest range, as a share of the median. Any less would make noise look like news.
_LEAST_REACH = 0.05


class Spread(NamedTuple):
    title: str
    values: Floats
    # The value that is pointed out, and its name.
    point: float
    name: str


def of_samples(chart: TimeChart, line: Line) -> Spread:
    """Single iterations if the record has them, and else the ticks that are still kept one by one."""
    run, flow = chart.frame.run, line.flow
    if rows := run.rounds[flow.round].iterations:
        ns = np.array([row[flow.series] for row in rows])
        values = _known(ns / 1000 / flow.transfer.laps if flow.transfer.laps else flow.transfer.bytes / ns)
        what = f"first {plural(len(values), 'iteration')}"
    else:
        values = _known(chart.curve(flow).mean[len(run.times.spans) :])
        what = f"means of latest {plural(len(values), 'tick')}"
    values = values[: 0 if line.side.failed[line.link] or (run.header.imported and not rows) else None]
    title = f"{flow.transfer.executor}: {what if len(values) else 'no samples kept'}"
    return Spread(title, values, float(np.median(values)) if len(values) else np.nan, "median")


def of_peers(frame: Frame, line: Line) -> Spread:
    catalogue, side = frame.catalogue, line.side
    kinds = (catalogue.direct_kinds if side is frame.direct else catalogue.nic_kinds)[: len(side.avg)]
    values = _known(side.avg[(kinds == kinds[line.link]) & (kinds != NO_PEERS)])
    if len(values) < 2:
        return Spread(f"{line.flow.transfer.executor}: no peers", values[:0], np.nan, "")
    title = f"{line.flow.transfer.executor}: averages of {len(values):,} peers"
    return Spread(title, values, side.avg[line.link], "this link")


def draw(canvas: Canvas, area: Region, spread: Spread, line: Line) -> None:
    x, y, width, height = area
    canvas.put(x, y, (shorten(spread.title, width), palette.TEXT if len(spread.values) else palette.DIM))
    if not len(values := spread.values):
        return
    middle = float(np.median(values))
    low, high = min(values.min(), middle * (1 - _LEAST_REACH)), max(values.max(), middle * (1 + _LEAST_REACH))
    counts, _ = np.histogram(values, width, (low, high))
    rows = height - 2
    # Rounded up, so that a single outlier shows.
    eighths = np.ceil(counts / counts.max() * 8 * rows).astype(int)
    for row in range(rows):
        canvas.put(x, y + rows - row, ("".join(_BLOCKS[np.clip(eighths - 8 * row, 0, 8)]), line.style))
    y, ends = y + height - 1, [figure(low), figure(high)]
    if not np.isnan(spread.point):
        at = min(int((spread.point - low) / (high - low) * width), width - 1)
        text = f"{spread.name} {figure(spread.point)}"
        start, text = (at, f"▲ {text}") if at < width // 2 else (at - len(text) - 1, f"{text} ▲")
        canvas.put(x + start, y, (text, palette.STRONG))
        ends = [ends[0] * (start > len(ends[0])), ends[1] * (start + len(text) < width - len(ends[1]))]
    canvas.put(x, y, (ends[0], palette.DIM))
    canvas.put_right(x + width, y, (ends[1], palette.DIM))


def _known(values: Floats) -> Floats:
    found: Floats = values[np.isfinite(values)]
    return found
