"""Links over time, with what was found on them."""

import math
from typing import NamedTuple

import numpy as np
from rich.style import Style
from textual.geometry import Region

from tbtui.record.links import Flow
from tbtui.record.run import Run
from tbtui.record.timeline import Curve
from tbtui.record.totals import Floats
from tbtui.ui.drawing import palette, plot_axes
from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.drawing.plot import AXIS_WIDTH, Plot, by_column
from tbtui.ui.state.frame import Frame, Side

# A silence of more than so many usual ticks is a gap.
_LONGEST_TICK = 4


class Line(NamedTuple):
    link: int
    side: Side
    flow: Flow
    letter: str
    style: Style


def stretches(run: Run, times: Floats) -> tuple[Floats, Floats]:
    """From when until when each point of a timeline holds."""
    spans = np.array([(span.start, span.end) for span in run.times.spans]).reshape(-1, 2)
    ends = np.maximum.accumulate(np.append(spans[:, 1], times[len(spans) :]))
    lengths = np.diff(ends, prepend=spans[0, 0] if len(spans) else run.began)
    if len(ticks := lengths[len(spans) :]):
        usual = np.median(ticks)
        ticks[ticks > _LONGEST_TICK * usual] = usual
    return ends - lengths, ends


class TimeChart:
    """Of one frame. Each flow's timeline is fetched once."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._curves: dict[int, Curve] = {}

    def curve(self, flow: Flow) -> Curve:
        if flow.slot not in self._curves:
            self._curves[flow.slot] = self.frame.run.timeline(flow)
        return self._curves[flow.slot]

    def draw(
        self, canvas: Canvas, area: Region, lines: list[Line], window: tuple[float, float] | None, worst: bool = False
    ) -> None:
        """The last line lies on top, and its link's peers give the level. `worst` adds the slowest iterations."""
        frame, run = self.frame, self.frame.run
        sound = [line for line in lines if not line.side.failed[line.link]]
        if run.header.imported or not lines:
            _say(canvas, area, "A log has no times." if lines else "Nothing is measured here.")
            return
        levels = [line.side.usual[line.link] for line in sound if line.link == lines[-1].link]
        top = np.fmax.reduce(np.concatenate([levels, *(self.curve(line.flow).mean for line in sound)]), initial=0)
        starts, ends = stretches(run, self.curve(lines[0].flow).times)
        start, stop = window or (run.began, run.t)
        across = plot_axes.of_time(start, stop, area.width - AXIS_WIDTH, frame.moving and not window)
        plot = Plot(*area, across, plot_axes.from_zero(top, area.height))
        for level in levels:
            plot.add_dotted(np.full(2 * plot.cells, level), palette.TEXT)
        edges, is_paused = plot.edges, np.zeros(2 * plot.cells, dtype=bool)
        for began, ended in run.pauses:
            is_paused |= (began <= edges[:-1]) & (edges[1:] <= ended)

        def columns(values: Floats) -> Floats:
            return np.where(is_paused, np.nan, by_column(starts, ends, values, edges))

        for line in sound if worst else ():
            curve, is_latency = self.curve(line.flow), bool(line.side.is_latency[line.link])
            slowest = columns(curve.high)[1] if is_latency else columns(curve.low)[0]
            plot.add_dotted(np.where(slowest <= plot.up.high, slowest, np.nan), palette.DIM, every=1)
        for line in sound:
            low, high = columns(self.curve(line.flow).mean)
            plot.add(low, high, line.style, line.letter, place_of(line))
        plot.draw(canvas)
        for line in lines:
            _mark_findings(canvas, plot, frame, line)


def place_of(line: Line) -> float:
    """Each letter has its own, so that lines on one level keep theirs in sight."""
    return (ord(line.letter.upper()) - ord("A") + 1 + line.letter.islower() / 2) % 8 / 8


def _say(canvas: Canvas, area: Region, text: str) -> None:
    canvas.put(area.x + max(area.width - len(text), 0) // 2, area.y + area.height // 2, (text, palette.DIM))


def _mark_findings(canvas: Canvas, plot: Plot, frame: Frame, line: Line) -> None:
    """On the axis of time."""
    run, y, (start, stop) = frame.run, plot.top + plot.rows, plot.across[:2]
    suspects = [one for one in frame.suspects if line.flow.slot in one.slots]
    for began, ended in (dip for suspect in suspects for dip in suspect.dips):
        if began <= stop and ended >= start:
            first, last = plot.cell_of(max(began, start)), plot.cell_of(min(ended, stop))
            canvas.put(first, y, ("═" * (last - first + 1), line.style))
    key = line.flow.round, line.flow.number
    fault = run.mismatches.get(key) or run.links_down.get(key)
    marks = [(math.nan if one.since is None else one.since, "▲") for one in suspects]
    for t, sign in marks + ([(fault.t, "✗")] if fault and run.fault(line.flow) != "no path" else []):
        if start <= t <= stop:
            canvas.put(plot.cell_of(t), y, (sign, line.style + Style(bold=True)))
