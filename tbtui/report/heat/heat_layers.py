"""A run's transfers as maps of source by destination. Unlike transfers never share one."""

from array import array
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tbtui.record.events import Tuning
from tbtui.record.executors import WITHOUT_SUB_EXECS
from tbtui.record.links import Flow, Link, Slots
from tbtui.record.run import Run
from tbtui.record.traits import Traits, tuning_fields
from tbtui.units import exact_size, plural

# The axes already say whether memory is a GPU's or a host's.
_USUAL_MEMORY = frozenset("GCgc")
# Of an entry: the link, its slot, its laps, its peers and its two ends.
_FIELDS = 6


class Kind(NamedTuple):
    """What the transfers of a layer have in common."""

    phase: int
    executor: str
    # Whether these are the links' NIC figures, which stand beside their direct ones.
    beside: bool
    is_latency: bool
    way: str
    bytes: int
    # What else leaves its source or enters its destination, as in out3.
    crowd: str
    sub_execs: int
    memory: str
    tuning: Tuning | None

    @property
    def words(self) -> list[str]:
        return [
            "latency" if self.is_latency else self.executor,
            self.way,
            exact_size(self.bytes) if self.bytes else "",
            self.crowd,
            self.memory,
            plural(self.sub_execs, "QP" if self.executor == "NIC" else "SE") if self.sub_execs else "",
            " ".join(f"{name}={value}" for name, value in tuning_fields(self.tuning).items()),
            f"phase {self.phase}",
        ]


class Layer:
    """Its arrays have an entry for each transfer. `rows` and `columns` are positions in `ends`."""

    def __init__(self, kind: Kind, entries: "array[int]", names: list[str], hosts: list[str]) -> None:
        self.kind = kind
        self.title = ""
        self.unit = "µs" if kind.is_latency else "GB/s"
        table: Slots = np.array(entries, dtype=np.intp).reshape(-1, _FIELDS).T.copy()
        # Equal numbers in `peers` are transfers with equal traits.
        self.links, self.slots, self.laps, self.peers = table[:4]
        used, positions = np.unique(table[4:], return_inverse=True)
        self.rows, self.columns = positions.reshape(2, -1)
        # GPUs, NUMA nodes or NICs, and the host of each.
        self.ends = [names[number] for number in used]
        self.hosts = [hosts[number] for number in used]

    @cached_property
    def host_numbers(self) -> Slots:
        """By end. It rises by one wherever the host changes."""
        return np.cumsum([0, *(host != last for last, host in zip(self.hosts, self.hosts[1:], strict=False))])


class Layers:
    """It grows with the run, and looks at each link once."""

    def __init__(self, run: Run) -> None:
        self._entries: defaultdict[Kind, array[int]] = defaultdict(lambda: array("q"))
        self._layers: dict[Kind, Layer] = {}
        self._peers: dict[tuple[Traits, int, bool, bool], tuple[int, array[int]]] = {}
        self._seen = 0
        parts = [(part.name, r.host) for r in run.header.ranks for part in r.cpus + r.parts]
        self._names, self._hosts = [name for name, _ in parts], [host for _, host in parts]
        self._numbers = {name: number for number, name in enumerate(self._names)}

    def follow(self, run: Run) -> list[Layer]:
        links = run.index.links
        for number, link in enumerate(links[self._seen :], self._seen):
            for beside, flow in ((False, link.direct), (True, link.nic)):
                if flow:
                    alike = run.traits(flow.round)[flow.number]
                    key = alike, run.rounds[link.round].round.phase, beside, link.ring is not None
                    if key not in self._peers:
                        self._peers[key] = len(self._peers), self._entries[_kind(*key)]
                    peers, entries = self._peers[key]
                    entries.extend((number, flow.slot, alike.laps, peers, *self._ends(link, flow)))
        if self._seen < len(links):
            self._seen = len(links)
            self._build()
        return list(self._layers.values())

    def _ends(self, link: Link, flow: Flow) -> tuple[int, int]:
        """A NIC that the header does not list is stood for by its GPU."""
        numbers, transfer = self._numbers, flow.transfer
        src, dst = numbers[link.src], numbers[link.dst]
        return numbers.get(transfer.src_nic or "", src), numbers.get(transfer.dst_nic or "", dst)

    def _build(self) -> None:
        for kind, entries in self._entries.items():
            if kind not in self._layers or len(self._layers[kind].links) < len(entries) // _FIELDS:
                self._layers[kind] = Layer(kind, entries, self._names, self._hosts)
        words = [kind.words for kind in self._layers]
        # The first three are always worth saying, and the others if they tell layers apart.
        told = [place < 3 or len(set(column)) > 1 for place, column in enumerate(zip(*words, strict=True))]
        for layer, own in zip(self._layers.values(), words, strict=True):
            layer.title = ", ".join(word for word, tells in zip(own, told, strict=True) if word and tells)


def _kind(traits: Traits, phase: int, beside: bool, in_ring: bool) -> Kind:
    crowd = " ".join(mark for mark in traits.company if mark != "twoway")
    if traits.own_round is not None:
        way, crowd = "mixed", ""
    elif in_ring or crowd:
        way = "rings" if in_ring else "together"
    else:
        way = "" if traits.laps else "two-way" if traits.company else "one-way"
    way = " ".join([way, *(word for word in traits.placing if word in ("pull", "third"))]).strip()
    memory = "" if _USUAL_MEMORY.issuperset(traits.memory) else ">".join(traits.memory)
    sub_execs = 0 if traits.laps or traits.executor in WITHOUT_SUB_EXECS else traits.sub_execs
    size = 0 if traits.laps else traits.bytes
    return Kind(phase, traits.executor, beside, traits.laps > 0, way, size, crowd, sub_execs, memory, traits.tuning)
