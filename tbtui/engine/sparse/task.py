"""A routine that is ready to be called on one device, and the check of its result."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np

from tbtui.engine.operations import Crew
from tbtui.engine.sparse.problems import Problem
from tbtui.record.events import Device

Call = Callable[[], object]
# Of the result's largest entry. Rounding stays far below it, whatever the order of a sum.
_TOLERANCE = 1e-9


class Platform(Protocol):
    """The CPU, or the GPUs."""

    def use(self, device: Device) -> AbstractContextManager[object]:
        """Makes it the current device."""

    def place(self, operand: Any) -> Any:
        """A copy of a dense array or a sparse matrix on the current device."""

    def prepare(self, routine: str, operands: SimpleNamespace) -> Call:
        """Does what is not to be timed. The call leaves its results among the operands."""

    def time(self, tasks: list["Task"], calls: int, crew: Crew) -> list[int]:
        """For each, the ns of so many calls in a row."""

    def free_bytes(self, device: Device) -> int: ...

    def release(self, devices: list[Device]) -> None:
        """Gives back the memory of tasks that are gone."""


class Task:
    """It uses only what NumPy's and CuPy's arrays have in common, so results are compared where they lie."""

    def __init__(self, routine: str, problem: Problem, platform: Platform, device: Device) -> None:
        self.device, self._platform, place = device, platform, platform.place
        with platform.use(device):
            self.operands = SimpleNamespace(**{name: place(operand) for name, operand in problem.operands.items()})
            self._expected = {name: place(values) for name, values in problem.expected.items()}
            self._start = {name: place(problem.operands[name]) for name in problem.expected if problem.accumulates}
            self._probe = None if problem.probe is None else place(problem.probe)
            self.call = platform.prepare(routine, self.operands)

    def wipe(self) -> None:
        """So that no earlier call's result can pass for the next one's."""
        with self._platform.use(self.device):
            for name in self._expected.keys() & vars(self.operands).keys():
                result = getattr(self.operands, name)
                (result if self._probe is None else result.data)[...] = self._start.get(name, 0)

    def check(self) -> str | None:
        """What is wrong with the last call's result. One that accumulates is called once more, from its start."""
        with self._platform.use(self.device):
            if self._start:
                self.wipe()
                self.call()
            return "; ".join(fault for name in self._expected if (fault := self._fault(name))) or None

    def _fault(self, name: str) -> str | None:
        found, expected = getattr(self.operands, name), self._expected[name].ravel()
        found = (found if self._probe is None else found @ self._probe).ravel()
        # NaN is never close.
        wrong = np.flatnonzero(~(abs(found - expected) <= _TOLERANCE * abs(expected).max()))
        if not len(wrong):
            return None
        first, parts = int(wrong[0]), "entries" if self._probe is None else "rows"
        return (
            f"{name} differs from SciPy's in {len(wrong):,} of {len(expected):,} {parts}, "
            f"first at {first:,} ({float(found[first]):.12g} for {float(expected[first]):.12g})"
        )
