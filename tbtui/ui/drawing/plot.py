"""Lines of braille dots between two axes."""

import numpy as np
from numpy.typing import NDArray
from rich.style import Style

from tbtui.record.totals import Floats
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.drawing.plot_axes import Axis

AXIS_WIDTH, AXIS_LINES = 7, 2
# The bit of each dot of a cell, by row and column.
_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])
_GLYPHS = np.array([" ", *(chr(0x2800 + code) for code in range(1, 256))])
_DOTTED, _SHORT = 4, 24


def by_column(starts: Floats, ends: Floats, values: Floats, edges: Floats) -> tuple[Floats, Floats]:
    """The lowest and the highest of the values that reach between each two edges. NaN where none does."""
    first, last = np.searchsorted(ends, edges[:-1], side="right"), np.searchsorted(starts, edges[1:])
    cuts, padded = np.column_stack([first, last]).ravel(), np.append(values, np.nan)
    low, high = (np.where(first < last, pick.reduceat(padded, cuts)[::2], np.nan) for pick in (np.fmin, np.fmax))
    return low, high


class Plot:
    """What is added last lies on top."""

    def __init__(self, x: int, y: int, width: int, height: int, across: Axis, up: Axis) -> None:
        self.across, self.up = across, up
        self.left, self.top = x + AXIS_WIDTH, y
        self.cells, self.rows = max(width - AXIS_WIDTH, 1), max(height - AXIS_LINES, 1)
        self._codes = np.zeros((self.rows, self.cells), dtype=np.intp)
        self._owners = np.full((self.rows, self.cells), -1)
        self._styles: list[Style] = []
        self._letters: dict[tuple[int, int], tuple[str, Style]] = {}

    @property
    def edges(self) -> Floats:
        """Of the columns of dots, on an axis that is not logarithmic."""
        return np.linspace(self.across.low, self.across.high, 2 * self.cells + 1)

    def cell_of(self, value: float) -> int:
        return self.left + min(int(self.across.share(value) * self.cells), self.cells - 1)

    def through(self, xs: Floats, ys: Floats) -> Floats:
        """By column, a line through the points. It is broken around one that is NaN."""
        at = np.rint(self.across.share(xs) * (2 * self.cells - 1)).astype(int)
        line: Floats = np.interp(np.arange(2 * self.cells), at, ys, np.nan, np.nan)
        line[at[~np.isnan(ys)]] = ys[~np.isnan(ys)]
        return line

    def add(self, low: Floats, high: Floats, style: Style, letter: str = "", place: float = 0.5) -> None:
        """By column. Its letter stands at that share of its length."""
        low, high = self._dot(low), self._dot(high)
        # A step reaches back to its neighbour, but never across a gap.
        before_low, before_high = (np.append(np.nan, dots[:-1]) for dots in (low, high))
        reach = np.where(low > before_high, before_high + 1, low), np.where(high < before_low, before_low - 1, high)
        heights = np.arange(4 * self.rows)[::-1, None]
        self._paint((reach[0] <= heights) & (heights <= reach[1]), style)
        if letter and len(known := np.flatnonzero(~np.isnan(high))):
            column = int(known[int(place * len(known))])
            row = self.rows - 1 - int(high[column]) // 4
            # It would hide too much of a short line.
            row = row if len(known) > _SHORT else abs(row - 1)
            self._letters[column // 2, row] = letter, style + Style(bold=True)

    def add_dotted(self, values: Floats, style: Style, every: int = _DOTTED) -> None:
        dots = np.arange(4 * self.rows)[::-1, None] == self._dot(values)
        self._paint(dots & (np.arange(2 * self.cells) % every == 0), style)

    def draw(self, canvas: Canvas) -> None:
        for row, (codes, owners) in enumerate(zip(self._codes, self._owners, strict=True)):
            canvas.put(self.left - 1, self.top + row, ("│", palette.BORDER))
            if len(used := np.flatnonzero(codes)):
                text = "".join(_GLYPHS[codes].tolist())
                starts = used[np.flatnonzero(np.diff(owners[used], prepend=-1))].tolist()
                for start, stop in zip(starts, [*starts[1:], used[-1] + 1], strict=True):
                    canvas.put(self.left + start, self.top + row, (text[start:stop], self._styles[owners[start]]))
        for (cell, row), span in self._letters.items():
            canvas.put(self.left + cell, self.top + row, span)
        for value, label in self.up.labels.items():
            y = self.top + self.rows - 1 - int(self._dot(np.array(value))) // 4
            canvas.put_right(self.left, y, (label.rjust(AXIS_WIDTH - 2), palette.DIM), ("┤", palette.BORDER))
        self._draw_across(canvas)

    def _draw_across(self, canvas: Canvas) -> None:
        y, free = self.top + self.rows, 0
        canvas.put(self.left - 1, y, ("╰" + "─" * self.cells, palette.BORDER))
        for value, label in self.across.labels.items():
            x = self.cell_of(value)
            if (start := min(x - len(label) // 2, self.left + self.cells - len(label))) >= free:
                canvas.put(x, y, ("┬", palette.BORDER))
                free = canvas.put(start, y + 1, (label, palette.DIM)) + 2

    def _dot(self, values: Floats) -> Floats:
        dots: Floats = np.rint(np.clip(self.up.share(values), 0, 1) * (4 * self.rows - 1))
        return dots

    def _paint(self, dots: NDArray[np.bool_], style: Style) -> None:
        codes = np.einsum("rycx,yx->rc", dots.reshape(self.rows, 4, self.cells, 2), _BITS)
        # A cell has one colour, so it has one line's dots.
        self._codes[codes > 0], self._owners[codes > 0] = codes[codes > 0], len(self._styles)
        self._styles.append(style)
