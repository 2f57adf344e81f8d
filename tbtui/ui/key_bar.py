"""The footer. A narrow one leaves whole keys out, but never the way to quit or to the list of all keys."""

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.widgets import Footer
from textual.widgets._footer import FooterKey

_ALWAYS = ("quit", "help")
_PADDING = 3


class KeyBar(Footer):
    def compose(self) -> ComposeResult:
        keys = [key for key in super().compose() if isinstance(key, FooterKey)]
        # The last key needs no gap behind it.
        room, shown = self.app.size.width + 1, set()
        for key in sorted(keys, key=lambda key: key.action not in _ALWAYS):
            if (width := cell_len(key.key_display + key.description) + _PADDING) <= room:
                shown.add(key)
                room -= width
        yield from (key for key in keys if key in shown)

    def on_resize(self) -> None:
        self.call_after_refresh(self.recompose)
