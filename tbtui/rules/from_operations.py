"""The metrics of collectives, sparse routines and HPCG, under SuperBench's names."""

from collections import defaultdict
from typing import Any

from tbtui.record.run import Run
from tbtui.record.tasks import Task, figures_of
from tbtui.rules.metric_names import device_numbers, marks_of

_HPCG_RATES = ("flops", "flops_per_process", "bandwidth", "bandwidth_per_process")


def tasks_by_host(run: Run) -> dict[str, dict[str, list[Task]]]:
    """And by the start of their metrics' names."""
    found: dict[str, dict[str, list[Task]]] = defaultdict(lambda: defaultdict(list))
    marks = marks_of(run)
    for task in run.index.tasks:
        benchmark, _, annotation = task.operation.benchmark.partition(":")
        annotation = "-".join(filter(None, [annotation, *marks]))
        for host in dict.fromkeys(run.hosts[name] for name in task.operation.devices):
            found[host][f"{benchmark}:{annotation}" if annotation else benchmark].append(task)
    return found


class OperationMetrics:
    def __init__(self, run: Run) -> None:
        self._run, self._numbers = run, device_numbers(run)

    def of(self, prefix: str, tasks: list[Task]) -> dict[str, Any]:
        """Where a host has a figure several times, as in two groups, the worst counts."""
        values: dict[str, list[float | None]] = defaultdict(list)
        for task in tasks:
            figures = figures_of(self._run, task)
            for name, figure in self._names(task).items():
                values[name].append(figures.get(figure))
        return {f"{prefix}/{name}": _worst(name, found) for name, found in values.items()}

    def _names(self, task: Task) -> dict[str, str]:
        """Each with the figure that it stands for."""
        operation = task.operation
        if operation.kind == "collective":
            return {f"{operation.name}_{operation.bytes}_{figure}": figure for figure in ("busbw", "algbw", "time")}
        if operation.kind == "sparse":
            return {f"{operation.name}_gflops:{self._numbers.get(operation.devices[0], 0)}": "gflops"}
        grid = task.labels.get("grid")
        where = f"_{grid}" if grid else ""
        names = {f"{operation.name}_time{where}": "time"}
        names |= {f"{operation.name}{where}_{figure}": figure for figure in _HPCG_RATES}
        return {name: figure for name, figure in names.items() if figure in operation.stated}


def _worst(name: str, values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return None if len(known) < len(values) else max(known) if "_time" in name else min(known)
