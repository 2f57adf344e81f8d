"""What the drafted command would run, and the command itself."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from textual import events
from textual.message import Message

from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, shorten
from tbtui.ui.drawing.pane import Pane

_BUTTON = " ▶ Run ^r "
_MOST_COMMAND_LINES = 4


class Preview(NamedTuple):
    # The hardware that was assumed. Empty if the command is wrong on any.
    assumed: str = ""
    summary: str = ""
    refusal: str = ""
    notices: tuple[str, ...] = ()
    # Of the first rounds: their first routes, and how many they have.
    rounds: tuple[tuple[list[str], int], ...] = ()


class PlanPane(Pane):
    preview = Preview()
    is_stale = True

    def draw(self, canvas: Canvas) -> None:
        preview, rows, room = self.preview, canvas.height - 2, max(canvas.width - 5, 12)
        lines = [(line, palette.BAD) for line in textwrap.wrap(preview.refusal, room)]
        lines += [(line, palette.STRONG) for line in textwrap.wrap(preview.summary, room)]
        notices = textwrap.wrap(" ".join(preview.notices), room, max_lines=max(rows // 3, 1), placeholder=" …")
        lines += [(line, palette.WARNING) for line in notices]
        for y, (text, style) in enumerate(lines[:rows], 1):
            canvas.put(3, y, (text, palette.DIM if self.is_stale else style))
        left = rows - len(lines)
        for y, spans in zip(range(len(lines) + 1, rows + 1), self._routes(room, left), strict=False):
            canvas.put(3, y, *spans)
        canvas.border()
        canvas.put(2, 0, (" Plan ", palette.STRONG))
        if status := "planning…" if self.is_stale else preview.assumed and f"assuming {preview.assumed}":
            canvas.put_right(canvas.width - 2, 0, (f" {shorten(status, max(canvas.width - 13, 1))} ", palette.DIM))

    def _routes(self, room: int, rows: int) -> Iterator[list[Span]]:
        rounds = self.preview.rounds
        for number, (routes, count) in enumerate(rounds, 1):
            width = max(map(len, routes)) + 2
            across = max((room - 4) // width, 1)
            places = across * max(rows // len(rounds), 1)
            cells = routes[: max(places - 1, 1)] if count > min(places, len(routes)) else routes
            more = f"and {count - len(cells):,} more" * (count > len(cells))
            for start in range(0, len(cells) + bool(more and places > 1), across):
                text = shorten("".join(cell.ljust(width) for cell in cells[start : start + across]), room - 4)
                rest = shorten(more, room - 4 - len(text)) * (start + across > len(cells) and len(text) < room - 4)
                style = palette.DIM if self.is_stale else palette.TEXT
                yield [(f"{'' if start else number:<4}", palette.ACCENT), (text, style), (rest, palette.DIM)]


class CommandBar(Pane):
    class Pressed(Message):
        pass

    command = ""
    can_run = False

    def on_click(self, event: events.Click) -> None:
        if event.x >= self.size.width - len(_BUTTON) - 1:
            self.post_message(self.Pressed())

    def draw(self, canvas: Canvas) -> None:
        room = max(canvas.width - len(_BUTTON) - 5, 2)
        lines = textwrap.wrap(
            self.command, room, max_lines=_MOST_COMMAND_LINES, placeholder="…", break_on_hyphens=False
        )
        self.styles.height = max(len(lines), 1)
        canvas.put(1, 0, ("$", palette.ACCENT))
        for y, line in enumerate(lines):
            canvas.put(3, y, (line, palette.STRONG))
        canvas.put_right(
            canvas.width - 1, 0, (_BUTTON, palette.badge(palette.GOOD if self.can_run else palette.BORDER))
        )
