"""Asks which rule file to use."""

from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList

from tbtui.report.plain import printable
from tbtui.rules import rulefile


class RulePicker(ModalScreen[str]):
    """Gives a bundled name or a path."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "close"),
        Binding("up", "move(-1)", "up"),
        Binding("down", "move(1)", "down"),
    ]

    def __init__(self, current: Path | None) -> None:
        super().__init__()
        bundled = rulefile.bundled()
        folders = [Path()] + ([current.parent] if current and current not in bundled.values() else [])
        nearby = {file.resolve(): str(file) for folder in folders for file in sorted(folder.glob("*.y*ml"))}
        self._names = [*bundled, *nearby.values()]
        self._shown = self._names

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as panel:
            panel.border_title, panel.border_subtitle = "Rule file", "Enter opens, Esc closes"
            yield Input(placeholder="choose below, or type a path", compact=True)
            yield OptionList(compact=True)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._list(event.value)

    def on_mount(self) -> None:
        self._list("")

    def action_move(self, step: int) -> None:
        options = self.query_one(OptionList)
        (options.action_cursor_down if step > 0 else options.action_cursor_up)()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        highlighted = self.query_one(OptionList).highlighted
        self.dismiss(event.value.strip() if highlighted is None else self._shown[highlighted])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._shown[event.option_index])

    def _list(self, typed: str) -> None:
        self._shown = sorted((name for name in self._names if typed.strip() in name), key=lambda name: name != typed)
        options = self.query_one(OptionList).set_options([Text(printable(name)) for name in self._shown])
        options.highlighted = 0 if self._shown else None
