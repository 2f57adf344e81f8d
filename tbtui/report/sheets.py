"""Operations side by side: groups of devices against sizes, routines or the parts of HPCG."""

import math
import warnings
from collections import Counter, defaultdict
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from tbtui import hostlist
from tbtui.record.links import LinkIndex
from tbtui.record.run import Run
from tbtui.record.tasks import Task, figures_at
from tbtui.record.totals import NO_SLOT, Floats
from tbtui.units import exact_size, plural
from tbtui.verdict.findings import Bound, Verdict
from tbtui.verdict.ring_bounds import could_be_bound

Group = tuple[str, ...]

_LEADING = {"collective": "busbw", "sparse": "gflops", "hpcg": "flops"}
_OF_A_POINT = ("size", "routine", "part")


class Sheet:
    """Operations that can be compared. Its arrays have a row for each group and a column for each point."""

    def __init__(self, tasks: list[Task]) -> None:
        self.first = first = tasks[0].operation
        self.is_collective = first.kind == "collective"
        # One device sends nothing, so its busbw is always 0.
        self.leading = "algbw" if self.is_collective and len(first.devices) == 1 else _LEADING[first.kind]
        self.groups: list[Group] = list(dict.fromkeys(task.operation.devices for task in tasks))
        points = list(dict.fromkeys(map(_point, tasks)))
        self.points = sorted(points) if self.is_collective else points
        self.labels = [exact_size(point) if isinstance(point, int) and point else str(point) for point in self.points]
        rows, columns = ({key: at for at, key in enumerate(keys)} for keys in (self.groups, self.points))
        self.tasks = {(rows[task.operation.devices], columns[_point(task)]): task for task in tasks}
        self.shape = len(rows), len(columns)
        self.slots = self._spread([task.slot for task in tasks], NO_SLOT).astype(np.intp)
        # The leading figure of a call that takes 1 ns.
        self.work = self._spread([figures_at(t.operation, 1).get(self.leading, math.nan) for t in tasks], math.nan)
        self.stated = self._spread([task.operation.stated.get(self.leading, math.nan) for task in tasks], math.nan)
        self.is_stated = any(task.operation.stated for task in tasks)
        self._labels = tasks[0].labels

    @property
    def title(self) -> str:
        first = self.first
        if first.kind == "sparse":
            what = "Sparse routines"
        elif self.is_collective:
            what = f"{first.name} by {first.library} on {plural(len(first.devices), 'device')}"
        else:
            what = f"{first.library} on {plural(len(first.devices), 'device')}"
        labels = self._labels
        notes = [str(labels[name]) for name in ("grid", "matrix") if name in labels]
        notes += [word for word in ("graph", "pcie") if f"-{word}" in first.benchmark]
        notes += ["second try"] * (labels.get("try") == 2)
        return ", ".join([what, *notes])

    @property
    def group_noun(self) -> str:
        return "device" if self.first.kind == "sparse" else "group"

    @property
    def point_noun(self) -> str:
        return "size" if self.is_collective else "routine" if self.first.kind == "sparse" else "part"

    @cached_property
    def libraries(self) -> list[str]:
        """By point."""
        found: list[dict[str, None]] = [{} for _ in self.points]
        for (_, point), task in self.tasks.items():
            found[point][task.operation.library] = None
        return ["/".join(names) for names in found]

    @cached_property
    def figure_names(self) -> set[str]:
        """Those that some operation of it can have."""
        operations = (task.operation for task in self.tasks.values())
        return {name for operation in operations for name in operation.stated or figures_at(operation, 1)}

    def _spread(self, values: list[float], blank: float) -> Floats:
        table = np.full(self.shape, blank, dtype=np.float64)
        table[tuple(np.array(list(self.tasks)).T)] = values
        return table


class Scores:
    """A sheet's leading figures at one moment, and what the verdict says of them."""

    def __init__(self, sheet: Sheet, run: Run, verdict: Verdict | None, latest: bool = False) -> None:
        """`latest` takes the last tick in place of the average."""
        self.sheet, self.run, self._verdict = sheet, run, verdict
        totals = run.totals
        self.ns = (totals.sizes / totals.latest if latest else totals.rates().mean_ns)[sheet.slots]
        wrong = [task.slot for task in run.index.tasks if (task.round, task.number) in run.wrong_results]
        self.failed: NDArray[np.bool_] = np.isin(sheet.slots, wrong) & (sheet.slots != NO_SLOT)
        self.values = np.where(self.failed, np.nan, sheet.stated if sheet.is_stated else sheet.work / self.ns)
        # The verdict may be older than the latest rounds.
        blamed = np.append(verdict.blamed if verdict else (), -1).astype(np.intp)
        self.suspects = blamed[np.minimum(sheet.slots, len(blamed) - 1)]
        self.blamed: NDArray[np.bool_] = (self.suspects >= 0) & ~self.failed

    @cached_property
    def medians(self) -> Floats:
        """By point. NaN until two groups are measured."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            return np.where((~np.isnan(self.values)).sum(axis=0) > 1, np.nanmedian(self.values, axis=0), np.nan)

    @cached_property
    def shares(self) -> Floats:
        """Of the median."""
        return self.values / np.where(self.medians > 0, self.medians, np.nan)

    @cached_property
    def is_odd(self) -> NDArray[np.bool_]:
        """By group."""
        return np.asarray((self.blamed | self.failed).any(axis=1))

    @cached_property
    def odd_first(self) -> list[int]:
        return [int(group) for group in np.argsort(~self.is_odd, kind="stable")]

    def name(self, group: int) -> str:
        """Its first and its last device, and its second if that is not the next."""
        devices = self.sheet.groups[group]
        if len(devices) <= 2:
            return ",".join(devices)
        skips = self._positions.get(devices[1]) != self._positions.get(devices[0], 0) + 1
        return f"{','.join(devices[: 1 + skips])}..{devices[-1]}"

    def hosts(self, group: int) -> str:
        return hostlist.fold({self.run.hosts[device] for device in self.sheet.groups[group]})

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {device.name: at for at, device in enumerate(self.run.header.devices)}

    def bound(self, group: int) -> Bound | None:
        bounds = self._verdict and could_be_bound(self.sheet.first) and self._verdict.bounds
        return bounds.get(self.sheet.groups[group]) if bounds else None

    @cached_property
    def has_bounds(self) -> bool:
        return any(map(self.bound, range(len(self.sheet.groups))))


@lru_cache(maxsize=4)
def sheets_of(index: LinkIndex) -> list[Sheet]:
    """What is measured again begins another sheet."""
    found: dict[object, list[Task]] = defaultdict(list)
    turns: Counter[object] = Counter()
    for task in index.tasks:
        operation = task.operation
        labels = tuple(item for item in task.labels.items() if item[0] not in _OF_A_POINT)
        what = (operation.name, len(operation.devices)) if operation.kind == "collective" else operation.kind
        kind = operation.benchmark, what, labels
        turns[place := (kind, operation.devices, _point(task))] += 1
        found[kind, turns[place]].append(task)
    return [Sheet(tasks) for tasks in found.values()]


def _point(task: Task) -> int | str:
    return task.operation.bytes if task.operation.kind == "collective" else task.operation.name
