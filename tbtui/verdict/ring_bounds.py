"""The bound that a ring's slowest link sets for a collective over the same devices."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tbtui.hostlist import is_stand_in
from tbtui.record.events import Header
from tbtui.record.links import Flow, Link, RingLinks
from tbtui.record.operations import Operation
from tbtui.record.run import Run
from tbtui.verdict.findings import Bound, Verdict
from tbtui.verdict.identity import Matching, Piece


class RingRun(NamedTuple):
    run: Run
    # Where it comes from, as in "phase 1".
    source: str


def could_be_bound(operation: Operation) -> bool:
    """An alltoall goes round no ring, and a collective that is kept to PCIe takes other paths than a ring."""
    is_ring = operation.kind == "collective" and operation.name != "alltoall" and len(operation.devices) > 1
    return is_ring and "-pcie" not in operation.benchmark


def with_bounds(verdict: Verdict, run: Run, given: Sequence[RingRun]) -> Verdict:
    bounds = _bounds(run, given)
    is_unused = bool(given) and all(bound.source != given[0].source for bound in bounds.values())
    return verdict._replace(bounds=bounds, unused_ring=given[0].source if is_unused else "")


def _bounds(run: Run, given: Sequence[RingRun]) -> dict[tuple[str, ...], Bound]:
    """By a group's devices. Rings that were given come first, then the run's own, then those of the latest phase."""
    phases = [RingRun(phase, f"phase {number}") for number, phase in enumerate(run.earlier, 1)]
    sources = [one for one in (*given, RingRun(run, "this run"), *phases[::-1]) if one.run.index.rings]
    groups = {task.operation.devices for task in run.index.tasks if could_be_bound(task.operation)} if sources else ()
    bounds: dict[tuple[str, ...], Bound] = {}
    for source in sources:
        if len(bounds) < len(groups) and _are_alike(run.header, source.run.header):
            names = _names_there(run.header, source.run.header)
            # Of several rings over the same devices, the fastest.
            rings = dict(sorted(_measured_rings(source), key=lambda found: found[1].gbps))
            for group in groups:
                if bound := rings.get(frozenset(names.get(device, "") for device in group)):
                    bounds.setdefault(group, bound)
    return bounds


def _are_alike(header: Header, other: Header) -> bool:
    """A hop between folded devices crosses no link."""
    on_cpu = {one.backend == "cpu" for one in (header, other)}
    return len(on_cpu) == 1 and header.synthetic == other.synthetic and not (header.folded or other.folded)


def _names_there(header: Header, other: Header) -> dict[str, str]:
    """For each device that the other run has too, its name there."""
    if header is other:
        return {device.name: device.name for device in header.devices}
    matching = Matching(header, other)
    there = {seat: name for name, seat in _seats(matching.there).items()}
    twins = {
        name: there.get((matching.same[piece], turn))
        for name, (piece, turn) in _seats(matching.here).items()
        if piece in matching.same and not is_stand_in(piece.host)
    }
    return {name: twin for name, twin in twins.items() if twin}


def _seats(pieces: dict[str, Piece]) -> dict[str, tuple[Piece, int]]:
    """The CPU stand-ins of a host's ranks are the same piece, and differ in their turn alone."""
    turns: Counter[Piece] = Counter()
    seats = {}
    for name, piece in pieces.items():
        seats[name] = piece, turns[piece]
        turns[piece] += 1
    return seats


def _measured_rings(source: RingRun) -> Iterator[tuple[frozenset[str], Bound]]:
    run, averages = source.run, source.run.totals.rates().avg
    for ring in run.index.rings:
        if flows := _hops(run, ring):
            rates = averages[[flow.slot for flow in flows]]
            # With a hop that has no figure the slowest is not known.
            if not math.isnan(gbps := float(rates.min())):
                slowest = flows[rates.argmin()].transfer
                hosts = tuple(dict.fromkeys(run.hosts[end] for end in (slowest.src, slowest.dst)))
                yield frozenset(ring.members), Bound(gbps, slowest, hosts, source.source)


def _hops(run: Run, ring: RingLinks) -> list[Flow]:
    """None unless every hop is sound, and goes the way that a collective's would."""
    flows = [flow for at in ring.hops if (flow := _best_path(run, run.index.links[at]))]
    return flows if len(flows) == len(ring.hops) else []


def _best_path(run: Run, link: Link) -> Flow | None:
    flow = link.direct or link.nic
    if not flow or flow.transfer.laps or run.fault(flow):
        return None
    transfer, within_host = flow.transfer, run.hosts[link.src] == run.hosts[link.dst]
    is_detour = transfer.executor == "NIC" and (within_host or transfer.path == "mpi")
    return None if is_detour and run.header.backend != "cpu" else flow
