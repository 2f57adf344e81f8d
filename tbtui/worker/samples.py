"""What a rank has measured since the last tick."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbtui.engine.backend import Spans
from tbtui.engine.layout import Placed
from tbtui.record.events import Iterations, Round, Tick

_MILLION = 1_000_000


class Summary(NamedTuple):
    series: list[int]
    # Count, sum, minimum and maximum, a column a series.
    rows: NDArray[np.int64]
    # A row an iteration, if they were asked for.
    each: tuple[NDArray[np.int64], ...] = ()


class Tally:
    def __init__(self, series: list[int]) -> None:
        self._series = series
        self._start_afresh()

    def count(self, values: NDArray[np.int64], taken: NDArray[np.bool_], keep: bool) -> None:
        """A value for each series, and whether it is a sample."""
        count, total, low, high = self._rows
        np.add(count, 1, out=count, where=taken)
        np.add(total, values, out=total, where=taken)
        np.minimum(low, values, out=low, where=taken)
        np.maximum(high, values, out=high, where=taken)
        if keep:
            self._each.append(values * taken)

    def take(self) -> Summary:
        summary = Summary(self._series, self._rows * (self._rows[0] > 0), tuple(self._each))
        self._start_afresh()
        return summary

    def _start_afresh(self) -> None:
        self._rows = np.repeat([[0], [0], [np.iinfo(np.int64).max], [0]], len(self._series), axis=1)
        self._each: list[NDArray[np.int64]] = []


class Samples(Tally):
    def __init__(self, round_: Round, executed: list[Placed], times_aggregate: bool, repeats: int = 1) -> None:
        self._repeats = repeats
        self._numbers = np.array([placed.number for placed in executed], dtype=np.intp)
        rows = {placed.number: row for row, placed in enumerate(executed)}
        by_engine, by_clock = defaultdict(list), defaultdict(list)
        for row, placed in enumerate(executed):
            if not placed.transfer.laps:
                by_engine[placed.transfer.engine].append(row)
            if placed.transfer.shares_a_clock:
                by_clock[placed.exe.ordinal].append(row)
        clocks = {placed.exe.name: placed.exe.ordinal for placed in executed}

        # Each by the position of its series: the rows of the spans that it is made from.
        self._own: dict[int, int] = {}
        self._executors: dict[int, list[int]] = {}
        self._overlaps: dict[int, list[int]] = {}
        self._aggregate: list[int] = []
        for position, series in enumerate(round_.series):
            if series.kind == "aggregate":
                self._aggregate = [position] * times_aggregate
            elif series.kind == "overlap" and series.device in clocks:
                self._overlaps[position] = by_clock[clocks[series.device]]
            elif series.kind == "executor" and series.transfer in rows:
                self._executors[position] = by_engine[round_.transfers[series.transfer].engine]
            elif series.transfer in rows:
                self._own[position] = rows[series.transfer]
        super().__init__([*self._own, *self._executors, *self._aggregate, *self._overlaps])
        self._timed = np.array(list(self._own.values()), dtype=np.intp)
        self.series_of = {executed[row].number: position for position, row in self._own.items()}

    def add(self, spans: Spans, iteration_ns: int | None, down: set[int], keep: bool = False) -> None:
        """A transfer that is down has no sample. Without `iteration_ns`, neither have the sums over transfers."""
        up = ~np.isin(self._numbers, list(down)) if down else np.ones(len(spans), dtype=bool)
        sums = [_extent(spans[rows][up[rows]]) for rows in self._executors.values()]
        sums += [iteration_ns or 0] * len(self._aggregate)
        ns = np.concatenate([np.diff(spans[self._timed])[:, 0], np.array(sums, dtype=np.int64)])
        shares = np.array([overlap_ppm(spans[rows]) for rows in self._overlaps.values()], dtype=np.int64)
        values = np.concatenate([(ns + self._repeats // 2) // self._repeats, shares])
        others = [bool(iteration_ns and value) for value in sums] + [True] * len(shares)
        taken = np.concatenate([up[self._timed], np.array(others, dtype=bool)])
        self.count(values, taken, keep)


def overlap_ppm(spans: Spans) -> int:
    """For how much of the shortest copy's time all the copies were running."""
    together = max(int(spans[:, 1].min() - spans[:, 0].max()), 0)
    return together * _MILLION // max(int((spans[:, 1] - spans[:, 0]).min()), 1)


def make_tick(t: float, round_: Round, summaries: list[Summary], checks: int) -> Tick:
    count, total, low, high = _joined(round_, [(summary.series, summary.rows) for summary in summaries])
    return Tick(t, round_.id, count, total, low, high, checks)


def make_iterations(t: float, round_: Round, summaries: list[Summary]) -> Iterations:
    return Iterations(t, round_.id, _joined(round_, [(s.series, np.array(s.each)) for s in summaries]))


def _joined(round_: Round, parts: list[tuple[list[int], NDArray[np.int64]]]) -> list[list[Any]]:
    """The ranks' columns, side by side."""
    rows = np.zeros((len(parts[0][1]), len(round_.series)), dtype=np.int64)
    for series, columns in parts:
        rows[:, series] = columns
    joined: list[list[Any]] = rows.tolist()
    return joined


def _extent(spans: Spans) -> int:
    return int(spans[:, 1].max() - spans[:, 0].min()) if len(spans) else 0
