"""The figures of one round's table: each executor, its transfers and their iterations, and the aggregate."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tbtui.record.events import Transfer
from tbtui.record.links import Flow
from tbtui.record.run import RoundState, Run
from tbtui.record.totals import NO_SLOT, Floats, Rates
from tbtui.report.figures import FAULT_LABELS, mark, spread
from tbtui.report.notation import Notation

# In the order of the table.
_EXECUTORS = {"CPU": "CPU", "GFX": "GPU", "DMA": "DMA", "NIC": "NIC"}
EXECUTOR, TRANSFER, PING_PONG, AGGREGATE = "Executor", "Transfer", "PingPong", "Aggregate (CPU)"


class Row(NamedTuple):
    """NaN was not measured, and None does not apply."""

    # One of the four above, or the name of an iteration or a statistic.
    kind: str
    gbps: float | None
    ms: float
    bytes: int | None = None
    flow: Flow | None = None
    executor: str = ""
    host: str = ""
    sum_gbps: float | None = None
    overhead_ms: float | None = None
    lap_us: float | None = None
    # Stands in place of the figures.
    fault: str | None = None
    mark: str = ""


class Rows:
    def __init__(self, run: Run, rates: Rates) -> None:
        self._run = run
        self._rates = rates
        self._several_ranks = len(run.header.ranks) > 1
        self.notation = Notation(run.header.ranks, self._several_ranks)
        listed = str(run.header.setting("SHOW_PERCENTILES")).split(",")
        self._percentiles = sorted({int(word) for word in listed if word.isdecimal() and len(word) < 3})
        # An imported log may have iterations and no listing.
        self._each_iteration = run.header.setting("SHOW_ITERATIONS") or not self._percentiles

    def of(self, state: RoundState) -> Iterator[Row]:
        flows, iterations = _flows(state), np.array(state.iterations)
        by_engine = defaultdict(list)
        for flow in flows:
            if not flow.transfer.laps:
                by_engine[flow.transfer.engine].append(flow)
        slots, times = state.executor_slots(), []
        for group in sorted(by_engine.values(), key=lambda group: self._place(group[0].transfer)):
            first = group[0].transfer
            rank, _, name, number = self._place(first)
            row = self._joint(EXECUTOR, slots[first.engine], group)._replace(
                executor=f"{f'Rank {rank} ' * self._several_ranks}{name} {number:02}",
                host=self._run.hosts[first.exe] * self._several_ranks,
                sum_gbps=spread(self._rates.avg[[flow.slot for flow in group if not self._run.fault(flow)]]).sum,
            )
            times += [row.ms] * bool(row.bytes)
            yield row
            for flow in group:
                yield from self._own(flow, row.executor, iterations)
        for flow in flows:
            if flow.transfer.laps:
                yield from self._own(flow, "", iterations)
        if by_engine:
            total = self._joint(AGGREGATE, state.aggregate_slot, [f for group in by_engine.values() for f in group])
            yield total._replace(overhead_ms=total.ms - float(np.max(times or math.nan)))

    def _place(self, transfer: Transfer) -> tuple[int, int, str, int]:
        kind, engine = transfer.engine
        device, order = self._run.devices[transfer.exe], [*_EXECUTORS, kind].index(kind)
        name = "MPI" if transfer.path == "mpi" else _EXECUTORS.get(kind, kind)
        return device.rank, order, name, self.notation.nic_numbers.get(engine, device.index)

    def _joint(self, kind: str, slot: int, flows: list[Flow]) -> Row:
        """A figure that includes wrong data is no figure."""
        faults = list(map(self._run.fault, flows))
        size = sum(flow.transfer.bytes for flow, fault in zip(flows, faults, strict=True) if fault != "no path")
        if "wrong data" in faults or all(faults):
            return Row(kind, math.nan, math.nan, size, fault=min(FAULT_LABELS[fault] for fault in faults if fault))
        return Row(kind, float(self._rates.avg[slot]), float(self._rates.mean_ns[slot]) / 1e6, size)

    def _own(self, flow: Flow, executor: str, iterations: Floats) -> Iterator[Row]:
        transfer, fault = flow.transfer, self._run.fault(flow)
        if transfer.partner is not None:
            fault = fault or self._run.fault(flow._replace(number=transfer.partner))

        def row(kind: str, ns: float) -> Row:
            if transfer.laps:
                return Row(kind, None, ns / 1e6, None, flow, lap_us=ns / 1e3 / transfer.laps)
            return Row(kind, transfer.bytes / ns if ns else math.nan, ns / 1e6, None, flow, executor)

        own = row(PING_PONG if transfer.laps else TRANSFER, math.nan if fault else self._rates.mean_ns[flow.slot])
        size = None if transfer.laps else transfer.bytes
        yield own._replace(bytes=size, fault=fault and FAULT_LABELS[fault], mark=mark(self._rates, flow))
        if fault or flow.slot == NO_SLOT or not len(iterations):
            return
        samples = iterations[:, flow.series]
        fastest_first = np.argsort(samples, kind="stable")[: np.count_nonzero(~np.isnan(samples))]
        if not len(ns := samples[fastest_first]):
            return
        if self._each_iteration:
            yield from (row(f"Iter {number + 1:03}", samples[number]) for number in fastest_first)
            # About the transfer's own rate, which is that of the mean duration.
            gbps = math.sqrt(np.mean((transfer.bytes / ns - transfer.bytes / ns.mean()) ** 2))
            yield row("StandardDev", ns.std())._replace(gbps=None if transfer.laps else gbps)
        for percent, value in zip(self._percentiles, np.percentile(ns, self._percentiles), strict=True):
            yield row(f"p{percent}", value)


def _flows(state: RoundState) -> list[Flow]:
    """One for each transfer, measured or not, and for the serving side of each ping-pong."""
    round_ = state.round
    measured = {s.transfer: at for at, s in enumerate(round_.series) if s.kind in ("bandwidth", "latency")}
    return [
        Flow(round_.id, number, transfer, at or 0, NO_SLOT if at is None else state.slots.start + at)
        for number, transfer in enumerate(round_.transfers)
        if transfer.partner is None or number < transfer.partner
        for at in [measured.get(number)]
    ]
