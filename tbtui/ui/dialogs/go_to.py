"""Asks for a time to go to."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from tbtui.errors import UsageError
from tbtui.report.plain import printable
from tbtui.ui.drawing import palette
from tbtui.units import format_clock, parse_clock


class TimeDialog(ModalScreen[float]):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "close")]

    def __init__(self, now: float, end: float) -> None:
        super().__init__()
        self._now, self._end = now, end
        self._hint = Static(Text("As in 12:30, 90 or 1h5m. +30s and -5m count from here.", palette.DIM))

    def compose(self) -> ComposeResult:
        field = Input(placeholder=f"00:00 to {format_clock(self._end)}", compact=True, max_length=40)
        field.cursor_blink = False
        with Vertical(classes="dialog") as panel:
            panel.border_title, panel.border_subtitle = "Go to a time", "Enter goes, Esc closes"
            yield from (field, self._hint)

    def on_input_submitted(self, message: Input.Submitted) -> None:
        message.stop()
        text = message.value.strip()
        sign = {"+": 1, "-": -1}.get(text[:1], 0)
        try:
            t = parse_clock(text[abs(sign) :])
        except UsageError as error:
            self._hint.update(Text(printable(str(error)), palette.BAD))
        else:
            self.dismiss(self._now + sign * t if sign else t)
