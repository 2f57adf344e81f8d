"""ASCII in place of boxes, arrows, bars and dots, cell for cell."""

import os
import sys
import unicodedata
from functools import cache

ASCII_VARIABLE = "TBTUI_ASCII"

_STAND_INS = {
    "-": "─━╸╺‐‑‒–—―−╌┄┈╴╶▔",
    "=": "═▅▬▒",
    "|": "│┃║╎╏┆┊╵╷▏▎▕▌▐▍⏸",
    ">": "›»→⇒▶▷▸►❯➔➜➝➞⟶⟹≥⏵",
    "<": "‹«←⇐◀◁◂◄≤",
    "^": "↑⇑▲△▴",
    "v": "⇓▼▽▾",
    # The mark of a blamed link, as in the tables.
    "!": "↓",
    "~": "…↔≈",
    "#": "■█▇▆▉▊▋▀",
    "_": "▁",
    ".": "·▂",
    ":": "▃░",
    "%": "▓",
    "o": "▄◌○◇□",
    "*": "●•◆★°",
    "+": "✓±",
    "X": "✗",
    "x": "×",
    "u": "µ",
}
_BOXES, _BLOCKS, _BRAILLE = range(0x2500, 0x2580), range(0x2580, 0x25A0), range(0x2800, 0x2900)
_UPPER_DOTS, _LOWER_DOTS = 0b00011011, 0b11100100


def wants_ascii(encoding: str | None) -> bool:
    """Python writes UTF-8 even in the C locale, so the locale's own name counts too."""
    # Under LANG=C, Python sets LC_CTYPE for itself.
    own_ctype = sys.flags.utf8_mode and os.environ.get("LC_CTYPE") in ("C.UTF-8", "C.utf8", "UTF-8")
    names = ("LC_ALL", "LANG") if own_ctype else ("LC_ALL", "LC_CTYPE", "LANG")
    locale = next(filter(None, map(os.environ.get, names)), "")
    codeset = locale.partition(".")[2].lower()
    is_narrow = locale in ("C", "POSIX") or not all(name.startswith("utf") for name in (codeset, encoding) if name)
    return is_narrow or asked_for_ascii()


def asked_for_ascii() -> bool:
    return os.environ.get(ASCII_VARIABLE, "").strip().lower() not in ("", "0", "no", "false", "off")


def in_ascii(text: str) -> str:
    text = text if text.isascii() else text.translate(_drawings())
    return text if text.isascii() else "".join(map(_letter, text))


@cache
def _drawings() -> dict[int, str]:
    dots = {code: " '.:"[bool(code & _UPPER_DOTS) + 2 * bool(code & _LOWER_DOTS)] for code in _BRAILLE}
    named = {ord(glyph): plain for plain, glyphs in _STAND_INS.items() for glyph in glyphs}
    return dict.fromkeys(_BOXES, "+") | dict.fromkeys(_BLOCKS, "#") | dots | named


def _letter(character: str) -> str:
    """Without its accent, or a question mark for each cell."""
    if unicodedata.combining(character):
        return ""
    base = unicodedata.normalize("NFD", character)[0]
    return base if base.isascii() else "?" * (1 + (unicodedata.east_asian_width(character) in "WF"))
