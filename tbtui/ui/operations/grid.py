"""A figure for each group and point, with either as the rows."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from textual.geometry import Region

from tbtui.report.operations.operation_cells import number
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, keep_end, length
from tbtui.ui.operations.pane import View, graded, page
from tbtui.ui.state.frame import figure

_LEAST_CELL, _LONGEST_HOSTS, _LONGEST_NAME = 6, 16, 16
# From a group and a point to a cell's text.
Text = Callable[[int, int], str]


class _Side(NamedTuple):
    """The rows or the columns."""

    members: list[int]
    in_hand: int
    # A name, and what goes beside or below it.
    heading: Callable[[int], list[Span]]


def leading_text(view: View) -> Text:
    values, is_stated = view.scores.values, view.scores.sheet.is_stated
    return lambda *place: number(values[place], is_stated) if is_stated else figure(values[place])


def group_heading(view: View, group: int) -> list[Span]:
    is_odd = bool(view.scores.is_odd[group])
    name = "✗" * is_odd + view.scores.name(group), palette.BAD if is_odd else palette.STRONG
    return [name, (keep_end(view.scores.hosts(group), _LONGEST_HOSTS), palette.DIM)]


def _sides(view: View) -> tuple[_Side, _Side]:
    sheet = view.scores.sheet

    def point_heading(point: int) -> list[Span]:
        library = [(keep_end(sheet.libraries[point], _LONGEST_NAME), palette.DIM)] * (sheet.first.kind == "sparse")
        return [(keep_end(sheet.labels[point], _LONGEST_NAME), palette.STRONG), *library]

    groups = _Side(view.groups, view.group, lambda group: group_heading(view, group))
    return groups, _Side(list(range(len(sheet.points))), view.point, point_heading)


def draw_grid(
    canvas: Canvas, area: Region, view: View, text: Text, by_groups: bool, keys: Mapping[int, Span] | None = None
) -> None:
    """`by_groups` gives each group a row, and `keys` a letter before it."""
    rows, columns = _sides(view)[:: 1 if by_groups else -1]

    def place_of(row: int, column: int) -> tuple[int, int]:
        return (row, column) if by_groups else (column, row)

    top = area.y + len(columns.heading(columns.in_hand))
    shown = [rows.members[at] for at in page(rows.members.index(rows.in_hand), area.bottom - top, len(rows.members))]
    headings = [[*([keys[row]] if keys else []), *rows.heading(row)] for row in shown]
    widths = [max(len(span[0]) for span in spans) + 1 for spans in zip(*headings, strict=True)]
    left = area.x + 1 + sum(widths)
    for y, (row, heading) in enumerate(zip(shown, headings, strict=True), top):
        view.spots.append((Region(area.x, y, area.width, 1), *place_of(row, columns.in_hand)))
        canvas.put(area.x - 1, y, ("▸ " if row == rows.in_hand else "  ", palette.ACCENT))
        canvas.put(
            area.x + 1, y, *((name.ljust(width), style) for (name, style), width in zip(heading, widths, strict=True))
        )

    def cell(row: int, column: int) -> Span:
        group, point = place_of(row, column)
        return graded(view.scores, group, point, text(group, point))

    at = columns.members.index(columns.in_hand)
    near = [columns.members[other] for other in page(at, area.width // _LEAST_CELL, len(columns.members))]
    names = (len(columns.heading(column)[0][0]) + 1 for column in near)
    width = 1 + max(_LEAST_CELL, *names, *(length([cell(row, column)]) for row in shown for column in near))
    places = page(at, (area.right - left) // width, len(columns.members))
    # What is to spare goes to the hosts and the libraries.
    width += min(max((area.right - left) // len(places) - width, 0), 4)
    for right, place in enumerate(places, 1):
        column, x = columns.members[place], left + right * width
        view.spots.append((Region(x - width, area.y, width, top - area.y), *place_of(rows.in_hand, column)))
        for y, (name, style) in enumerate(columns.heading(column), area.y):
            canvas.put_right(x - 1, y, (keep_end(name, width - 1), style))
        for y, row in enumerate(shown, top):
            view.spots.append((Region(x - width, y, width, 1), *place_of(row, column)))
            canvas.put_right(x, y, span := cell(row, column))
            if (row, column) == (rows.in_hand, columns.in_hand):
                canvas.put(x - len(span[0]) - 1, y, ("›", palette.ACCENT))
                canvas.tint(x - width, y, width, palette.CURSOR)
    canvas.put(left - 1, area.y, ("◂" * (places.start > 0), palette.ACCENT))
    canvas.put(area.right, area.y, ("▸" * (places.stop < len(columns.members)), palette.ACCENT))
    canvas.scrollbar(top, area.bottom - top, rows.members.index(shown[0]), len(rows.members))
