"""Lines with axes: the worst links beside a typical one, and the aggregate, over time."""

import numpy as np

from tbtui.record.timeline import Curve
from tbtui.report.page.chart import Line, chart
from tbtui.report.page.tags import Html, join, tag
from tbtui.report.standing import Standing
from tbtui.units import format_clock

_WORST = 4
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200)
_MOST_TICKS = 10


def draw(standing: Standing) -> Html:
    run, order = standing.run, standing.worst_first
    if run.header.imported:
        return tag("p", "A log has no times.", kind="note")
    # Neither a rate with wrong data, nor two units in one plot.
    order = order[~standing.readings.failed[order]]
    if not len(order):
        return tag("p", "No link has a figure.", kind="note")
    is_latency = standing.is_latency[order[0]]
    order = order[standing.is_latency[order] == is_latency]
    chosen = dict.fromkeys(order[:_WORST].tolist(), "")
    chosen.setdefault(int(order[len(order) // 2]), ", the median link")
    lines = [(_name(standing, at) + note, run.timeline(standing.flow(at))) for at, note in chosen.items()]
    plots = [_plot(f"The slowest links ({'µs' if is_latency else 'GB/s'})", lines, run.began, run.t)]
    if not run.mismatches:
        plots.append(
            _plot("Aggregate, CPU timed (GB/s)", [("the round that ran", run.aggregate_timeline())], run.began, run.t)
        )
    note = "Each point is a mean. The older part of a long run is in longer spans, and a line bridges other rounds."
    return join([tag("p", note, kind="note"), *plots])


def _name(standing: Standing, at: int) -> str:
    flow, link = standing.flow(at), standing.run.index.links[at % standing.count]
    return f"{link.name}, {flow.transfer.executor}, round {flow.round + 1:,}: {standing.figure(at)}"


def _plot(title: str, curves: list[tuple[str, Curve]], start: float, end: float) -> Html:
    if not (length := end - start) > 0:
        return Html()
    is_short, least = length < 2, length / _MOST_TICKS
    step = length / 4 if is_short else next((s for s in _CLOCK_STEPS if s >= least), least)
    times = np.arange(start if is_short else np.ceil(start / step) * step, end + length / 10_000, step).tolist()
    ticks = [((t - start) / length, f"{round(t, 3):g} s" if is_short else format_clock(t)) for t in times]
    return chart(title, [Line(name, (curve.times - start) / length, curve.mean) for name, curve in curves], ticks)
