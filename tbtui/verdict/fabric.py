"""A run's transfers as arrays: which are peers, and which parts each one passes through."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tbtui.record.events import Device, Nic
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
_NO_EXCUSE, _STAND_INS, _SHARED_GPU, _MPI_WITHIN_HOST, _SUMMED = range(len(EXCUSES))
# From the smallest part to the largest. An end is the device, the NIC, or by MPI the host.
LEVELS = ("end", "device", "host", "rail", "switch")
_HOST, _RAIL, _SWITCH = map(LEVELS.index, ("host", "rail", "switch"))


class Numbering(dict[Key, int]):
    def __missing__(self, key: Key) -> int:
        self[key] = len(self)
        return self[key]


class _Sorts:
    """Numbers for kinds, groups and positions. No two that draw on the same `counters` give out the same."""

    def __init__(self, counters: list[Iterator[int]], own_round: int | None = None) -> None:
        self.own_round = own_round
        self.kinds, self.groups, self.positions = (defaultdict[Hashable, int](c.__next__) for c in counters)
        self.known: dict[Hashable, tuple[int, ...]] = {}


class _Build(NamedTuple):
    """Of one end of a transfer."""

    is_gpu: bool
    models: frozenset[str]
    port_rate: float


class _Way(NamedTuple):
    # Its place among the ways, and then the parts behind it, by level.
    number: int
    parts: tuple[int, ...]
    build: _Build


class Fabric:
    """An entry for each of the run's flows, in their order."""

    def __init__(self, run: Run, switches: Mapping[str, str]) -> None:
        """`switches` has the leaf switch of each host for which it is known."""
        self._run = run
        self._switches = switches
        self._parts: Numbering[Part] = Numbering()
        self._counters: list[Iterator[int]] = [itertools.count() for _ in range(3)]
        self._sorts = self._lasting_sorts = _Sorts(self._counters)
        self._ways: dict[tuple[str, str | None, bool], _Way] = {}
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
        self._table = np.empty((6 + 2 * len(LEVELS), 0), dtype=np.intp)
        self.flows: list[Flow] = []
        self.follow(run)

    def follow(self, run: Run) -> None:
        """Takes in the rounds that a later snapshot of the run has added."""
        rows = [self._row(flow, run.traits(flow.round)[flow.number]) for flow in run.index.flows[len(self.flows) :]]
        if rows or not self.flows:
            self._table = np.ascontiguousarray(np.hstack([self._table, self._with_parts(rows).T]))
            self.flows, self.parts = run.index.flows, list(self._parts)
            columns: list[Ints] = list(self._table)
            # Links of one `kind` are peers, unless their `group` or their `position` in a host is a tier of its own.
            self.slots, self.excuse, self.medium, self.kind, self.group, self.position = columns[:6]
            # By level, the part that sends and the one that receives.
            self.ends = dict(zip(LEVELS, zip(columns[6:], columns[6 + len(LEVELS) :], strict=False), strict=False))

    def _row(self, flow: Flow, traits: Traits) -> tuple[int, ...]:
        """The first six columns, and the numbers of the two ways."""
        transfer, path = flow.transfer, flow.transfer.path
        sender, out_of, src = self._way(transfer.src, transfer.src_nic, path == "mpi")
        receiver, into, dst = self._way(transfer.dst, transfer.dst_nic, path == "mpi")
        seats = self.seats[transfer.src], self.seats[transfer.dst]
        # The way of such a transfer is no one link, so only the same transfer on another host compares with it.
        roundabout = transfer.more_src or transfer.more_dst or "third" in traits.placing
        own_way = (seats, self.seats[transfer.exe]) if roundabout and "self" not in traits.placing else None
        apart = out_of[_HOST] != into[_HOST]
        wired = None if apart else wiring(self._run.devices[transfer.src], self._run.devices[transfer.dst])
        meets = out_of[_RAIL] == into[_RAIL], out_of[_SWITCH] == into[_SWITCH]
        # Thousands of links have only a few of these.
        facts = traits, path, src, dst, None if apart else seats, meets, wired, own_way
        if traits.own_round != self._sorts.own_round:
            # The kinds of a round that compares with no other never come again, and a sweep has no end of those.
            is_own = traits.own_round is not None
            self._sorts = _Sorts(self._counters, traits.own_round) if is_own else self._lasting_sorts
        known = self._sorts.known
        return flow.slot, *(known.get(facts) or known.setdefault(facts, self._sort(*facts))), sender, receiver

    def _sort(
        self,
        traits: Traits,
        path: str,
        src: _Build,
        dst: _Build,
        seats: tuple[int, int] | None,
        meets: tuple[bool, bool],
        wired: Hashable,
        own_way: Hashable,
    ) -> tuple[int, ...]:
        """The excuse, the medium, the kind, the group and the position. Between hosts there are no `seats`."""
        apart, medium = seats is None, _medium(traits.executor, src, dst, seats)
        wired = wired if medium == "GPU links" else None
        family = "GPU links" if medium == "pod links" else medium
        build = (apart, min(src.port_rate, dst.port_rate)) if medium == "NIC links" else src.models | dst.models
        kind = self._sorts.kinds[traits, family, path == "mpi", build, wired, own_way]
        if seats is None or medium == "NIC links":
            # Not the seats: a rail that is slow on every host is a fault, not a tier.
            group: Hashable = apart, meets
            position = NONE
        else:
            # Packages, hives and sockets hold a power of two of neighbouring GPUs.
            group = (seats[0] ^ seats[1]).bit_length() if medium == "GPU links" and not wired else 0
            both_ways = min(seats, seats[::-1]) if medium == "GPU links" else seats
            position = NONE if wired else self._sorts.positions[kind, both_ways]
        excuse = self._excuse(traits.executor, path, apart)
        return excuse, MEDIA.index(medium), kind, self._sorts.groups[kind, group], position

    def _way(self, device: str, nic: str | None, by_mpi: bool) -> _Way:
        """Of one end of a transfer. MPI does not tell which NIC it takes."""
        if way := self._ways.get((device, nic, by_mpi)):
            return way
        name = self._run.hosts[device]
        host = self._parts[Part(f"R{self._first_ranks[name]}", "host", (name,))]
        own = NONE if by_mpi else self._parts[Part(device, "gpu" if is_gpu(device) else "cpu", (name,))]
        end = self._parts[Part(nic, "nic", (name,))] if nic else host if by_mpi else own
        rail = self._parts[Part(f"rail {self._rails[nic]}", "rail", ())] if nic in self._rails else NONE
        switch = self._parts[Part(self._switches[name], "switch", ())] if name in self._switches else NONE
        build = _Build(is_gpu(device), self._models[self._run.devices[device].rank], self._port_rates.get(nic, 0))
        way = self._ways[device, nic, by_mpi] = _Way(len(self._ways), (end, own, host, rail, switch), build)
        return way

    def _with_parts(self, rows: list[tuple[int, ...]]) -> Ints:
        table = np.array(rows, dtype=np.intp).reshape(-1, 8)
        ways = np.array([way.parts for way in self._ways.values()], dtype=np.intp).reshape(-1, len(LEVELS))
        senders, receivers = ways[table[:, -2]], ways[table[:, -1]]
        within_a_host = senders[:, _HOST] == receivers[:, _HOST]
        senders[within_a_host, _SWITCH] = receivers[within_a_host, _SWITCH] = NONE
        return np.hstack([table[:, :-2], senders, receivers])

    def _excuse(self, executor: str, path: str, apart: bool) -> int:
        if executor == "NIC":
            return _MPI_WITHIN_HOST if path == "mpi" and not apart else _NO_EXCUSE
        if self._run.header.backend == "cpu":
            return _STAND_INS
        return _SHARED_GPU if self._folded else _SUMMED if path == "all peers" else _NO_EXCUSE


def _medium(executor: str, src: _Build, dst: _Build, seats: tuple[int, int] | None) -> str:
    if executor == "NIC":
        return "NIC links"
    if seats and seats[0] == seats[1] and src.is_gpu == dst.is_gpu:
        return "memory"
    if src.is_gpu and dst.is_gpu:
        return "GPU links" if seats else "pod links"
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
