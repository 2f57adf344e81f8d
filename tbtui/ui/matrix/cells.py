"""Draws a map's cells: with figures, as blocks, or two to a character."""

from functools import cache

import numpy as np

from tbtui.record.totals import Floats
from tbtui.report.heat.heat_map import FAILED, NO_PATH, NO_PEERS, NOTHING, UNMEASURED, Cells
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span
from tbtui.ui.heat import shades as heat
from tbtui.ui.matrix.zoom import FIGURE_WIDTH, Zoom
from tbtui.ui.state.frame import BLAMED, figure

_CURSOR = palette.badge(palette.STRONG)
_WORDS = {FAILED: "FAILED", NO_PATH: "NO PATH", UNMEASURED: "N/A"}


def spelt_out(width: int) -> list[int]:
    """The shades whose word fits a cell, with a gap to the next."""
    return [shade for shade, word in _WORDS.items() if len(word) < width]


def draw_cells(canvas: Canvas, zoom: Zoom, cells: Cells, values: Floats, plain: bool) -> None:
    left, top = zoom.corner
    shades, blamed = cells.shades.tolist(), cells.blamed.tolist()
    if zoom.halves == 1:
        shades.append([NOTHING] * len(shades[0]))
        blamed.append([False] * len(shades[0]))
        for y, row in enumerate(range(0, len(shades) - 1, 2), top):
            pairs = zip(shades[row], shades[row + 1], blamed[row], blamed[row + 1], strict=True)
            canvas.put(left, y, *heat.merged([_halves(*pair, zoom.width) for pair in pairs]))
        return
    for row, states in enumerate(zip(shades, blamed, strict=True)):
        middle, lines = zoom.line_of(row), zoom.halves // 2
        if zoom.has_figures:
            spans = [_figure(*one, zoom.width, plain) for one in zip(*states, values[row].tolist(), strict=True)]
        else:
            spans = [heat.cell(*one, zoom.width, plain) for one in zip(*states, strict=True)]
        canvas.put(left, middle, *heat.merged(spans))
        for y in {*range(middle - lines // 2, middle + lines // 2 + 1)} - {middle}:
            canvas.put(left, y, *heat.merged([_margin(shade, zoom.width, plain) for shade in states[0]]))


def draw_cursor(canvas: Canvas, zoom: Zoom, cells: Cells, row: int, column: int) -> None:
    """`row` and `column` count from the first in sight."""
    x, y = zoom.corner[0] + column * zoom.width, zoom.line_of(row)
    if zoom.has_figures:
        canvas.tint(x, y, zoom.width, _CURSOR)
        canvas.put(x, y, ("▸", _CURSOR))
    else:
        mark = "✗" if cells.shades[row, column] == FAILED else BLAMED if cells.blamed[row, column] else " "
        narrow = {1: mark.strip() or "+", 2: f"{mark.strip() or '['}]"}
        text = narrow.get(zoom.width, f"[{mark.center(zoom.width - 2)}]")
        canvas.put(x, y, (text, _CURSOR))


@cache
def _halves(upper: int, lower: int, upper_blamed: bool, lower_blamed: bool, width: int) -> Span:
    """A glyph takes the whole character, so it is that of the graver half."""
    if FAILED in (upper, lower):
        return heat.cell(FAILED, False, width, False)
    if upper_blamed or lower_blamed or upper == lower or max(upper, lower) < 0:
        blamed, shade = max((upper_blamed, upper), (lower_blamed, lower))
        return heat.cell(shade, blamed, width, False)
    if min(upper, lower) < 0:
        return ("▀" if lower < 0 else "▄") * width, palette.HEAT_INKS[max(upper, lower)]
    return "▀" * width, palette.HEAT_HALVES[upper][lower]


@cache
def _margin(shade: int, width: int, plain: bool) -> Span:
    """Above and below a figure."""
    return (" " * width, heat.STATES[shade][2]) if shade in heat.STATES else heat.cell(shade, False, width, plain)


def _figure(shade: int, blamed: bool, value: float, width: int, plain: bool) -> Span:
    if shade == NOTHING or shade in _WORDS:
        glyph, _, style = heat.STATES[shade]
        return (_WORDS[shade] if shade in spelt_out(width) else glyph).center(width), style
    text = figure(value) if width >= FIGURE_WIDTH else _rounded(value, width - 2)
    air = heat.SHADING[shade] if plain and shade >= 0 else " "
    style = palette.ACCENT if shade == NO_PEERS else palette.TEXT if plain else palette.HEAT[shade]
    return (text.rjust(min(width, FIGURE_WIDTH) - 1, air) + (BLAMED if blamed else air)).center(width, air), style


def _rounded(value: float, width: int) -> str:
    """Nothing, rather than a figure that would read as 0 or be cut."""
    texts = (f"{value:.1f}", f"{value:.0f}", f"{np.rint(value / 1000):.0f}k")
    return next((text for text in texts if len(text) <= width), "") if value >= 0.1 else ""
