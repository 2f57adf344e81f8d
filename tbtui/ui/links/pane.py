"""The base of every pane that shows links: it shares the selection, and opens, marks and copies the link in hand."""

from typing import TYPE_CHECKING, ClassVar, cast

from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from tbtui.report.plain import printable
from tbtui.ui.drawing.pane import SelectingPane
from tbtui.ui.links.words import as_text
from tbtui.ui.state.frame import Frame

if TYPE_CHECKING:
    from tbtui.ui.monitor.player import Player

STILL_SECONDS = 1.5


class LinkPane(SelectingPane, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open_link", "detail", tooltip="open the link's detail"),
        Binding("m", "mark_link", "mark", tooltip="mark the link ◆ for History"),
        Binding("y", "copy_link", "copy the link's row", show=False),
    ]

    class Opened(Message):
        """The selected link's detail is wanted."""

    def flows_on(self, before: Frame) -> bool:
        """Whether the run is playing, and has not leapt since then. Only then may a figure lag a little."""
        is_playing = before.moving and self.frame.moving and not cast("Player", self.app).playback.paused
        return is_playing and 0 <= self.frame.run.t - before.run.t <= STILL_SECONDS

    @property
    def why_empty(self) -> str:
        return "No link matches. Esc clears the filter." if self.selection.query else "This run has no transfers."

    def link_in_hand(self) -> int | None:
        """The one that the keys act on."""
        return self.selection.selected(self.frame)

    def link_at(self, x: int, y: int) -> int | None:
        """The one that a click there selects, and a double click opens."""
        return None

    def select(self, link: int) -> None:
        self.selection.link = link
        self.redraw()

    def open_link(self, link: int) -> None:
        self.selection.link = link
        self.post_message(self.Opened())

    def on_click(self, event: events.Click) -> None:
        if (link := self.link_at(event.x, event.y)) is not None:
            (self.open_link if event.chain > 1 else self.select)(link)

    def action_open_link(self) -> None:
        if (link := self.link_in_hand()) is not None:
            self.open_link(link)

    def action_mark_link(self) -> None:
        if (link := self.link_in_hand()) is not None:
            self.selection.mark(link)

    def action_copy_link(self) -> None:
        if (link := self.link_in_hand()) is not None:
            text = printable(as_text(self.frame, link))
            self.app.copy_to_clipboard(text)
            self.notify(text, title="Sent to the terminal's clipboard", timeout=2, markup=False)
