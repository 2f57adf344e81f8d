"""Lines between two axes, with a key."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tbtui.record.totals import Floats
from tbtui.report.heat.heat_scale import Scale
from tbtui.report.page.tags import Html, picture, tag

_WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM, _KEY_LINE = 900, 180, 52, 10, 26, 16
_LEVELS = 4


class Line(NamedTuple):
    name: str
    # Across, from 0 to 1.
    places: Floats
    values: Floats


def chart(title: str, lines: list[Line], ticks: Iterable[tuple[float, str]]) -> Html:
    most = max(np.fmax.reduce(line.values, initial=0) for line in lines)
    if not most > 0:
        return Html()
    top = Scale.up_to(float(most), False).top or 1
    parts = list(_axes(top, ticks))
    for number, (name, places, values) in enumerate(lines):
        known = ~np.isnan(values)
        xs, ys = places[known] * _WIDTH, (1 - values[known] / top) * _HEIGHT
        points = [f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True)]
        y = _HEIGHT + _BOTTOM + (number + 0.5) * _KEY_LINE
        # The first point twice, so that a lone one is a dot.
        parts.append(tag("polyline", points=" ".join(points[:1] + points), kind=f"line c{number}"))
        parts += [tag("path", d=f"M0 {y}h28", kind=f"line c{number}"), tag("text", name, x=36, y=y + 4)]
    content = tag("g", *parts, transform=f"translate({_LEFT} {_TOP})")
    height = _TOP + _HEIGHT + _BOTTOM + _KEY_LINE * len(lines)
    return tag("figure", tag("figcaption", title), picture(_LEFT + _WIDTH + 30, height, title, content))


def _axes(top: float, ticks: Iterable[tuple[float, str]]) -> Iterator[Html]:
    for level in range(_LEVELS + 1):
        y = (1 - level / _LEVELS) * _HEIGHT
        yield tag("path", d=f"M0 {y:g}h{_WIDTH}", kind="grid")
        yield tag("text", f"{top * level / _LEVELS:,g}", x=-6, y=y + 4, kind="end dim")
    for place, label in ticks:
        yield tag("path", d=f"M{place * _WIDTH:.1f} {_HEIGHT}v4", kind="grid")
        yield tag("text", label, x=place * _WIDTH, y=_HEIGHT + 17, kind="middle dim")
