"""The form: a drawn row for each field, and one input that lies over the row in hand."""

import glob
import os
import textwrap
from collections.abc import Callable
from itertools import groupby, islice

from textual import events
from textual.geometry import clamp
from textual.suggester import Suggester
from textual.widgets import Input

from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, shorten
from tbtui.ui.drawing.pane import ScrollingPane
from tbtui.ui.picker.draft import FILE, Draft, Field

_VALUE_COLUMN, _VALUE_WIDTH = 24, 15
_HELP_LINES = 2
_LONG_FIELDS = (FILE, "test")
_STEPS = {"up": -1, "shift+tab": -1, "down": 1, "tab": 1, "enter": 1}
_MOST_COMPLETIONS = 1000


class _Paths(Suggester):
    async def get_suggestion(self, value: str) -> str | None:
        typed = os.path.expanduser(value)  # noqa: PTH111
        found = islice(glob.iglob(f"{glob.escape(typed)}*") if "\0" not in typed else (), _MOST_COMPLETIONS)  # noqa: PTH207
        path = min(found, default=None)
        return path and value + path[len(typed) :] + os.sep * os.path.isdir(path)  # noqa: PTH112


class FieldInput(Input):
    """Its keys are no bindings, so that they keep their order with the letters around them."""

    form: "Form"

    def on_click(self) -> None:
        self.form.cycle()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.form.on_mouse_scroll_down(event)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.form.on_mouse_scroll_up(event)

    def on_key(self, event: events.Key) -> None:
        if event.key in _STEPS:
            self.form.action_step(_STEPS[event.key])
        elif event.key in ("pageup", "pagedown"):
            self.form.action_page(1 if event.key == "pagedown" else -1)
        elif not (event.key == "space" and self.form.cycle()):
            return
        event.stop()
        event.prevent_default()


class Form(ScrollingPane, can_focus=False):
    def __init__(self, on_change: Callable[[], None]) -> None:
        super().__init__()
        self.input = FieldInput(compact=True)
        self.input.form, self.input.cursor_blink = self, False
        self.draft: Draft | None = None
        self._on_change = on_change
        self._cursor = 0
        self._shown: list[Field | str] = []

    def open(self, draft: Draft) -> None:
        self.draft, self.top = draft, 0
        self._take_up(0)
        self.redraw()

    def go_to(self, name: str) -> None:
        assert self.draft
        self.action_step([field.name for field in self.draft.fields].index(name) - self._cursor)

    def move(self, lines: int) -> None:
        self.commit()
        self._take_up(self._cursor + lines)

    def action_page(self, pages: int) -> None:
        self.action_step(pages * max(len(self._shown) - 1, 1))

    def commit(self) -> None:
        """Takes what the input holds into the draft."""
        if self.draft and self.draft.texts.get(name := self._field.name, "") != self.input.value:
            self.draft.set(name, self.input.value)
            self.redraw()
            self._on_change()

    def cycle(self) -> bool:
        """Moves to the field's next choice, if it has choices."""
        if choices := self._field.choices:
            now = self.input.value.strip().lower() or self._field.fallback
            chosen = choices[(choices.index(now) + 1) % len(choices)] if now in choices else choices[0]
            self.input.value = "" if chosen == self._field.fallback else chosen
            self.input.select_all()
            self.commit()
        return bool(choices)

    def on_click(self, event: events.Click) -> None:
        if 0 < event.y <= len(self._shown) and isinstance(field := self._shown[event.y - 1], Field):
            self.go_to(field.name)

    @property
    def _field(self) -> Field:
        assert self.draft
        return self.draft.fields[self._cursor]

    def _take_up(self, position: int) -> None:
        assert self.draft
        self._cursor = clamp(position, 0, len(self.draft.fields) - 1)
        field = self._field
        self.input.suggester = _Paths(use_cache=False, case_sensitive=True) if field.name == FILE else None
        self.input.value, self.input.placeholder = self.draft.texts.get(field.name, ""), field.fallback
        self.input.select_all()

    def draw(self, canvas: Canvas) -> None:
        if not (draft := self.draft):
            return
        lines: list[Field | str] = []
        for section, fields in groupby(draft.fields, lambda field: field.section):
            lines += [section] * bool(lines)
            lines += fields
        rows, at = max(canvas.height - 3 - _HELP_LINES, 0), lines.index(self._field)
        self.top = clamp(self.top, at - rows + 1, at)
        self.keep_in_range(len(lines), rows)
        self._shown = lines[self.top : self.top + rows]
        for y, line in enumerate(self._shown, 1):
            if isinstance(line, Field):
                self._draw_field(canvas, y, line, draft)
            else:
                canvas.put(3, y, (f"{line} ", palette.STRONG), ("─" * (canvas.width - len(line) - 6), palette.FAINT))
        canvas.border(palette.ACCENT)
        canvas.put(2, 0, (" Options ", palette.STRONG))
        if wrong := len(draft.errors):
            canvas.put_right(canvas.width - 2, 0, (f" ✗ {wrong} to mend ", palette.BAD))
        canvas.scrollbar(1, rows, self.top, len(lines))
        self._draw_help(canvas, rows + 1, self._field, draft)

    def _draw_field(self, canvas: Canvas, y: int, field: Field, draft: Draft) -> None:
        text, error = draft.text(field.name), draft.errors.get(field.name)
        width = max(canvas.width - _VALUE_COLUMN - 2, 1) if field.name in _LONG_FIELDS else _VALUE_WIDTH
        inherited = field.source * (not text and field.source != "preset")
        canvas.put(3, y, (field.name, palette.BAD if error else palette.TEXT))
        style = palette.STRONG if text else palette.WARNING if inherited else palette.DIM
        canvas.put(_VALUE_COLUMN, y, (shorten(text or field.fallback, width), style))
        x = _VALUE_COLUMN + width + 1
        if field.name not in _LONG_FIELDS:
            x = canvas.put(x, y, (f"from {inherited}: " * bool(inherited and not error), palette.WARNING))
            about = (f"✗ {error}", palette.BAD) if error else (field.help, palette.DIM)
            canvas.put(x, y, (shorten(about[0], max(canvas.width - x - 2, 1)), about[1]))
        if field is self._field:
            canvas.cursor(y)
            self.input.styles.offset, self.input.styles.width = (_VALUE_COLUMN, y), width

    def _draw_help(self, canvas: Canvas, y: int, field: Field, draft: Draft) -> None:
        canvas.divider(y, palette.ACCENT)
        if field.choices:
            canvas.put_right(canvas.width - 2, y, (f" Space: {' | '.join(field.choices)} ", palette.DIM))
        error = draft.errors.get(field.name)
        lines = textwrap.wrap(error or field.help, max(canvas.width - 5, 2), max_lines=_HELP_LINES, placeholder="…")
        for row, line in enumerate(lines, y + 1):
            canvas.put(3, row, (line, palette.BAD if error else palette.TEXT))
