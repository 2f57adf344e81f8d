"""Links over what a sweep varies, such as the size or the count of blocks."""

import numpy as np
from textual.geometry import Region

from tbtui.record.links import Slots
from tbtui.ui.drawing import palette, plot_axes
from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.drawing.plot import AXIS_WIDTH, Plot
from tbtui.ui.history.over_time import Line, place_of
from tbtui.ui.state.catalogue import Catalogue
from tbtui.ui.state.facets import Facet
from tbtui.ui.state.frame import Frame

_PLACES = {"ring", "round"}


def swept(catalogue: Catalogue) -> list[str]:
    """The numbers in which a link differs from round to round. Rounds drawn by chance are no series."""
    names = set() if catalogue.header.endless else catalogue.telling - _PLACES
    counts = {name: sum(isinstance(value, int) for value in catalogue.facets[name].values) for name in names}
    return sorted((name for name in names if counts[name] > 1), key=lambda name: (-counts[name], name))


def family(catalogue: Catalogue, link: int, over: str) -> Slots:
    """The links that differ from this one in that facet alone."""
    alike = catalogue.names.codes == catalogue.names.codes[link]
    for name in catalogue.telling - _PLACES - {over}:
        codes = catalogue.facets[name].codes
        alike &= codes == codes[link]
    return np.flatnonzero(alike)


def draw(canvas: Canvas, area: Region, frame: Frame, lines: list[Line], over: str) -> None:
    """Their averages. The last line lies on top: its peers give the level, and its link's own point is marked."""
    facet = frame.catalogue.facets[over]
    points = [_points(facet, family(frame.catalogue, line.link, over)) for line in lines]
    texts = {
        value: text
        for value, text in zip(facet.values, facet.texts, strict=True)
        if isinstance(value, int) and (value > 0 or over != "size")
    }
    if over == "size":
        across = plot_axes.of_sizes(list(texts), texts.__getitem__, area.width - AXIS_WIDTH)
    else:
        across = plot_axes.of_values(list(texts), texts.__getitem__)
    rates = [line.side.avg[links] for line, (_, links) in zip(lines, points, strict=True)]
    level = lines[-1].side.usual[points[-1][1]]
    top = np.fmax.reduce(np.concatenate([level, *rates]), initial=0)
    plot = Plot(*area, across, plot_axes.from_zero(top, area.height))
    if len(level):
        plot.add_dotted(plot.through(np.array(points[-1][0]), level), palette.TEXT)
    for line, (xs, _), ys in zip(lines, points, rates, strict=True):
        if xs:
            dots = plot.through(np.array(xs), ys)
            plot.add(dots, dots, line.style, line.letter, place_of(line))
    plot.draw(canvas)
    for line, (xs, links) in zip(lines, points, strict=True):
        for x, link in zip(xs, links.tolist(), strict=True):
            has_failed = line.side.failed[link] and not line.side.no_path[link]
            sign = "✗" if has_failed else "▲" if line.side.blamed[link] else ""
            sign = sign or "●" * (link == lines[-1].link)
            canvas.put(plot.cell_of(x), plot.top + plot.rows, (sign, line.style))


def _points(facet: Facet, links: Slots) -> tuple[list[int], Slots]:
    values = (facet.values[code] for code in facet.codes[links].tolist())
    pairs = sorted((value, link) for value, link in zip(values, links.tolist(), strict=True) if isinstance(value, int))
    return [value for value, _ in pairs], np.array([link for _, link in pairs], dtype=np.intp)
