"""A row for each GPU, with the figures of its best setting."""

import math
from collections import defaultdict
from collections.abc import Iterator

from tbtui.record.links import Flow
from tbtui.record.run import Run
from tbtui.record.totals import Floats, Rates
from tbtui.report import figures
from tbtui.report.layouts import Layout
from tbtui.report.tables.boxes import boxed
from tbtui.units import format_size

_WORD_BYTES = 4


def _banner(run: Run) -> Iterator[str]:
    for flow in run.index.flows[:1]:
        yield f"Each GPU reads {format_size(flow.transfer.bytes)} of its own memory an iteration."


def _tables(run: Run, rates: Rates) -> Iterator[str]:
    by_gpu = defaultdict(list)
    for flow in run.index.flows:
        device = run.devices[flow.transfer.exe]
        by_gpu[device.rank, device.index].append(flow)
    statistics = rates.max, rates.avg, rates.min
    criteria: dict[int | str | None, Floats] = {1: rates.avg, 2: rates.min}
    criterion = criteria.get(run.header.setting("CRITERIA"), rates.max)

    def merit(flow: Flow) -> tuple[bool, float]:
        # A fault goes first: a GPU that gave wrong data once has no rate to show.
        gbps = float(criterion[flow.slot])
        return bool(run.fault(flow)), -1 if math.isnan(gbps) else gbps

    extra = bool(run.header.setting("SHOW_EXTRA"))
    rows = [["Rank", "GPU", "MaxBw (GB/s)", "AvgBw (GB/s)", "MinBw (GB/s)"]]
    rows[0] += ["#SE", "Blocksize", "Unroll", "EBytes", "Non-temporal"] * extra
    for place in sorted(by_gpu):
        top = max(by_gpu[place], key=merit)
        cells = (figures.cell(run, statistic, top) + figures.mark(rates, top) for statistic in statistics)
        rows.append([*map(str, place), *cells])
        if extra and rates.samples[top.slot]:
            rows[-1] += _setting(run, top)
    return boxed(run.header, rows)


def _setting(run: Run, flow: Flow) -> list[str]:
    labels = run.rounds[flow.round].round.labels
    words = labels.get("word_size")
    setting = (
        flow.transfer.sub_execs,
        labels.get("block_size"),
        labels.get("unroll"),
        words * _WORD_BYTES if isinstance(words, int) else None,
        labels.get("temporal"),
    )
    return ["N/A" if value is None else str(value) for value in setting]


LAYOUT = Layout("HBM Bandwidth", _tables, _banner)
