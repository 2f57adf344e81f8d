"""The link table."""

from typing import TYPE_CHECKING

import numpy as np
from textual.geometry import clamp

from tbtui.record.links import Slots
from tbtui.ui.bars.progress import draw_progress
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, length, shorten
from tbtui.ui.drawing.pane import ScrollingPane
from tbtui.ui.links import footing as link_details
from tbtui.ui.links.columns import GAP, Column, columns_for, fit
from tbtui.ui.links.pane import STILL_SECONDS, LinkPane
from tbtui.ui.links.steady import Cells, SteadyOrder, SteadyRows
from tbtui.ui.state.frame import BLAMED, Frame
from tbtui.ui.state.selection import MARK
from tbtui.units import plural

if TYPE_CHECKING:
    from textual.timer import Timer

FIRST_COLUMN = 3
# So few links are always shown as they are. More are held still, until the run stands.
_FEW_LINKS = 12


class LinkTable(LinkPane, ScrollingPane, can_focus=True):
    # In its bottom border, where the screen has no line to spare.
    holds_progress = False
    # The links to which it is limited.
    only: range | None = None

    def __init__(self, frame: Frame, id: str | None = None) -> None:
        super().__init__(frame, id)
        self.sort_by = "link"
        self.reverse = False
        # The cursor goes with the round that runs.
        self.follows = False
        self.order: Slots = np.arange(0)
        self.columns: list[Column] = []
        self._rows = 0
        self._arranged: tuple[Frame | None, object] = (None, None)
        self._steady = SteadyOrder(), SteadyRows()
        self._release: Timer | None = None

    @property
    def cursor(self) -> int:
        """The selected link's row, or else the first."""
        link = self.selection.link
        return int(np.argmax(self.order == link)) if link is not None and len(self.order) else 0

    def move(self, lines: int) -> None:
        self.follows = False
        if len(self.order):
            self.selection.link = int(self.order[clamp(self.cursor + lines, 0, len(self.order) - 1)])

    def select(self, link: int) -> None:
        self.follows = False
        super().select(link)

    def link_in_hand(self) -> int | None:
        return int(self.order[self.cursor]) if len(self.order) else None

    def link_at(self, x: int, y: int) -> int | None:
        row = self.top + y - 1
        return int(self.order[row]) if 0 < y <= self._rows and row < len(self.order) else None

    def draw(self, canvas: Canvas) -> None:
        frame = self.frame
        self._arrange(canvas.width)
        running = frame.run.active if frame.moving and len(frame.run.rounds) > 1 else None
        if self.follows and len(now := self.order[frame.catalogue.rounds[self.order] == running]):
            self.selection.link = int(now[0])
        footing = self._footing(canvas)
        rows = self._rows = max(canvas.height - 2 - footing, 0)
        if not self.top <= (cursor := self.cursor) < self.top + rows:
            # A scroll repaints every line, so it goes far.
            self.top = cursor - rows // 2
        self.keep_in_range(len(self.order), rows)

        links, in_hand = self.order[self.top : self.top + rows].tolist(), self.link_in_hand()
        drawn = self._steady[1].cells(frame, links, in_hand, self._cells)
        for y, (link, cells) in enumerate(zip(links, drawn, strict=True), 1):
            _draw_row(canvas, y, self.columns, cells)
            if link in self.selection.marked:
                canvas.put(2, y, (MARK, palette.FAIR))
            elif frame.catalogue.rounds[link] == running:
                canvas.put(2, y, ("●", palette.GOOD))
            if link == in_hand:
                canvas.cursor(y)
        if in_hand is None:
            canvas.put(FIRST_COLUMN, 1, (self.why_empty, palette.DIM))
        canvas.border()
        if footing and in_hand is not None:
            link_details.draw(canvas, rows + 1, frame, in_hand)
        self._draw_titles(canvas)
        if self.holds_progress and frame.moving and not self.selection.query:
            draw_progress(canvas, canvas.height - 1, 2, frame.run)
        else:
            self._draw_count(canvas)
        canvas.scrollbar(1, rows, self.top, len(self.order))

    def _cells(self, link: int) -> Cells:
        return [column.cell(self.frame, link, column.width) for column in self.columns]

    def _arrange(self, width: int) -> None:
        """The columns and the order, which a move of the cursor leaves as they are."""
        frame, (before, asked_before) = self.frame, self._arranged
        asked = self.sort_by, self.reverse, self.selection.query, self.only, width
        if frame is before and asked == asked_before:
            return
        self._arranged, every_column, layout = (frame, asked), columns_for(frame), _layout(self.columns)
        # A replay that starts again has fewer columns.
        key = next((column for column in every_column if column.name == self.sort_by), every_column[0])
        self.sort_by = key.name
        self.columns = fit(every_column, width - FIRST_COLUMN - 2, key.name)
        links = self.selection.passing(frame)
        if self.only is not None:
            links = links[(links >= self.only.start) & (links < self.only.stop)]
        if self._release:
            self._release.stop()
        is_alike = asked == asked_before and layout == _layout(self.columns)
        if before and is_alike and len(links) > _FEW_LINKS and self._may_lag(before) and blames_alike(before, frame):
            self._release = self.set_timer(STILL_SECONDS, self._show_as_it_is)
        else:
            self._steady = SteadyOrder(), SteadyRows()
        assert key.values
        keys = key.values(frame) * (-1 if self.reverse else 1)
        if key.name == "link" or key.name.startswith("="):
            self.order = links[np.argsort(keys[links], kind="stable")]
        else:
            # Failed links come first and those without a figure last, whichever way the rest run.
            keys[frame.direct.failed | frame.nic.failed] = -np.inf
            self.order = self._steady[0].sort(links, keys, frame.run.t)

    def on_hide(self) -> None:
        self._arranged = None, None

    def _may_lag(self, before: Frame) -> bool:
        """A fresher verdict just after a pause is no reason to paint every row ahead of the next key."""
        return self.flows_on(before) or bool(before.verdict and before.moving and before.run is self.frame.run)

    def _show_as_it_is(self) -> None:
        self._arranged = None, None
        self.redraw()

    def _footing(self, canvas: Canvas) -> int:
        """Lines for all that is known of the link under the cursor, which a ring's hop does not need."""
        return link_details.LINES * bool(len(self.order) and not self.frame.run.index.rings and canvas.height > 9)

    def _draw_titles(self, canvas: Canvas) -> None:
        x = FIRST_COLUMN
        for column in self.columns:
            arrow = self._sort_arrow() if column.name == self.sort_by else ""
            is_facet = column.name.startswith("=")
            # A facet's column has no room for more than its title.
            text = f" {column.title}{arrow}{'' if arrow and is_facet else ' '}"
            title = (text, palette.STRONG if arrow else palette.TEXT)
            if column.right:
                canvas.put_right(x + column.width + (not is_facet), 0, title)
            else:
                canvas.put(x - (is_facet or column.name in ("link", "history")), 0, title)
            x += column.width + GAP

    def _sort_arrow(self) -> str:
        return ""

    def _draw_count(self, canvas: Canvas) -> None:
        total = plural(len(self.frame.run.index.links), "link")
        count: list[Span] = [(f" {total} ", palette.DIM)]
        if query := self.selection.query:
            count = [(f" /{shorten(query, 24)} ", palette.WARNING), (f"{len(self.order):,} of {total} ", palette.TEXT)]
        blamed = int((self.frame.direct.blamed | self.frame.nic.blamed).sum())
        legend = [(f" {BLAMED} ", palette.BAD), (f"{blamed:,} blamed on a suspect ", palette.DIM)]
        if blamed and length(count) + length(legend) + 6 <= canvas.width:
            canvas.put(2, canvas.height - 1, *legend)
        canvas.put_right(canvas.width - 2, canvas.height - 1, *count)


def _layout(columns: list[Column]) -> list[tuple[str, int]]:
    return [(column.name, column.width) for column in columns]


def blames_alike(before: Frame, frame: Frame) -> bool:
    pairs = (before.direct, frame.direct), (before.nic, frame.nic)
    return all(np.array_equal(np.flatnonzero(old.blamed), np.flatnonzero(new.blamed)) for old, new in pairs)


def _draw_row(canvas: Canvas, y: int, columns: list[Column], cells: Cells) -> None:
    x = FIRST_COLUMN
    for column, spans in zip(columns, cells, strict=True):
        canvas.put(x + (column.width - length(spans)) * column.right, y, *spans)
        x += column.width + GAP
