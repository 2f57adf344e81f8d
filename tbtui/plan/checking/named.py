"""The parts that SUSPECTS names."""

import re
from typing import NamedTuple

from tbtui import hostlist
from tbtui.errors import UsageError, suggest
from tbtui.plan.checking.networks import Network, Pair
from tbtui.plan.ports import Port
from tbtui.plan.site import ASSUMED, Site
from tbtui.record.events import Rank
from tbtui.record.parts import local_name

_FORMS = "Write them like R1:G2, node01:mlx5_2, R1:G2>R0:G3 or node01, with commas."


class _Part(NamedTuple):
    ranks: list[Rank]
    # Of a device or a NIC. None for the whole host.
    name: str | None


class Named:
    def __init__(self, site: Site, text: str) -> None:
        self._site = site
        self._parts: list[_Part] = []
        self._links: list[tuple[_Part, _Part]] = []
        text = re.sub(r"\s*(?:-?>|→)\s*", ">", text)
        for entry in re.findall(r"(?:\[[^\]]*\]|[^\s,;])+", text):
            sides = [self._find(side) for side in entry.split(">")]
            if len(sides) == 1:
                self._parts += sides[0]
            elif list(map(len, sides)) == [1, 1]:
                self._links.append((sides[0][0], sides[1][0]))
            else:
                raise UsageError(f"SUSPECTS has {entry!r}, but a link has two ends. {_FORMS}")
        if not (self._parts or self._links):
            raise UsageError(f"SUSPECTS names nothing. {_FORMS}")

    @property
    def hosts(self) -> set[str]:
        """Those in which something is to be checked."""
        ends = (end for link in self._links if self._is_within_host(link) for end in link)
        return {
            part.ranks[0].host for part in (*self._parts, *ends) if not part.name or part.name in self._site.devices
        }

    def require_among(self, rails: list[list[Port]]) -> None:
        """Or a NIC that is named would pass without a test."""
        parts = (*self._parts, *(end for link in self._links for end in link))
        used = {port.name for rail in rails for port in rail}
        for name in (part.name for part in parts if part.name and self._site.has_verbs(part.ranks[0].rank)):
            if name not in used and name not in self._site.devices:
                raise UsageError(f"SUSPECTS names {name}, whose rail seems not to be in use. Set TB_NIC_FILTER to it.")

    def ends(self, network: Network) -> set[str]:
        parts = (*self._parts, *(end for link in self._links if not self._is_within_host(link) for end in link))
        return {end for part in parts for end in self._ends(network, part)}

    def links(self, network: Network) -> list[Pair]:
        """Between two hosts, one for each lane."""
        pairs = []
        for link in self._links:
            ones, others = (self._ends(network, part) for part in link)
            if not self._is_within_host(link):
                exact = len(ones) == len(others) == 1
                pairs += [(a, b) for a in ones for b in others if exact or network.lane_of[a] == network.lane_of[b]]
        return list(dict.fromkeys((min(pair), max(pair)) for pair in pairs))

    def _is_within_host(self, link: tuple[_Part, _Part]) -> bool:
        return link[0].ranks[0].host == link[1].ranks[0].host

    def _ends(self, network: Network, part: _Part) -> list[str]:
        """A GPU stands for its NICs too, and by MPI any part for its host."""
        own = [end for end, rank in network.rank_of.items() if rank.host == part.ranks[0].host]
        if part.name is None or (len(own) == 1 and own[0] in self._site.devices):
            return own
        return [end for end in own if part.name in (end, network.ports[end].device.name)]

    def _find(self, text: str) -> list[_Part]:
        where, colon, local = text.partition(":")
        return [_Part(ranks, _full_name(ranks, local, text) if colon else None) for ranks in self._hosts(where)]

    def _hosts(self, where: str) -> list[list[Rank]]:
        ranks = list(self._site.ranks.values())
        if numbered := [rank for rank in ranks if f"R{rank.rank}" == where.upper()]:
            return [numbered]
        names, hosts = hostlist.expand(where), list(dict.fromkeys(rank.host for rank in ranks))
        if hosts == [ASSUMED]:
            raise UsageError(
                f"SUSPECTS names {where!r}, but this plan assumes its hosts, and has only R0 to R{ranks[-1].rank}. "
                "Name those, or leave out --devices."
            )
        known = hostlist.match(names, hosts)
        if absent := [name for name in names or [where] if name not in known]:
            raise UsageError(
                f"SUSPECTS names {absent[0]!r}, which is no rank or fit host of this run. Its hosts are "
                f"{hostlist.fold(hosts)}. Give --hosts or --nodelist, with some sound hosts beside the suspects."
            )
        return [[rank for rank in ranks if rank.host == known[name]] for name in names]


def _full_name(ranks: list[Rank], local: str, text: str) -> str:
    names = [
        name for rank in ranks for name in (*(d.name for d in rank.devices + rank.cpus), *(n.name for n in rank.nics))
    ]
    by_local = {local_name(name): name for name in reversed(names)}
    if found := next((name for own, name in by_local.items() if own.casefold() == local.casefold()), None):
        return found
    raise UsageError(f"SUSPECTS names {text}, but {ranks[0].host} has no such part. {suggest(local, sorted(by_local))}")
