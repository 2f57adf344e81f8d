"""Draws a map's axes: sources down its side, and destinations along its top."""

from rich.style import Style

from tbtui.record.parts import local_name
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, host_label, keep_end
from tbtui.ui.matrix.zoom import CORNER, Zoom


def draw_rows(canvas: Canvas, zoom: Zoom, rows: range, cursor: int, suspects: set[str]) -> None:
    """A line that holds two rows is named after the upper one, or after the one with the cursor."""
    axis, right = zoom.axis, zoom.corner[0] - 1
    canvas.put(2, zoom.head, (CORNER * (len(CORNER) < zoom.stub), palette.DIM))
    by_line = {zoom.line_of(row - rows.start): row for row in (*reversed(rows), cursor)}
    last = None
    for y, row in sorted(by_line.items()):
        end = "" if axis.fold else keep_end(axis.name(row), zoom.stub - 1)
        canvas.put_right(right, y, (end, _style(zoom, row, cursor, suspects)))
        host, room = axis.hosts(row)[0], zoom.stub - 1 - len(end) - bool(end)
        if host != last and room > 2:
            canvas.put(2, y, (host_label(host, room), _host_style(zoom, row, cursor, suspects)))
        last = host
    canvas.put(right, zoom.line_of(cursor - rows.start), ("▸", palette.ACCENT))


def draw_columns(canvas: Canvas, zoom: Zoom, columns: range, cursor: int, suspects: set[str]) -> None:
    """Each name begins over its column, and those that would run into another are left out."""
    axis, left = zoom.axis, zoom.corner[0]

    def put(column: int, y: int, text: str, style: Style, centred: bool) -> None:
        x = left + (column - columns.start) * zoom.width + max(zoom.width - len(text) + 1, 0) // 2 * centred
        if x + len(text) < canvas.width and canvas.is_blank(x - 1, y, len(text) + 2):
            canvas.put(x, y, (text, style))

    firsts = [c for c in columns if c == columns.start or axis.hosts(c)[0] != axis.hosts(c - 1)[0]]
    for column in firsts:
        put(column, 1, host_label(axis.hosts(column)[0]), _host_style(zoom, column, cursor, suspects), axis.fold > 0)
    if not axis.fold:
        names = {column: local_name(axis.name(column)) for column in columns}
        fit = max(map(len, names.values())) < zoom.width
        for column in columns if fit else (cursor, *firsts):
            put(column, 2, names[column], _style(zoom, column, cursor, suspects), True)


def _style(zoom: Zoom, group: int, cursor: int, suspects: set[str]) -> Style:
    return palette.BAD if zoom.axis.name(group) in suspects else palette.STRONG if group == cursor else palette.DIM


def _host_style(zoom: Zoom, group: int, cursor: int, suspects: set[str]) -> Style:
    return _style(zoom, group, cursor, suspects) if zoom.axis.fold else palette.TEXT
