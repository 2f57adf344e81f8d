"""A grid of cells to draw on."""

from itertools import groupby
from operator import itemgetter

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip

from tbtui.report.plain import printable
from tbtui.ui import palette

Span = tuple[str, Style]


def length(spans: list[Span]) -> int:
    return sum(len(text) for text, _ in spans)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: max(width - 1, 0)] + "…"


def keep_end(text: str, width: int) -> str:
    """For hosts, paths and metrics, which differ at their end."""
    return text if len(text) <= width else "…" + text[len(text) - max(width - 1, 0) :]


class Canvas:
    """Everything on the screen passes through here as plain text: never as markup or escape codes."""

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self._rows = [[(" ", palette.TEXT)] * width for _ in range(height)]

    def put(self, x: int, y: int, *spans: Span) -> int:
        """Draws what falls inside. Returns the column after the last cell."""
        for text, style in spans:
            if 0 <= y < self.height and -len(text) < x < self.width:
                shown = _one_cell_each(text[max(-x, 0) : self.width - x])
                self._rows[y][max(x, 0) : max(x, 0) + len(shown)] = [(cell, style) for cell in shown]
            x += len(text)
        return x

    def put_right(self, right: int, y: int, *spans: Span) -> None:
        self.put(right - length(list(spans)), y, *spans)

    def centre(self, *lines: Span) -> None:
        for y, (text, style) in enumerate(lines, (self.height - len(lines) + 1) // 2):
            text = shorten(text, self.width - 4)
            self.put((self.width - len(text)) // 2, y, (text, style))

    def is_blank(self, x: int, y: int, width: int) -> bool:
        return not 0 <= y < self.height or all(cell == " " for cell, _ in self._rows[y][x : x + width])

    def tint(self, x: int, y: int, width: int, style: Style) -> None:
        if 0 <= y < self.height:
            self._rows[y][x : x + width] = [(cell, old + style) for cell, old in self._rows[y][x : x + width]]

    def box(self, x: int, y: int, width: int, height: int, style: Style) -> None:
        self.put(x, y, (f"╭{'─' * (width - 2)}╮", style))
        for row in range(max(y + 1, 0), min(y + height - 1, self.height)):
            self.put(x, row, ("│", style))
            self.put(x + width - 1, row, ("│", style))
        self.put(x, y + height - 1, (f"╰{'─' * (width - 2)}╯", style))

    def scrollbar(self, top: int, rows: int, offset: int, total: int) -> None:
        """A thumb on the right edge, if there is more than `rows` lines to see."""
        if total > rows > 0:
            size = max(rows * rows // total, 1)
            start = top + round((rows - size) * offset / (total - rows))
            for y in range(start, start + size):
                self.put(self.width - 1, y, ("┃", palette.ACCENT))

    def strips(self, base: Style) -> list[Strip]:
        return [
            Strip(
                [Segment("".join(map(itemgetter(0), run)), base + style) for style, run in groupby(row, itemgetter(1))],
                self.width,
            )
            for row in self._rows
        ]


def _one_cell_each(text: str) -> str:
    text = printable(text)
    return text if cell_len(text) == len(text) else "".join(c if cell_len(c) == 1 else "?" for c in text)
