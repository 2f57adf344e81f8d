"""Shows the command that follows up a suspect, and on a live run asks whether to start it."""

import shlex
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

from tbtui.report.plain import printable
from tbtui.ui.drawing import palette


class FollowUpDialog(ModalScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "start", "start"),
        Binding("c", "copy", "copy"),
        Binding("escape,n,q", "dismiss", "close"),
    ]

    def __init__(self, words: list[str], is_live: bool) -> None:
        super().__init__()
        self._command = printable(shlex.join(["tbtui", *words]))
        self._is_live = is_live

    def compose(self) -> ComposeResult:
        lead = "Start this as the next phase, on the same ranks?" if self._is_live else "To follow it up, run:"
        with VerticalScroll(classes="dialog") as panel:
            panel.border_title = "Follow up"
            panel.border_subtitle = f"{'y starts, ' * self._is_live}c copies, Esc closes"
            yield Static(Text.assemble(lead, "\n\n", (self._command, palette.STRONG)))

    def action_start(self) -> None:
        if self._is_live:
            self.dismiss(True)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._command)
        self.dismiss(False)
