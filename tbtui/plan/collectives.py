"""Rounds of collectives: who takes part, how many words each one passes, and what fits."""

from collections import Counter
from typing import NamedTuple

from tbtui.extras import pip_line
from tbtui.plan.rounds import RoundBuilder
from tbtui.record.events import Device, Operation, Round
from tbtui.units import format_size

LIBRARIES = {"hip": "RCCL", "cuda": "NCCL", "cpu": "MPI"}
_CURES = {"hip": "Install ROCm's rccl package", "cuda": f"Install it ({pip_line(['nvidia-nccl-cu13'])})"}
_FLOAT_BYTES = 4
_SHARED_OUT = ("allgather", "reducescatter", "alltoall")
# rccl-tests rounds a member's share down to so many floats.
_SHARE_STEP = 4
# Of a GPU's free memory, for the library's own buffers.
_MOST_RESERVED, _RESERVED_SHARE = 4 * 2**30, 8
# MPI reduces by way of up to two more buffers.
_MPI_BUFFERS = 4
_MOST_MPI_COUNT = 2**31 - 1


class Counts(NamedTuple):
    """In floats: the count that the library is given, and the lengths of a member's two buffers."""

    given: int
    sent: int
    received: int

    @property
    def size(self) -> int:
        return _FLOAT_BYTES * max(self.sent, self.received)


def counts_of(name: str, size: int, members: int) -> Counts:
    floats = size // _FLOAT_BYTES
    if name not in _SHARED_OUT:
        return Counts(floats, floats, floats)
    share = floats // (members * _SHARE_STEP) * _SHARE_STEP
    return Counts(share, *(share * (1 if name == only else members) for only in ("allgather", "reducescatter")))


def missing_library(backend: str) -> str:
    return f"CuPy cannot load {LIBRARIES[backend]}. {_CURES[backend]}."


def members(build: RoundBuilder) -> list[Device]:
    """MPI knows ranks, not devices."""
    site = build.site
    return [site.gpus(rank)[0] for rank in site.ranks] if site.backend == "cpu" else site.all_gpus


def share_a_gpu(build: RoundBuilder) -> bool:
    site = build.site
    gpus = Counter((site.host(d.name), d.pci, d.ordinal) for d in site.all_gpus if d.ordinal is not None)
    return max(gpus.values(), default=1) > 1


def obstacle(build: RoundBuilder, name: str, size: int, groups: list[list[Device]]) -> str | None:
    """Why the size must be skipped."""
    counts, on_cpu = counts_of(name, size, len(groups[0])), build.site.backend == "cpu"
    if not counts.given:
        return f"it is too small to share among {len(groups[0]):,} devices"
    known = [(device.free_bytes, device.name) for group in groups for device in group if device.free_bytes is not None]
    if known:
        free, tightest = min(known)
        buffers = _FLOAT_BYTES * (counts.sent + counts.received)
        needed = _MPI_BUFFERS * counts.size if on_cpu else buffers + min(_MOST_RESERVED, free // _RESERVED_SHARE)
        if needed > free:
            return f"it needs {format_size(needed)} on {tightest}, where {format_size(free)} is free"
    if on_cpu and counts.given > _MOST_MPI_COUNT:
        return "not every MPI can count that far"
    return None


def collective_round(build: RoundBuilder, name: str, size: int, groups: list[list[Device]], **labels: str) -> Round:
    library, count = LIBRARIES[build.site.backend], len(groups[0])
    marks = {"USE_GRAPH": "-graph", "PCIE_ONLY": "-pcie"} if library != "MPI" else {}
    annotation = f"{name}-r{count}" + "".join(mark for option, mark in marks.items() if build.values.get(option))
    size, benchmark = counts_of(name, size, count).size, f"{library.lower()}-bw:{annotation}"
    names = (tuple(device.name for device in group) for group in groups)
    operations = [Operation("collective", name, group, library, benchmark, size) for group in names]
    return build.round_of_operations(operations, {**labels, "size": size})
