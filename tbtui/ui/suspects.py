"""The verdict's line under every tab, and the page of suspects that it opens."""

import textwrap
from typing import ClassVar

from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import clamp
from textual.message import Message

from tbtui.report import follow_up, verdict_words
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, length, shorten
from tbtui.ui.drawing.pane import RunPane, ScrollingPane
from tbtui.units import plural
from tbtui.verdict.findings import Suspect

_BADGES = {"pass": ("✓", palette.GOOD), "fail": ("✗", palette.BAD), "unknown": ("?", palette.FAIR)}
_LEAST_ROWS = 4


class VerdictBar(RunPane):
    def draw(self, canvas: Canvas) -> None:
        if not (verdict := self.frame.verdict):
            canvas.put(1, 0, ("Judging…", palette.DIM))
            return
        sign, style = _BADGES[verdict.outcome]
        x = canvas.put(0, 0, (f" {sign} {verdict.outcome.upper()} ", palette.badge(style)))
        gist = verdict_words.gist(self.frame.run, verdict)
        hint: list[Span] = [("v", palette.ACCENT), (": details ", palette.DIM)]
        # The footer names the key too.
        if x + len(gist) + length(hint) + 2 < canvas.width:
            canvas.put_right(canvas.width, 0, *hint)
        canvas.put(x + 1, 0, (shorten(gist, canvas.width - x - 1), style if verdict.suspects else palette.TEXT))

    async def on_click(self) -> None:
        await self.run_action("app.suspects")


class SuspectsPage(RunPane, ScrollingPane, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "links", "links", tooltip="show the suspect's links"),
        Binding("l", "locate", "locate", tooltip="follow the suspect up"),
        Binding("escape", "app.back", "back"),
    ]

    class Chosen(Message):
        def __init__(self, suspect: Suspect) -> None:
            super().__init__()
            self.suspect = suspect

    class FollowUp(Message):
        def __init__(self, suspect: Suspect) -> None:
            super().__init__()
            self.suspect = suspect

    # Not a row, so that it stays with its suspect as the verdict changes.
    _selected: tuple[str, str] | None = None
    _rows = 0
    _offered: object = None

    @property
    def cursor(self) -> int:
        return next(
            (row for row, one in enumerate(self.frame.suspects) if (one.name, one.problem) == self._selected), 0
        )

    def move(self, lines: int) -> None:
        if self.frame.suspects:
            suspect = self.frame.suspects[clamp(self.cursor + lines, 0, len(self.frame.suspects) - 1)]
            self._selected = suspect.name, suspect.problem

    def on_click(self, event: events.Click) -> None:
        if 0 < event.y <= self._rows:
            self.action_step(self.top + event.y - 1 - self.cursor)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in ("links", "locate"):
            return True
        suspect = self.frame.suspects[self.cursor] if self.frame.suspects else None
        return bool(suspect and (suspect.slots if action == "links" else follow_up.command(self.frame.run, suspect)))

    def action_links(self) -> None:
        self.post_message(self.Chosen(self.frame.suspects[self.cursor]))

    def action_locate(self) -> None:
        self.post_message(self.FollowUp(self.frame.suspects[self.cursor]))

    def draw(self, canvas: Canvas) -> None:
        self.move(0)
        suspects, cursor, lines = self.frame.suspects, self.cursor, self._lines(canvas.width - 5)
        rows = self._rows = min(len(suspects), max(canvas.height - 3 - len(lines), _LEAST_ROWS))
        self.top = clamp(self.top, cursor - rows + 1, cursor)
        self.keep_in_range(len(suspects), rows)
        for y, suspect in enumerate(suspects[self.top : self.top + rows], 1):
            claim = shorten(verdict_words.claim(self.frame.run, suspect), canvas.width - 7)
            canvas.put(3, y, ("✗ ", palette.BAD), (claim, palette.TEXT))
            if self.top + y - 1 == cursor and y < canvas.height:
                canvas.cursor(y)
        first = rows + 1 + bool(rows)
        if len(lines) > (room := canvas.height - 1 - first) > 0:
            lines[room - 1 :] = [("… tbtui check prints the rest.", palette.DIM)]
        for y, line in enumerate(lines, first):
            canvas.put(3, y, line)
        canvas.put(0, canvas.height - 1, (" " * canvas.width, palette.TEXT))
        canvas.border()
        canvas.put(2, 0, (" Verdict ", palette.STRONG))
        canvas.put_right(canvas.width - 2, 0, (f" {plural(len(suspects), 'suspect')} ", palette.DIM))
        if rows:
            canvas.divider(rows + 1)
        canvas.scrollbar(1, rows, self.top, len(suspects))
        if (offered := [self.check_action(action, ()) for action in ("links", "locate")]) != self._offered:
            self._offered = offered
            self.refresh_bindings()

    def _lines(self, width: int) -> list[Span]:
        """Of the suspect in hand, and of the verdict as a whole."""
        run, verdict = self.frame.run, self.frame.verdict
        if not verdict:
            return []
        texts: list[tuple[str, Style]] = [(verdict_words.headline(run, verdict), palette.STRONG)]
        if verdict.suspects:
            suspect = verdict.suspects[self.cursor]
            texts = [(f"{verdict_words.claim(run, suspect)}.", palette.STRONG)]
            texts += [(text, palette.TEXT) for text in verdict_words.details(suspect)]
        texts += [("", palette.DIM), *((text, palette.DIM) for text in verdict_words.scope(verdict))]
        return [(line, style) for text, style in texts for line in textwrap.wrap(text, max(width, 10)) or [""]]
