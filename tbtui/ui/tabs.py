"""The tabs, and the pages that open over them. Each is imported and built when it is first shown."""

from pkgutil import resolve_name
from typing import Any

from textual.widgets import ContentSwitcher

from tbtui.ui.drawing.pane import RunPane
from tbtui.ui.state.frame import Frame

# In the order of their keys. Each is made from a frame and an id: a RunPane, or a container of some that has
# `focus_first`. If it has `on_frame`, that is called once its panes have a new frame.
TABS = {
    "rings": "rings.tab:RingsTab",
    "links": "links.tab:LinksTab",
    "matrix": "matrix.tab:MatrixTab",
    "history": "history.tab:HistoryTab",
    "summary": "summary.of_run:RunSummaryTab",
    "hosts": "hosts.tab:HostsTab",
    "log": "log:LogTab",
}
KEYS = {name: str(number) for number, name in enumerate(TABS, 1)}
# Those that take the places of the tabs of links, for a run's operations.
TWINS = {"rings": "overview", "links": "table", "matrix": "peers", "history": "timeline"}
_OF_OPERATIONS = {
    "overview": "operations.overview:OverviewTab",
    "table": "operations.tabs:TableTab",
    "peers": "operations.tabs:PeersTab",
    "timeline": "operations.timeline:TimelineTab",
}
_PAGES = {
    "suspects": "suspects:SuspectsPage",
    "detail": "detail.page:DetailPage",
}


class Tabs(ContentSwitcher):
    def __init__(self, first: str, frame: Frame) -> None:
        self._built = {first: _build(first, frame)}
        super().__init__(self._built[first], initial=first)
        # The tab that was last open, and the pages over it.
        self.trail = [first]

    @property
    def in_sight(self) -> Any:
        return self._built[self.trail[-1]]

    async def open(self, name: str, frame: Frame) -> None:
        if name not in self._built:
            self._built[name] = _build(name, frame)
            await self.add_content(self._built[name])
        kept = [] if name not in _PAGES else self.trail[: self.trail.index(name)] if name in self.trail else self.trail
        self.trail = [*kept, name]
        self.current = name
        self.hand(frame)
        self.in_sight.focus_first()

    def hand(self, frame: Frame) -> None:
        """Only the panes in sight draw it. The others take it too, since an old frame holds a copy of the run."""
        for pane in self.walk_children(RunPane):
            pane.frame = frame
        if not self.in_sight.is_mounted:
            return
        if hasattr(self.in_sight, "on_frame"):
            self.in_sight.on_frame()
        for pane in self.in_sight.walk_children(RunPane, with_self=True):
            pane.redraw()


def _build(name: str, frame: Frame) -> Any:
    return resolve_name(f"tbtui.ui.{(TABS | _OF_OPERATIONS | _PAGES)[name]}")(frame, id=name)
