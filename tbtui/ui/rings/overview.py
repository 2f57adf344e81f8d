"""Many rings, worst first: a line for each, with a strip of its hops."""

from functools import lru_cache
from typing import ClassVar

import numpy as np
from textual.binding import Binding, BindingType
from textual.geometry import clamp
from textual.message import Message

from tbtui.record.links import RingLinks, Slots
from tbtui.record.totals import Floats
from tbtui.report.figures import spread
from tbtui.report.heat.heat_map import Cells
from tbtui.report.heat.heat_scale import Scale
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, host_label, shorten
from tbtui.ui.drawing.pane import ScrollingPane
from tbtui.ui.heat import shades as heat
from tbtui.ui.heat.pane import HeatPane
from tbtui.ui.rings import strips as ring_heat
from tbtui.ui.state.frame import BLAMED, Frame, figure
from tbtui.units import plural

# The box, and the line about the cursor.
OTHER_LINES = 3
_FIGURE_CELLS = 7
_ROOM_FOR_HOSTS, _ROOM_FOR_NIC = 60, 70


class RingOverview(HeatPane, ScrollingPane, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "open_link", "ring", tooltip="open the ring")]

    class Chosen(Message):
        def __init__(self, ring: int) -> None:
            super().__init__()
            self.ring = ring

    def __init__(self, frame: Frame) -> None:
        super().__init__(frame)
        self._sorter = ring_heat.RingOrder()
        self._order: Slots = np.arange(0)
        self._link: int | None = None
        # The link that the cursor was put on with its ring. It gives way to a hop in trouble.
        self._stand_in: int | None = None
        self._strips_at: tuple[int, Cells] | None = None

    @property
    def cursor(self) -> int:
        link = self.selection.selected(self.frame)
        return 0 if link is None or not len(self._order) else int(np.argmax(self._order == self._sorter.ring_of[link]))

    def link_in_hand(self) -> int | None:
        return self._link

    def move(self, lines: int) -> None:
        if len(self._order):
            ring = self._ring(clamp(self.cursor + lines, 0, len(self._order) - 1))
            self.selection.link = self._stand_in = self._worst(ring)

    def go_to_worst(self) -> None:
        links = np.flatnonzero(self.selection.passes(self.frame) & (self._sorter.ring_of >= 0))
        if (found := self.next_worst(ring_heat.HopHeat(self.frame).gravity[links], links)) is not None:
            self._stand_in = None
            self.select(int(links[found]))

    def link_at(self, x: int, y: int) -> int | None:
        if not (self._strips_at and 0 < y <= len(self._strips_at[1].shades)):
            return None
        (left, cells), ring = self._strips_at, self._ring(self.top + y - 1)
        row = cells.transfers[y - 1]
        column = (x - left) // ring_heat.hop_width(ring, len(row))
        return int(row[column]) if 0 <= column < len(row) and row[column] >= 0 else self._worst(ring)

    def open_link(self, link: int) -> None:
        self.selection.link = link
        self.post_message(self.Chosen(int(self._sorter.ring_of[link])))

    def draw(self, canvas: Canvas) -> None:
        frame, passes = self.frame, self.selection.passes(self.frame)
        hops = ring_heat.HopHeat(frame)
        self._sorter.follow(frame)
        self._order = self._sorter.sort(frame, hops, passes)
        rows, cursor = max(canvas.height - OTHER_LINES, 1), self.cursor
        self.top = clamp(self.top, cursor - rows + 1, cursor)
        self.keep_in_range(len(self._order), rows)
        numbers = self._order[self.top : self.top + rows].tolist()
        rings = [frame.run.index.rings[number] for number in numbers]

        columns = self._figures(canvas.width)
        name_width = len(f"Ring {frame.run.index.rings[-1].id}") + 1
        host_width = min(max(map(len, map(self._hosts, rings)), default=0), canvas.width // 5)
        host_width = (host_width + 2) * (canvas.width >= _ROOM_FOR_HOSTS)
        left = 3 + name_width + host_width + _FIGURE_CELLS * len(columns) + 1
        width = max(canvas.width - left - 2, 1)
        cells = self.calm.cells(frame, (tuple(numbers), width), hops.strips(rings, width, passes))
        self._strips_at = left, cells
        for row, ring in enumerate(rings):
            y, worst = row + 1, int(cells.transfers[row, cells.shades[row].argmax()])
            sign = "✗" if hops.readings.failed[worst] else BLAMED * bool(cells.blamed[row].any())
            canvas.put(2, y, ("●" * (len(frame.run.rounds) > 1 and frame.is_running(ring.round)), palette.GOOD))
            canvas.put(3, y, (f"Ring {ring.id}", palette.BAD if sign else palette.TEXT), (sign, palette.BAD))
            canvas.put(4 + name_width, y, (shorten(self._hosts(ring), host_width - 2) * bool(host_width), palette.DIM))
            text = "".join(
                _figure(how, values[ring.hops.start : ring.hops.stop].tobytes()) for _, how, values in columns
            )
            canvas.put_right(left - 2, y, (text[1:], palette.TEXT))
            canvas.put(left, y, *ring_heat.strip(ring, cells, row, self.is_plain))
        canvas.border()
        self._draw_cursor(canvas, hops, cursor, left)
        self._draw_titles(canvas, [title for title, _, _ in columns], left)
        shown = np.isin(np.arange(len(frame.run.index.rings)), self._order)
        count: list[Span] = [(f" {plural(len(shown), 'ring')} ", palette.DIM)]
        heat.draw_legend(canvas, Scale(), cells, self.is_plain, self.filter_note(shown) or count)
        canvas.scrollbar(1, rows, self.top, len(self._order))

    def _draw_cursor(self, canvas: Canvas, hops: ring_heat.HopHeat, cursor: int, left: int) -> None:
        if not len(self._order):
            self._link = None
            canvas.put(3, 1, (shorten(self.why_empty, canvas.width - 4), palette.DIM))
            return
        ring, link = self._ring(cursor), self.selection.selected(self.frame)
        if link is None or link not in ring.hops or link == self._stand_in:
            worst = self._worst(ring)
            # Among sound hops, noise would pass the cursor round the ring.
            stays = self._link is not None and self._link in ring.hops and not hops.is_troubled(worst)
            link = self._link if stays and self._link is not None else worst
        self._link = link
        canvas.cursor(cursor - self.top + 1, left - 2)
        canvas.put(2, canvas.height - 2, *hops.about(ring, link, canvas.width - 4))

    def _draw_titles(self, canvas: Canvas, titles: list[str], left: int) -> None:
        for place, title in enumerate(reversed(titles)):
            canvas.put_right(left - 1 - place * _FIGURE_CELLS, 0, (f" {title} ", palette.TEXT))
        unit = self.frame.direct.unit(self.frame.run.index.rings[0].hops[0])
        canvas.put(left - 1, 0, (f"{unit} "[: max(canvas.width - left - 1, 0)], palette.DIM))
        canvas.put(2, 0, (" Rings ", palette.STRONG))
        if canvas.width - left > 22:
            canvas.put_right(canvas.width - 2, 0, (" worst first ", palette.DIM))

    def _figures(self, width: int) -> list[tuple[str, str, Floats]]:
        """Each column's title, its statistic, and the figures by link. The worst latency is the longest."""
        frame = self.frame
        both = np.stack([frame.direct.shown, frame.nic.shown])
        direct, nic = self.calm.figures(frame, both.shape, both)
        worst = "max" if frame.direct.is_latency.any() else "min"
        columns = [(worst, worst, direct), ("avg", "avg", direct)]
        return columns + [("NIC", "min", nic)] * (frame.run.index.has_nic and width >= _ROOM_FOR_NIC)

    def _hosts(self, ring: RingLinks) -> str:
        ends = (self.frame.run.hosts[member] for member in (ring.members[0], ring.members[-1]))
        return "…".join(dict.fromkeys(map(host_label, ends)))

    def _ring(self, row: int) -> RingLinks:
        return self.frame.run.index.rings[int(self._order[row])]

    def _worst(self, ring: RingLinks) -> int:
        return ring_heat.HopHeat(self.frame).worst(ring, self.selection.passes(self.frame))


@lru_cache(maxsize=512)
def _figure(statistic: str, values: bytes) -> str:
    """Most frames have the figures of the one before."""
    return figure(getattr(spread(np.frombuffer(values)), statistic)).rjust(_FIGURE_CELLS)
