"""What a round is made of."""

from typing import Annotated

from msgspec import Meta

from tbtui.record.executors import WITH_A_SHARED_CLOCK
from tbtui.record.parts import Count, Part, Small

# The memory of a source or a destination that a transfer lacks.
NO_MEMORY = "none"


class Spot(Part, frozen=True):
    """Where a buffer lies."""

    device: str
    memory: str


class Transfer(Part, frozen=True):
    """Without a source or a destination, that end is the executor, with no memory."""

    src: str
    dst: str
    exe: str
    executor: str
    sub_execs: Count
    bytes: Count
    src_memory: str
    dst_memory: str
    path: str
    ring: Small | None = None
    src_nic: str | None = None
    dst_nic: str | None = None
    more_src: tuple[Spot, ...] = ()
    more_dst: tuple[Spot, ...] = ()
    # The destination's NIC reads. Otherwise the source's writes.
    reads: bool = False
    # A side of a ping-pong writes a flag to its destination, and polls that of the transfer at position `partner`.
    laps: Count = 0
    partner: Count | None = None

    @property
    def sources(self) -> tuple[Spot, ...]:
        return () if self.src_memory == NO_MEMORY else (Spot(self.src, self.src_memory), *self.more_src)

    @property
    def destinations(self) -> tuple[Spot, ...]:
        return () if self.dst_memory == NO_MEMORY else (Spot(self.dst, self.dst_memory), *self.more_dst)

    @property
    def moved_bytes(self) -> int:
        """What it adds to its executor's and its round's bandwidth."""
        return 0 if self.laps else self.bytes

    @property
    def engine(self) -> tuple[str, str]:
        """What executes it: the kind of executor, and the device or NIC."""
        return self.executor, (self.dst_nic if self.reads else self.src_nic) or self.exe

    @property
    def shares_a_clock(self) -> bool:
        """With the other such transfers of its GPU, or of its rank's CPUs."""
        return self.executor in WITH_A_SHARED_CLOCK and not self.laps

    @property
    def link(self) -> str:
        return f"{self.src}>{self.dst}"


class Ring(Part, frozen=True):
    id: Small
    members: Annotated[list[str], Meta(min_length=1)]

    @property
    def hops(self) -> list[tuple[str, str]]:
        return list(zip(self.members, self.members[1:] + self.members[:1], strict=True))


class Series(Part, frozen=True):
    kind: str
    unit: str
    transfer: Count | None = None
    device: str | None = None
    operation: Count | None = None


class Tuning(Part, frozen=True):
    """Of the GFX kernel. What is left open is as the run's variables have it, or else the fastest."""

    block_size: Small | None = None
    unroll: Small | None = None
    word_size: Small | None = None
    temporal: Small | None = None
