"""A row for each round of a search."""

from collections.abc import Iterator

import numpy as np

from tbtui.record import steps
from tbtui.record.run import Run
from tbtui.record.totals import Rates
from tbtui.report import ticket
from tbtui.report.figures import sound, spread
from tbtui.report.layouts import Layout
from tbtui.report.tables.boxes import boxed
from tbtui.units import format_rate


def _tables(run: Run, rates: Rates) -> Iterator[str]:
    rows = [["Round", "Step", "Try", "Transfers", "Min GB/s", "Avg GB/s", "Max GB/s", "Failed"]]
    flows: dict[int, list[tuple[float, bool]]] = {number: [] for number in run.rounds}
    for flow in run.index.flows:
        flows[flow.round].append((sound(run, rates.avg, flow), run.fault(flow) is not None))
    for number, own in flows.items():
        round_, figures = run.rounds[number].round, spread(np.array([gbps for gbps, _ in own]))
        attempt = "follow-up" if steps.attempt(round_) == steps.FOLLOW_UP else "first"
        counts = f"{len(own):,}", f"{sum(failed for _, failed in own):,}"
        rows.append(
            [
                str(number + 1),
                steps.step(round_),
                attempt,
                counts[0],
                *(format_rate(gbps, 3) for gbps in figures[:3]),
                counts[1],
            ]
        )
    return boxed(run.header, rows, left=(1, 2))


LAYOUT = Layout("Locate", _tables, conclusion=ticket.conclusion)
