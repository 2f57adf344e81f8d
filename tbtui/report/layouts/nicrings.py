"""A column for each ring of NICs, and a row for each rank that sends."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tbtui.record.links import RingLinks
from tbtui.record.parts import is_gpu, local_name
from tbtui.record.run import Run
from tbtui.record.totals import Floats, Rates
from tbtui.report.figures import cell, hanging, mark, sound, spread
from tbtui.report.layouts import Layout
from tbtui.report.tables import ring_tables
from tbtui.report.tables.boxes import boxed
from tbtui.units import format_rate

_STATISTICS = ("MAX", "AVG", "MIN")


def _table(run: Run, rates: Rates, rings: list[RingLinks]) -> Iterator[str]:
    hops = [[run.index.links[hop] for hop in ring.hops] for ring in rings]
    senders = [[run.devices[link.src].rank for link in links] for links in hops]
    if not hops or any(ranks != senders[0] for ranks in senders):
        # A user's preset may give this layout to other rings.
        yield from ring_tables.column_per_ring(run, rates, rings)
        return
    gbps = np.array([[sound(run, rates.avg, link.direct) for link in links] for links in hops])
    columns = [
        ["", "Rank", *map(str, senders[0]), *_STATISTICS],
        ["", "Name", *(run.hosts[link.src] for link in hops[0]), *["(GB/s)"] * len(_STATISTICS)],
    ]
    for links, figures in zip(hops, gbps, strict=True):
        first = links[0]
        nic = first.direct and first.direct.transfer.src_nic
        device = f"{'GPU' if is_gpu(first.src) else 'CPU'} {run.devices[first.src].index:02}"
        cells = [cell(run, rates.avg, link.direct) + mark(rates, link.direct) for link in links]
        columns.append([device, local_name(nic) if nic else "by MPI", *hanging(cells + _statistics(figures))])
    totals = np.array([spread(row).sum for row in gbps.T])
    columns.append(["TOTAL", "(GB/s)", *map(format_rate, totals), *_statistics(totals)])
    yield from boxed(run.header, list(zip(*columns, strict=True)), rules_before=(2, 2 + len(totals)), left=(1,))


def _statistics(gbps: Floats) -> list[str]:
    return [format_rate(getattr(spread(gbps), name.lower())) for name in _STATISTICS]


LAYOUT = Layout("NIC Rings", partial(ring_tables.by_round, _table), partial(ring_tables.banner, "Rings"))
