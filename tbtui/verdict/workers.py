"""A run's operations as arrays: who does each, and which are peers."""

from collections import Counter
from collections.abc import Hashable, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tbtui.record.operations import Operation
from tbtui.record.run import Run
from tbtui.record.tasks import figures_at
from tbtui.record.totals import Floats
from tbtui.verdict.fabric import Fabric, Mask, Numbering, wiring
from tbtui.verdict.figures import BRIEFEST_NS, steady

# Why an operation says nothing of its devices. The first is for those that do.
EXCUSES = ("", "on CPU stand-ins", "on a GPU that devices share")
_NO_EXCUSE, _STAND_INS, _SHARED_GPU = range(len(EXCUSES))
# A sparse routine that moves less shows how fast the host starts it, however long it takes.
_LEAST_BYTES = 2**25


class Timings(NamedTuple):
    """By task."""

    gbps: Floats
    # Its busbw or GFLOP/s.
    figure: Floats
    wrong: Mask
    measured: Mask
    brief: Mask
    # The logarithms of `gbps` and of `figure` without the slowest iteration. NaN if that says nothing of a device.
    logs: Floats
    level: Floats
    doubt: Floats


class Workers:
    """An entry for each of the run's tasks. A worker is a device, or the group that does a collective."""

    def __init__(self, run: Run, fabric: Fabric, switches: Mapping[str, str]) -> None:
        self.tasks = run.index.tasks
        self._run, self._seats, self._switches = run, fabric.seats, switches
        self._folded = run.header.folded
        workers: Numbering[tuple[str, ...]] = Numbering()
        builds: Numbering[Hashable] = Numbering()
        peers: Numbering[Hashable] = Numbering()
        own = [workers[task.operation.devices] for task in self.tasks]
        self.devices = list(workers)
        # By worker. Those of one build are alike.
        self.build = np.array([builds[self._build(devices)] for devices in self.devices], dtype=np.intp)
        self.worker = np.array(own, dtype=np.intp)
        self.slots = np.array([task.slot for task in self.tasks], dtype=np.intp)
        self.excuse = np.array([self._excuse(devices) for devices in self.devices], dtype=np.intp)[self.worker]
        self.small = np.array([_is_small(task.operation) for task in self.tasks], dtype=bool)
        keys = zip(self.tasks, self.build[self.worker].tolist(), strict=True)
        self.peers = np.array([peers[t.round, work_of(t.operation), build] for t, build in keys], dtype=np.intp)
        operations = [task.operation for task in self.tasks]
        self._stated = np.array([one.stated.get(one.leading, np.nan) for one in operations])
        self._in_a_ns = np.array([figures_at(one, 1).get(one.leading, np.nan) for one in operations])

    def timings(self, run: Run) -> Timings:
        rates = run.totals.rates()
        ns, gbps = rates.mean_ns[self.slots], rates.avg[self.slots]
        wrong = np.array([(task.round, task.number) in run.wrong_results for task in self.tasks], dtype=bool)
        measured, brief = (ns > 0) & ~wrong, (ns < BRIEFEST_NS) | self.small
        logs, doubt = steady(rates, self.slots)
        logs[~measured | brief | (self.excuse > 0)] = np.nan
        figure = np.where(wrong, np.nan, np.where(np.isnan(self._stated), self._in_a_ns / ns, self._stated))
        level = logs + np.log(np.where(figure > 0, figure, np.nan) / gbps)
        return Timings(gbps, figure, wrong, measured, brief, logs, level, doubt)

    def hosts(self, devices: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._run.hosts[name] for name in devices))

    def _build(self, names: tuple[str, ...]) -> Hashable:
        """The models, and how they lie in hosts and behind switches."""
        run, within_hosts = self._run, []
        by_host: dict[str, list[str]] = {}
        for name in names:
            by_host.setdefault(run.hosts[name], []).append(name)
        for own in by_host.values():
            # Packages, hives and sockets hold a power of two of neighbouring GPUs.
            seats = tuple(sorted(self._seats[name] ^ self._seats[own[0]] for name in own))
            links = Counter(wiring(run.devices[one], run.devices[other]) for one, other in combinations(own, 2))
            models = frozenset((run.devices[name].model, run.devices[name].compute_units) for name in own)
            within_hosts.append((seats, frozenset(links.items()), models))
        leaves = sorted(Counter(map(self._switches.get, by_host)).values())
        return frozenset(Counter(within_hosts).items()), tuple(leaves)

    def _excuse(self, names: tuple[str, ...]) -> int:
        """Between hosts, stand-ins load a real network."""
        if self._run.header.backend == "cpu":
            return _STAND_INS if len(self.hosts(names)) == 1 else _NO_EXCUSE
        return _SHARED_GPU if self._folded else _NO_EXCUSE


def _is_small(operation: Operation) -> bool:
    return operation.kind == "sparse" and 0 < operation.bytes < _LEAST_BYTES


def work_of(operation: Operation) -> Hashable:
    return operation.benchmark, operation.name, operation.library, operation.bytes, operation.flops
