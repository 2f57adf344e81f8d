"""A tab whose pane can be filtered."""

import contextlib
import re
from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.widgets import Input

from tbtui import regexes
from tbtui.ui.drawing.pane import ScrollingPane

# A filter is applied at every redraw, so each of these costs its second only once.
_given_up: set[str] = set()


def matcher(query: str) -> Callable[[str], bool]:
    """A regular expression, found anywhere and in any case. A leading ! negates.

    One that is not valid, most likely as it is still being typed, or that takes too long, is plain text.
    """
    wanted = query.removeprefix("!").strip()
    negate = query.startswith("!") and bool(wanted)
    search: Callable[[str], object] = re.compile(re.escape(wanted), re.IGNORECASE).search
    as_plain_text = search
    if wanted != re.escape(wanted) and wanted not in _given_up:
        with contextlib.suppress(ValueError):
            search = regexes.impatient(regexes.stoppable(wanted, re.IGNORECASE | re.MULTILINE))

    def keeps(text: str) -> bool:
        nonlocal search
        try:
            return bool(search(text)) != negate
        except TimeoutError:
            _given_up.add(wanted)
            search = as_plain_text
            return keeps(text)

    return keeps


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
