"""What History's lines and signs stand for."""

import math

from rich.style import Style

from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, length, shorten
from tbtui.ui.history.over_time import Line
from tbtui.ui.links import cells as link_cells
from tbtui.ui.links import words as link_words
from tbtui.ui.state.frame import BLAMED, Frame, figure
from tbtui.ui.state.selection import MARK
from tbtui.units import format_change


def draw(
    canvas: Canvas, frame: Frame, listed: dict[int, int], lines: list[Line], in_hand: int, marked: list[int]
) -> None:
    """`listed` has a link for each line of the screen."""
    names = {link: f"{link_words.name(frame, link)} {_telling(frame, link)}".rstrip() for link in listed.values()}
    figures = {link: [span for one in lines if one.link == link for span in _figures(frame, one)] for link in names}
    width = max(min(max(map(len, names.values())), canvas.width - 8 - max(map(length, figures.values()))), 13)
    for y, link in listed.items():
        own = next((line for line in lines if line.link == link), None)
        letter = (f"{own.letter.upper()} ", own.style + Style(bold=True)) if own else ("  ", palette.DIM)
        x = canvas.put(4, y, letter, (shorten(names[link], width).ljust(width), palette.TEXT))
        # A figure is whole or absent.
        for spans in (_figures(frame, line) for line in lines if line.link == link):
            x = canvas.put(x, y, *spans) if x + length(spans) < canvas.width else canvas.width
        if own and own.side.unit(link) != own.side.unit(in_hand):
            more = [("  not drawn: another unit", palette.WARNING)]
        else:
            more = [(" ", palette.DIM), *link_cells.hosts(frame, link, 0)]
        canvas.put(x, y, *(more if x + length(more) < canvas.width - 1 else []))
        canvas.put(2, y, (MARK * (link in marked), palette.FAIR))
        if link == in_hand and y > 0:
            canvas.cursor(y)


def signs(frame: Frame, lines: list[Line], over: str | None) -> list[Span]:
    """Those of a chart with these lines."""
    own = [line for line in lines if line.link == lines[-1].link and not line.side.failed[line.link]]
    levels = [figure(level) for line in own if not math.isnan(level := line.side.usual[line.link])]
    found = [("···", "peers" if over else f"peers {', '.join(levels)}")] * bool(levels)
    if any(line.side.blamed[line.link] for line in lines):
        found += [("▲", "blamed")] if over else [("▲", "finding"), ("═", "dip")]
    found += [("✗", "failed")] * any(line.side.failed[line.link] and not line.side.no_path[line.link] for line in lines)
    if over:
        found.append(("●", "the link in hand"))
    elif len(frame.run.rounds) > 1:
        found.append(("gaps:", "other rounds' turns"))
    return [span for sign, text in found for span in ((f" {sign} ", palette.TEXT), (f"{text} ", palette.DIM))]


def _telling(frame: Frame, link: int) -> str:
    return " ".join(pair for pair in frame.catalogue.pairs(link) if pair.partition("=")[0] in frame.catalogue.telling)


def _figures(frame: Frame, line: Line) -> list[Span]:
    side, link = line.side, line.link
    lead = (f"  {line.letter} NIC" if side is frame.nic else "", line.style)
    if side.failed[link]:
        text, style = side.label(link)
        return [lead, (f" {text:>9}{'':7}", style)]
    against = "" if math.isnan(side.usual[link]) else format_change(side.avg[link] / side.usual[link] - 1)
    average = (f"{figure(side.avg[link]):>5}{BLAMED if side.blamed[link] else ' '}", side.grade(link))
    return [lead, (" avg " if side is frame.nic else "  avg ", palette.DIM), average, (f"{against:>5}", palette.DIM)]
