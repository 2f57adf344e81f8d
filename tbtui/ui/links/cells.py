"""The cells of the link table. Each is made from a frame, a link's number and a width."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tbtui.record.totals import Floats
from tbtui.report.comparison import change
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Span, host_label, shorten
from tbtui.ui.state.frame import BLAMED, Frame, Side, figure
from tbtui.units import format_change

WIDEST_END = 18
_FIGURE_WIDTH = 7
_SPARKS = "▁▂▃▄▅▆"


def ends(frame: Frame, link: int, width: int) -> list[Span]:
    hop, names = frame.run.index.links[link], frame.catalogue.ends[link]
    src, dst = (
        palette.DIM if name == "none" else palette.RANK_LINES[frame.run.devices[end].rank % len(palette.RANK_LINES)]
        for name, end in zip(names, (hop.src, hop.dst), strict=True)
    )
    return [
        (shorten(names[0], WIDEST_END).ljust(min(frame.catalogue.end_widths[0], WIDEST_END)), src),
        (" ↔ " if frame.direct.is_latency[link] or not frame.run.index.flows else " > ", palette.DIM),
        (shorten(names[1], WIDEST_END), dst),
    ]


def hosts(frame: Frame, link: int, width: int) -> list[Span]:
    hop = frame.run.index.links[link]
    hosts = dict.fromkeys(frame.run.hosts[name] for name in (hop.src, hop.dst))
    return [(" " + " > ".join(map(host_label, hosts)), palette.DIM)]


def path(frame: Frame, link: int, width: int) -> list[Span]:
    paths = "+".join(flow.transfer.path for flow in frame.run.index.links[link].flows)
    return [(f" {paths}"[:width], palette.DIM)]


def samples(frame: Frame, link: int, width: int) -> list[Span]:
    if (imported := frame.run.header.imported) and not imported.counted:
        return [("N/A", palette.DIM)]
    return [(f"{frame.leading(link)[0].samples[link]:,.0f}", palette.DIM)]


def shares(frame: Frame) -> Floats:
    return np.fmin(frame.direct.shares, frame.nic.shares) if frame.run.index.has_nic else frame.direct.shares


def peers(frame: Frame, link: int, width: int) -> list[Span]:
    """How far its figure lies from theirs."""
    side, _ = frame.leading(link)
    if not math.isfinite(side.shares[link]):
        return []
    return [(format_change(side.shown[link] / side.usual[link] - 1), palette.BAD if side.blamed[link] else palette.DIM)]


def changes(frame: Frame) -> Floats:
    """Of the averages, against the baseline. A hop with two figures has the worse."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.fmin(frame.direct.avg / frame.direct.baseline, frame.nic.avg / frame.nic.baseline) - 1


def _compared(frame: Frame, link: int) -> Side:
    """The side whose change is the link's."""
    direct, nic = (change(side.avg[link], side.baseline[link]) for side in (frame.direct, frame.nic))
    return frame.nic if nic < direct or (math.isnan(direct) and not math.isnan(nic)) else frame.leading(link)[0]


def baseline(frame: Frame, link: int, width: int) -> list[Span]:
    side = _compared(frame, link)
    return [("NIC " * (side is frame.nic) + figure(side.baseline[link]), palette.DIM)]


def change_cell(frame: Frame, link: int, width: int) -> list[Span]:
    side = _compared(frame, link)
    text = format_change(change(side.avg[link], side.baseline[link]))
    return [(text, palette.BAD if side.blamed[link] else palette.TEXT)]


def meter(side_of: Callable[[Frame], Side]) -> Callable[[Frame, int, int], list[Span]]:
    def cell(frame: Frame, link: int, width: int) -> list[Span]:
        side = side_of(frame)
        text, style = side.label(link)
        if side.is_latency[link] and frame.run.index.flows:
            # Among bandwidths, a bar would say the opposite of theirs.
            return [(f"µs {text} ".rjust(width), style)]
        cells, value = width - _FIGURE_WIDTH - 1, side.shown[link]
        filled = round(cells * value / frame.full_bar(side, link)) if value > 0 else 0
        bar = "■" * filled if filled <= cells else "■" * (cells - 1) + "▸"
        # Digits line up, and the mark hangs to their right.
        text = (text if text.endswith(BLAMED) or side.failed[link] else f"{text} ").rjust(_FIGURE_WIDTH)
        return [(" " + bar, style), ("■" * (cells - len(bar)), palette.FAINT), (text, style)]

    return cell


def history(frame: Frame, link: int, width: int) -> list[Span]:
    side, flow = frame.leading(link)
    if flow is None or not (top := max(frame.full_bar(side, link), side.avg[link])):
        return []
    lows = condense(frame.run.history(flow), frame.run.rounds[flow.round].ticks, width)
    levels = (gbps / top * len(_SPARKS) for gbps in lows.tolist())
    sparks = "".join(" " if math.isnan(level) else _SPARKS[min(int(level), len(_SPARKS) - 1)] for level in levels)
    grade = side.grade(link)
    return [(sparks, palette.CALM if grade is palette.GOOD else grade)]


def condense(history: NDArray[np.float32], ticks: int, width: int) -> NDArray[np.float32]:
    """At most `width` cells, each the lowest of its ticks, so that a dip stays in sight.

    Cells are cut by tick number, so that they scroll and do not shimmer.
    """
    if not len(history):
        return history
    per_cell = max(len(history) // width, 1)
    cells = np.arange(ticks - len(history), ticks) // per_cell
    return np.fmin.reduceat(history, np.flatnonzero(np.diff(cells, prepend=-1)))[-width:]
