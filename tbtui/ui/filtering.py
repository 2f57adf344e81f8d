"""A tab whose pane can be filtered."""

import re
from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input

from tbtui.ui.pane import ScrollingPane


def matcher(query: str) -> Callable[[str], bool]:
    """A regular expression, found anywhere and in any case. A leading ! negates."""
    wanted = query.removeprefix("!").strip()
    negate = query.startswith("!") and bool(wanted)
    try:
        search = re.compile(wanted, re.IGNORECASE | re.MULTILINE).search
    except (re.error, OverflowError):
        # Most likely it is still being typed.
        search = re.compile(re.escape(wanted), re.IGNORECASE).search
    return lambda text: bool(search(text)) != negate


def hint(what: str) -> str:
    return f"{what}: a regular expression; ! negates"


def filter_input(what: str) -> Input:
    return Input(placeholder=hint(what), compact=True)


class FilteredTab(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "back", "clear, or go back", show=False)]

    def __init__(self, pane: ScrollingPane, what: str, id: str) -> None:
        super().__init__(id=id)
        self._pane = pane
        self._input = filter_input(what)
        self._input.display = False

    def compose(self) -> ComposeResult:
        yield from (self._pane, self._input)

    def focus_first(self) -> None:
        self.screen.set_focus(self._pane)
        self._input.display = False

    def edit_filter(self) -> None:
        self._input.display = True
        self.screen.set_focus(self._input)

    def set_filter(self, query: str) -> None:
        self._input.value = self._pane.query_text = query
        self._pane.redraw()

    def action_back(self) -> None:
        self.set_filter("")
        self.focus_first()

    def on_input_changed(self) -> None:
        self.set_filter(self._input.value)

    def on_input_submitted(self) -> None:
        self.focus_first()
