"""Colours. None is ever the only sign of anything.

Panes draw in the dark theme's. ui/drawing/look.py turns them into their twins, for the light theme and for 16 colours.
"""

from typing import NamedTuple

from rich.style import Style
from textual.theme import Theme

from tbtui.report.heat.heat_scale import COLOURS


class Twins(NamedTuple):
    light: str
    ansi: str


# By the dark theme's colour.
TWINS: dict[str, Twins] = {}


def colour(dark: str, light: str, ansi: str) -> str:
    TWINS[dark] = Twins(light, ansi)
    return dark


def ink(dark: str, light: str, ansi: str) -> Style:
    return Style(color=colour(dark, light, ansi))


_TEXT = colour("#c8d3f5", "#23283b", "default")
_DIM = colour("#8a93b8", "#5a6280", "default")
_ACCENT = colour("#82aaff", "#2350c8", "bright_blue")
BACKGROUND = colour("#12141c", "#fbfbfd", "default")
SURFACE = colour("#1b1e2b", "#eceef5", "default")
FIELD = colour("#39416b", "#c9d3f2", "default")


def _theme(name: str) -> Theme:
    def own(dark: str) -> str:
        return dark if name == "dark" else TWINS[dark].light

    return Theme(
        name=name,
        dark=name == "dark",
        primary=own(_ACCENT),
        foreground=own(_TEXT),
        background=own(BACKGROUND),
        surface=own(SURFACE),
        panel=own(SURFACE),
        variables={
            "block-cursor-foreground": own(BACKGROUND),
            "field": own(FIELD),
        },
    )


THEMES = {name: _theme(name) for name in ("dark", "light")}

TEXT = Style(color=_TEXT)
STRONG = ink("#ffffff", "#000000", "default") + Style(bold=True)
DIM = Style(color=_DIM)
FAINT = ink("#2b3048", "#d9dce8", "bright_black")
BORDER = ink("#444b6e", "#9aa1bd", "bright_black")
ACCENT = Style(color=_ACCENT)
KEY = Style(color=_ACCENT, bold=True)
CURSOR = Style(bgcolor=colour("#262c45", "#dde4f8", "default"))

# Sound and faulty differ in lightness and along blue to yellow, which people who confuse red and green can see.
GOOD = ink("#5fe3d0", "#00767c", "cyan")
CALM = ink("#2f8f8a", "#3f9c9c", "cyan")
FAIR = ink("#e6db74", "#756a00", "yellow")
WARNING = ink("#ffb84d", "#9a5b00", "yellow")
BAD = ink("#ff6250", "#b81400", "bright_red")

RANK_LINES = [
    ACCENT,
    ink("#c099ff", "#7040c0", "magenta"),
    ink("#86e1fc", "#0b6a8f", "cyan"),
    ink("#fca7ea", "#a02c88", "bright_magenta"),
]
_FILLS = (("#222f52", "#dbe5fd"), ("#352a55", "#e9dffb"), ("#1c3a48", "#d5eef7"), ("#472a45", "#f9def3"))
RANK_FILLS = [
    line + Style(bgcolor=colour(*fill, "default"), bold=True) for line, fill in zip(RANK_LINES, _FILLS, strict=True)
]

GRAPH_SHADES = [
    ink("#2d4d8f", "#9db4e6", "blue"),
    ink("#3666ad", "#7a9fdb", "blue"),
    ink("#3b82bd", "#5590cb", "bright_blue"),
    ink("#3f9fc2", "#3388b3", "bright_blue"),
    ink("#45bbc1", "#168096", "cyan"),
    GOOD,
]

# By level of heat: a cell with its figure, and a character that holds an upper and a lower cell.
HEAT = [Style(color="#f4f6ff" if level < 7 else "#000000", bgcolor=fill) for level, fill in enumerate(COLOURS)]
HEAT_INKS = [Style(color=fill) for fill in COLOURS]
HEAT_HALVES = [[Style(color=upper, bgcolor=lower) for lower in COLOURS] for upper in COLOURS]


def badge(style: Style) -> Style:
    return Style(color=BACKGROUND, bgcolor=style.color, bold=True)
