"""The footer. Textual's own builds a widget for each key whenever the focus moves, which takes a tenth of a second."""

from textual import events
from textual.binding import Binding

from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.drawing.pane import Pane

# A narrow screen leaves whole keys out, but never these.
_ALWAYS = ("quit", "help")
_PADDING = 3


class KeyBar(Pane):
    DEFAULT_CSS = "KeyBar { dock: bottom; height: 1; background: $surface; }"

    def __init__(self) -> None:
        super().__init__()
        # The column at which each key ends.
        self._ends: dict[str, int] = {}

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.redraw())

    def draw(self, canvas: Canvas) -> None:
        by_action: dict[str, Binding] = {}
        for active in self.screen.active_bindings.values():
            if active.binding.show:
                by_action.setdefault(active.binding.action, active.binding)
        names = {binding: self.app.get_key_display(binding) for binding in by_action.values()}
        # The last key needs no gap behind it.
        room, shown = canvas.width + 1, set()
        for binding in sorted(names, key=lambda binding: binding.action not in _ALWAYS):
            if (width := len(names[binding] + binding.description) + _PADDING) <= room:
                shown.add(binding)
                room -= width
        x, self._ends = 0, {}
        for binding in filter(shown.__contains__, names):
            key, words = (f" {names[binding]} ", palette.KEY), (f"{binding.description} ", palette.DIM)
            x = self._ends[binding.key] = canvas.put(x, 0, key, words)

    def on_click(self, event: events.Click) -> None:
        if key := next((key for key, end in self._ends.items() if event.x < end), None):
            self.app.simulate_key(key)
