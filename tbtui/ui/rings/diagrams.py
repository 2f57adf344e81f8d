"""Rings as diagrams, with a cursor on a hop."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from textual.binding import Binding, BindingType
from textual.geometry import clamp
from textual.timer import Timer

from tbtui.record.links import RingLinks, Slots
from tbtui.record.run import Run
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.drawing.pane import ScrollingPane
from tbtui.ui.heat.pane import HeatPane
from tbtui.ui.links.pane import STILL_SECONDS
from tbtui.ui.links.table import blames_alike
from tbtui.ui.rings import strips as ring_heat
from tbtui.ui.rings.grid import Grid
from tbtui.ui.rings.panel import SIDE_CELLS, draw_ring
from tbtui.ui.state.frame import Frame

# Under a ring that scrolls: a strip of all its hops, and the line about the cursor.
_GUIDE_LINES = 2


class RingDiagrams(HeatPane, ScrollingPane, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "hop(-1)", "the previous hop", show=False),
        Binding("right", "hop(1)", "the next hop", show=False),
    ]

    def __init__(self, frame: Frame, in_table: Callable[[], int | None], on_select: Callable[[], None]) -> None:
        """`in_table` is the link under the cursor of the table beneath, if there is one."""
        super().__init__(frame)
        self.grid: Grid | None = None
        self._in_table, self._on_select = in_table, on_select
        self._strip: list[int] = []
        self._drawn: tuple[Frame | None, object] = (None, None)
        self._release: Timer | None = None

    def redraw(self) -> None:
        """A ring that fills the screen has too many figures to repaint on every tick."""
        before, asked = self._drawn[0], (self.link_in_hand(), self.size, self.selection.query, id(self.grid))
        is_alike = self._strip and asked == self._drawn[1]
        if before and is_alike and self.flows_on(before) and blames_alike(before, self.frame):
            self._release = self._release or self.set_timer(STILL_SECONDS, self._show_as_it_is)
        else:
            self._show_as_it_is()
            self._drawn = self.frame, asked

    def on_hide(self) -> None:
        self._drawn = None, None

    def _show_as_it_is(self) -> None:
        if self._release:
            self._release.stop()
        self._release, self._drawn = None, (self.frame, self._drawn[1])
        super().redraw()

    def link_in_hand(self) -> int | None:
        rings = self.grid.rings if self.grid else []
        for link in (self._in_table(), self.selection.selected(self.frame)):
            if link is not None and any(link in ring.hops for ring in rings):
                return link
        return rings[0].hops[0] if rings else None

    def select(self, link: int) -> None:
        self.selection.link = link
        self._on_select()

    def move(self, lines: int) -> None:
        """To the nearest hop so many lines away, or at least to the next line that has one."""
        if (link := self.link_in_hand()) is None:
            return
        links, xs, ys = self._figures()
        x, y = xs[links == link][0], ys[links == link][0]
        if (ahead := np.sign(ys - y) == np.sign(lines)).any():
            distance = np.abs(ys - clamp(y + lines, ys.min(), ys.max())) * self.size.width + np.abs(xs - x)
            self.selection.link = int(links[ahead][distance[ahead].argmin()])

    def action_hop(self, step: int) -> None:
        if (link := self.link_in_hand()) is not None:
            links = self._links()
            self.select(int(links[(np.flatnonzero(links == link)[0] + step) % len(links)]))

    def go_to_worst(self) -> None:
        links = self._links()
        links = links[self.selection.passes(self.frame)[links]]
        if (found := self.next_worst(ring_heat.HopHeat(self.frame).gravity[links], links)) is not None:
            self.select(int(links[found]))

    def link_at(self, x: int, y: int) -> int | None:
        if not (self.grid and self.grid.rings):
            return None
        if self._strip and y >= self.size.height - _GUIDE_LINES:
            column = (x - 1) // ring_heat.hop_width(self.grid.rings[0], self.size.width - 2)
            return self._strip[column] if 0 <= column < len(self._strip) and self._strip[column] >= 0 else None
        links, xs, ys = self._figures()
        return int(links[(np.abs(xs - x) + 3 * np.abs(ys - y - self.top)).argmin()])

    def draw(self, canvas: Canvas) -> None:
        grid, link = self.grid, self.link_in_hand()
        if not grid or link is None:
            _explain_absence(canvas, self.frame.run)
            return
        has_guide = len(grid.rings) == 1 and grid.height > canvas.height > 3 * _GUIDE_LINES
        rows = canvas.height - _GUIDE_LINES * has_guide
        self._bring_into_sight(grid, link, rows)
        for ring, layout, corner in grid.panels(self.top):
            # The last column takes the cells that the division left over.
            is_last = corner[0] == (grid.columns - 1) * grid.panel_width
            width = canvas.width - corner[0] if is_last else grid.panel_width
            draw_ring(canvas, self.frame, ring, layout, corner, width, link)
        canvas.scrollbar(0, rows, self.top, grid.height)
        self._strip = self._draw_guide(canvas, grid.rings[0], link) if has_guide else []

    def _bring_into_sight(self, grid: Grid, link: int, rows: int) -> None:
        ring, layout, corner = next(panel for panel in grid.panels(0) if link in panel[0].hops)
        y = corner[1] + 1 + layout.routes[link - ring.hops.start].label_y
        air = min(3, (rows - 1) // 2)
        is_near = self.top - rows < y < self.top + 2 * rows
        self.top = clamp(self.top, y - rows + 1 + air, y - air) if is_near else y - rows // 2
        self.keep_in_range(grid.height, rows)

    def _draw_guide(self, canvas: Canvas, ring: RingLinks, link: int) -> list[int]:
        hops, width, y = ring_heat.HopHeat(self.frame), max(canvas.width - 2, 1), canvas.height - _GUIDE_LINES
        passes = self.selection.passes(self.frame)
        cells = self.calm.cells(self.frame, (ring.hops, width), hops.strips([ring], width, passes))
        for line in range(y, canvas.height):
            canvas.put(0, line, (" " * canvas.width, palette.TEXT))
        canvas.put(1, y, *ring_heat.strip(ring, cells, 0, self.is_plain))
        column = (link - ring.hops.start) * min(len(ring.hops), width) // len(ring.hops)
        canvas.put(1 + column * ring_heat.hop_width(ring, width), y, ("+", palette.badge(palette.STRONG)))
        canvas.put(1, y + 1, *hops.about(ring, link, width))
        return list(cells.transfers[0].tolist())

    def _links(self) -> Slots:
        hops = [np.arange(ring.hops.start, ring.hops.stop) for ring in (self.grid.rings if self.grid else [])]
        return np.concatenate([np.arange(0), *hops])

    def _figures(self) -> tuple[Slots, Slots, Slots]:
        """Each hop's link, and the column and the line of its figure."""
        assert self.grid
        spots = [layout.figures + np.add(corner, (SIDE_CELLS, 1)) for _, layout, corner in self.grid.panels(0)]
        xs, ys = np.concatenate(spots).T
        return self._links(), xs, ys


def _explain_absence(canvas: Canvas, run: Run) -> None:
    canvas.border()
    canvas.put(2, 0, (" Rings ", palette.STRONG))
    canvas.centre(
        (f"The transfers of {run.header.preset} form no rings.", palette.STRONG),
        ("Press 2 for all of them. podring, rings and nicrings are drawn here.", palette.DIM),
    )
