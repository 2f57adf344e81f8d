"""How every link stands over a whole run, as arrays: what a ticket and the HTML report are drawn from."""

from functools import cached_property

import numpy as np

from tbtui.record.links import Flow, Slots
from tbtui.record.run import Run
from tbtui.record.totals import Floats
from tbtui.report.figures import BLAMED
from tbtui.report.heat import heat_map
from tbtui.report.heat.heat_layers import Layers
from tbtui.report.heat.heat_map import Readings
from tbtui.report.heat.heat_scale import Scale
from tbtui.verdict.findings import Verdict


def label(readings: Readings, at: int) -> str:
    """A figure without its unit, or why there is none."""
    if readings.failed[at] or readings.no_path[at]:
        return "FAILED" if readings.failed[at] else "NO PATH"
    value = float(readings.values[at])
    digits = "N/A" if np.isnan(value) else f"{value:.{3 if value < 1 else 2 if value < 10 else 1}f}"
    return digits + BLAMED * bool(readings.blamed[at])


class Standing:
    """Its arrays have each link's direct figure, and behind those each link's NIC figure."""

    def __init__(self, run: Run, verdict: Verdict) -> None:
        self.run, self.verdict = run, verdict
        self.count = count = len(run.index.links)
        self.layers = [(layer, heat_map.averages(run, layer, verdict)) for layer in Layers(run).follow(run)]
        figures, flags = np.full((2, 2 * count), np.nan), np.zeros((3, 2 * count), dtype=bool)
        self.readings = Readings(*figures, *flags)
        self.exists, self.is_latency = np.zeros((2, 2 * count), dtype=bool)
        for layer, readings in self.layers:
            places = layer.links + count * layer.kind.beside
            self.exists[places], self.is_latency[places] = True, layer.kind.is_latency
            for whole, part in zip(self.readings, readings, strict=True):
                whole[places] = part

    @cached_property
    def heat(self) -> Floats:
        return Scale().heat(self.readings.values, self.readings.shares)

    @cached_property
    def gravity(self) -> Floats:
        return np.where(self.exists, self.readings.gravity(self.heat), -np.inf)

    @cached_property
    def worst_first(self) -> Slots:
        """Of those with a figure or a fault. Without peers to go by, the slower comes first."""
        values = self.readings.values
        order = np.lexsort((np.where(self.is_latency, -values, values), -self.gravity))
        return order[(~np.isnan(values) | self.readings.failed)[order]]

    def flow(self, at: int) -> Flow:
        link = self.run.index.links[at % self.count]
        flow = link.direct if at < self.count else link.nic
        assert flow
        return flow

    def figure(self, at: int) -> str:
        unit = "" if np.isnan(self.readings.values[at]) else " µs" if self.is_latency[at] else " GB/s"
        return label(self.readings, at).removesuffix(BLAMED) + unit
