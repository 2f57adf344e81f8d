"""What is known of each link before it is measured. It grows with the run, and looks at each link once."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbtui.record.events import NO_MEMORY, Round, Spot
from tbtui.record.executors import WITHOUT_SUB_EXECS
from tbtui.record.links import Flow, Link, Slots
from tbtui.record.parts import local_name, rank_name
from tbtui.record.run import Run
from tbtui.record.traits import Traits, tuning_fields
from tbtui.report import words
from tbtui.report.round_survey import RoundSurvey
from tbtui.ui.state.facets import Facet, Value, telling

NO_PEERS = -1
_MOST_NAMED_ENDS = 2
_SHORT_NAMES = {"sub_execs": "SEs", "bytes": "size", "block_size": "block", "word_size": "word"}
_BUILT_IN = ("ring", "round", "exe", "by", "size", "SEs", "memory", "mode", "laps")


class Catalogue:
    def __init__(self, run: Run) -> None:
        self.header = run.header
        self.hardware = words.hardware(run.header)
        self.survey = RoundSurvey()
        self.facets: dict[str, Facet] = {name: Facet(name) for name in _BUILT_IN}
        self.ends: list[tuple[str, str]] = []
        self.end_widths = (0, 0)
        self.names = Facet("link")
        # A number for each set of peers.
        self.kinds: dict[Traits, int] = {}
        self.executors: set[str] = set()
        self.direct_kinds: Slots = np.arange(0)
        self.nic_kinds: Slots = np.arange(0)
        self.laps: Slots = np.arange(0)
        self.rounds: Slots = np.arange(0)
        # A hop of a ring may have nothing to measure.
        self.has_flows = np.zeros(0, dtype=bool)
        # Whether it stays within one device.
        self.stays = np.zeros(0, dtype=bool)
        self._nics_only = run.index.nics_only
        # By link, a number that it shares only with links of the same facets.
        self._sorts: list[int] = []
        self._search_texts: list[str] = []
        self._telling: tuple[object, set[str]] = (None, set())

    def suits(self, run: Run) -> bool:
        """Whether `run` is the one that it has followed, at the same moment or a later one."""
        index = run.index
        return self.header is run.header and self._nics_only == index.nics_only and len(self.ends) <= len(index.links)

    def follow(self, run: Run) -> "Catalogue":
        start = len(self.ends)
        if not (links := run.index.links[start:]):
            return self
        # Links that differ only in their ends are described once.
        sorts: dict[Hashable, int] = {}
        picks = np.array([sorts.setdefault(_sort(link, run), len(sorts)) for link in links])
        samples = [links[first] for first in np.unique(picks, return_index=True)[1].tolist()]

        def traits(flow: Flow | None) -> Traits | None:
            return flow and run.traits(flow.round)[flow.number]

        def grown(known: NDArray[Any], value_of: Callable[[Link], int]) -> NDArray[Any]:
            return np.append(known, np.array(list(map(value_of, samples)))[picks])

        self.direct_kinds = grown(self.direct_kinds, lambda link: self._number(traits(link.direct)))
        self.nic_kinds = grown(self.nic_kinds, lambda link: self._number(traits(link.nic)))
        self.laps = grown(self.laps, lambda link: link.direct.transfer.laps if link.direct else 0)
        self.rounds = grown(self.rounds, lambda link: link.round)
        self.has_flows = grown(self.has_flows, lambda link: bool(link.flows))
        self.stays = grown(self.stays, lambda link: any(k and "self" in k.placing for k in map(traits, link.flows)))
        ends = list(map(_ends, links))
        self.ends += ends
        src, dst = (
            max(known, *map(len, side)) for known, side in zip(self.end_widths, zip(*ends, strict=True), strict=True)
        )
        self.end_widths = src, dst
        self.names.extend(start, list(map(">".join, ends)), np.arange(len(links)), self.has_flows)
        described = [_facets(link, run.rounds[link.round].round, run.traits(link.round)) for link in samples]
        for name in dict.fromkeys(name for facets in described for name in facets):
            self.facets.setdefault(name, Facet(name))
        for name, facet in self.facets.items():
            facet.extend(start, [facets.get(name, "") for facets in described], picks, self.has_flows)
        self._sorts += (picks + len(self._sorts)).tolist()
        return self

    def _number(self, kind: Traits | None) -> int:
        if kind:
            self.executors.add(kind.executor)
        # In a sweep's chance mixtures, like transfers meet unlike traffic.
        if kind is None or (self.header.endless and kind.own_round is not None):
            return NO_PEERS
        return self.kinds.setdefault(kind, len(self.kinds))

    @property
    def has_peers(self) -> bool:
        return self.header.endless or len(self.kinds) < len(self.ends)

    @property
    def are_all_peers(self) -> bool:
        """But for the NIC figures of rings, which stand in their own column."""
        main = (kind for kind in self.kinds if self._nics_only or kind.executor != "NIC")
        return len(list(islice(main, 2))) <= 1

    @property
    def telling(self) -> set[str]:
        """The facets that a table needs to tell its rows apart. A growing run is looked at again as it doubles."""
        # The round tells all apart, and explains nothing.
        varying = sorted((f for f in self.facets.values() if f.varies), key=lambda f: f.name in ("ring", "round"))
        stage = len(varying), len(self.ends).bit_length()
        if self._telling[0] != stage:
            self._telling = stage, telling(self.names, varying)
        return self._telling[1]

    def pairs(self, link: int) -> list[str]:
        """As in size=256M."""
        return [f"{name}={text}" for name, facet in self.facets.items() if (text := facet.text(link))]

    def search_texts(self, run: Run) -> list[str]:
        """By link, a line for each thing by which it can be found."""
        shared: dict[int, str] = {}
        for number, link in enumerate(run.index.links[len(self._search_texts) :], len(self._search_texts)):
            if (sort := self._sorts[number]) not in shared:
                places = [f"{name} {text}" for name in ("ring", "round") if (text := self.facets[name].text(number))]
                shared[sort] = "\n".join(self.pairs(number) + places)
            lines = [link.name, ">".join(self.ends[number]), run.hosts[link.src], run.hosts[link.dst], shared[sort]]
            for transfer in (flow.transfer for flow in link.flows):
                lines += [transfer.path, words.whole_route(run.rounds[link.round].round, transfer)]
                lines += [f"{transfer.src_nic}>{transfer.dst_nic}"] * bool(transfer.src_nic)
                lines += [spot.device for spot in transfer.more_src + transfer.more_dst]
            self._search_texts.append("\n".join(lines))
        return self._search_texts


def _sort(link: Link, run: Run) -> Hashable:
    """All that its facets are made from."""
    if not (flow := link.direct or link.nic):
        return link.round, link.ring
    t, traits = flow.transfer, run.traits(link.round)
    is_plain = not (t.more_src or t.more_dst or NO_MEMORY in (t.src_memory, t.dst_memory)) and t.exe in (t.src, t.dst)
    nics = t.src_nic and t.dst_nic and (local_name(t.src_nic), local_name(t.dst_nic))
    beside = link.nic and (link.direct is None, traits[link.nic.number])
    return link.round, link.ring, traits[flow.number], beside, is_plain or t, nics


def _ends(link: Link) -> tuple[str, str]:
    if link.ring is not None or not (flow := link.direct or link.nic) or flow.transfer.laps:
        return link.src, link.dst
    transfer = flow.transfer
    # Two NICs may share a GPU.
    return transfer.src_nic or _named(transfer.sources), transfer.dst_nic or _named(transfer.destinations)


@lru_cache(maxsize=2**14)
def _named(spots: tuple[Spot, ...]) -> str:
    if len(spots) > _MOST_NAMED_ENDS:
        return f"{spots[0].device}+{len(spots) - 1}"
    rank = rank_name(spots[0].device) if spots else ""
    names = [spot.device.removeprefix(f"{rank}:" * bool(number)) for number, spot in enumerate(spots)]
    return "+".join(names) or "none"


def _facets(link: Link, round_: Round, traits: list[Traits]) -> dict[str, Value]:
    facets: dict[str, Value] = {"round": link.round + 1} if link.ring is None else {"ring": link.ring}
    if not link.flows:
        return facets
    transfer, kind = link.flows[0].transfer, traits[link.flows[0].number]
    ends = [spot.device for spot in transfer.sources + transfer.destinations]
    facets["exe"] = kind.executor
    facets["by"] = "" if transfer.exe in ends or kind.laps else transfer.exe
    facets |= {"laps": kind.laps} if kind.laps else {"size": kind.bytes or ""}
    facets["SEs"] = "" if kind.laps or kind.executor in WITHOUT_SUB_EXECS else kind.sub_execs or ""
    facets["memory"] = ">".join(kind.memory)
    facets["mode"] = " ".join(word for word in kind.placing + kind.company if word != "third")
    if transfer.src_nic and transfer.dst_nic and link.ring is not None:
        facets["NICs"] = ">".join(map(local_name, (transfer.src_nic, transfer.dst_nic)))
    facets |= tuning_fields(kind.tuning)
    # A label never stands in for what the transfer itself says.
    for name, value in round_.labels.items():
        if facets.get(_SHORT_NAMES.get(name, name)) != value:
            facets[f"{name}:" if name in facets or name in _BUILT_IN else name] = value
    return facets
