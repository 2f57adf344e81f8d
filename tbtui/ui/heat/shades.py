"""What the Matrix and the strips of rings share: their figures, their glyphs and their legend."""

import math
from functools import cache
from itertools import groupby

import numpy as np
from rich.style import Style

from tbtui.record.links import Slots
from tbtui.report.heat.heat_map import FAILED, NO_PATH, NO_PEERS, NOTHING, UNMEASURED, Cells, Readings
from tbtui.report.heat.heat_scale import HOTTEST, Scale
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, host_label, length
from tbtui.ui.links import words as link_words
from tbtui.ui.state.frame import BLAMED, Frame, Side

# By level, for a terminal that has no colours.
SHADING = "░░▒▒▒▒▒▓▓▓▓▓████"
# By shade: the glyph, the word where there is room, and the style.
STATES: dict[int, tuple[str, str, Style]] = {
    FAILED: ("✗", "FAILED", palette.badge(palette.BAD)),
    NO_PEERS: ("○", "no peers", palette.ACCENT),
    NO_PATH: ("-", "no path", palette.DIM),
    UNMEASURED: ("·", "N/A", palette.DIM),
    NOTHING: (" ", "", palette.TEXT),
}


def readings_of(side: Side, links: Slots) -> Readings:
    no_path = side.no_path[links]
    return Readings(side.shown[links], side.shares[links], side.failed[links] & ~no_path, no_path, side.blamed[links])


@cache
def cell(shade: int, blamed: bool, width: int, plain: bool, fill: str = " ") -> Span:
    """One without a figure. `plain` is for a terminal without colours."""
    if shade in STATES:
        glyph, _, style = STATES[shade]
        return (BLAMED if blamed else glyph).center(width), palette.BAD if blamed else style
    if plain:
        return (BLAMED * blamed).center(width, SHADING[shade]), palette.TEXT
    if blamed or fill == " ":
        return (BLAMED * blamed).center(width), palette.HEAT[shade]
    return fill * width, palette.HEAT_INKS[shade]


def merged(spans: list[Span]) -> list[Span]:
    runs = (list(run) for _, run in groupby(spans, lambda span: id(span[1])))
    return [("".join([text for text, _ in run]), run[0][1]) for run in runs]


def draw_legend(canvas: Canvas, scale: Scale, cells: Cells, plain: bool, note: list[Span]) -> None:
    """In the bottom border: the scale, the glyphs that are in sight, and as much as fits of a note."""
    cool, hot = scale.ends
    present = set(np.unique(cells.shades).tolist())
    keys: list[Span] = [(BLAMED, palette.BAD), (" suspect ", palette.DIM)] * bool(cells.blamed.any())
    for shade, (glyph, word, style) in STATES.items():
        keys += [(glyph, style), (f" {word} ", palette.DIM)] * bool(word and shade in present)
    room = canvas.width - 4 - length(keys) - length(note) - len(cool + hot) - 4
    ramp = [cell(level, False, 1, plain) for level in range(0, HOTTEST + 1, 1 if room > HOTTEST else 3)]
    spans = [(f" {cool} ", palette.DIM), *ramp, (f" {hot} ", palette.DIM), *keys]
    canvas.put(2, canvas.height - 1, *spans)
    canvas.put_right(canvas.width - 2, canvas.height - 1, *note)
    canvas.put(canvas.width - 2, canvas.height - 1, ("─╯", palette.BORDER))


def about_link(frame: Frame, side: Side, link: int, room: int, tail: str = "") -> list[Span]:
    """The line under a map. Where there is too little room, the ends and the figure come first."""
    hop, share = frame.run.index.links[link], side.shares[link]
    ends = link_words.name(frame, link)
    unit = "" if math.isnan(side.shown[link]) else f" {side.unit(link)}"
    spans = [("▸ ", palette.ACCENT), (ends, palette.STRONG), ("  NIC " if side is frame.nic else "  ", palette.DIM)]
    spans += [side.label(link), (unit, palette.DIM)]
    hosts = " > ".join(dict.fromkeys(host_label(frame.run.hosts[end]) for end in (hop.src, hop.dst)))
    peers = "peers' speed" if side.is_latency[link] else "peers"
    for text in (f"{share:.0%} of {peers}" * math.isfinite(share), hosts, tail):
        if text and length(spans) + len(text) + 2 <= room:
            spans.append((f"  {text}", palette.TEXT if text is hosts else palette.DIM))
    return spans
