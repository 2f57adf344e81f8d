"""The NIC pair pattern: a copy from every NIC to every NIC, itself too."""

from collections.abc import Iterator

from tbtui.plan.limits import require_within_limits
from tbtui.plan.patterns import Pattern
from tbtui.plan.ports import NicCopies
from tbtui.plan.rounds import RoundBuilder
from tbtui.plan.schedules import across, combinations, one_at_a_time, round_robin
from tbtui.record.events import Round

_SOURCE, _DESTINATION = ("USE_CPU_SRC_MEM", "SRC_MEM_TYPE"), ("USE_CPU_DST_MEM", "DST_MEM_TYPE")
_READS = "USE_REMOTE_READ"


class NicPairPattern(Pattern, frozen=True):
    @property
    def option_names(self) -> list[str]:
        schedule = ["PARALLEL_NODE", "NIC_PARALLEL_LEVEL"]
        return [*_SOURCE, *_DESTINATION, *schedule, "NUM_GPU_DEVICES", "NUM_QUEUE_PAIRS", "OUTPUT_FORMAT", _READS]

    @property
    def needs_like_nics(self) -> bool:
        return True

    def rounds(self, build: RoundBuilder) -> Iterator[Round]:
        copies = NicCopies(build, _READS, _SOURCE, _DESTINATION)
        ranks, nics = len(copies.ports), len(copies.ports[0])
        width, meetings, at_once = _width(build, nics), round_robin(range(ranks)), ranks
        if not build.values["PARALLEL_NODE"]:
            meetings, at_once = one_at_a_time(meetings), 1
        pairs = (ranks * nics) ** 2
        require_within_limits(at_once * width, pairs // (at_once * width), pairs)
        for ports in across(copies.ports, meetings, list(combinations(nics, width))):
            if transfers := build.crossing(copies.between(ports)):
                yield build.round(transfers, labels={"ways": 1})


def _width(build: RoundBuilder, nics: int) -> int:
    width = build.values.setdefault("NIC_PARALLEL_LEVEL", nics)
    if nics % width:
        build.notice(f"NIC_PARALLEL_LEVEL={width} does not divide the {nics} NICs of a rank, so 1 is used.")
        width = build.values["NIC_PARALLEL_LEVEL"] = 1
    return width


PATTERN = NicPairPattern
