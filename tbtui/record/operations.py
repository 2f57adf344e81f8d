"""Work that is no copy: a collective, a sparse routine, or a part of HPCG."""

from typing import Annotated, Literal

from msgspec import Meta

from tbtui.record.parts import Count, Part, Real
from tbtui.units import format_size

Kind = Literal["collective", "sparse", "hpcg"]
COLLECTIVES = ("allreduce", "alltoall", "allgather", "reducescatter", "broadcast", "reduce")
# Other names of sparse routines.
ALIASES = {"csrmv": "spmv", "spsv": "csrsv", "spmm": "csrmm"}
# A log's two decimals are then good to 1%.
LEAST_EXACT_RATE = 1
_LEADING = {"collective": "busbw", "sparse": "gflops", "hpcg": "flops"}


class Operation(Part, frozen=True):
    """Its devices do it together. A sample of its series is the time of one call, in ns."""

    kind: Kind
    name: str
    devices: Annotated[tuple[str, ...], Meta(min_length=1)]
    # What ran it, as users know it: RCCL, MPI, rocSPARSE, SciPy.
    library: str
    # The part of its metrics' names before the slash, such as `rccl-bw:allreduce-r8`.
    benchmark: str
    # A collective's size as rccl-tests counts it, or the least that a sparse routine must move.
    bytes: Count = 0
    flops: Count = 0
    # The figures that a log gives, by name. They are shown as they stand, never computed again.
    stated: dict[str, Real] = {}  # noqa: RUF012

    @property
    def title(self) -> str:
        return f"{self.name} of {format_size(self.bytes)}" if self.kind == "collective" else self.name

    @property
    def leading(self) -> str:
        """The figure by which it is compared. One device sends nothing, so its busbw is always 0."""
        return "algbw" if self.kind == "collective" and len(self.devices) == 1 else _LEADING[self.kind]

    @property
    def bus_factor(self) -> float:
        """A collective's busbw over its algbw, as rccl-tests defines them."""
        others = (len(self.devices) - 1) / len(self.devices)
        return {"allreduce": 2 * others, "broadcast": 1.0, "reduce": 1.0}.get(self.name, others)
