"""The base of the panes with a chart. A chart is worked out anew about once a second, which spares a slow line."""

from typing import TYPE_CHECKING

from tbtui.ui.drawing.pane import ScrollingPane
from tbtui.ui.history.over_time import TimeChart
from tbtui.ui.links.pane import LinkPane
from tbtui.ui.state.frame import Frame

if TYPE_CHECKING:
    from textual.timer import Timer

_CHART_SECONDS = 1.0


class ChartPane(LinkPane, ScrollingPane, can_focus=True):
    def __init__(self, frame: Frame, id: str) -> None:
        super().__init__(frame, id)
        self._chart: TimeChart | None = None
        self._due: Timer | None = None

    @property
    def chart(self) -> TimeChart:
        self._chart = self._chart or TimeChart(self.frame)
        return self._chart

    def on_hide(self) -> None:
        self._take_frame()

    def on_frame(self) -> None:
        shown, frame = self.chart.frame, self.frame
        is_alike = self.flows_on(shown) and shown.catalogue is frame.catalogue
        is_alike &= len(shown.run.index.links) == len(frame.run.index.links)
        if is_alike and 0 < frame.run.t - shown.run.t < _CHART_SECONDS and bool(shown.verdict) == bool(frame.verdict):
            self._due = self._due or self.set_timer(_CHART_SECONDS, self._catch_up)
        elif frame is not shown:
            self._take_frame()

    def _take_frame(self) -> None:
        if self._due:
            self._due.stop()
        self._chart = self._due = None

    def _catch_up(self) -> None:
        self._take_frame()
        self.redraw()
