"""The text of a link's detail: what it is, its figures, what the verdict says of it, and how its ends are doing."""

import math
import textwrap

from rich.style import Style

from tbtui.record.events import Device, Nic, Rank
from tbtui.record.links import Flow
from tbtui.report import verdict_words, words
from tbtui.report.comparison import change
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Span, keep_end
from tbtui.ui.hosts.gauges import Gauges
from tbtui.ui.links import words as link_words
from tbtui.ui.state.frame import Frame, Side, figure
from tbtui.units import format_change

Lines = list[list[Span]]

_READINGS = {"temperature": "{:g} °C", "memory_temperature": "mem {:g} °C", "power": "{:g} W", "clock": "{:g} MHz"}
_MOST_SUSPECTS = 3
_NAME_WIDTH, _FIGURE_WIDTH = 10, 7


def identity(frame: Frame, link: int, width: int) -> Lines:
    flows = frame.run.index.links[link].flows
    routes = [words.whole_route(frame.run.rounds[flow.round].round, flow.transfer) for flow in flows]
    paths = [f"path={'+'.join(flow.transfer.path for flow in flows)}"] * bool(flows)
    return _wrapped("  ".join([*routes, *frame.catalogue.pairs(link), *paths]), width, palette.DIM)


def figures(frame: Frame, link: int, width: int) -> Lines:
    """A narrow screen has the first columns."""
    sides = link_words.sides(frame, link)
    rows = [_figures(frame, side, link) for side, _ in sides]
    titles, room = [], width - _NAME_WIDTH
    for title in rows[0] if rows else ():
        if (room := room - _cells(title)) >= 0:
            titles.append(title)
    lines = [[(" " * _NAME_WIDTH + "".join(title.rjust(_cells(title)) for title in titles), palette.DIM)]]
    for (side, flow), row in zip(sides, rows, strict=True):
        name = (f"{flow.transfer.executor} {side.unit(link)}".ljust(_NAME_WIDTH), palette.STRONG)
        text = "".join(row[title].rjust(_cells(title)) for title in titles)
        lines.append([name, side.label(link) if side.failed[link] else (text, side.grade(link))])
    return lines if rows else []


def verdict(frame: Frame, link: int, width: int) -> tuple[Lines, Lines]:
    """Its claims, and their evidence."""
    if not frame.verdict:
        return [[("Judging…", palette.DIM)]], []
    run, sides, hop = frame.run, link_words.sides(frame, link), frame.run.index.links[link]
    own = [one for one in frame.suspects if any(flow.slot in one.slots for _, flow in sides)]
    parts = {part.name for part in _parts(frame, hop.flows, hop.src, hop.dst)}
    parts |= {run.hosts[hop.src], run.hosts[hop.dst]}
    near = [one for one in frame.suspects if one.name in parts and one not in own]
    claims: Lines = []
    if not own and any(not math.isnan(side.expected[link]) for side, _ in sides):
        claims = _wrapped(f"✓ Judged against its peers, and not blamed{' so far' * frame.verdict.so_far}.", width)
    elif not own:
        claims = _wrapped("? Not judged against peers.", width, palette.DIM)
    for suspect in [*own, *near][:_MOST_SUSPECTS]:
        lead = "✗ " if suspect in own else "✗ At one end: "
        claims += _wrapped(f"{lead}{verdict_words.claim(run, suspect)}.", width, palette.BAD)
    sentences = [text for suspect in own[:_MOST_SUSPECTS] for text in verdict_words.details(suspect)]
    return claims, [line for text in sentences for line in _wrapped(text, width)]


def telemetry(frame: Frame, link: int, gauges: Gauges, width: int) -> Lines:
    run, hop = frame.run, frame.run.index.links[link]
    hosts = {nic.name: rank.host for rank in _ranks(frame, hop.src, hop.dst) for nic in rank.nics}
    parts = _parts(frame, hop.flows, hop.src, hop.dst)
    names = [f"{part.name} {keep_end(hosts.get(part.name) or run.hosts[part.name], 20)}" for part in parts]
    lines: Lines = []
    for part, name in zip(parts, names, strict=True):
        lead = name.ljust(max(map(len, names)) + 2)
        first, *rest = _wrapped("  ".join(_readings(part, gauges)) or "no telemetry", width - len(lead))
        if troubles := gauges.troubles(part):
            rest += _wrapped(f"▲ {', '.join(troubles)}", width - len(lead), palette.WARNING)
        lines += [[(lead, palette.STRONG), *first], *([(" " * len(lead), palette.TEXT), *line] for line in rest)]
    return lines


def _ranks(frame: Frame, *ends: str) -> list[Rank]:
    numbers = {frame.run.devices[end].rank for end in ends}
    return [rank for rank in frame.run.header.ranks if rank.rank in numbers]


def _parts(frame: Frame, flows: list[Flow], *ends: str) -> list[Device | Nic]:
    used = {name for flow in flows for name in (flow.transfer.src_nic, flow.transfer.dst_nic)}
    nics = [nic for rank in _ranks(frame, *ends) for nic in rank.nics if nic.name in used]
    return [*(frame.run.devices[end] for end in dict.fromkeys(ends)), *nics]


def _readings(part: Device | Nic, gauges: Gauges) -> list[str]:
    found = [
        form.format(value) for kind, form in _READINGS.items() if (value := gauges.value(part.name, kind)) is not None
    ]
    if isinstance(part, Nic):
        found.append(state := gauges.state(part))
        # A port that is down still shows some rate.
        found += [f"{gbit:g} Gbit/s"] if (gbit := gauges.gbit(part)) and state == "ACTIVE" else []
    return found + ([f"PCIe {pcie.speed:g} GT/s x{pcie.width}"] if (pcie := gauges.link(part)) else [])


def _figures(frame: Frame, side: Side, link: int) -> dict[str, str]:
    average, usual, baseline = side.avg[link], side.usual[link], side.baseline[link]
    row = {"avg": figure(average), "peers": figure(usual), "vs peers": format_change(change(average, usual))}
    if frame.verdict and frame.verdict.comparison:
        row |= {"baseline": figure(baseline), "change": format_change(change(average, baseline))}
    row |= {"min": figure(side.min[link]), "max": figure(side.max[link])}
    if frame.moving and not side.is_latency[link]:
        row["now"] = figure(side.shown[link])
    imported = frame.run.header.imported
    return row | {"iterations": "N/A" if imported and not imported.counted else f"{side.samples[link]:,.0f}"}


def _cells(title: str) -> int:
    return max(len(title) + 2, _FIGURE_WIDTH)


def _wrapped(text: str, width: int, style: Style = palette.TEXT) -> Lines:
    return [[(line, style)] for line in textwrap.wrap(text, max(width, 12), break_on_hyphens=False)]
