"""What a verdict says."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tbtui.record.totals import Floats
from tbtui.record.transfers import Transfer

Kind = Literal["link", "gpu", "cpu", "nic", "host", "rail", "switch", "group", "run"]
NOUNS = {"gpu": "GPU", "nic": "NIC", "cpu": "NUMA node", "host": "host"}
Direction = Literal["both", "sending", "receiving", "one way"]
# The gravest first. "slow" is against peers, "fallen" against the baseline, and the last three against its own past.
Problem = Literal[
    "wrong data",
    "down",
    "missing",
    "unfit",
    "errors",
    "slow",
    "below floor",
    "fallen",
    "below nominal",
    "slowed",
    "flapping",
    "dipped",
]


class Part(NamedTuple):
    """Something that can be at fault. A link that is slow both ways is named as its slower way."""

    name: str
    kind: Kind
    hosts: tuple[str, ...]


class Suspect(Struct, frozen=True):
    name: str
    kind: Kind
    problem: Problem
    hosts: tuple[str, ...]
    direction: Direction | None = None
    # The share of the expected bandwidth that is missing.
    loss: float | None = None
    # Sentences.
    evidence: tuple[str, ...] = ()
    telemetry: tuple[str, ...] = ()
    # In the run's time. None if it is not known.
    since: float | None = None
    # Other parts that would explain the same links.
    alternatives: tuple[str, ...] = ()
    # Of the transfers and operations that it explains, in the run's totals.
    slots: tuple[int, ...] = ()
    # The start and the end of its dips, as far as they are kept.
    dips: tuple[tuple[float, float], ...] = ()
    # The devices of a group.
    members: tuple[str, ...] = ()


class Change(NamedTuple):
    """A part that only one of two runs has. Only one that is "missing" is a finding."""

    what: Literal["missing", "absent", "replaced", "new"]
    kind: Kind
    host: str
    # A sentence.
    text: str


class Comparison(NamedTuple):
    """A run beside its baseline."""

    # By slot of the run: the GB/s of the same transfer in the baseline, or NaN.
    gbps: Floats
    # The slots of the transfers that the baseline lacks.
    only_here: list[int]
    # The transfers that only the baseline has: a name by hosts, as in node01:G0>node02:G1, and the GB/s or NaN.
    only_there: list[tuple[str, float]]
    changes: list[Change]
    # By slot, for the operations that both runs have: the busbw or GFLOP/s in the baseline, and now.
    operations: dict[int, tuple[float, float]]


class Leads(NamedTuple):
    """For a plan that gives second tries."""

    # By slot: what a transfer that fell short has of its peers' rate. 0 if it failed.
    short: dict[int, float]
    # The slots that call for another try.
    open: frozenset[int]


class Bound(NamedTuple):
    """The GB/s of the slowest hop of a ring. It is shown, and never judged by."""

    gbps: float
    slowest: Transfer
    hosts: tuple[str, ...]
    # The ring's run, as in "phase 1".
    source: str


class Verdict(NamedTuple):
    # The worst first.
    suspects: list[Suspect]
    # Sentences: why nothing can be said to be sound, and what was and was not judged.
    doubts: list[str]
    coverage: list[str]
    # By slot: the GB/s that its peers have, or NaN if it was not judged.
    expected: Floats
    # By slot: the position of the suspect that explains it, or -1.
    blamed: NDArray[np.intp]
    # The run has no end yet. That alone keeps it from passing.
    so_far: bool = False
    comparison: Comparison | None = None
    leads: Leads | None = None
    # By the devices of a collective's group.
    bounds: Mapping[tuple[str, ...], Bound] = {}
    # The ring run that was given, if it sets no bound.
    unused_ring: str = ""

    @property
    def outcome(self) -> Literal["pass", "fail", "unknown"]:
        return "fail" if self.suspects else "unknown" if self.doubts or self.so_far else "pass"
