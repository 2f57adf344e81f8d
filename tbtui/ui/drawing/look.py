"""Fits all that is drawn to the terminal and the theme, on its way out. No pane needs to know of either."""

import os
import sys
from functools import cache, lru_cache
from typing import NamedTuple

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter

from tbtui.report import glyphs
from tbtui.ui.drawing import palette, recolouring

_THEME_VARIABLE = "TBTUI_THEME"
_TRUE_COLOUR = 2**24
_COLOURS = {"truecolor": _TRUE_COLOUR, "256": 256}
# Where the empty part of a bar cannot be told from the rest by its colour.
_TRACKS = str.maketrans("■━█", "···")


class Look(NamedTuple):
    # 0, 16, 256 or more.
    colours: int
    ascii: bool

    @property
    def is_plain(self) -> bool:
        """It cannot show a scale by colours and half blocks, so glyphs must tell its levels apart."""
        return self.colours <= 16 or self.ascii

    @classmethod
    def of_terminal(cls, colour_system: str | None) -> "Look":
        term = os.environ.get("TERM", "")
        is_vintage = term.startswith(("vt52", "vt10", "vt22", "vt32"))
        is_plain = is_vintage or os.environ.get("NO_COLOR") or term.endswith(("-mono", "-m"))
        colours = 0 if is_plain else _COLOURS.get(colour_system or "", 16)
        # Textual has replaced sys.stderr by now.
        encoding = sys.__stderr__.encoding if sys.__stderr__ else None
        # The kernel's console has no braille, and few arrows.
        return cls(colours, is_vintage or term == "linux" or glyphs.wants_ascii(encoding))

    @classmethod
    def of_picture(cls) -> "Look":
        """It does not depend on where it was made."""
        return cls(_TRUE_COLOUR, glyphs.asked_for_ascii())


def chosen_theme() -> str:
    return "light" if os.environ.get(_THEME_VARIABLE) == "light" else "dark"


def choose_theme(name: str) -> str:
    """For the screens that follow, too."""
    os.environ[_THEME_VARIABLE] = name
    return name


@cache
def filters_for(look: Look, theme: str) -> list[LineFilter]:
    return [] if (look, theme) == (Look(_TRUE_COLOUR, False), "dark") else [_Fitting(look, theme == "light")]


class _Fitting(LineFilter):
    def __init__(self, look: Look, is_light: bool) -> None:
        super().__init__()
        self._look, self._is_light = look, is_light
        self._fit = lru_cache(8192)(self._fitted)

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [self._fit(text, style or Style.null()) for text, style, _ in segments]

    def _fitted(self, text: str, style: Style) -> Segment:
        colours, is_ascii = self._look
        if (colours <= 16 or is_ascii) and style.color == palette.FAINT.color:
            text = text.translate(_TRACKS)
        if colours <= 16:
            style = recolouring.in_few_colours(style, bool(colours))
        else:
            style = recolouring.in_light(style) if self._is_light else style
            style = recolouring.in_256_colours(style) if colours == 256 else style
        return Segment(glyphs.in_ascii(text) if is_ascii else text, style)
