"""What is known of a sheet's operations at one moment."""

import warnings
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tbtui import hostlist
from tbtui.record.run import Run
from tbtui.record.tasks import group_name
from tbtui.record.totals import NO_SLOT, Floats
from tbtui.report.operations.sheets import Sheet
from tbtui.verdict.findings import Bound, Verdict
from tbtui.verdict.ring_bounds import could_be_bound


class Scores:
    """A sheet's leading figures at one moment, and what the verdict says of them."""

    def __init__(self, sheet: Sheet, run: Run, verdict: Verdict | None, latest: bool = False) -> None:
        """`latest` takes the last tick in place of the average."""
        self.sheet, self.run, self._verdict = sheet, run, verdict
        self._hosts: dict[int, str] = {}
        totals = run.totals
        self.ns = (totals.sizes / totals.latest if latest else totals.rates().mean_ns)[sheet.slots]
        tasks = run.index.tasks if run.wrong_results else []
        wrong = [task.slot for task in tasks if (task.round, task.number) in run.wrong_results]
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

    @cached_property
    def baseline(self) -> Floats | None:
        """The leading figures of the baseline, if it has any of them."""
        if not (both := self._verdict and self._verdict.comparison and self._verdict.comparison.operations):
            return None
        before = np.array([[both.get(slot, (np.nan,))[0] for slot in row] for row in self.sheet.slots.tolist()])
        return None if np.isnan(before).all() else before

    def name(self, group: int) -> str:
        return group_name(self.sheet.groups[group])

    def hosts(self, group: int) -> str:
        if group not in self._hosts:
            self._hosts[group] = hostlist.fold({self.run.hosts[device] for device in self.sheet.groups[group]})
        return self._hosts[group]

    def bound(self, group: int) -> Bound | None:
        bounds = self._verdict and could_be_bound(self.sheet.first) and self._verdict.bounds
        return bounds.get(self.sheet.groups[group]) if bounds else None

    @cached_property
    def has_bounds(self) -> bool:
        return any(map(self.bound, range(len(self.sheet.groups))))
