"""Operations as rows, with all their figures that fit and a bar."""

from collections.abc import Sequence

import numpy as np
from textual.geometry import Region

from tbtui.report.operations.operation_cells import TITLES, WORDS, cells, leading_title
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.operations.grid import group_heading
from tbtui.ui.operations.pane import View, page
from tbtui.ui.state.frame import BLAMED

_GAP, _LEAST_FIGURE, _LEAST_BAR, _LONGEST_BAR = 1, 8, 6, 60
# What a narrow screen gives up, in order.
_SPARED = (
    *list(TITLES["collective"].values())[:2:-1],
    "GB/s a process",
    "side",
    "hosts",
    "ring bound",
    "time us",
    "library",
)


def draw_rows(canvas: Canvas, area: Region, view: View, points: Sequence[int]) -> None:
    """Those points of each group."""
    scores, sheet = view.scores, view.scores.sheet
    total, at = len(view.groups) * len(points), view.groups.index(view.group) * len(points) + points.index(view.point)
    shown = page(at, area.height - 1, total)
    places = [(view.groups[number // len(points)], points[number % len(points)]) for number in shown]
    rows = [_row(view, *place) for place in places]
    widths = {
        title: max(len(title), _LEAST_FIGURE * (title not in WORDS), *(len(row.get(title, "")) for row in rows)) + 1
        for title in max(rows, key=len)
    }
    for title in _SPARED:
        if sum(widths.values()) + _GAP * len(widths) > area.width:
            widths.pop(title, None)

    def line(row: dict[str, str]) -> str:
        texts = ((row.get(title, "N/A"), title, width) for title, width in widths.items())
        return (" " * _GAP).join(
            text.ljust(width) if title in WORDS else (text + " " * (BLAMED not in text)).rjust(width)
            for text, title, width in texts
        )

    right = canvas.put(area.x + 1, area.y, (line({title: title for title in widths}), palette.DIM)) + 1
    room = min(area.right - right, _LONGEST_BAR)
    full = np.fmax.reduce(scores.values[:, points], axis=None, initial=0)
    if room >= len(leading_title(sheet)) and full > 0:
        canvas.put(right, area.y, (leading_title(sheet), palette.DIM))
    for y, (number, place, row) in enumerate(zip(shown, places, rows, strict=True), area.y + 1):
        is_odd, value = scores.blamed[place] or scores.failed[place], scores.values[place]
        canvas.put(area.x + 1, y, (line(row), palette.BAD if is_odd else palette.TEXT))
        if room >= _LEAST_BAR and full > 0 and value >= 0:
            filled = round(room * value / full)
            bar = ("■" * filled, palette.BAD if is_odd else palette.ACCENT), ("■" * (room - filled), palette.FAINT)
            canvas.put(right, y, *bar)
        view.spots.append((Region(area.x, y, area.width, 1), *place))
        if number == at:
            canvas.cursor(y)


def _row(view: View, group: int, point: int) -> dict[str, str]:
    sheet = view.scores.sheet
    (name, _), (hosts, _) = group_heading(view, group)
    who = {sheet.group_noun: name, "hosts": hosts} if len(sheet.groups) > 1 else {}
    if (group, point) not in sheet.tasks:
        return who | {sheet.point_noun: sheet.labels[point]}
    return who | cells(view.scores, group, point, BLAMED)
