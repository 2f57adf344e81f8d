"""The Table and Peers tabs."""

from textual.geometry import Region, clamp

from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.operations.grid import draw_grid
from tbtui.ui.operations.pane import OperationPane, View
from tbtui.ui.operations.rows import draw_rows
from tbtui.units import format_change


class TableTab(OperationPane):
    def rows_are_groups(self, view: View) -> bool:
        return False

    def measure(self, view: View) -> str:
        return "all figures"

    def move(self, lines: int) -> None:
        """From a group's last row on to the next group."""
        if view := self.view():
            points, place = len(view.scores.sheet.points), view.groups.index(view.group)
            group, point = divmod(clamp(place * points + view.point + lines, 0, len(view.groups) * points - 1), points)
            self.go(view, group - place, point - view.point)

    def draw_view(self, canvas: Canvas, area: Region, view: View) -> None:
        draw_rows(canvas, area, view, range(len(view.scores.sheet.points)))


class PeersTab(OperationPane):
    def measure(self, view: View) -> str:
        return f"{super().measure(view)} against the median"

    def draw_view(self, canvas: Canvas, area: Region, view: View) -> None:
        sheet, shares = view.scores.sheet, view.scores.shares
        if len(sheet.groups) > 1:
            draw_grid(canvas, area, view, lambda group, point: format_change(shares[group, point] - 1), by_groups=True)
            return
        splits = sheet.is_collective and len(sheet.first.devices) > 1 and not sheet.is_stated
        cure = [("GROUP_SIZE splits the devices into groups.", palette.DIM)] * splits
        canvas.centre((f"There is one {sheet.group_noun}, so it has no peers.", palette.DIM), *cure)
