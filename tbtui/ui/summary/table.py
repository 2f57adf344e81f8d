"""Draws the Summary tab, and keeps its cursor."""

import textwrap
from typing import ClassVar

from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import clamp

from tbtui.rules.analysis import Analysis
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, keep_end, shorten
from tbtui.ui.drawing.filtering import matcher
from tbtui.ui.drawing.pane import ScrollingPane
from tbtui.ui.summary import lines as summary_lines
from tbtui.ui.summary.lines import Line, Target
from tbtui.units import plural

_INDENT = 3
_LEAST_NAME_WIDTH = 24
_MOST_ERROR_LINES = 4


class SummaryTable(ScrollingPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right_square_bracket,right", "section(1)", "next category", show=False),
        Binding("left_square_bracket,left", "section(-1)", "previous category", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.analysis: Analysis | None = None
        self.rules_name = ""
        self.error: str | None = None
        self.opened: Target | None = None
        self.cursor = 0
        self._lines: list[Line] = []
        self._made_from: tuple[Analysis | None, object] = (None, None)
        self._first_row = 1
        self._forgotten: Target | None = None

    @property
    def target(self) -> Target | None:
        return self._lines[self.cursor].target if self.cursor < len(self._lines) else None

    def forget(self) -> None:
        """The cursor finds its row again in the next analysis."""
        self._forgotten = self.target or self._forgotten
        self.analysis, self._lines, self._made_from = None, [], (None, None)

    def move(self, lines: int) -> None:
        self.cursor = clamp(self.cursor + lines, 0, max(len(self._lines) - 1, 0))

    def go_to(self, target: Target | None) -> None:
        found = (number for number, line in enumerate(self._lines) if target and line.target == target)
        self.cursor = next(found, self.cursor)
        self.move(0)

    def action_section(self, step: int) -> None:
        ahead = range(self.cursor + step, len(self._lines) if step > 0 else -1, step)
        self.top = self.cursor = next((number for number in ahead if self._lines[number].heads), self.cursor)
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if self._first_row <= event.y < self.size.height - 1:
            self.action_step(self.top + event.y - self._first_row - self.cursor)

    def draw(self, canvas: Canvas) -> None:
        width = canvas.width - _INDENT - 2
        self._make_lines(width)
        self._first_row = 1 + self._draw_error(canvas, width)
        rows = max(canvas.height - 1 - self._first_row, 0)
        # The cursor stays off the first row, which keeps the section's heading in sight.
        self.top = clamp(self.top, self.cursor - rows + 1, max(self.cursor - (not self._is_heading(self.cursor)), 0))
        self.keep_in_range(len(self._lines), rows)

        shown = self._lines[self.top : self.top + rows]
        heading = next((line for line in reversed(self._lines[: self.top + 1]) if line.heads), None)
        if shown and heading and self.top != self.cursor:
            shown[0] = heading
        for y, line in enumerate(shown, self._first_row):
            _draw_line(canvas, y, line, width)
            if self.top + y - self._first_row == self.cursor:
                canvas.cursor(y)
        if not self._lines and not self.error:
            canvas.put(_INDENT, 1, ("Nothing matches." if self.analysis else "Reading…", palette.DIM))
        self._draw_frame(canvas)
        canvas.scrollbar(self._first_row, rows, self.top, len(self._lines))

    def _is_heading(self, number: int) -> bool:
        return number < len(self._lines) and self._lines[number].heads

    def _make_lines(self, width: int) -> None:
        view = (self.opened, self.query_text, width)
        if self.analysis is None or (self._made_from[0] is self.analysis and self._made_from[1] == view):
            return
        self._made_from = (self.analysis, view)
        target, keep = self.target or self._forgotten, matcher(self.query_text)
        self._lines, self._forgotten = [], None
        if self.opened:
            self._lines = list(summary_lines.detail(self.analysis, self.opened, keep, width))
        else:
            self._lines = list(summary_lines.overview(self.analysis, keep, width))
        self.go_to(target)

    def _draw_error(self, canvas: Canvas, width: int) -> int:
        if not self.error:
            return 0
        lines = textwrap.wrap(f"✗ {self.error}", max(width, 20), max_lines=_MOST_ERROR_LINES)
        spans = [(line, palette.BAD) for line in lines]
        spans += [("Below is the last good result.", palette.DIM)] * bool(
            self.analysis and self.analysis.error != self.error
        )
        for y, span in enumerate(spans, 1):
            canvas.put(_INDENT, y, span)
        return len(spans)

    def _draw_frame(self, canvas: Canvas) -> None:
        canvas.border(palette.BAD if self.error else palette.BORDER)
        canvas.put(2, 0, (" Rules ", palette.DIM), (f"{keep_end(self.rules_name, canvas.width - 40)} ", palette.STRONG))
        if self.analysis:
            results, notices = self.analysis.results, self.analysis.notices
            counts = f" {plural(len(results.nodes), 'node')}, {plural(len(results.metrics), 'metric')} "
            canvas.put_right(canvas.width - 2, 0, (counts, palette.DIM))
            if notices and not self.opened:
                canvas.put(2, canvas.height - 1, (f" {plural(len(notices), 'warning')} at the end ", palette.WARNING))
        hints: list[Span] = [(f" /{shorten(self.query_text, 24)} ", palette.WARNING)] * bool(self.query_text)
        hints += [(" Esc goes back ", palette.DIM)] * bool(self.opened)
        canvas.put_right(canvas.width - 2, canvas.height - 1, *hints)


def _whole_figures(line: Line, width: int) -> str:
    """Half a number would be a wrong one, so columns go whole. Enter shows them all."""
    if len(line.figures) <= width or not line.column_ends:
        return shorten(line.figures, width)
    fitting = [end for end in line.column_ends if end <= width - len(" +99")]
    return line.figures[: max(fitting, default=0)] + f" +{len(line.column_ends) - len(fitting)}" * line.heads


def _draw_line(canvas: Canvas, y: int, line: Line, width: int) -> None:
    style = line.style + Style(bold=line.heads)
    if not line.name_width:
        canvas.put(_INDENT, y, (shorten(line.name, width), style))
        return
    room = min(line.name_width, max(width - len(line.figures) - 2, _LEAST_NAME_WIDTH))
    canvas.put(_INDENT, y, (keep_end(line.name, room), style))
    figures = (_whole_figures(line, width - room - 2), palette.DIM if line.heads else palette.TEXT)
    end = canvas.put(_INDENT + room + 2, y, figures)
    if line.bar == line.bar:
        canvas.put(end, y, *summary_lines.bar_spans(line.bar))
