"""What a header is made of: who is who, and what was asked for."""

from typing import Annotated

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]
Seconds = Annotated[float, Meta(ge=0, le=1e12)]
# Beyond these, what is worked out from them would overflow.
Small = Annotated[int, Meta(ge=-(2**24), le=2**24)]
Real = Annotated[float, Meta(ge=-1e24, le=1e24)]
Number = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | Real
# In ns. One that is negative would raise a mean rate, and a larger one overflow in the history.
Duration = Count | Annotated[float, Meta(ge=0, le=1e24)]
# Less than this was never measured, and would overflow as a rate.
SHORTEST_NS = 1e-9


class Part(Struct, frozen=True, omit_defaults=True):
    pass


class Pcie(Part, frozen=True):
    """A link's speed in GT/s and its lanes, beside the most that it could have."""

    speed: Real
    width: int
    max_speed: Real
    max_width: int


class Peer(Part, frozen=True):
    """How a GPU is joined to another of its host."""

    ordinal: Small
    link: str
    hops: int
    # The nominal GB/s of one way, which tells one xGMI link from several.
    gbps: Real | None = None


class Device(Part, frozen=True):
    name: str
    rank: Small
    index: Small
    model: str
    # The runtime's number for the physical GPU. Folded devices share one; CPU stand-ins have none.
    ordinal: Small | None = None
    pci: str | None = None
    uuid: str | None = None
    memory_bytes: Count | None = None
    cache_bytes: Count | None = None
    compute_units: Count | None = None
    pcie: Pcie | None = None
    peers: tuple[Peer, ...] = ()
    # The nearest NICs with an active port, by their full names.
    nics: tuple[str, ...] = ()
    # The kernel's number for the NUMA node that this is, or is nearest to.
    numa: Small | None = None
    # The CPU can address its memory.
    large_bar: bool = False
    # As the ranks started. Stand-ins have an even share of what their host had free.
    free_bytes: Count | None = None


class Nic(Part, frozen=True):
    """An RDMA device, named as in R1:mlx5_2."""

    name: str
    state: str
    link_layer: str | None = None
    gbit: Real | None = None
    mtu: Count | None = None
    pci: str | None = None
    guid: str | None = None
    firmware: str | None = None
    pcie: Pcie | None = None
    # The nearest devices of its rank.
    devices: tuple[str, ...] = ()
    numa: Small | None = None

    @property
    def local_name(self) -> str:
        return local_name(self.name)


class Rank(Part, frozen=True):
    rank: Small
    host: str
    devices: list[Device]
    pid: int | None = None
    masks: dict[str, str] = {}
    nics: list[Nic] = []
    # Ranks with the same pod can map each other's GPU memory.
    pod: str | None = None
    # Of the host's kernel, drivers and firmware.
    versions: dict[str, str] = {}
    # Why the run went on without this rank.
    left_out: str | None = None
    # Beside GPUs: the NUMA nodes that have cores. Their compute units are the cores that the job may use.
    cpus: list[Device] = []
    # HSA_ENABLE_SDMA=0 in its environment: the HIP runtime copies by kernel in place of the copy engines.
    sdma_off: bool = False
    # Its leaf switch, as Slurm has it.
    switch: str | None = None
    # Those of NCCL, RCCL and HSA in its environment.
    variables: dict[str, str] = {}

    @property
    def parts(self) -> list[Device | Nic]:
        return [*self.devices, *self.nics]


class Setting(Part, frozen=True):
    name: str
    value: int | str
    source: str
    meaning: str
    common: bool = False


class Imported(Part, frozen=True):
    """Of a run that was read from another tool's log."""

    tool: str
    # The log says how many iterations were timed. Otherwise each mean stands as one sample.
    counted: bool = False
    # How many runs like it the same process printed before it.
    repeat: int = 0
    # The log has a row for each transfer and executor.
    detailed: bool = False
    # The tool itself says that the run is not valid. Its figures are kept.
    invalid: bool = False
    # Of operations: what its return code is named after, if it ended before the first.
    benchmark: str = ""


class Model(Part, frozen=True):
    """What is required of each host with one model of GPU."""

    gpus: Count | None = None
    nics: Count | None = None
    # GB/s, by step.
    floors: dict[str, Real] = {}


class Required(Part, frozen=True):
    file: str = ""
    hosts: Count | None = None
    # By a part of the model's name. The empty one stands for any other.
    models: dict[str, Model] = {}


class Remark(Part, frozen=True):
    """A finding of the doctor. One about the differences between hosts names none."""

    level: str
    check: str
    text: str
    cure: str = ""
    hosts: tuple[str, ...] = ()


def local_name(name: str) -> str:
    """A device's or a NIC's name without its rank: G2 for R1:G2."""
    return name.partition(":")[2]


def rank_name(name: str) -> str:
    """R1 for R1:G2."""
    return name.partition(":")[0]


def is_gpu(name: str) -> bool:
    """Of a device's or a NIC's full name."""
    return ":G" in name
