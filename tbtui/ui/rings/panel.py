"""Draws one ring in its frame."""

from itertools import pairwise

from rich.style import Style

from tbtui.record.links import RingLinks
from tbtui.report.figures import spread
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, host_label, length
from tbtui.ui.rings.layout import Point, RingLayout, Route
from tbtui.ui.state.frame import Frame, figure

# The frame, and a cell of air on either side.
SIDE_CELLS = 2

_RIGHT, _LEFT, _DOWN, _UP = (1, 0), (-1, 0), (0, 1), (0, -1)
_HEADS = {_RIGHT: "▶", _LEFT: "◀", _DOWN: "▼", _UP: "▲"}
_DOUBLE_HEADS = {_DOWN: "⇓", _UP: "⇑"}
# By the directions in and out of a cell: the line within a rank, and the line between ranks.
_LINES = {
    (_RIGHT, _RIGHT): "━═",
    (_LEFT, _LEFT): "━═",
    (_DOWN, _DOWN): "┃║",
    (_UP, _UP): "┃║",
    (_DOWN, _LEFT): "┛╝",
    (_LEFT, _UP): "┗╚",
    (_UP, _RIGHT): "┏╔",
}


def draw_ring(
    canvas: Canvas,
    frame: Frame,
    ring: RingLinks,
    layout: RingLayout,
    corner: Point,
    width: int,
    selected: int | None = None,
) -> None:
    """Only what falls on the canvas is worked out."""
    _draw_frame(canvas, frame, ring, corner, width, layout.height + 2)
    origin = (corner[0] + SIDE_CELLS, corner[1] + 1)
    visible = layout.between(-origin[1], canvas.height - origin[1])
    # The last hop runs up the whole margin.
    for hop in sorted({*visible, len(ring.hops) - 1}):
        link = ring.hops[hop]
        _draw_hop(canvas, frame, link, layout.routes[hop], origin, layout.shape.boxed, link == selected)
    nodes = [(ring.members[member], layout.nodes[member]) for member in visible]
    for name, (x, y) in nodes:
        x, y, node_width = x + origin[0], y + origin[1], layout.shape.node_width
        shade = frame.run.devices[name].rank % len(palette.RANK_LINES)
        is_suspect = name in frame.suspect_devices
        if layout.shape.boxed:
            host = host_label(frame.run.hosts[name], node_width - 2)
            canvas.box(x, y, node_width, 3, palette.BAD if is_suspect else palette.RANK_LINES[shade])
            canvas.put(x + (node_width - len(host)) // 2, y, (host, palette.RANK_LINES[shade]))
            canvas.put(x + 1, y + 1, (name.center(node_width - 2), palette.STRONG))
        else:
            canvas.put(x, y, (name.center(node_width), palette.RANK_FILLS[shade]))
        if is_suspect:
            _mark_node(
                canvas, name, x + layout.shape.boxed, y + layout.shape.boxed, node_width - 2 * layout.shape.boxed
            )
    if not layout.shape.boxed:
        _name_hosts(canvas, frame, nodes, layout, origin)


def _mark_node(canvas: Canvas, name: str, x: int, y: int, width: int) -> None:
    """Where the name fills the node, the mark takes the place of its colon."""
    marked = f"✗{name}" if len(name) < width else name.replace(":", "✗")
    canvas.put(x, y, (marked.center(width), palette.badge(palette.BAD)))


def _name_hosts(
    canvas: Canvas, frame: Frame, nodes: list[tuple[str, Point]], layout: RingLayout, origin: Point
) -> None:
    """Small nodes have no room for their host. It goes under the first of its nodes that has space there."""
    named = None
    for name, (x, y) in nodes:
        rank = frame.run.devices[name].rank
        host = host_label(frame.run.hosts[name], layout.shape.node_width + 3)
        x, y = x + origin[0], y + origin[1] + 1
        if rank != named and canvas.is_blank(x - 1, y, len(host) + 2):
            canvas.put(x, y, (host, palette.RANK_LINES[rank % len(palette.RANK_LINES)]))
            named = rank


def _draw_frame(canvas: Canvas, frame: Frame, ring: RingLinks, corner: Point, width: int, height: int) -> None:
    x, y = corner
    running = frame.is_running(ring.round)
    canvas.box(x, y, width, height, palette.ACCENT if running else palette.BORDER)
    title = [(f" Ring {ring.id} ", palette.STRONG)]
    if frame.moving and frame.run.active is not None:
        title.append(("● ", palette.GOOD) if running else ("idle ", palette.DIM))
    canvas.put(x + 2, y, *title)

    figures = spread(frame.direct.shown[ring.hops.start : ring.hops.stop])
    summary: list[Span] = []
    typical = next((hop for hop in ring.hops if frame.run.index.links[hop].direct), ring.hops[0])
    for name in ("min", "avg", "max") if len(ring.hops) > 1 else ():
        summary += [(f" {name} ", palette.DIM), (figure(getattr(figures, name)), palette.TEXT)]
    summary.append((f" {frame.direct.unit(typical)} " if length(summary) + 10 <= width else " ", palette.DIM))
    fits_on_top = length(title) + length(summary) + 5 <= width
    canvas.put_right(x + width - 2, y if fits_on_top else y + height - 1, *summary)


def _draw_hop(
    canvas: Canvas, frame: Frame, link: int, route: Route, origin: Point, padded: bool, selected: bool
) -> None:
    hop = frame.run.index.links[link]
    side, _ = frame.leading(link)
    crosses = frame.run.devices[hop.src].rank != frame.run.devices[hop.dst].rank
    _draw_line(canvas, [(x + origin[0], y + origin[1]) for x, y in route.points], crosses, side.label(link)[1])

    text, style = frame.direct.label(link)
    on_line = route.align == "center"
    air = " " * (on_line and (padded or route.label_width >= len(text) + 4))
    rows: list[list[Span]] = [[(f"{air}{text}{air}", style + Style(bold=True, reverse=selected or None))]]
    if hop.nic:
        label = frame.nic.label(link)
        # There is room for ten cells.
        rows.append([("NIC " if len(label[0]) <= 6 else "", palette.DIM), label])
    for y, spans in enumerate(rows, route.label_y + origin[1]):
        spare = route.label_width - length(spans)
        indent = {"left": 0, "center": max(spare + 1, 0) // 2, "right": spare}[route.align]
        canvas.put(origin[0] + route.label_from + indent, y, *spans)


def _draw_line(canvas: Canvas, points: list[Point], crosses: bool, style: Style) -> None:
    heading = None
    for (x, y), end in pairwise(points):
        step = ((end[0] > x) - (end[0] < x), (end[1] > y) - (end[1] < y))
        while (x, y) != end:
            canvas.put(x, y, (_LINES[heading or step, step][crosses], style))
            x, y, heading = x + step[0], y + step[1], step
            if step == _UP:
                y = max(min(y, canvas.height), end[1]) if y >= 0 else end[1]
    assert heading
    # A hop of one cell has no line to double, so its head is doubled instead.
    short = crosses and len(points) == 2 and abs(points[0][1] - points[1][1]) == 1
    canvas.put(*points[-1], (_DOUBLE_HEADS[heading] if short else _HEADS[heading], style))
