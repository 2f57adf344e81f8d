"""The sparse pattern: a round for each routine, which every device runs by itself."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator

from tbtui.errors import UsageError
from tbtui.plan.patterns import Pattern
from tbtui.plan.rounds import RoundBuilder
from tbtui.plan.site import Site
from tbtui.plan.sparse.routines import ROUTINES, library_of
from tbtui.plan.sparse.shape import MOST_PRODUCTS, SIDE_STEP, stencil_shape
from tbtui.record.events import Operation, Round
from tbtui.units import format_size

# What a call moves. The largest cache of a GPU holds 256 MiB.
_GPU_BYTES, _CPU_BYTES = 2**30, 2 * 2**20
# A GPU's memory is at least so many times that, so that the operands of all routines fit side by side.
_ROOM = 48
# Beyond them, indices need more than 32 bits.
_SIDES = range(SIDE_STEP, 321, SIDE_STEP)
_CPU_SAMPLE_MS = 1


class SparsePattern(Pattern, frozen=True):
    @property
    def option_names(self) -> list[str]:
        return ["MIN_SAMPLE_MS", "NUM_GPU_DEVICES", "SPARSE_MATRIX", "SPARSE_ROUTINES"]

    def rounds(self, build: RoundBuilder) -> Iterator[Round]:
        site, values = build.site, build.values
        if site.backend == "cpu" and "MIN_SAMPLE_MS" not in build.given:
            # A call on the CPU has no launch to hide, and stand-ins take turns.
            values["MIN_SAMPLE_MS"] = _CPU_SAMPLE_MS
        if build.matrix and build.size_is_given:
            build.notice("The size has no effect with SPARSE_MATRIX.")
        names = values.texts["SPARSE_ROUTINES"].split(",") if "SPARSE_ROUTINES" in values.texts else list(ROUTINES)
        build.expect(len(site.all_gpus), len(names))
        size = build.size if build.size_is_given else _default_size(site)

        unsuited = build.matrix.unsuited if build.matrix else {}
        skips = {name: f"{name} is skipped for this matrix: {unsuited[name]}." for name in names if name in unsuited}
        if len(skips) == len(names):
            raise UsageError(f"{' '.join(skips.values())} Choose other routines, or another matrix.")
        for name in names:
            if name in skips:
                build.notice(skips[name])
                continue
            side = {} if build.matrix else {"side": _side(build, name, size)}
            shape = build.matrix or stencil_shape(side["side"])
            (flops, moved), library = ROUTINES[name](shape), library_of(name, site.backend)
            operations = [Operation("sparse", name, (d.name,), library, "sparse", moved, flops) for d in site.all_gpus]
            yield build.round_of_operations(operations, {"routine": name, "matrix": shape.name, **side})


def _default_size(site: Site) -> int:
    """One for all devices, or they could not be compared."""
    if site.backend == "cpu":
        return _CPU_BYTES
    sharing = Counter((site.host(gpu.name), gpu.pci or gpu.name) for gpu in site.all_gpus)
    least = min(gpu.memory_bytes or _ROOM * _GPU_BYTES for gpu in site.all_gpus)
    return min(_GPU_BYTES, least // max(sharing.values()) // _ROOM)


def _side(build: RoundBuilder, routine: str, size: int) -> int:
    """Of the largest grid on which a call moves no more than `size`."""
    sides = [side for side in _SIDES if routine != "csrgemm" or stencil_shape(side).products <= MOST_PRODUCTS]
    fitting = bisect_right(sides, size, key=lambda side: ROUTINES[routine](stencil_shape(side)).bytes)
    if fitting == len(sides):
        build.notice(f"{routine} moves less than {format_size(size)}: its grid has {sides[-1]} points a side at most.")
    return sides[max(fitting - 1, 0)]


PATTERN = SparsePattern
