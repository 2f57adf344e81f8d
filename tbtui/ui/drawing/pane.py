"""The base of our widgets: each draws what is visible, and repaints changed lines only."""

from typing import TYPE_CHECKING, ClassVar, cast

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, clamp
from textual.strip import Strip
from textual.widget import Widget

from tbtui.ui.drawing.canvas import Canvas, Row
from tbtui.ui.state.frame import Frame

if TYPE_CHECKING:
    from tbtui.ui.monitor.browser import Browser
    from tbtui.ui.state.selection import Selection

# A lower screen gives up lines that only repeat what is shown elsewhere.
ROOMY_LINES = 30
_WHEEL_LINES = 3


class Pane(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._rows_drawn: list[Row] = []
        self._drawn_for: object = None
        self._strips: list[Strip] = []

    def draw(self, canvas: Canvas) -> None:
        raise NotImplementedError

    def focus_first(self) -> None:
        self.screen.set_focus(self)

    def redraw(self) -> None:
        width, height = self.size
        if not (width and height):
            return
        canvas = Canvas(width, height)
        self.draw(canvas)
        base, before, self._rows_drawn = self.rich_style, self._rows_drawn, canvas.rows
        if self._drawn_for != (base, width, height):
            self._drawn_for, self._strips = (base, width, height), canvas.strips(base)
            self.refresh()
            return
        for y, (row, old) in enumerate(zip(canvas.rows, before, strict=True)):
            # Textual writes a line from its start, but ends where it is told to.
            if reach := row.reach_of_change(old):
                self._strips[y] = row.strip(base)
                self.refresh(Region(0, y, reach, 1))

    def on_resize(self) -> None:
        self.redraw()

    def on_show(self) -> None:
        self.redraw()

    def render_line(self, y: int) -> Strip:
        return self._strips[y] if y < len(self._strips) else Strip.blank(self.size.width, self.rich_style)


class RunPane(Pane):
    """Shows a run. The app hands it each new frame. Once hidden, it keeps no older one: each has a copy of the run."""

    def __init__(self, frame: Frame, id: str | None = None) -> None:
        super().__init__(id)
        self.frame = frame


class SelectingPane(RunPane):
    """Shares the app's selection, and obeys its filter."""

    @property
    def selection(self) -> "Selection":
        return cast("Browser", self.app).selection


class ScrollingPane(Pane, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "step(-1)", "up", show=False),
        Binding("down,j", "step(1)", "down", show=False),
        Binding("pageup", "page(-1)", "page up", show=False),
        Binding("pagedown", "page(1)", "page down", show=False),
        Binding("home", "step(-1_000_000_000)", "to the top", show=False),
        Binding("end", "step(1_000_000_000)", "to the bottom", show=False),
    ]

    top = 0
    query_text = ""

    def move(self, lines: int) -> None:
        self.top += lines

    def keep_in_range(self, total: int, rows: int) -> None:
        self.top = clamp(self.top, 0, max(total - rows, 0))

    def action_step(self, lines: int) -> None:
        self.move(lines)
        self.redraw()

    def action_page(self, pages: int) -> None:
        self.action_step(pages * max(self.size.height - 2, 1))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.action_step(_WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.action_step(-_WHEEL_LINES)
