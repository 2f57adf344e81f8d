"""A grid of cells to draw on."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from tbtui.report.plain import printable
from tbtui.ui.drawing import palette

Span = tuple[str, Style]

LOGO: Span = (" tbtui ", palette.badge(palette.ACCENT))


def length(spans: Iterable[Span]) -> int:
    return sum(len(text) for text, _ in spans)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: max(width - 1, 0)] + "…"


def keep_end(text: str, width: int) -> str:
    """For hosts, paths and metrics, which differ at their end."""
    return text if len(text) <= width else "…" + text[len(text) - max(width - 1, 0) :]


def host_label(host: str, width: int = 20) -> str:
    """Without the domain."""
    name = host.partition(".")[0] if not host.replace(".", "").isdigit() else host
    return keep_end(name, width)


class Row(NamedTuple):
    letters: list[str]
    styles: list[Style]

    def reach_of_change(self, before: "Row") -> int:
        """The column after the last that differs from a row of its width, or 0."""
        if self == before:
            return 0
        end = len(self.letters)
        while (
            end and self.letters[end - 1] == before.letters[end - 1] and self.styles[end - 1] is before.styles[end - 1]
        ):
            end -= 1
        return end

    def strip(self, base: Style) -> Strip:
        text, start = "".join(self.letters), 0
        spans: list[Span] = []
        for style, run in groupby(self.styles):
            piece = text[start : (start := start + len(list(run)))]
            # Each change of style costs a terminal forty bytes, and a blank shows no colour.
            if spans and (style is spans[-1][1] or (piece.isspace() and _is_ink(style) and _is_ink(spans[-1][1]))):
                spans[-1] = spans[-1][0] + piece, spans[-1][1]
            else:
                spans.append((piece, style))
        return Strip([Segment(piece, base + style) for piece, style in spans], len(text))


class Canvas:
    """Everything on the screen passes through here as plain text: never as markup or escape codes."""

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.rows = [Row([" "] * width, [palette.TEXT] * width) for _ in range(height)]

    def put(self, x: int, y: int, *spans: Span) -> int:
        """Draws what falls inside. Returns the column after the last cell."""
        if not 0 <= y < self.height:
            return x + length(spans)
        (letters, styles), width = self.rows[y], self.width
        for text, style in spans:
            start, stop = x, (x := x + len(text))
            if start < 0 or stop > width:
                text, start = text[max(-start, 0) : max(width - start, 0)], max(start, 0)
                stop = start + len(text)
            letters[start:stop], styles[start:stop] = _one_cell_each(text), [style] * (stop - start)
        return x

    def put_right(self, right: int, y: int, *spans: Span) -> None:
        self.put(right - length(spans), y, *spans)

    def centre(self, *lines: Span) -> None:
        for y, (text, style) in enumerate(lines, (self.height - len(lines) + 1) // 2):
            text = shorten(text, self.width - 4)
            self.put((self.width - len(text)) // 2, y, (text, style))

    def is_blank(self, x: int, y: int, width: int) -> bool:
        return not 0 <= y < self.height or set(self.rows[y].letters[x : x + width]) <= {" "}

    def tint(self, x: int, y: int, width: int, style: Style) -> None:
        if 0 <= y < self.height:
            styles = self.rows[y].styles
            styles[x : x + width] = [old + style for old in styles[x : x + width]]

    def box(self, x: int, y: int, width: int, height: int, style: Style) -> None:
        self.put(x, y, (f"╭{'─' * (width - 2)}╮", style))
        for row in range(max(y + 1, 0), min(y + height - 1, self.height)):
            self.put(x, row, ("│", style))
            self.put(x + width - 1, row, ("│", style))
        self.put(x, y + height - 1, (f"╰{'─' * (width - 2)}╯", style))

    def border(self, style: Style = palette.BORDER) -> None:
        self.box(0, 0, self.width, self.height, style)

    def divider(self, y: int, style: Style = palette.BORDER) -> None:
        self.put(0, y, (f"├{'─' * (self.width - 2)}┤", style))

    def cursor(self, y: int, width: int | None = None) -> None:
        """Marks a row inside the border, by default all of it."""
        self.put(1, y, ("▸", palette.ACCENT))
        self.tint(1, y, self.width - 2 if width is None else width, palette.CURSOR)

    def scrollbar(self, top: int, rows: int, offset: int, total: int) -> None:
        """A thumb on the right edge, if there is more than `rows` lines to see."""
        if total > rows > 0:
            size = max(rows * rows // total, 1)
            start = top + round((rows - size) * offset / (total - rows))
            for y in range(start, start + size):
                self.put(self.width - 1, y, ("┃", palette.ACCENT))

    def strips(self, base: Style) -> list[Strip]:
        return [row.strip(base) for row in self.rows]


def _is_ink(style: Style) -> bool:
    """Whether it leaves a blank blank."""
    return not (style.bgcolor or style.reverse or style.underline)


@lru_cache(maxsize=4096)
def _one_cell_each(text: str) -> str:
    text = printable(text)
    return text if cell_len(text) == len(text) else "".join(c if cell_len(c) == 1 else "?" for c in text)
