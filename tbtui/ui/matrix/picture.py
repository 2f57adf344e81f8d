"""One moment of a layer: its figures, the cells in sight, and the words around them."""

import numpy as np

from tbtui.record.links import Slots
from tbtui.report.heat.heat_layers import Layer
from tbtui.report.heat.heat_map import Cells, Flags, absolute_scale
from tbtui.report.heat.heat_scale import Scale
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, length, shorten
from tbtui.ui.heat import shades as heat
from tbtui.ui.heat.calm import Calm
from tbtui.ui.matrix import labels as matrix_labels
from tbtui.ui.matrix.atlas import side_of
from tbtui.ui.matrix.cells import draw_cells, draw_cursor, spelt_out
from tbtui.ui.matrix.view import View
from tbtui.ui.state.frame import Frame
from tbtui.units import plural


class Picture:
    def __init__(self, frame: Frame, view: View, passes: Flags, absolute: bool) -> None:
        """`passes` is by link. A layer in which nothing has peers is on the absolute scale anyway."""
        self.frame, self.view, self.layer = frame, view, view.layer
        self.side = side_of(frame, self.layer)
        self.passes = passes[self.layer.links]
        self.readings = readings = heat.readings_of(self.side, self.layer.links)
        self.scale = Scale()
        if absolute or (np.isnan(readings.shares).all() and not np.isnan(readings.values).all()):
            self.scale = absolute_scale(self.layer, self.side.avg[self.layer.links])
        self._heat = self.scale.heat(readings.values, readings.shares)
        self.gravity = np.where(self.passes, readings.gravity(self._heat), -np.inf)

    def worst_of(self, transfers: Slots, rather: int | None) -> int | None:
        """`rather` stays if it is about as bad, so that noise does not pass the cursor from link to link."""
        transfers = transfers[self.passes[transfers]]
        if not len(transfers):
            return None
        worst = int(transfers[self.gravity[transfers].argmax()])
        if rather is None or rather not in transfers:
            return worst
        gap = self.gravity[worst] - self.gravity[rather]
        return rather if gap - np.clip(-np.nan_to_num(self._heat[rather]), 0, None) < 2 else worst

    def under_cursor(self) -> Slots:
        view, (row, column) = self.view, self.view.cell
        place = (row - view.rows.start) * len(view.columns) + column - view.columns.start
        return np.flatnonzero((view.places == place) & self.passes)

    def draw(self, canvas: Canvas, calm: Calm, plain: bool, note: list[Span]) -> Cells:
        view, frame, zoom, (row, column) = self.view, self.frame, self.view.zoom, self.view.cell
        key = view.key, self.scale
        exact = Cells.of(np.where(self.passes, view.places, -1), zoom.shape, self.readings, self.scale)
        cells = calm.cells(frame, key, exact)
        values = calm.figures(frame, key, self.readings.values[cells.transfers])
        here = row - view.rows.start, column - view.columns.start
        draw_cells(canvas, zoom, cells, values, plain)
        draw_cursor(canvas, zoom, cells, *here)
        matrix_labels.draw_rows(canvas, zoom, view.rows, row, frame.suspect_devices)
        matrix_labels.draw_columns(canvas, zoom, view.columns, column, frame.suspect_devices)
        canvas.border()
        canvas.scrollbar(zoom.corner[1], zoom.lines, view.rows.start, zoom.axis.count * zoom.halves // 2)
        # Cells with figures spell their states out, where there is room.
        unspelt = cells.shades[~np.isin(cells.shades, spelt_out(zoom.width))]
        glyphs = cells._replace(shades=unspelt) if zoom.has_figures else cells
        heat.draw_legend(canvas, self.scale, glyphs, plain, note)
        return cells

    def draw_title(self, canvas: Canvas, layers: list[Layer]) -> None:
        zoom = self.view.zoom
        number = f"{layers.index(self.layer) + 1} of {len(layers)} " * (len(layers) > 1)
        unit = f"{self.layer.unit} " * zoom.has_figures
        fold = {0: "", 1: "worst by host "}.get(zoom.axis.fold, f"worst by {zoom.axis.fold} hosts ")
        depth = f"zoom {self.view.depth + 1} of {len(self.view.zooms)} " * (self.view.depth > 0)
        right: list[Span] = [(f" {text}", palette.DIM) for text in (unit, fold, depth) if text]
        if length(right) + len(number) + 30 > canvas.width:
            right = []
        title = shorten(self.layer.title, canvas.width - 7 - len(number) - length(right))
        canvas.put(2, 0, (f" {title} ", palette.STRONG), (number, palette.ACCENT))
        canvas.put_right(canvas.width - 2, 0, *right)

    def about_cursor(self, transfer: int | None, room: int) -> list[Span]:
        if transfer is None:
            src, dst = map(self.view.zoom.axis.name, self.view.cell)
            why = "no transfer" if self.passes.all() else "no link that passes the filter"
            return [("▸ ", palette.ACCENT), (shorten(f"{src} > {dst}  {why}", room - 2), palette.DIM)]
        count = len(self.under_cursor())
        among = f"cell of {plural(count, 'link')}" * (count > 1)
        return heat.about_link(self.frame, self.side, int(self.layer.links[transfer]), room, among)
