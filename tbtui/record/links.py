"""A run's transfers as people think of them: links, and rings of links."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbtui.record.events import Round, Transfer
from tbtui.record.tasks import Task, tasks_of
from tbtui.record.totals import NO_SLOT

Slots = NDArray[np.intp]


class Flow(NamedTuple):
    """A transfer, and where its figures are kept."""

    round: int
    number: int
    transfer: Transfer
    series: int
    slot: int


@dataclass(slots=True)
class Link:
    """One hop. It has a direct figure (GFX, DMA, CPU or a latency), a NIC figure, or both."""

    round: int
    ring: int | None
    src: str
    dst: str
    direct: Flow | None = None
    nic: Flow | None = None

    @property
    def name(self) -> str:
        return f"{self.src}>{self.dst}"

    @property
    def flows(self) -> list[Flow]:
        return [flow for flow in (self.direct, self.nic) if flow]


class RingLinks(NamedTuple):
    id: int
    round: int
    members: list[str]
    hops: range


class LinkIndex:
    def __init__(self, rounds: Iterable[tuple[Round, slice]], before: "LinkIndex | None" = None) -> None:
        """`rounds` follow those of `before`, which stays as it is and must not be `nics_only`."""
        self.round_count: int = before.round_count if before else 0
        self.flows: list[Flow] = before.flows.copy() if before else []
        # A sample is all the laps of an iteration. The transfer is the side that serves.
        self.latencies: list[Flow] = before.latencies.copy() if before else []
        self.links: list[Link] = before.links.copy() if before else []
        self.rings: list[RingLinks] = before.rings.copy() if before else []
        self.paths: set[str] = before.paths.copy() if before else set()
        self.tasks: list[Task] = before.tasks.copy() if before else []
        known = len(self.links)
        for round_, slots in rounds:
            self._add(round_, slots.start)
        self.nics_only = not any(link.direct for link in self.links)
        if self.nics_only:
            # In a run of NIC transfers alone, theirs is the main figure.
            for link in self.links:
                link.direct, link.nic = link.nic, None
        self.direct_slots: Slots = _slots(
            before.direct_slots if before else None, (k.direct for k in self.links[known:])
        )
        self.nic_slots: Slots = _slots(before.nic_slots if before else None, (k.nic for k in self.links[known:]))
        self.has_nic = bool(self.nic_slots.any())
        self.executor = next((link.direct.transfer.executor for link in self.links if link.direct), "GFX")

    @property
    def has_only_tasks(self) -> bool:
        return bool(self.tasks) and not self.links

    def _add(self, round_: Round, first_slot: int) -> None:
        self.round_count += 1
        if round_.operations:
            self.tasks += tasks_of(round_, first_slot)
        hops: dict[tuple[int | None, str, str], Link] = {}
        for ring in round_.rings:
            links = [Link(round_.id, ring.id, src, dst) for src, dst in ring.hops]
            positions = range(len(self.links), len(self.links) + len(links))
            self.rings.append(RingLinks(ring.id, round_.id, ring.members, positions))
            self.links += links
            hops.update(((ring.id, link.src, link.dst), link) for link in links)
        ring_of = {(src, dst): ring for ring, src, dst in hops}

        for position, series in enumerate(round_.series):
            if series.kind not in ("bandwidth", "latency") or series.transfer is None:
                continue
            transfer = round_.transfers[series.transfer]
            flow = Flow(round_.id, series.transfer, transfer, position, first_slot + position)
            if series.kind == "latency":
                self.latencies.append(flow)
                players = ends_of(round_, transfer)
                key = (ring_of.get(players), *players)
            else:
                self.flows.append(flow)
                self.paths.add(transfer.path)
                key = (transfer.ring, transfer.src, transfer.dst)
            side = "nic" if transfer.executor == "NIC" else "direct"
            if key not in hops or getattr(hops[key], side):
                hops[key] = Link(round_.id, *key)
                self.links.append(hops[key])
            setattr(hops[key], side, flow)


def ends_of(round_: Round, transfer: Transfer) -> tuple[str, str]:
    """Its first source and destination, or the two GPUs of a ping-pong."""
    if transfer.partner is None:
        return transfer.src, transfer.dst
    return transfer.exe, round_.transfers[transfer.partner].exe


def _slots(known: Slots | None, flows: Iterable[Flow | None]) -> Slots:
    added = np.array([flow.slot if flow else NO_SLOT for flow in flows], dtype=np.intp)
    return added if known is None else np.concatenate([known, added])
