"""A link in words."""

import math

from tbtui.record.links import Flow
from tbtui.report import words
from tbtui.ui.state.frame import Frame, Side, figure


def name(frame: Frame, link: int) -> str:
    return (" ↔ " if frame.direct.is_latency[link] else " > ").join(frame.catalogue.ends[link])


def sides(frame: Frame, link: int) -> list[tuple[Side, Flow]]:
    hop = frame.run.index.links[link]
    return [(side, flow) for side, flow in ((frame.direct, hop.direct), (frame.nic, hop.nic)) if flow]


def as_text(frame: Frame, link: int) -> str:
    """One line that can stand alone in a ticket."""
    run, hop = frame.run, frame.run.index.links[link]
    parts = [name(frame, link), f"{run.hosts[hop.src]} > {run.hosts[hop.dst]}", *frame.catalogue.pairs(link)]
    for side, flow in sides(frame, link):
        figures = f"avg {figure(side.avg[link])} min {figure(side.min[link])} max {figure(side.max[link])}"
        text = side.label(link)[0] if side.failed[link] else f"{figures} {side.unit(link)}"
        text += f", expected {figure(side.expected[link])}" * (not math.isnan(side.expected[link]))
        parts.append(f"{flow.transfer.executor} {text}" + ", blamed on a suspect" * bool(side.blamed[link]))
    return "  ".join(parts + ["SYNTHETIC"] * run.header.synthetic + ["FOLDED"] * bool(words.folding(run.header)))
