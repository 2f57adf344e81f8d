"""The grid pattern: a load, once for each combination of sub-executor counts and kernel settings."""

import itertools
import math
from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from tbtui.errors import UsageError
from tbtui.plan.limits import require_within_limits
from tbtui.plan.loads import LOADS, Case
from tbtui.plan.patterns import Pattern
from tbtui.plan.picks import swept_range
from tbtui.plan.rounds import RoundBuilder
from tbtui.record.events import Round, Transfer, Tuning

Axis = Literal[
    "load",
    "SWEEP_MIN..SWEEP_MAX",
    "NUM_SUB_EXECS",
    "BLOCKSIZES",
    "UNROLLS",
    "WORDSIZES",
    "ELEM_BYTES",
    "TEMPORAL_MODES",
    "TEMPORAL_MASK",
]
# What each axis steps through. All but the first two are fields of Tuning.
_LABELS: dict[Axis, str] = {
    "load": "load",
    "SWEEP_MIN..SWEEP_MAX": "sub_execs",
    "NUM_SUB_EXECS": "sub_execs",
    "BLOCKSIZES": "block_size",
    "UNROLLS": "unroll",
    "WORDSIZES": "word_size",
    "ELEM_BYTES": "word_size",
    "TEMPORAL_MODES": "temporal",
    "TEMPORAL_MASK": "temporal",
}
_MOST_SUB_EXECS = 4096
_WORD_BYTES = 4


class GridPattern(Pattern, frozen=True):
    load: Literal["targets", "accesses", "all_to_all", "given", "local_reads"]
    # Outermost first. The load's cases come last, unless they have a place here.
    axes: list[Axis]
    # Then each count once more, with the kernel's settings left open.
    with_default: bool = False
    # Where the counts end on cpu, as threads, unless the user sets SWEEP_MAX.
    last_on_cpu: Annotated[int, Meta(ge=1)] | None = None

    def __post_init__(self) -> None:
        labels = [_LABELS[axis] for axis in self.axes]
        if "sub_execs" not in labels or len(set(labels)) < len(labels):
            raise ValueError("its axes need NUM_SUB_EXECS or SWEEP_MIN..SWEEP_MAX, and may sweep nothing twice")

    @property
    def option_names(self) -> list[str]:
        swept = (name for axis in self.axes if axis != "load" for name in axis.split(".."))
        return sorted([*LOADS[self.load].option_names, *swept])

    @property
    def default_ranks(self) -> int | None:
        return 1 if LOADS[self.load].one_rank else None

    def rounds(self, build: RoundBuilder) -> Iterator[Round]:
        tuned = [axis for axis in self.axes if _LABELS[axis] in Tuning.__struct_fields__]
        if tuned and build.site.backend == "cpu":
            raise UsageError("This preset tunes the GPU kernel, and the cpu back end has none. Run it on GPUs.")
        if self.last_on_cpu and build.site.backend == "cpu" and "SWEEP_MAX" not in build.given:
            build.values["SWEEP_MAX"] = self.last_on_cpu
        cases = list(LOADS[self.load].cases(build))
        steps = {_LABELS[axis]: _steps(build, axis, cases) for axis in dict.fromkeys([*self.axes, "load"])}
        steps = {label: values for label, values in steps.items() if values}
        passes = [steps]
        untuned = {label: values for label, values in steps.items() if label not in Tuning.__struct_fields__}
        if self.with_default and untuned != steps:
            passes.append(untuned)
        else:
            for axis in (axis for axis in tuned if _LABELS[axis] in steps):
                build.without_effect(f"on this preset, which takes {axis}", f"GFX_{_LABELS[axis].upper()}")
        points, widths = sum(math.prod(map(len, each.values())) for each in passes), [len(c.transfers) for c in cases]
        require_within_limits(max(widths), points, points // len(cases) * sum(widths))

        scaled: dict[tuple[int, int], list[Transfer]] = {}
        for each in passes:
            for values in itertools.product(*each.values()):
                point = dict(zip(each, values, strict=True))
                number, count = key = point.pop("load"), point["sub_execs"]
                if key not in scaled:
                    scaled[key] = [_scaled(build, transfer, count) for transfer in cases[number].transfers]
                point["sub_execs"] = count or _compute_units(build, cases[number].transfers[0])
                settings = {label: value for label, value in point.items() if label != "sub_execs"}
                labels = {**cases[number].labels, **point}
                yield build.round(scaled[key], labels=labels, tuning=Tuning(**settings) if tuned else None)


def _steps(build: RoundBuilder, axis: Axis, cases: list[Case]) -> list[int]:
    """A count of 0 is one a CU. A kernel setting that is left open has no steps."""
    if axis == "load":
        return list(range(len(cases)))
    if axis == "SWEEP_MIN..SWEEP_MAX":
        units = _compute_units(build, cases[0].transfers[0])
        counts = swept_range(build, units) if units or build.values.get("SWEEP_MAX") else None
        if counts is None or counts[-1] > _MOST_SUB_EXECS:
            raise UsageError(f"SWEEP_MAX must be a number from 1 to {_MOST_SUB_EXECS} here. Try 32.")
        return list(counts)
    if axis == "TEMPORAL_MASK":
        return [temporal for temporal in (0, 1) if build.values[axis] >> temporal & 1]
    listed = build.values.lists.get(axis, [0] * (axis == "NUM_SUB_EXECS"))
    return [step // (_WORD_BYTES if axis == "ELEM_BYTES" else 1) for step in dict.fromkeys(listed)]


def _compute_units(build: RoundBuilder, transfer: Transfer) -> int:
    return build.site.devices[transfer.exe].compute_units or 0


def _scaled(build: RoundBuilder, transfer: Transfer, count: int) -> Transfer:
    return replace(transfer, sub_execs=transfer.sub_execs * (count or _compute_units(build, transfer)))


PATTERN = GridPattern
