"""The Timeline tab: the operation in hand over time."""

import numpy as np
from textual.geometry import Region

from tbtui.ui.drawing import palette, plot_axes
from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.drawing.plot import AXIS_WIDTH, Plot, by_column
from tbtui.ui.history.over_time import stretches
from tbtui.ui.operations.grid import draw_grid, leading_text
from tbtui.ui.operations.pane import OperationPane, View

_MOST_ROWS, _LEAST_PLOT_LINES = 6, 4


class TimelineTab(OperationPane):
    def measure(self, view: View) -> str:
        return f"{super().measure(view)} of {view.scores.sheet.labels[view.point]} over time"

    def draw_view(self, canvas: Canvas, area: Region, view: View) -> None:
        if view.scores.run.header.imported:
            canvas.centre(("A log has no times.", palette.DIM))
            return
        lines = min(len(view.groups), _MOST_ROWS, max(area.height // 4, 1)) + 1 + (not view.scores.sheet.is_collective)
        chart, grid = area.split_horizontal(max(area.height - lines, 0))
        if chart.height >= _LEAST_PLOT_LINES:
            self._draw_chart(canvas, chart, view)
        draw_grid(canvas, grid, view, leading_text(view), by_groups=True)

    def _draw_chart(self, canvas: Canvas, area: Region, view: View) -> None:
        """The gaps are the other rounds' turns."""
        scores, run, place = view.scores, view.scores.run, (view.group, view.point)
        work = np.nan if scores.failed[place] else scores.sheet.work[place]
        curve, median = run.times.rates(scores.sheet.slots[place], work), scores.medians[view.point]
        top = np.fmax.reduce(np.append(curve.mean, median), initial=0)
        across = plot_axes.of_time(run.began, run.t, area.width - AXIS_WIDTH, self.frame.moving)
        plot = Plot(*area, across, plot_axes.from_zero(top, area.height))
        plot.add_dotted(np.full(2 * plot.cells, median), palette.TEXT)
        low, high = by_column(*stretches(run, curve.times), curve.mean, plot.edges)
        plot.add(low, high, palette.BAD if scores.blamed[place] else palette.GOOD)
        plot.draw(canvas)
        canvas.put_right(
            area.x + AXIS_WIDTH + 11, plot.top + plot.rows - 1, ("· · median" * bool(median > 0), palette.DIM)
        )
