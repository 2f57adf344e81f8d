"""What each link should reach: the level of its tier, and how far sound links scatter round it.

All figures are logarithms of GB/s, so a difference is a share.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tbtui.record.totals import Floats
from tbtui.verdict.fabric import NONE, Fabric, Ints, Mask

# A part is slow if it lacks a tenth.
LEAST_LOSS = -np.log(0.9)
FEWEST_PEERS = 3
# Sound links lie up to 6% either side of their mean.
SOUND_SPREAD = np.log(1.06 / 0.94)
# A group of so many has a level of its own. A smaller one takes another's, unless it is slower or far faster.
_ENOUGH, FAR_FASTER = 8, np.log(1.35)
_ALIKE = 0.03
# The level is looked for among the fastest fifth, since three bad GPUs of eight spoil two links in three.
TOP = 0.8
_NARROW, _CLIP, _WIDE_CLIP = 0.06, 2.5, 3.5
# The scatter that is assumed, and for how many links that counts.
USUAL_NOISE, USUAL_WEIGHT = 0.02, 4


class Levels(NamedTuple):
    # NaN for a link that has too few peers.
    level: Floats
    noise: Floats
    # How many links the noise is known from.
    freedom: Floats


def find_levels(fabric: Fabric, logs: Floats, spoilt: Mask | None) -> Levels:
    """`logs` is NaN for a link that takes no part. `spoilt` are those that a first look has blamed on larger parts."""
    levels = Levels(*(np.full(len(logs), np.nan) for _ in Levels._fields))
    for links in split(fabric.kind, np.flatnonzero(~np.isnan(logs))):
        if len(links) >= FEWEST_PEERS:
            _Kind(fabric, logs, spoilt, links).settle(levels)
    return levels


def split(keys: Ints, links: Ints) -> Iterator[Ints]:
    """The links, by equal keys."""
    ordered = links[np.argsort(keys[links], kind="stable")]
    return iter(np.split(ordered, np.flatnonzero(np.diff(keys[ordered])) + 1) if len(links) else [])


class _Kind:
    """Links that would be peers but for the tiers among them."""

    def __init__(self, fabric: Fabric, logs: Floats, spoilt: Mask | None, links: Ints) -> None:
        self._fabric = fabric
        self._logs = logs
        self._spoilt = spoilt
        self._links = links

    def settle(self, levels: Levels) -> None:
        tiers = self._merged(self._groups())
        noise, _ = self._noise(tiers)
        parts = [part for tier in tiers for part in self._by_position(tier, noise)]
        tiers = [part for tier in parts for part in self._by_regularity(tier, noise)]
        noise, freedom = self._noise(tiers)
        found = [self._level(tier, noise) for tier in tiers]
        slowest = min((at for at, tier in zip(found, tiers, strict=True) if len(tier) >= FEWEST_PEERS), default=np.inf)
        for tier, level in zip(tiers, found, strict=True):
            # One or two that are slower than all others may be a tier or a fault. Faster ones are no fault.
            if len(tier) >= FEWEST_PEERS or level > slowest:
                levels.level[tier], levels.freedom[tier] = level, freedom
                # The level is uncertain too.
                levels.noise[tier] = noise * np.sqrt(1 + 1 / len(self._sound(tier)))

    def _groups(self) -> list[Ints]:
        """Slower links between hosts are no tier if one host has them all, as when it is alone on its switch."""
        groups = sorted(split(self._fabric.group, self._links), key=len, reverse=True)
        ends = [np.array([side[group] for side in self._fabric.ends["host"]]) for group in groups]
        # Of each group between hosts: the hosts that all its links pass through.
        hubs = {
            number: {host for host in hosts[:, 0].tolist() if (hosts == host).any(axis=0).all()}
            for number, hosts in enumerate(ends)
            if hosts[0, 0] != hosts[1, 0]
        }
        for number, own in hubs.items():
            for other in (other for other in hubs if own - hubs[other] and len(groups[other])):
                if self._level(groups[number]) < self._level(groups[other]):
                    groups[other], groups[number] = np.union1d(groups[other], groups[number]), groups[number][:0]
                    break
        return [group for group in groups if len(group)]

    def _sound(self, links: Ints) -> Floats:
        kept = links if self._spoilt is None else links[~self._spoilt[links]]
        return self._logs[kept if len(kept) else links]

    def _start(self, values: Floats) -> float:
        share = TOP if self._spoilt is None or len(values) < _ENOUGH else 0.5
        start = np.partition(values, at := round(share * (len(values) - 1)))[at]
        return float(values[np.abs(values - start) <= _NARROW].mean())

    def _level(self, links: Ints, noise: float = 0) -> float:
        values, reach = self._sound(links), max(SOUND_SPREAD, 3.5 * noise)
        top = self._start(values)
        return float(np.median(values[np.abs(values - top) <= reach]))

    def _noise(self, tiers: list[Ints]) -> tuple[float, int]:
        """The window round each tier's top widens for as long as it is full, and so stops at a gap."""
        values, window = [self._sound(tier) for tier in tiers], _NARROW
        centres = [self._start(own) for own in values]
        while True:
            near = [own[np.abs(own - centre) <= window] for own, centre in zip(values, centres, strict=True)]
            centres = [float(own.mean()) for own in near]
            offsets = np.concatenate([own - centre for own, centre in zip(near, centres, strict=True)])
            freedom = len(offsets) - len(near) + USUAL_WEIGHT
            noise = float(np.sqrt((offsets @ offsets + USUAL_WEIGHT * USUAL_NOISE**2) / freedom))
            wanted = _WIDE_CLIP * noise
            if self._spoilt is None:
                # Faults lie on the slow side only, where they would draw the window ever wider.
                above = np.concatenate([own[own >= np.median(own)] - np.median(own) for own in near])
                wanted = _CLIP * min(noise, float(np.sqrt(np.mean(above**2))))
            if wanted <= 1.02 * window:
                return noise, freedom
            window = wanted

    def _merged(self, groups: list[Ints], slower: float = SOUND_SPREAD) -> list[Ints]:
        tiers: list[tuple[float, list[Ints]]] = []
        for size, group in sorted(((len(self._sound(group)), group) for group in groups), key=lambda pair: -pair[0]):
            level = self._level(group)
            low, high = (-slower, FAR_FASTER) if size < _ENOUGH else (-_ALIKE, _ALIKE)
            if near := [tier for tier in tiers if low < level - tier[0] < high]:
                min(near, key=lambda tier: abs(level - tier[0]))[1].append(group)
            else:
                tiers.append((level, [group]))
        return [np.concatenate(members) for _, members in tiers]

    def _by_position(self, tier: Ints, noise: float) -> list[Ints]:
        """Positions in a host that are much faster than their tier, or slower on every host, leave it."""
        fabric, level = self._fabric, self._level(tier, noise)
        offsets = self._logs[tier] - level
        odd = np.unique(fabric.position[tier[np.abs(offsets) > LEAST_LOSS]])
        leaving = []
        for links in split(fabric.position, tier[np.isin(fabric.position[tier], odd[odd != NONE])]):
            sound = links if self._spoilt is None else links[~self._spoilt[links]]
            hosts = len(np.unique(fabric.ends["host"][0][sound]))
            offset = self._level(links, noise) - level
            # On two hosts it may as well be one bad GPU each, which the first look must be free to find.
            if offset > FAR_FASTER or (offset < -LEAST_LOSS and hosts >= 2 + (self._spoilt is None)):
                leaving.append(links)
        if not leaving:
            return [tier]
        rest = np.setdiff1d(tier, np.concatenate(leaving))
        return [rest] * bool(len(rest)) + self._merged(leaving, FAR_FASTER)

    def _by_regularity(self, tier: Ints, noise: float) -> list[Ints]:
        """Slow links are a tier if nearly every end has the same share of them. Ends that have no others are faults."""
        slow = self._logs[tier] < self._level(tier, noise) - max(LEAST_LOSS, 3 * noise)
        if slow.mean() < 0.1:
            return [tier]
        sides = [np.unique(side[tier], return_inverse=True)[1] for side in self._fabric.ends["end"]]
        shares = [np.bincount(side, slow) / np.bincount(side) for side in sides]
        others = (shares[0][sides[0]] < 0.9) & (shares[1][sides[1]] < 0.9)
        if not (slow & others).any():
            return [tier]
        for side in sides:
            links, slow_links = np.bincount(side[others]), np.bincount(side[others], slow[others])
            share = slow_links[links > 0] / links[links > 0]
            usual = np.median(share)
            if len(share) < 4 or not usual or np.mean((share > 0) & (np.abs(share - usual) <= 0.2)) < 0.9:
                return [tier]
        return [tier[~(slow & others)], *self._by_regularity(tier[slow & others], noise)]
