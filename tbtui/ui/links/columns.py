"""The columns of the link table, and which of them fit."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tbtui.record.totals import Floats
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Span, host_label, shorten
from tbtui.ui.links import cells
from tbtui.ui.state.facets import Facet
from tbtui.ui.state.frame import Frame, figure

GAP = 1
_WIDEST_FACET = 18
# Of a column that tells rows apart, which is among the last to go.
_NEEDED = 0.5


class Column(NamedTuple):
    name: str
    title: str
    width: int
    cell: Callable[[Frame, int, int], list[Span]]
    # A narrow table drops the columns with the highest number first.
    expendable: float = 0
    grows_to: int = 0
    right: bool = False
    values: Callable[[Frame], Floats] | None = None


def columns_for(frame: Frame) -> list[Column]:
    run, index, catalogue, plain = frame.run, frame.run.index, frame.catalogue, has_plain_rows(frame)
    hosts_width = _hosts_width(frozenset(rank.host for rank in run.header.ranks))
    link_width = max(sum(min(width, cells.WIDEST_END) for width in catalogue.end_widths) + 3, 6)
    title, meter = _rate_title(frame), cells.meter(lambda f: f.direct)
    columns = [
        Column("link", "link", link_width, cells.ends, values=lambda f: np.arange(len(f.direct.shown), dtype=float)),
        Column("hosts", "hosts", hosts_width, cells.hosts, expendable=6),
        *(_facet(frame, facet) for facet in catalogue.facets.values() if facet.varies),
        Column("path", "path", 13 if index.has_nic else 7, cells.path, expendable=5),
        Column("rate", title, max(15, len(title) + 3), meter, grows_to=50, values=lambda f: f.direct.shown),
    ]
    if catalogue.has_peers:
        expendable = 3.25 if plain else 0.75
        columns.append(Column("peers", "vs peers", 9, cells.peers, expendable, right=True, values=cells.shares))
    if frame.verdict and frame.verdict.comparison:
        columns.append(Column("baseline", "baseline", 9, cells.baseline, 0.6, right=True))
        columns.append(Column("change", "change", 8, cells.change_cell, _NEEDED, right=True, values=cells.changes))
    if index.flows:
        # Each of many rounds has few ticks.
        expendable, widest = (2, 75) if plain else (3.75, 30)
        columns.append(Column("history", "history", 9, cells.history, expendable, widest))
    columns += [_statistic(name, plain) for name in ("min", "avg", "max")]
    if index.has_nic:
        meter = cells.meter(lambda f: f.nic)
        columns.append(Column("nic", "NIC GB/s", 13, meter, grows_to=30, values=lambda f: f.nic.shown))
    return [*columns, Column("samples", "samples", 10, cells.samples, expendable=7, right=True)]


def first_sort(frame: Frame) -> str:
    """The worst first. A sweep, whose links have few peers, reads best in its own order."""
    catalogue = frame.catalogue
    if has_plain_rows(frame):
        return "avg"
    return "link" if frame.run.header.endless or 4 * len(catalogue.kinds) > len(catalogue.ends) else "peers"


def has_plain_rows(frame: Frame) -> bool:
    """All are peers and more is better, so that their figures can be compared as they stand."""
    return frame.catalogue.are_all_peers and not (frame.run.index.latencies or frame.run.header.endless)


def fit(columns: list[Column], width: int, sort_by: str) -> list[Column]:
    def spare() -> int:
        return width - sum(column.width + GAP for column in kept) + GAP

    kept = [c._replace(expendable=min(c.expendable, _NEEDED / 2)) if c.name == sort_by else c for c in columns]
    # Bars and sparklines get some room before the lesser columns do.
    while (least := max(kept[::-1], key=lambda c: c.expendable)).expendable and spare() < 10 * (least.expendable > 3):
        kept.remove(least)
    room, wanted = max(spare(), 0), sum(column.grows_to - column.width for column in kept if column.grows_to)
    share = min(room / wanted, 1)
    return [c._replace(width=c.width + int((c.grows_to - c.width) * share)) if c.grows_to else c for c in kept]


@lru_cache(maxsize=1)
def _hosts_width(hosts: frozenset[str]) -> int:
    widest = max(len(host_label(host)) for host in hosts)
    return max(widest if len(hosts) == 1 else 2 * widest + 3, 5) + 2


def _rate_title(frame: Frame) -> str:
    index = frame.run.index
    if index.latencies:
        return "GB/s or µs" if index.flows else "round trip µs"
    mixed = len(frame.catalogue.executors - {"NIC"}) > 1
    return f"{'' if mixed else index.executor + ' '}GB/s{'' if frame.moving else ' avg'}"


def _facet(frame: Frame, facet: Facet) -> Column:
    def cell(frame: Frame, link: int, width: int) -> list[Span]:
        style = palette.TEXT if expendable == _NEEDED else palette.DIM
        return [(shorten(facet.text(link), width - 1) + " ", style)]

    usual = 3 if facet.name in ("ring", "round") else 2.5 if facet.name in ("exe", "size", "SEs", "mode") else 4
    needed = facet.name in frame.catalogue.telling or (facet.name == "round" and frame.run.header.endless)
    expendable = _NEEDED if needed else usual
    title = shorten(facet.name, _WIDEST_FACET)
    width = min(max(facet.width, len(title)), _WIDEST_FACET) + 1
    right = isinstance(facet.values[-1], int)
    return Column(
        f"={facet.name}", title, width, cell, expendable, right=right, values=lambda _: facet.ranks().astype(float)
    )


def _statistic(name: str, plain: bool) -> Column:
    def values(frame: Frame) -> Floats:
        found: Floats = getattr(frame.direct, name)
        return found

    def cell(frame: Frame, link: int, width: int) -> list[Span]:
        return [(figure(values(frame)[link]), palette.TEXT if name == "avg" else palette.DIM)]

    expendable = (0 if name == "avg" else 1) if plain else 2.25 if name == "avg" else 3.5
    return Column(name, name, 6, cell, expendable, right=True, values=values)
