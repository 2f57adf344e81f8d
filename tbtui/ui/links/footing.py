"""The lines under the link table, with what its columns may have no room for."""

import math
import textwrap

from tbtui.report import words
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, shorten
from tbtui.ui.state.frame import Frame, figure

LINES = 3
_UNBROKEN_SPACE = "\xa0"


def draw(canvas: Canvas, y: int, frame: Frame, link: int) -> None:
    side, flow = frame.leading(link)
    canvas.divider(y)
    if flow is None:
        return
    usual = f"{figure(side.usual[link])} {side.unit(link)}"
    if not math.isnan(side.expected[link]):
        peers = f" expected {usual} "
    else:
        peers = f" not judged by peers{f'; median {usual}' * (not math.isnan(side.usual[link]))} "
    route = words.whole_route(frame.run.rounds[flow.round].round, flow.transfer)
    canvas.put(2, y, (f" {shorten(route, max(canvas.width - len(peers) - 8, 1))} ", palette.STRONG))
    canvas.put_right(canvas.width - 2, y, (peers, palette.DIM))
    pairs = [*frame.catalogue.pairs(link), f"path={flow.transfer.path}"]
    text = "  ".join(pair.replace(" ", _UNBROKEN_SPACE) for pair in pairs)
    lines = textwrap.wrap(text, max(canvas.width - 5, 2), max_lines=LINES - 1, placeholder="…")
    for row, line in enumerate(lines, y + 1):
        canvas.put(3, row, (line, palette.DIM))
