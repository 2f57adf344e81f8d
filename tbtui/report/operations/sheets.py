"""Operations side by side: groups of devices against sizes, routines or the parts of HPCG."""

import math
from collections import Counter, defaultdict
from functools import cached_property, lru_cache

import numpy as np

from tbtui.record.links import LinkIndex
from tbtui.record.tasks import Task, figures_at
from tbtui.record.totals import NO_SLOT, Floats
from tbtui.units import exact_size, plural

Group = tuple[str, ...]

# The labels in which the rounds of a sheet agree.
_SHARED = ("step", "try", "grid", "matrix")


class Sheet:
    """Operations that can be compared. Its arrays have a row for each group and a column for each point."""

    def __init__(self, tasks: list[Task]) -> None:
        self.first = first = tasks[0].operation
        self.is_collective = first.kind == "collective"
        self.leading = first.leading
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
    def sides(self) -> list[str]:
        """By point, the side of its stencil's grid. Empty if it has no stencil."""
        found = {point: str(task.labels.get("side", "")) for (_, point), task in self.tasks.items()}
        return [found[point] for point in range(len(self.points))] * any(found.values())

    @cached_property
    def figure_names(self) -> set[str]:
        """Those that some operation of it can have."""
        operations = (task.operation for task in self.tasks.values())
        return {name for operation in operations for name in operation.stated or figures_at(operation, 1)}

    def _spread(self, values: list[float], blank: float) -> Floats:
        table = np.full(self.shape, blank, dtype=np.float64)
        table[tuple(np.array(list(self.tasks)).T)] = values
        return table


@lru_cache(maxsize=4)
def sheets_of(index: LinkIndex) -> list[Sheet]:
    """What is measured again begins another sheet."""
    found: dict[object, list[Task]] = defaultdict(list)
    turns: Counter[object] = Counter()
    for task in index.tasks:
        operation = task.operation
        labels = tuple(map(task.labels.get, _SHARED))
        what = (operation.name, len(operation.devices)) if operation.kind == "collective" else operation.kind
        kind = operation.benchmark, what, labels
        turns[place := (kind, operation.devices, _point(task))] += 1
        found[kind, turns[place]].append(task)
    return [Sheet(tasks) for tasks in found.values()]


def _point(task: Task) -> int | str:
    return task.operation.bytes if task.operation.kind == "collective" else task.operation.name
