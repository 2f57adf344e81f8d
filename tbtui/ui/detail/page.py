"""All that is known of the selected link, on a page that scrolls if it must."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.geometry import Region

from tbtui.ui.detail import facts as detail_facts
from tbtui.ui.detail import spread as detail_spread
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, length
from tbtui.ui.history import legend as history_legend
from tbtui.ui.history.over_time import Line
from tbtui.ui.history.pane import ChartPane
from tbtui.ui.hosts.gauges import Gauges
from tbtui.ui.links import cells as link_cells
from tbtui.ui.links import words as link_words
from tbtui.ui.state.frame import Frame
from tbtui.ui.state.selection import MARK

# With its title.
_LEAST_CHART_LINES, _MOST_SPREAD_LINES = 7, 10
# Distributions stand beside the history from this width on, and else below it.
_WIDE, _LEAST_SPREAD_WIDTH = 66, 30


class DetailPage(ChartPane):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "app.back", "back")]

    def __init__(self, frame: Frame, id: str) -> None:
        super().__init__(frame, id)
        self._gauges = Gauges(frame.run.header)
        self._link: int | None = None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open_link"

    def draw(self, canvas: Canvas) -> None:
        frame, link = self.chart.frame, self.selection.selected(self.chart.frame)
        if link is None:
            canvas.border()
            canvas.centre(("The link's round has not begun at this time.", palette.DIM))
            return
        self.top, self._link = self.top * (link == self._link), link
        self._gauges.follow(frame.run)
        width, rows = max(canvas.width - 4, 10), max(canvas.height - 2, 0)
        claims, evidence = detail_facts.verdict(frame, link, width)
        above = [*detail_facts.identity(frame, link, width), *detail_facts.figures(frame, link, width), *claims]
        below = detail_facts.telemetry(frame, link, self._gauges, width)
        below += [[], *evidence] * bool(evidence)
        lines = [
            Line(link, side, flow, flow.transfer.executor[0], palette.ACCENT if side is frame.nic else palette.GOOD)
            for side, flow in link_words.sides(frame, link)
        ]
        spreads = 2 * detail_spread.LEAST_LINES
        least = max(_LEAST_CHART_LINES, spreads) if width >= _WIDE else _LEAST_CHART_LINES + spreads
        air = int(rows - len(above) - len(below) >= least + 4)
        middle = max(rows - len(above) - len(below) - 2 * air, least)
        total = len(above) + middle + len(below) + 2 * air
        self.keep_in_range(total, rows)
        y = 1 - self.top + len(above) + air
        self._draw_charts(canvas, Region(2, y, width, middle), frame, lines)
        for row, spans in (*enumerate(above, 1 - self.top), *enumerate(below, y + middle + air)):
            canvas.put(2, row, *spans)
        self._draw_border(canvas, frame, link, lines)
        canvas.scrollbar(1, rows, self.top, total)

    def _draw_charts(self, canvas: Canvas, area: Region, frame: Frame, lines: list[Line]) -> None:
        spreads = [(detail_spread.of_samples(self.chart, line), line) for line in lines]
        spreads += [(detail_spread.of_peers(frame, line), line) for line in lines]
        if area.width >= _WIDE:
            history, beside = area.split_vertical(-max(area.width // 4, _LEAST_SPREAD_WIDTH))
            history = history.shrink((0, 2, 0, 0))
        else:
            history, beside = area.split_horizontal(_LEAST_CHART_LINES)
        names = [(f"  {line.letter}: {line.flow.transfer.executor}", line.style) for line in lines]
        unit = "".join(line.side.unit(line.link) for line in lines[:1])
        canvas.put(history.x, history.y, (f"{unit} over time" * bool(unit), palette.TEXT), *names)
        self.chart.draw(canvas, history.shrink((1, 0, 0, 0)), lines[::-1], None, worst=True)
        spreads = spreads[: beside.height // detail_spread.LEAST_LINES]
        height = min(beside.height // max(len(spreads), 1), _MOST_SPREAD_LINES)
        for number, (spread, line) in enumerate(spreads):
            place = Region(beside.x, beside.y + number * height, beside.width, height - (height > 5))
            detail_spread.draw(canvas, place, spread, line)

    def _draw_border(self, canvas: Canvas, frame: Frame, link: int, lines: list[Line]) -> None:
        canvas.border()
        name = (f" {link_words.name(frame, link)} ", palette.STRONG)
        mark = (f"{MARK} " * (link in self.selection.marked), palette.FAIR)
        canvas.put(2, 0, name, mark, *link_cells.hosts(frame, link, 0), (" ", palette.DIM))
        signs = [(" grey: slowest iteration ", palette.DIM), *history_legend.signs(frame, lines, None)]
        while length(signs) + 4 > canvas.width and signs:
            signs = signs[:-2]
        canvas.put(2, canvas.height - 1, *(() if frame.run.header.imported else signs))
