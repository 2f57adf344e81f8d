"""The collective pattern: devices in stride order, cut into groups that all do it at once, size by size."""

from collections.abc import Iterator
from typing import ClassVar, Literal

from tbtui.errors import UsageError
from tbtui.plan import collectives
from tbtui.plan.order import divide, stride_groups
from tbtui.plan.patterns import Pattern
from tbtui.plan.rounds import RoundBuilder
from tbtui.record.events import Device, Round
from tbtui.units import exact_size, format_size

_SMALLEST = 8 * 2**20
_LARGEST, _LARGEST_ON_CPU = 16 * 2**30, 64 * 2**20


class CollectivePattern(Pattern, frozen=True):
    is_collective: ClassVar[bool] = True

    operation: Literal["allreduce", "alltoall", "allgather", "reducescatter", "broadcast", "reduce"]

    @property
    def option_names(self) -> list[str]:
        sweep = ["MIN_BYTES", "MAX_BYTES", "MIN_SAMPLE_MS"]
        return ["NUM_GPU_DEVICES", "STRIDE", "GROUP_SIZE", *sweep, "USE_GRAPH", "PCIE_ONLY"]

    def rounds(self, build: RoundBuilder) -> Iterator[Round]:
        groups, name = _groups(build), self.operation
        obstacles = {size: collectives.obstacle(build, name, size, groups) for size in _sizes(build)}
        if all(obstacles.values()):
            size, why = next(iter(obstacles.items()))
            raise UsageError(f"{name} of {format_size(size)} cannot run: {why}. Give another size.")
        for size, why in obstacles.items():
            if why:
                build.notice(f"{name} of {format_size(size)} is skipped: {why}.")
            else:
                yield collectives.collective_round(build, name, size, groups)


def _groups(build: RoundBuilder) -> list[list[Device]]:
    devices = collectives.members(build)
    if len(devices) < len(build.site.all_gpus):
        build.notice("MPI has one device a rank, so only each rank's first takes part. For more, raise --ranks.")
    size = build.values.setdefault("GROUP_SIZE", len(devices))
    divide(len(devices), "GROUP_SIZE", size, "devices", "groups")
    if size == 1:
        build.notice(
            "A group of one device uses no link: its figures are those of a copy within the device's own memory, "
            "and say nothing of a collective between devices."
        )
    return stride_groups(devices, build.values["STRIDE"], size)


def _sizes(build: RoundBuilder) -> list[int]:
    if build.size:
        build.without_effect("when a size is given", "MIN_BYTES", "MAX_BYTES")
        return [build.size]
    values, largest = build.values, _LARGEST_ON_CPU if build.site.backend == "cpu" else _LARGEST
    low = values.setdefault("MIN_BYTES", min(_SMALLEST, values.get("MAX_BYTES", _SMALLEST)))
    high = values.setdefault("MAX_BYTES", max(largest, low))
    if low > high:
        raise UsageError(f"MIN_BYTES={exact_size(low)} is more than MAX_BYTES={exact_size(high)}. Change one.")
    return [low << doublings for doublings in range((high // low).bit_length())]


PATTERN = CollectivePattern
