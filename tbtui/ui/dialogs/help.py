"""The help screen. Its keys come from the bindings themselves."""

from collections.abc import Iterable
from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.keys import format_key
from textual.screen import ModalScreen
from textual.widgets import Static

from tbtui.ui.drawing import palette


def _legend() -> Text:
    return Text.assemble(
        ("Figures ", palette.STRONG),
        "are GB/s (1e9 bytes): the latest tick while a run moves, then\n",
        "the average. Sparklines and the graph keep the lows.\n",
        ("Verdict ", palette.STRONG),
        ("↓ blamed link  ✗ suspect  ", palette.BAD),
        ("■ sound  ", palette.GOOD),
        ("■ not judged by peers", palette.ACCENT),
        ("\nArrows  ", palette.STRONG),
        "━▶ within a rank, ═▶ between ranks (hosts).",
    )


class HelpScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,question_mark,f1,q", "dismiss", "close")]

    def __init__(self, bindings: Iterable[BindingType]) -> None:
        super().__init__()
        listed = [binding for binding in bindings if isinstance(binding, Binding)]
        tabs = [binding.key for binding in listed if binding.key.isdigit()]
        self._listed = [Binding(f"{tabs[0]}-{tabs[-1]}", "", "open a tab")] if tabs else []
        self._listed += [binding for binding in listed if binding.key not in tabs]

    def compose(self) -> ComposeResult:
        entries = [
            (
                Text(" ".join(map(_key_name, b.key.split(","))), palette.ACCENT),
                Text(b.tooltip or b.description),
            )
            for b in self._listed
        ]
        half = -(-len(entries) // 2)
        keys = Table.grid(padding=(0, 2))
        for row in range(half):
            keys.add_row(*(cell for entry in entries[row::half] for cell in entry))
        with VerticalScroll(classes="dialog") as panel:
            panel.border_title, panel.border_subtitle = "Help", "Esc closes"
            yield Static(keys)
            yield Static(_legend(), id="legend")


def _key_name(key: str) -> str:
    """Enter and the arrows by their names, since their signs have no like in ASCII."""
    return key.replace("ctrl+", "^") if "+" in key or not format_key(key).isascii() else format_key(key)
