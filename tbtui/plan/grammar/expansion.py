"""Turns the entries of a line into transfers: for each rank, the cross product of all their wildcards."""

import contextlib
import itertools
import math
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from tbtui.errors import UsageError
from tbtui.plan.grammar import picking
from tbtui.plan.grammar.lines import Entry, Leg, Line
from tbtui.plan.grammar.words import MEMORY, Executor, Numbers, Place
from tbtui.plan.limits import MOST_IN_PLAN
from tbtui.plan.rounds import RoundBuilder
from tbtui.record.events import Device, Spot, Transfer
from tbtui.record.executors import NAME_BY_LETTER
from tbtui.record.routes import CPU_MEMORY

_MOST_BUFFERS = 2 * MOST_IN_PLAN


class _Buffer(NamedTuple):
    spot: Spot
    # The device that the word names, which for P is not where the memory lies.
    named: Device


class Expansion:
    def __init__(self, build: RoundBuilder) -> None:
        self._build = build
        self._site = build.site
        self._buffers = cache(self._find_buffers)
        self._devices = cache(self._find_devices)
        self._nics = cache(partial(picking.nics, build.site))
        self._count = cache(self._count_legs)

    def count(self, line: Line) -> int:
        """Refuses a line past the limit, without expanding it."""
        transfers = buffers = 0
        for entry in line.entries:
            with _blamed_on(line, entry):
                count = self._count(entry.legs)
                transfers += count * len(entry.legs)
                self._build.expect(transfers)
                buffers += count * sum(len(leg.sources) + len(leg.destinations) for leg in entry.legs)
                if buffers > _MOST_BUFFERS:
                    raise UsageError(f"This would be over {_MOST_BUFFERS:,} buffers in one round. Ask for fewer.")
        return transfers

    def transfers(self, line: Line) -> list[Transfer]:
        found: list[Transfer] = []
        for entry in line.entries:
            with _blamed_on(line, entry):
                for home in self._homes(entry.legs):
                    if entry.laps:
                        for sides in itertools.product(*(self._sides(leg, home) for leg in entry.legs)):
                            found += self._build.ping_pong(sides[0], sides[1], entry.laps, at=len(found))
                    elif entry.legs[0].executor.letter in NAME_BY_LETTER:
                        found += self._direct(entry, home)
                    else:
                        found += self._by_nic(entry, home)
        return found

    def _homes(self, legs: tuple[Leg, ...]) -> list[int]:
        """The ranks that stand in for missing prefixes, each in turn."""
        named = [place.ranks for leg in legs for place in leg.sources + leg.destinations]
        named += [leg.executor.ranks for leg in legs if leg.executor.indices is not None]
        return list(self._site.ranks) if None in named else [-1]

    def _count_legs(self, legs: tuple[Leg, ...]) -> int:
        return sum(math.prod(self._count_leg(leg, home) for leg in legs) for home in self._homes(legs))

    def _count_leg(self, leg: Leg, home: int) -> int:
        ends, executor = self._ends(leg, home), leg.executor
        if executor.letter in NAME_BY_LETTER:
            return math.prod(map(len, ends)) * len(self._devices(executor, _ranks(executor.ranks, home)))
        # One host stands for the others at the far end, so with unlike NICs this is an estimate.
        source, destination = (end[0].named.rank for end in ends)
        near = sum(len(self._nics(rank, executor, False)) for rank in self._nic_ranks(executor, home, source))
        return math.prod(map(len, ends)) * near * len(self._nics(destination, executor, True))

    def _direct(self, entry: Entry, home: int) -> Iterator[Transfer]:
        [leg] = entry.legs
        executors = self._devices(leg.executor, _ranks(leg.executor.ranks, home))
        kind, split = NAME_BY_LETTER[leg.executor.letter], len(leg.sources)
        for spots in itertools.product(*([buffer.spot for buffer in end] for end in self._ends(leg, home))):
            for exe in executors:
                yield self._build.direct(spots[:split], exe, spots[split:], kind, entry.sub_execs, entry.size)

    def _sides(self, leg: Leg, home: int) -> Iterator[tuple[Device, Spot]]:
        for buffers in itertools.product(*self._ends(leg, home)):
            for exe in self._devices(leg.executor, _ranks(leg.executor.ranks, home)):
                yield exe, buffers[-1].spot

    def _by_nic(self, entry: Entry, home: int) -> Iterator[Transfer]:
        [leg] = entry.legs
        for src, dst in itertools.product(*self._ends(leg, home)):
            for rank in self._nic_ranks(leg.executor, home, src.named.rank):
                if rank not in (src.named.rank, dst.named.rank):
                    raise UsageError(
                        f"A NIC of R{rank} cannot copy from {src.spot.device} to {dst.spot.device}. Give the "
                        "executor the rank of the source, to write, or of the destination, to read."
                    )
                reads = rank != src.named.rank
                near, far = (dst, src) if reads else (src, dst)
                choices = self._nics_at(near, leg.executor, False), self._nics_at(far, leg.executor, True)
                for own, other in itertools.product(*choices):
                    nics = (other, own) if reads else (own, other)
                    yield self._build.by_nic(src.spot, dst.spot, nics, entry.sub_execs, reads, entry.size)

    def _nics_at(self, end: _Buffer, executor: Executor, far: bool) -> list[str | None]:
        return [nic or picking.nic_near(self._site, end.named) for nic in self._nics(end.named.rank, executor, far)]

    def _nic_ranks(self, executor: Executor, home: int, source: int) -> list[int]:
        if executor.ranks is None:
            return [source if executor.indices is None else home]
        return picking.ranks(self._site, executor.ranks)

    def _ends(self, leg: Leg, home: int) -> list[list[_Buffer]]:
        return [self._buffers(place, _ranks(place.ranks, home)) for place in leg.sources + leg.destinations]

    def _find_buffers(self, place: Place, ranks: Numbers) -> list[_Buffer]:
        site, found = self._site, []
        for rank in picking.ranks(site, ranks):
            if place.letter in CPU_MEMORY:
                found += picking.nodes(site, rank, place.indices, to_execute=False)
            else:
                found += picking.gpus(site, rank, place.indices)
        owners = map(site.nearest_cpu, found) if place.letter == "P" else found
        return [_Buffer(site.spot(owner, MEMORY[place.letter]), d) for owner, d in zip(owners, found, strict=True)]

    def _find_devices(self, executor: Executor, ranks: Numbers) -> list[Device]:
        site, indices, found = self._site, executor.indices or (), []
        for rank in picking.ranks(site, ranks):
            if executor.letter == "C":
                found += picking.nodes(site, rank, indices, to_execute=True)
            else:
                found += picking.gpus(site, rank, indices)
        return found


def _ranks(named: Numbers | None, home: int) -> Numbers:
    return (range(home, home + 1),) if named is None else named


@contextlib.contextmanager
def _blamed_on(line: Line, entry: Entry) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{line.where}:{entry.column}: {error}") from None
