"""The Overview tab: a collective's bandwidth against size, or routines against devices."""

import textwrap
from string import ascii_uppercase

import numpy as np
from textual.geometry import Region

from tbtui.report.operations.operation_cells import OF_ONE_RING, describe_bound
from tbtui.ui.drawing import palette, plot_axes
from tbtui.ui.drawing.canvas import Canvas, Span
from tbtui.ui.drawing.plot import Plot
from tbtui.ui.operations.grid import draw_grid, leading_text
from tbtui.ui.operations.pane import OperationPane, View, page
from tbtui.ui.operations.rows import draw_rows
from tbtui.units import exact_size

_STYLES = [palette.GOOD, *palette.RANK_LINES[:2], palette.RANK_LINES[3], palette.CALM, palette.RANK_LINES[2]]
_LEAST_PLOT_LINES, _LEAST_ROWS = 11, 3


class OverviewTab(OperationPane):
    def rows_are_groups(self, view: View) -> bool:
        return view.scores.sheet.is_collective and super().rows_are_groups(view)

    def draw_view(self, canvas: Canvas, area: Region, view: View) -> None:
        sheet = view.scores.sheet
        area = _draw_bound(canvas, area, view)
        if sheet.is_collective and len(sheet.points) > 1:
            _draw_sweep(canvas, area, view)
        elif sheet.is_collective or len(sheet.groups) == 1:
            draw_rows(canvas, area, view, range(len(sheet.points)))
        else:
            draw_grid(canvas, area, view, leading_text(view), by_groups=False)
            _, rest = area.split_horizontal(min(len(sheet.points) + 3, area.height))
            if rest.height > _LEAST_ROWS:
                draw_rows(canvas, rest, view, [view.point])


def _draw_bound(canvas: Canvas, area: Region, view: View) -> Region:
    """Returns the room that is left."""
    if not view.scores.has_bounds:
        return area
    bound = view.scores.bound(view.group)
    text = f"Ring bound: {describe_bound(bound)}." if bound else "No ring ran over just this group's devices."
    text += f" {OF_ONE_RING}" * bool(bound and (view.scores.values[view.group] > bound.gbps).any())
    lines = textwrap.wrap(text, max(area.width - 2, 20), max_lines=3, placeholder="…")
    canvas.put(area.x, area.bottom - len(lines), ("┈" * bool(bound), palette.WARNING))
    for y, line in enumerate(lines, area.bottom - len(lines)):
        canvas.put(area.x + 2, y, (line, palette.WARNING if bound else palette.DIM))
    return area.shrink((0, 0, len(lines), 0))


def _draw_sweep(canvas: Canvas, area: Region, view: View) -> None:
    """The groups that have a row have a line."""
    rows = min(len(view.groups), len(_STYLES), max(area.height - 1 - _LEAST_PLOT_LINES, _LEAST_ROWS))
    chart, grid = area.split_horizontal(max(area.height - rows - 1, 0))
    groups = [view.groups[at] for at in page(view.groups.index(view.group), rows, len(view.groups))]
    keys = {
        group: (letter, palette.BAD if view.scores.is_odd[group] else style)
        for group, letter, style in zip(groups, ascii_uppercase, _STYLES, strict=False)
    }
    if chart.height > _LEAST_ROWS:
        _draw_chart(canvas, chart, view, keys)
    draw_grid(canvas, grid, view, leading_text(view), by_groups=True, keys=keys)


def _draw_chart(canvas: Canvas, area: Region, view: View, keys: dict[int, Span]) -> None:
    scores, bound = view.scores, view.scores.bound(view.group)
    sizes = [max(int(size), 1) for size in scores.sheet.points]
    top = np.fmax.reduce(scores.values, axis=None, initial=bound.gbps if bound else 0)
    plot = Plot(*area, plot_axes.of_sizes(sizes, exact_size, area.width), plot_axes.from_zero(top, area.height))
    if bound:
        plot.add_dotted(np.full(2 * plot.cells, bound.gbps), palette.WARNING, every=2)
    if len(keys) < len(scores.sheet.groups):
        plot.add_dotted(plot.through(np.array(sizes), scores.medians), palette.TEXT)
    for number, group in sorted(enumerate(keys), key=lambda one: one[1] == view.group):
        (letter, style), dots = keys[group], plot.through(np.array(sizes), scores.values[group])
        plot.add(dots, dots, style, letter * (len(scores.sheet.groups) > 1), 1 - (number + 1) / (len(_STYLES) + 2))
    plot.draw(canvas)
    if len(keys) < len(scores.sheet.groups):
        canvas.put_right(area.right, plot.top + plot.rows - 1, ("· · median", palette.DIM))
    canvas.put(plot.cell_of(sizes[view.point]), plot.top + plot.rows, ("●", keys[view.group][1]))
    for point in np.flatnonzero(scores.failed[list(keys)].any(axis=0)):
        canvas.put(plot.cell_of(sizes[point]), plot.top + plot.rows, ("✗", palette.BAD))
