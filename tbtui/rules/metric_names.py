"""What a run's metrics are called. Figures that must not be compared get different names."""

import re
from collections import Counter

from tbtui.record.events import Spot
from tbtui.record.executors import WITHOUT_SUB_EXECS
from tbtui.record.links import Flow, ends_of
from tbtui.record.parts import local_name
from tbtui.record.run import Run
from tbtui.record.traits import Traits, tuning_fields
from tbtui.units import exact_size


def marks_of(run: Run) -> list[str]:
    header = run.header
    marks = ["folded"] * header.folded + ["synthetic"] * header.synthetic
    if header.imported and header.imported.repeat:
        marks.append(f"run{header.imported.repeat + 1}")
    if run.earlier:
        marks.append(f"phase{len(run.earlier) + 1}")
    return marks


def device_numbers(run: Run) -> dict[str, str]:
    """Ranks change between jobs, so devices are numbered within their host."""
    numbers: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for rank in run.header.ranks:
        for device in rank.devices:
            # A log names only the devices that it measured, so they cannot be counted.
            numbers[device.name] = device.name.partition(":G")[2] if run.header.imported else str(counts[rank.host])
            counts[rank.host] += 1
    return numbers


class MetricNames:
    def __init__(self, run: Run) -> None:
        self._run, header = run, run.header
        self._preset = re.sub(r"[^\w.-]", "_", header.preset)
        self._marks = marks_of(run)
        self._traits = {number: run.traits(number) for number in run.rounds}
        self._prefixes: dict[Traits, str] = {}
        self.are_rings = self._has_only_like_rings()
        self.of_run = self._prefix([exact_size(header.size)] if header.size else ["sweep"] * (not header.imported))

        numbers = device_numbers(run)
        self._devices = {d.name: f"{'cpu' if d.ordinal is None else 'gpu'}{numbers[d.name]}" for d in header.devices}
        for rank in header.ranks:
            self._devices |= {node.name: f"numa{node.index if node.numa is None else node.numa}" for node in rank.cpus}

    def group(self, flow: Flow) -> str:
        """The start of the names of the flow and its peers, as in transfers:p2p-256M-GtoG-se8-twoway/gfx."""
        traits = self._traits[flow.round][flow.number]
        if traits not in self._prefixes:
            prefix = self.of_run if self.are_rings else self._prefix(self._words(traits))
            self._prefixes[traits] = f"{prefix}/{traits.executor.lower()}"
        return self._prefixes[traits]

    def link(self, flow: Flow) -> str:
        transfer = flow.transfer
        near_end, far_end = ends_of(self._run.rounds[flow.round].round, transfer)
        here = self._run.hosts[near_end]
        if transfer.laps:
            return f"{self._device(transfer.exe, here)}_to_{self._device(far_end, here)}"
        if transfer.src_nic and transfer.dst_nic and not self.are_rings:
            # Two NICs may share a GPU.
            src, dst = (re.sub(r"\W", "_", local_name(nic)) for nic in (transfer.src_nic, transfer.dst_nic))
            return f"{src}_to_{dst if self._run.hosts[far_end] == here else 'remote'}"
        route = f"{self._ends(transfer.sources, here)}_to_{self._ends(transfer.destinations, here)}"
        by_third = "third" in self._traits[flow.round][flow.number].placing
        return f"{route}_by_{self._device(transfer.exe, here)}" if by_third else route

    def _has_only_like_rings(self) -> bool:
        index = self._run.index
        if index.latencies or any(flow.transfer.ring is None for flow in index.flows):
            return False
        kinds = {traits for of_round in self._traits.values() for traits in of_round}
        direct = {kind for kind in kinds if kind.executor != "NIC"}
        return len(direct) <= 1 and all(kind.bytes == self._run.header.size for kind in kinds)

    def _words(self, traits: Traits) -> list[str]:
        sources, destinations = traits.memory
        if traits.laps:
            words = [f"laps{traits.laps}", destinations]
        else:
            # What a log does not state is left out.
            words = [exact_size(traits.bytes)] * bool(traits.bytes) + [f"{sources}to{destinations}"]
            if traits.sub_execs and traits.executor not in WITHOUT_SUB_EXECS:
                words.append(f"{'qp' if traits.executor == 'NIC' else 'se'}{traits.sub_execs}")
        words += [f"{name}{value}" for name, value in tuning_fields(traits.tuning).items()]
        words += [*traits.placing, *traits.company]
        if traits.own_round is not None and (self._run.header.endless or len(self._traits) > 1):
            words.append(f"round{traits.own_round + 1}")
        return words

    def _prefix(self, words: list[str]) -> str:
        return "transfers:" + "-".join([self._preset, *words, *self._marks])

    def _device(self, name: str, here: str) -> str:
        return self._devices[name] if self._run.hosts[name] == here else "remote"

    def _ends(self, spots: tuple[Spot, ...], here: str) -> str:
        if len(spots) == 1:
            return self._device(spots[0].device, here)
        return "_".join(self._device(spot.device, here) for spot in spots) or "none"
