"""The acceptance pattern: the doctor, every host's checks, the search between hosts, a soak and an allreduce."""

from collections.abc import Iterator
from typing import ClassVar

from tbtui.plan.checking import allreduce, search, within_hosts
from tbtui.plan.checking.soak import soak
from tbtui.plan.rounds import RoundBuilder
from tbtui.record.events import Round


class AcceptancePattern(search.Search, frozen=True):
    asks_doctor: ClassVar[bool] = True

    @property
    def option_names(self) -> list[str]:
        return [*super().option_names, "REQUIREMENTS", "RUN_ALLREDUCE"]

    @property
    def needs_collectives(self) -> bool:
        return True

    def rounds(self, build: RoundBuilder) -> Iterator[Round]:
        """The report has a row for each `step` that the rounds are labelled with."""
        groupings = allreduce.groupings(build)
        yield from search.everywhere(build, within_hosts.EVERYTHING)
        yield from soak(build)
        # Last, because a collective over a bad link never ends, and the other steps would name that link.
        for groups in groupings:
            yield allreduce.allreduce(build, groups)


PATTERN = AcceptancePattern
