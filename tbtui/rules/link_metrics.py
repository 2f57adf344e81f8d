"""Which transfers each of a host's metrics stands for. That is worked out once for a plan."""

from collections import Counter, defaultdict
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tbtui.record.events import Transfer
from tbtui.record.links import LinkIndex, ends_of
from tbtui.record.run import Run
from tbtui.rules.metric_names import MetricNames


class LinkMetric(NamedTuple):
    group: str
    name: str
    unit: str


class LinkMetrics:
    def __init__(self, run: Run) -> None:
        names = MetricNames(run)
        self.are_rings, self.of_run = names.are_rings, names.of_run
        self._flows = [*run.index.flows, *run.index.latencies]
        self._slots = np.array([flow.slot for flow in self._flows], dtype=np.intp)
        self._laps = np.array([flow.transfer.laps or np.nan for flow in self._flows])
        # By the sending host and the metric, positions among the flows.
        members: dict[str, dict[tuple[str, str, str], list[int]]] = defaultdict(lambda: defaultdict(list))
        devices: dict[int, set[str]] = defaultdict(set)
        for position, flow in enumerate(self._flows):
            ends = ends_of(run.rounds[flow.round].round, flow.transfer)
            metric = names.group(flow), names.link(flow), "lat" if flow.transfer.laps else "bw"
            members[run.hosts[ends[0]]][metric].append(position)
            devices[flow.round].update(ends, _others(flow.transfer))
        self._members = {host: {LinkMetric(*key): at for key, at in own.items()} for host, own in members.items()}
        # By round, those that have a part in it.
        self.hosts = {number: {run.hosts[name] for name in own} for number, own in devices.items()}

    def figures(self, run: Run) -> dict[str, dict[LinkMetric, list[float]]]:
        """By host: GB/s, or µs a lap, of the transfers that have a figure and no fault."""
        rates = run.totals.rates()
        figures = np.where(self._laps > 0, rates.mean_ns[self._slots] / 1000 / self._laps, rates.avg[self._slots])
        figures[list(self._faulty(run))] = np.nan
        values, is_known = figures.tolist(), (~np.isnan(figures)).tolist()
        return {
            host: {metric: [values[at] for at in positions if is_known[at]] for metric, positions in own.items()}
            for host, own in self._members.items()
        }

    def faults(self, run: Run) -> Counter[tuple[str, str]]:
        """By a host and a fault, how many transfers with a part on the one have the other."""
        counts: Counter[tuple[str, str]] = Counter()
        for position, fault in self._faulty(run).items():
            flow = self._flows[position]
            devices = *ends_of(run.rounds[flow.round].round, flow.transfer), *_others(flow.transfer)
            counts.update({(run.hosts[name], fault) for name in devices})
        return counts

    def _faulty(self, run: Run) -> dict[int, str]:
        flows = self._flows if run.mismatches or run.links_down else []
        return {position: fault for position, flow in enumerate(flows) if (fault := run.fault(flow))}


# The snapshots of a run share its index until a round is added.
_KNOWN: WeakKeyDictionary[LinkIndex, LinkMetrics] = WeakKeyDictionary()


def link_metrics(run: Run) -> LinkMetrics:
    if run.header.endless and not run.end:
        # Its next round would outdate them.
        return LinkMetrics(run)
    return _KNOWN.get(run.index) or _KNOWN.setdefault(run.index, LinkMetrics(run))


def _others(transfer: Transfer) -> list[str]:
    """The devices that have a part in it beside its two ends."""
    more = transfer.more_src + transfer.more_dst
    return [transfer.exe, *(spot.device for spot in more)] if more else [transfer.exe]
