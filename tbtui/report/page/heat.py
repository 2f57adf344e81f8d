"""Heat maps of source by destination, one for each kind of transfer."""

from collections.abc import Iterator

import numpy as np

from tbtui.report.heat import heat_map
from tbtui.report.heat.heat_layers import Layer
from tbtui.report.heat.heat_map import Axis, Cells, Readings
from tbtui.report.heat.heat_scale import COLOURS, HOTTEST, Scale
from tbtui.report.page.tags import Html, join, picture, tag
from tbtui.report.standing import Standing, label

STYLE = Html("".join(f".h{level}{{fill:{colour}}}" for level, colour in enumerate(COLOURS)))

_MOST_MAPS, _MOST_GROUPS, _MOST_WITH_FIGURES = 4, 64, 16
_SIDE, _FIGURE_CELL, _LETTER, _LONGEST_NAME = 768, 46, 6.6, 22
_NOTE = (
    "Rows send and columns receive. The brighter, the slower. A cell that holds several transfers shows the worst, "
    "and names it when pointed at. A frame marks what the verdict blames, ✗ a failure, and grey a transfer "
    "without a figure or without peers."
)


def draw(standing: Standing) -> Html:
    def gravest(pair: tuple[Layer, Readings]) -> float:
        return float(standing.gravity[pair[0].links + standing.count * pair[0].kind.beside].max())

    layers = sorted(standing.layers, key=gravest, reverse=True)
    if not layers:
        return Html()
    which = f" These are the worst {_MOST_MAPS} of {len(layers):,} kinds of transfer." * (len(layers) > _MOST_MAPS)
    figures = (_figure(*pair) for pair in layers[:_MOST_MAPS])
    return join([tag("p", _NOTE + which, kind="note"), tag("div", *figures, kind="figures")])


def _figure(layer: Layer, readings: Readings) -> Html:
    axis = Axis.within(layer, _MOST_GROUPS)
    scale = heat_map.absolute_scale(layer, readings.values) if np.isnan(readings.shares).all() else Scale()
    cell = _FIGURE_CELL if axis.count <= _MOST_WITH_FIGURES else min(_SIDE // axis.count, 24)
    names = [axis.name(group) for group in range(axis.count)]
    names = [name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}" for name in names]
    margin, side = round(_LETTER * max(map(len, names))) + 10, cell * axis.count
    parts = [tag("rect", width=side, height=side, kind="nothing")]
    for group, name in enumerate(names):
        middle = (group + 0.5) * cell + 4
        parts.append(tag("text", name, x=-5, y=middle, kind="end dim"))
        parts.append(tag("text", name, x=5, y=middle, kind="dim", transform="rotate(-90)"))
    parts += [*_cells(layer, readings, axis.cells(readings, scale), cell), *_legend(scale, side + 12)]
    title = f"{layer.title} ({layer.unit}{', by host' * bool(axis.fold)})"
    content = tag("g", *parts, transform=f"translate({margin} {margin})")
    return tag(
        "figure", tag("figcaption", title), picture(margin + max(side, 300) + 2, margin + side + 32, title, content)
    )


def _cells(layer: Layer, readings: Readings, cells: Cells, size: int) -> Iterator[Html]:
    marks = []
    for row, column in np.argwhere(cells.transfers >= 0).tolist():
        at, shade = int(cells.transfers[row, column]), int(cells.shades[row, column])
        x, y, figure = column * size, row * size, label(readings, at)
        hint = tag("title", f"{layer.ends[layer.rows[at]]}>{layer.ends[layer.columns[at]]}: {figure}")
        kind = "failed" if shade > HOTTEST else "absent" if shade < 0 else f"h{shade}"
        yield tag("rect", hint, x=x, y=y, width=size - 1, height=size - 1, kind=kind)
        if cells.blamed[row, column]:
            marks.append(tag("rect", x=x, y=y, width=size - 1, height=size - 1, kind="blamed"))
        if text := figure.replace("NO PATH", "no path") if size == _FIGURE_CELL else "✗" * (shade > HOTTEST):
            ink = "" if shade < 0 else "on-light" if 6 < shade <= HOTTEST else "on-dark"
            marks.append(tag("text", text, x=x + size / 2, y=y + size / 2 + 4, kind=f"middle {ink}"))
    yield from marks


def _legend(scale: Scale, y: int) -> Iterator[Html]:
    coolest, hottest = scale.ends
    yield tag("text", coolest, x=36, y=y + 10, kind="end dim")
    yield from (tag("rect", x=42 + 9 * n, y=y, width=9, height=12, kind=f"h{n}") for n in range(len(COLOURS)))
    yield tag("text", hottest, x=48 + 9 * len(COLOURS), y=y + 10, kind="dim")
