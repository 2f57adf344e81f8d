"""Results: a value for each metric and node."""

import json
import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbtui.errors import Status, UsageError
from tbtui.record.totals import Floats

# A metric that is 1 where a benchmark calls its own run invalid.
INVALID_RUN = "invalid_run"
_RANKS = re.compile(r"\br[0-9]+\b")
_MOST_CELLS = 200_000_000
_WORST_CODES_FIRST = (Status.FAILED, Status.BROKE_OFF, None, Status.DONE)


def benchmark_of(name: str) -> str:
    """The text before the first colon or slash, of a metric or of a pattern."""
    return name.partition("/")[0].partition(":")[0]


@dataclass
class Results:
    nodes: list[str]
    # Where each node's line came from.
    origins: list[str]
    # In the order in which they were first seen.
    metrics: list[str]
    # A row per metric; NaN where a value is missing or is text.
    values: Floats
    # The metrics whose values were all JSON integers (int) or all booleans (bool).
    kinds: dict[int, type] = field(default_factory=dict)
    texts: dict[int, dict[int, str]] = field(default_factory=dict)
    # By metric, the nodes that were never meant to have it.
    excused: dict[int, list[int]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @cached_property
    def by_benchmark(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for metric, name in enumerate(self.metrics):
            if "/" in name:
                found[benchmark_of(name)].append(metric)
        return dict(found)

    def is_integral(self, metric: int) -> bool:
        return self.kinds.get(metric) is int and not np.isnan(self.values[metric]).any()

    def missing(self, metrics: list[int], text_is_a_value: bool) -> NDArray[np.bool_]:
        """A row per metric: the nodes that should have a value, and have none. Among numbers, text is none."""
        missing = np.isnan(self.values[metrics])
        for row, metric in enumerate(metrics):
            if text_is_a_value and metric in self.texts and missing[row].all():
                missing[row, list(self.texts[metric])] = False
            if metric in self.excused:
                missing[row, self.excused[metric]] = False
        return missing

    def row(self, node: int) -> list[Any]:
        """A node's values as they were in the file, with None for those missing."""
        row: list[Any] = [None if value != value else value for value in self.values[:, node].tolist()]
        for metric, kind in self.kinds.items():
            if row[metric] is not None:
                row[metric] = kind(row[metric])
        for metric, texts in self.texts.items():
            row[metric] = texts.get(node, row[metric])
        return row


class ResultsBuilder:
    """Takes a node's line at a time, and keeps only its numbers."""

    def __init__(self) -> None:
        self.notices: list[str] = []
        # Nodes that stand for one file, since it names no host. They cannot have what other files hold.
        self.placeholders: set[str] = set()
        self._nodes: list[str] = []
        self._origins: list[str] = []
        self._numbers: dict[str, int] = {}
        self._lines: list[tuple[int, NDArray[np.intp], Floats]] = []
        self._kinds: dict[int, type] = {}
        self._texts: dict[int, dict[int, str]] = defaultdict(dict)
        # By the name of a node, its latest line. By its number, the metrics of the lines that were joined.
        self._latest: dict[str, int] = {}
        self._joined: dict[int, set[int]] = {}
        self._excused: dict[str, list[int]] = defaultdict(list)
        self._codes: dict[tuple[int, str], int | None] = {}
        self._file_starts_at = 0
        # Lines of a file nearly always have the same keys, so these are worked out once.
        self._names: list[str] = []
        self._columns = np.arange(0)
        self._not_floats: list[int] = []

    def begin_file(self) -> None:
        self._file_starts_at = len(self._lines)

    def add(
        self, node: str, line: dict[str, Any], origin: str, excused: Iterable[str] = (), codes: Collection[str] = ()
    ) -> None:
        """`codes` are return codes that parts of one benchmark have in common. Of a node's, the worst stands."""
        names, values = list(line), list(line.values())
        if names != self._names:
            self._learn(names, values)
        for position in self._not_floats:
            metric = int(self._columns[position])
            if values[position] is not None and type(values[position]) is not self._kinds.get(metric):
                self._kinds.pop(metric, None)

        number = self._node_number(node, origin, [self._numbers[name] for name in codes])
        for name in codes:
            worst = min(line[name], self._codes.get((number, name), 0), key=_WORST_CODES_FIRST.index)
            self._codes[number, name] = values[names.index(name)] = worst
        try:
            numbers = array("d", values)
        except (TypeError, OverflowError):
            plain = enumerate(values)
            numbers = array("d", [v if type(v) is float else self._as_number(number, at, v) for at, v in plain])
        for name in excused:
            self._excused[name].append(number)
        self._latest[node] = len(self._lines)
        self._lines.append((number, self._columns, np.frombuffer(numbers)))
        if len(self._nodes) * len(self._numbers) > _MOST_CELLS:
            raise UsageError(f"{origin}: nodes times metrics is over {_MOST_CELLS:,}. Split the data.")

    def finish(self) -> Results:
        values = np.full((len(self._numbers), len(self._nodes)), np.nan)
        for node, columns, numbers in self._lines:
            values[columns, node] = numbers
        metrics = list(self._numbers)
        if self.placeholders:
            self._excuse_placeholders(metrics)
        excused = {self._numbers[name]: nodes for name, nodes in self._excused.items()}
        return Results(
            self._nodes, self._origins, metrics, values, self._kinds, dict(self._texts), excused, self.notices
        )

    def _excuse_placeholders(self, metrics: list[str]) -> None:
        """From other benchmarks than their own. One with fewer ranks than its like is the same benchmark."""
        benchmarks = np.unique([_RANKS.sub("", name.partition("/")[0]) for name in metrics], return_inverse=True)[1]
        has = np.zeros((benchmarks.max() + 1, len(self._nodes)), dtype=bool)
        for node, columns, _ in self._lines:
            has[benchmarks[columns], node] = True
        lacking = [np.flatnonzero(row).tolist() for row in ~has & [node in self.placeholders for node in self._nodes]]
        for name, benchmark in zip(metrics, benchmarks.tolist(), strict=True):
            if lacking[benchmark]:
                self._excused[name] += lacking[benchmark]

    def _learn(self, names: list[str], values: list[Any]) -> None:
        if not self._numbers.keys() >= set(names):
            for name, value in zip(names, values, strict=True):
                if name not in self._numbers:
                    if type(value) in (int, bool):
                        self._kinds[len(self._numbers)] = type(value)
                    self._numbers[name] = len(self._numbers)
        self._names = names
        self._columns = np.fromiter(map(self._numbers.__getitem__, names), np.intp, len(names))
        self._not_floats = [at for at, metric in enumerate(self._columns.tolist()) if metric in self._kinds]

    def _node_number(self, node: str, origin: str, shared: list[int]) -> int:
        """Other metrics of a node from an earlier file join its line. Any other line is a sample of its own."""
        if (latest := self._latest.get(node, self._file_starts_at)) < self._file_starts_at:
            number, columns, _ = self._lines[latest]
            taken = self._joined.pop(number, None) or set(columns.tolist())
            if taken.intersection(own := self._columns.tolist()).issubset(shared):
                taken.update(own)
                self._joined[number] = taken
                return number
        self._nodes.append(node)
        self._origins.append(origin)
        return len(self._nodes) - 1

    def _as_number(self, node: int, position: int, value: Any) -> float:
        if isinstance(value, int) and value.bit_length() < 1000:
            return value
        if value is not None:
            text = value if isinstance(value, str) else json.dumps(value)
            self._texts[int(self._columns[position])][node] = text
        return np.nan
