"""What a library of collectives is asked to do."""

from typing import NamedTuple, Protocol

from tbtui.engine.backend import Buffer
from tbtui.engine.operations import Crew
from tbtui.errors import StuckError
from tbtui.record.events import Operation


class Member(NamedTuple):
    """A device of this rank in an operation. The root is at place 0."""

    number: int
    operation: Operation
    place: int
    # As the library's call takes it.
    floats: int
    sent: Buffer
    received: Buffer


class Library(Protocol):
    def join(self, operations: list[Operation], crew: Crew) -> None:
        """Makes the groups' communicators. The whole crew calls it together."""

    def time(self, members: list[Member], calls: int, crew: Crew) -> list[int]:
        """The ns of so many calls in a row, for each member."""

    def close(self) -> None:
        """Gives up the communicators."""


def require_answer(what: str, waited: float, timeout: float) -> None:
    """Where every rank is alive and a link is not, nothing else would end the wait."""
    if waited > timeout:
        raise StuckError(
            f"{what} did not end within {timeout:.3g} s: a link or a device may be down. If it really takes that "
            "long, raise --timeout."
        )
