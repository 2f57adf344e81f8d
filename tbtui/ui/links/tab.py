"""The Links tab: the link table, sorted as the user likes."""

from bisect import bisect_right
from itertools import accumulate
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType

from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.links.columns import GAP, columns_for, first_sort
from tbtui.ui.links.table import FIRST_COLUMN, LinkTable
from tbtui.ui.state.frame import Frame


class LinksTab(LinkTable):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("greater_than_sign,right", "sort(1)", "sort", tooltip="sort by the next column"),
        Binding("less_than_sign,left", "sort(-1)", "sort by the previous column", show=False),
        Binding("r", "reverse", "reverse the sort", show=False),
        Binding("n", "follow", "now", tooltip="follow the running round ●"),
    ]

    def __init__(self, frame: Frame, id: str) -> None:
        super().__init__(frame, id)
        self.sort_by = first_sort(frame)
        self._awaits_verdict = True

    def draw(self, canvas: Canvas) -> None:
        if self._awaits_verdict and (verdict := self.frame.verdict):
            self._awaits_verdict = False
            self.sort_by = "change" if verdict.comparison else self.sort_by
        super().draw(canvas)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        run = self.frame.run
        return action != "follow" or (self.frame.moving and (run.header.endless or len(run.rounds) > 1))

    def on_click(self, event: events.Click) -> None:
        """On a title, it sorts by that column, or reverses the sort."""
        ends = list(accumulate(column.width + GAP for column in self.columns))
        number = bisect_right(ends, event.x - FIRST_COLUMN)
        if event.y == 0 and number < len(ends) and (column := self.columns[number]).values:
            self.sort_by, self.reverse = column.name, column.name == self.sort_by and not self.reverse
            self.redraw()

    def action_follow(self) -> None:
        self.follows = True
        self.redraw()

    def action_sort(self, step: int) -> None:
        names = [column.name for column in columns_for(self.frame) if column.values]
        self.sort_by = names[(names.index(self.sort_by) + step) % len(names)]
        self.redraw()

    def action_reverse(self) -> None:
        self.reverse = not self.reverse
        self.redraw()

    def _sort_arrow(self) -> str:
        return "▾" if self.reverse else "▴"
