"""Lines with axes: the worst links beside a typical one, and the aggregate, over time."""

from collections.abc import Iterator

import numpy as np

from tbtui.record.timeline import Curve
from tbtui.report.heat_scale import Scale
from tbtui.report.page.tags import Html, join, picture, tag
from tbtui.report.standing import Standing
from tbtui.units import format_clock

_WORST = 4
_WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM, _KEY_LINE = 900, 180, 52, 10, 26, 16
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200)
_MOST_TICKS, _LEVELS = 10, 4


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


def _plot(title: str, lines: list[tuple[str, Curve]], start: float, end: float) -> Html:
    most = max(np.fmax.reduce(curve.mean, initial=0) for _, curve in lines)
    if not (most > 0 and end > start):
        return Html()
    top = Scale.up_to(float(most), False).top or 1
    parts = list(_axes(top, start, end))
    for number, (name, curve) in enumerate(lines):
        known = ~np.isnan(curve.mean)
        xs, ys = (curve.times[known] - start) / (end - start) * _WIDTH, (1 - curve.mean[known] / top) * _HEIGHT
        points = [f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True)]
        y = _HEIGHT + _BOTTOM + (number + 0.5) * _KEY_LINE
        # The first point twice, so that a lone one is a dot.
        parts.append(tag("polyline", points=" ".join(points[:1] + points), kind=f"line c{number}"))
        parts += [tag("path", d=f"M0 {y}h28", kind=f"line c{number}"), tag("text", name, x=36, y=y + 4)]
    content = tag("g", *parts, transform=f"translate({_LEFT} {_TOP})")
    height = _TOP + _HEIGHT + _BOTTOM + _KEY_LINE * len(lines)
    return tag("figure", tag("figcaption", title), picture(_LEFT + _WIDTH + 30, height, title, content))


def _axes(top: float, start: float, end: float) -> Iterator[Html]:
    for level in range(_LEVELS + 1):
        y = (1 - level / _LEVELS) * _HEIGHT
        yield tag("path", d=f"M0 {y:g}h{_WIDTH}", kind="grid")
        yield tag("text", f"{top * level / _LEVELS:,g}", x=-6, y=y + 4, kind="end dim")
    length = end - start
    is_short, least = length < 2, length / _MOST_TICKS
    step = length / 4 if is_short else next((s for s in _CLOCK_STEPS if s >= least), least)
    for t in np.arange(start if is_short else np.ceil(start / step) * step, end + length / 10_000, step).tolist():
        x = (t - start) / length * _WIDTH
        yield tag("path", d=f"M{x:.1f} {_HEIGHT}v4", kind="grid")
        yield tag("text", f"{round(t, 3):g} s" if is_short else format_clock(t), x=x, y=_HEIGHT + 17, kind="middle dim")
