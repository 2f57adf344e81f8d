"""The lines of a record. docs/record-format.md describes each field.

The parts that they are made of can be imported from here too.
"""

# ruff: noqa: F401, RUF012

from functools import cached_property
from typing import Annotated, Literal

from msgspec import Meta

from tbtui.record.operations import Operation
from tbtui.record.parts import (
    Count,
    Device,
    Duration,
    Imported,
    Model,
    Nic,
    Number,
    Part,
    Pcie,
    Peer,
    Rank,
    Remark,
    Required,
    Seconds,
    Setting,
)
from tbtui.record.transfers import NO_MEMORY, Ring, Series, Spot, Transfer, Tuning

FORMAT = 2
# Where a log states no size, `bytes` is 0 and a sample is the time that this many would take.
NOMINAL_BYTES = 10**9


class Line(Part, frozen=True, tag_field="type", tag=str.lower):
    pass


class Header(Line, frozen=True, dict=True):
    format: int
    started: str
    command: list[str]
    preset: str
    layout: str
    backend: str
    size: Count
    settings: list[Setting]
    versions: dict[str, str]
    ranks: Annotated[list[Rank], Meta(min_length=1)]
    rounds: Count | None = None
    duration: Seconds | None = None
    interval: Seconds | None = None
    synthetic: bool = False
    slurm_job: str | None = None
    gauges: list[Series] = []
    # Further rounds are defined as the run goes, up to `most_rounds` if there is a limit.
    endless: bool = False
    most_rounds: Count | None = None
    imported: Imported | None = None
    required: Required | None = None
    doctor: list[Remark] = []

    def setting(self, name: str) -> int | str | None:
        return next((setting.value for setting in self.settings if setting.name == name), None)

    @cached_property
    def devices(self) -> list[Device]:
        return [device for rank in self.ranks for device in rank.devices]

    @cached_property
    def gpus(self) -> list[tuple[str, int]]:
        """The host and the physical GPU of each device that has one."""
        return [(rank.host, d.ordinal) for rank in self.ranks for d in rank.devices if d.ordinal is not None]

    @cached_property
    def folded(self) -> bool:
        return len(set(self.gpus)) < len(self.gpus)


class Round(Line, frozen=True):
    id: Count
    phase: Count
    transfers: list[Transfer]
    series: list[Series]
    rings: list[Ring] = []
    # Its place in the preset's tables.
    labels: dict[str, int | str] = {}
    tuning: Tuning | None = None
    # Comments of a config, which are printed before it.
    notes: list[str] = []
    # A round has transfers or operations, never both.
    operations: list[Operation] = []


class Tick(Line, frozen=True):
    """The samples since the round's last tick, an entry per series."""

    t: Seconds
    round: int
    n: list[Count]
    sum: list[Duration]
    min: list[Duration]
    max: list[Duration]
    checks: Count = 0


class Iterations(Line, frozen=True):
    """Single samples, for those who ask for them: a row an iteration, an entry per series, 0 where there is none."""

    t: Seconds
    round: int
    ns: list[list[Duration]]


class Progress(Line, frozen=True):
    """Bytes moved within iterations that have not ended. It never counts towards totals."""

    t: Seconds
    round: int
    series: list[Count]
    bytes: list[Count]
    ns: list[Annotated[int, Meta(gt=0, le=2**63 - 1)]]


class Reading(Line, frozen=True):
    """Telemetry: a value for each of the header's gauges, or None where it could not be read."""

    t: Seconds
    values: list[Number | None]


class Past(Part, frozen=True):
    """What a Run has drawn from the ticks and the readings so far, beside the totals."""

    tracks: bytes
    dips: bytes
    lull: tuple[Seconds, Seconds]
    extremes: bytes
    # Of the tick before it.
    t: Seconds | None = None
    latest: bytes = b""
    visits: bytes = b""
    aggregates: bytes = b""


class Resume(Part, frozen=True):
    """Where the lines are that a Run still holds: the first of the recent ticks, the readings and the stretches."""

    recent: Count
    readings: list[Count]
    spans: list[Count]
    filling: Count
    folded_slots: Count


class Stretch(Line, frozen=True):
    """Old ticks summed up, for a reader that starts from a checkpoint."""

    start: Seconds
    end: Seconds
    width: Count
    crc: Count
    table: bytes


class Checkpoint(Line, frozen=True):
    t: Seconds
    offset: Count
    kept: list[tuple[Count, Count]]
    totals: list[Tick]
    past: Past | None = None
    resume: Resume | None = None
    crc: Count | None = None


class Mismatch(Line, frozen=True):
    t: Seconds
    round: int
    transfer: Count
    offset: Count
    bad_words: Count
    expected: Count
    found: Count
    source_intact: bool
    found_from: str | None = None


class WrongResult(Line, frozen=True):
    """Of an operation."""

    t: Seconds
    round: int
    operation: Count
    reason: str
    # Those that hold a wrong result, where that is known.
    devices: list[str] = []


class LinkDown(Line, frozen=True):
    """A NIC transfer that the run goes on without."""

    t: Seconds
    round: int
    transfer: Count
    reason: str
    # It joins two rails and never worked, which is no fault on a rail-only fabric.
    no_path: bool = False


class Notice(Line, frozen=True):
    t: Seconds
    level: str
    text: str


Ending = Literal["done", "stopped", "interrupted", "mismatch", "broken"]


class End(Line, frozen=True):
    t: Seconds
    how: Ending
    reason: str = ""
    # A later phase has finished by itself, and the ranks wait for another.
    goes_on: bool = False


class Phase(Line, frozen=True):
    """The load so far has been stopped and checked, and another takes its place. The clock runs on."""

    t: Seconds
    header: Header


class Pause(Line, frozen=True):
    """The load rests, with its data checked, or goes on. It is repeated as a sign of life."""

    t: Seconds
    resumes: bool = False


class Refusal(Line, frozen=True):
    """Sent in place of a header or a phase, and never recorded."""

    reason: str
    # It is of a change, and the old phase goes on.
    goes_on: bool = False


Event = (
    Header
    | Round
    | Tick
    | Iterations
    | Progress
    | Reading
    | Checkpoint
    | Stretch
    | Mismatch
    | WrongResult
    | LinkDown
    | Notice
    | Phase
    | Pause
    | End
    | Refusal
)
