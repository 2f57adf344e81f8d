"""A run's transfers as arrays: which are peers, and which parts each one passes through."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from tbtui.record.events import Device, Nic, Transfer
from tbtui.record.links import Flow
from tbtui.record.parts import is_gpu
from tbtui.record.run import Run
from tbtui.record.traits import Traits
from tbtui.verdict.findings import Part

Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
Key = TypeVar("Key", bound=Hashable)

NONE = -1
# What a transfer loads. A part may be at fault in one of these and sound in the others.
MEDIA = ("memory", "host links", "GPU links", "pod links", "NIC links")
# Why a transfer says nothing of a link. The first is for those that do.
EXCUSES = (
    "",
    "between CPU stand-ins",
    "on a GPU that devices share",
    "by MPI within a host",
    "summed up over several links",
)
# From the smallest part to the largest. An end is the device, the NIC, or by MPI the host.
LEVELS = ("end", "device", "host", "rail", "switch")


class Numbering(dict[Key, int]):
    def __missing__(self, key: Key) -> int:
        self[key] = len(self)
        return self[key]


class Fabric:
    """An entry for each of the run's flows, in their order."""

    def __init__(self, run: Run, switches: Mapping[str, str]) -> None:
        """`switches` has the leaf switch of each host for which it is known."""
        self._run = run
        self._switches = switches
        self._parts: Numbering[Part] = Numbering()
        self._kinds: Numbering[Hashable] = Numbering()
        self._groups: Numbering[Hashable] = Numbering()
        self._positions: Numbering[Hashable] = Numbering()
        self._ways: dict[tuple[str, str | None, bool], tuple[int, ...]] = {}
        self._rails = {nic.name: rail for rank in run.header.ranks for rail, nic in enumerate(rank.nics)}
        self._port_rates = _port_rates([nic for rank in run.header.ranks for nic in rank.nics])
        self._models = {rank.rank: frozenset(device.model for device in rank.devices) for rank in run.header.ranks}
        self._folded = run.header.folded
        # A device's number within its host, which ranks of one host count on from each other.
        self.seats: dict[str, int] = {}
        counters: dict[tuple[str, bool], Iterator[int]] = defaultdict(itertools.count)
        for name in run.devices:
            self.seats[name] = next(counters[run.hosts[name], is_gpu(name)])
        self._first_ranks = {rank.host: rank.rank for rank in reversed(run.header.ranks)}
        self._table = np.empty((0, 6 + 2 * len(LEVELS)), dtype=np.intp)
        self.flows: list[Flow] = []
        self.follow(run)

    def follow(self, run: Run) -> None:
        """Takes in the rounds that a later snapshot of the run has added."""
        rows = [self._row(flow, run.traits(flow.round)[flow.number]) for flow in run.index.flows[len(self.flows) :]]
        if rows or not self.flows:
            self._table = np.concatenate([self._table, np.array(rows, dtype=np.intp).reshape(-1, self._table.shape[1])])
            self.flows, self.parts = run.index.flows, list(self._parts)
            columns: list[Ints] = list(np.ascontiguousarray(self._table.T))
            # Links of one `kind` are peers, unless their `group` or their `position` in a host is a tier of its own.
            self.slots, self.excuse, self.medium, self.kind, self.group, self.position = columns[:6]
            # By level, the part that sends and the one that receives.
            self.ends = dict(zip(LEVELS, zip(columns[6:], columns[6 + len(LEVELS) :], strict=False), strict=False))

    def _row(self, flow: Flow, traits: Traits) -> tuple[int, ...]:
        transfer, run = flow.transfer, self._run
        src, dst = run.devices[transfer.src], run.devices[transfer.dst]
        hosts = run.hosts[src.name], run.hosts[dst.name]
        apart, by_mpi = hosts[0] != hosts[1], transfer.path == "mpi"
        medium = _medium(transfer, apart)
        sender, receiver = self._way(src.name, transfer.src_nic, by_mpi), self._way(dst.name, transfer.dst_nic, by_mpi)
        seats = self.seats[src.name], self.seats[dst.name]
        if not apart:
            sender, receiver = (*sender[:-1], NONE), (*receiver[:-1], NONE)

        wired = wiring(src, dst) if medium == "GPU links" else None
        # The way of such a transfer is no one link, so only the same transfer on another host compares with it.
        roundabout = transfer.more_src or transfer.more_dst or "third" in traits.placing
        own_way = (seats, self.seats[transfer.exe]) if roundabout and "self" not in traits.placing else None
        family = "GPU links" if medium == "pod links" else medium
        if medium == "NIC links":
            build: Hashable = apart, min(self._port_rates.get(nic, 0) for nic in (transfer.src_nic, transfer.dst_nic))
        else:
            build = self._models[src.rank] | self._models[dst.rank]
        kind = self._kinds[traits, family, by_mpi, build, wired, own_way]
        if apart or medium == "NIC links":
            # Not the seats: a rail that is slow on every host is a fault, not a tier.
            group: Hashable = apart, sender[-2] == receiver[-2], sender[-1] == receiver[-1]
            position = NONE
        else:
            # Packages, hives and sockets hold a power of two of neighbouring GPUs.
            group = (seats[0] ^ seats[1]).bit_length() if medium == "GPU links" and not wired else 0
            both_ways = min(seats, seats[::-1]) if medium == "GPU links" else seats
            position = NONE if wired else self._positions[kind, both_ways]
        excuse = self._excuse(transfer, apart)
        return flow.slot, excuse, MEDIA.index(medium), kind, self._groups[kind, group], position, *sender, *receiver

    def _way(self, device: str, nic: str | None, by_mpi: bool) -> tuple[int, ...]:
        """The parts behind one end of a transfer, by level. MPI does not tell which NIC it takes."""
        if (device, nic, by_mpi) not in self._ways:
            name = self._run.hosts[device]
            host = self._parts[Part(f"R{self._first_ranks[name]}", "host", (name,))]
            own = NONE if by_mpi else self._parts[Part(device, "gpu" if is_gpu(device) else "cpu", (name,))]
            end = self._parts[Part(nic, "nic", (name,))] if nic else host if by_mpi else own
            rail = self._parts[Part(f"rail {self._rails[nic]}", "rail", ())] if nic in self._rails else NONE
            switch = self._parts[Part(self._switches[name], "switch", ())] if name in self._switches else NONE
            self._ways[device, nic, by_mpi] = end, own, host, rail, switch
        return self._ways[device, nic, by_mpi]

    def _excuse(self, transfer: Transfer, apart: bool) -> int:
        if transfer.executor == "NIC":
            return 3 * (transfer.path == "mpi" and not apart)
        return 1 if self._run.header.backend == "cpu" else 2 if self._folded else 4 * (transfer.path == "all peers")


def _medium(transfer: Transfer, apart: bool) -> str:
    if transfer.executor == "NIC":
        return "NIC links"
    if transfer.src == transfer.dst:
        return "memory"
    if is_gpu(transfer.src) and is_gpu(transfer.dst):
        return "pod links" if apart else "GPU links"
    return "host links"


def _port_rates(nics: list[Nic]) -> dict[str | None, float]:
    """What each port should have: the most of any card like it. Its own rate may be the fault."""
    alike: dict[Hashable, list[Nic]] = defaultdict(list)
    for nic in nics:
        alike[nic.link_layer, nic.pcie and (nic.pcie.max_speed, nic.pcie.max_width)].append(nic)
    rates: dict[str | None, float] = {}
    for cards in alike.values():
        rates |= dict.fromkeys((nic.name for nic in cards), max(nic.gbit or 0 for nic in cards))
    return rates


def wiring(src: Device, dst: Device) -> Hashable:
    """How two GPUs are joined, if the record says enough to tell their tier."""
    peer = next((peer for peer in src.peers if peer.ordinal == dst.ordinal), None)
    return peer and peer.gbps and (peer.link, peer.hops, peer.gbps)
