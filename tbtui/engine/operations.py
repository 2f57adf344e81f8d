"""What runs operations on a rank. worker/operation_visit.py warms them up, times and checks them."""

import importlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from tbtui.engine.backend import Backend
from tbtui.plan.choices import Values
from tbtui.plan.job import Job
from tbtui.record.events import Device, Operation, Round

if TYPE_CHECKING:
    from mpi4py import MPI

T = TypeVar("T")


class Crew(Protocol):
    """The ranks of a round, as worker/team.py has them. A rank that does not wait through it seems lost."""

    comm: "MPI.Intracomm"
    attend: Callable[[], None]

    def barrier(self) -> None: ...

    def exchange(self, value: T) -> list[T]: ...

    def attempt(self, step: Callable[[], T]) -> T: ...

    def meanwhile(self, work: Callable[[], T], watch: Callable[[float], None] = ...) -> T: ...

    def wait(self, done: Callable[[], bool]) -> None: ...


class Setup(NamedTuple):
    job: Job
    values: Values
    backend: Backend
    rank: int
    # Of all ranks, by name.
    devices: Mapping[str, Device]

    def seats(self, operations: list[Operation]) -> dict[str, tuple[int, int]]:
        """For each device of this rank, its operation's position and its own place in that."""
        return {
            name: (number, place)
            for number, operation in enumerate(operations)
            for place, name in enumerate(operation.devices)
            if self.devices[name].rank == self.rank
        }


class Wrong(NamedTuple):
    operation: int
    device: str
    reason: str


class Work(Protocol):
    """This rank's part in the operations of one round. All ranks of its crew call each method together."""

    def time(self, calls: int) -> dict[int, int]:
        """The ns that so many calls in a row take, by the position of each operation that this rank has a part in."""

    def wipe(self) -> None:
        """Forgets the results so far, so that check() judges only later calls."""

    def check(self) -> list[Wrong]:
        """Follows at least one time()."""


class Runner(Protocol):
    """One for each kind of operation, made from a Setup. It holds what rounds share.

    Making it allocates nothing, and raises UsageError if no round could run here.
    """

    def prepare(self, round_: Round, crew: Crew) -> Work:
        """For each visit; the Work before is not used again. UsageError skips the round, on all ranks of the crew."""

    def close(self) -> None:
        """Gives back its memory. prepare() may follow."""


def open_runner(kind: str, setup: Setup) -> Runner:
    """The kind names a module here, which has a RUNNER."""
    runner: Runner = importlib.import_module(f"tbtui.engine.{kind}").RUNNER(setup)
    return runner
