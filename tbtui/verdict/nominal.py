"""Links against what their PCIe link or NIC can carry, which shows a fabric that is slow everywhere."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from tbtui.record.events import Device, Header, Nic, Pcie, Round, Transfer
from tbtui.record.parts import is_gpu
from tbtui.record.run import Run
from tbtui.units import format_rate, plural
from tbtui.verdict.fabric import MEDIA, Fabric, Ints, Mask
from tbtui.verdict.figures import Figures
from tbtui.verdict.findings import Suspect
from tbtui.verdict.suspects import link_name, suspect_of
from tbtui.verdict.widespread import the_fabric

# Sound PCIe links reach 65 to 90% of their nominal rate, and sound NICs with one queue pair 63%.
_LEAST_SHARE = {"host links": 0.5, "NIC links": 0.4}
# Even the fastest tenth must be below that.
_TOP = 0.9
# With less, a transfer may not fill its link.
_LEAST_BYTES, _LEAST_BLOCKS = 32 * 2**20, 32
_GEN3 = 8.0
KERNEL_VARIABLES = ("GFX_BLOCK_SIZE", "GFX_UNROLL", "GFX_WORD_SIZE", "GFX_TEMPORAL")


class Nominal:
    """Of one run, whose plan may grow."""

    def __init__(self, header: Header) -> None:
        parts = [part for rank in header.ranks for part in rank.parts]
        # A virtual NIC has no link to read, and may be held to any rate.
        linked = [(part, part.pcie) for part in parts if part.pcie and (isinstance(part, Device) or part.gbit)]
        self._numbers = {part.name: number for number, (part, _) in enumerate(linked)}
        self._speeds = np.array([_least_speed(link) for _, link in linked])
        # A slot may have half of a card's lanes by design, but no fewer.
        self._widths = np.array([max(link.width, link.max_width / 2) for _, link in linked])
        self._ports = np.array([(part.gbit or 0) / 8 if isinstance(part, Nic) else np.inf for part, _ in linked])
        speeds = [(at, gauge.device) for at, gauge in enumerate(header.gauges) if gauge.kind == "pcie_speed"]
        pairs = [(at, self._numbers[name]) for at, name in speeds if name in self._numbers]
        self._gauges, self._gauged = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
        self._of_one_node = {rank.rank for rank in header.ranks if len(rank.cpus) == 1}
        self._is_tuned = any(header.setting(name) not in (None, "auto") for name in KERNEL_VARIABLES)
        # A row for each part that limits a link: the link, the part, and how many transfers share the part.
        self._limits = np.empty((0, 3), dtype=np.intp)
        self._known = 0

    def follow(self, run: Run, fabric: Fabric) -> None:
        rows, round_id, users = [], None, Counter[tuple[str, str]]()
        for link, flow in enumerate(fabric.flows[self._known :] if self._numbers else [], self._known):
            round_ = run.rounds[flow.round].round
            if flow.round != round_id:
                round_id, users = flow.round, Counter(use for t in round_.transfers for use in _uses(run, t))
            limits = self._limiting(run, round_, flow.transfer, users)
            if all(name in self._numbers for name, _ in limits):
                rows += [(link, self._numbers[name], sharers) for name, sharers in limits]
        self._limits = np.concatenate([self._limits, np.array(rows, dtype=np.intp).reshape(-1, 3)])
        self._known = len(fabric.flows)

    def judge(self, run: Run, fabric: Fabric, figures: Figures, blamed: Mask) -> tuple[list[Suspect], list[str]]:
        """At most one suspect, and the coverage. Links that are `blamed` on a part say nothing of the fabric."""
        speeds = self._speeds.copy()
        # An idle GPU lowers its speed, so the highest that was seen counts.
        speeds[self._gauged] = np.fmax(speeds[self._gauged], run.extremes.high[self._gauges])
        # From 8 GT/s on, 130 bits carry 128. Below, 10 carry 8. Gen6 loses a little more, which the margin covers.
        carried = np.minimum(speeds * self._widths / 8 * np.where(speeds < _GEN3, 0.8, 128 / 130), self._ports)
        nominal, (links, parts, sharers) = np.full(len(blamed), np.nan), self._limits.T
        np.fmin.at(nominal, links, carried[parts] / sharers)
        shares = np.where(blamed, np.nan, np.exp(figures.logs) / nominal)

        slow: list[Ints] = []
        evidence, coverage = [], []
        for medium, least in _LEAST_SHARE.items():
            if not len(own := np.flatnonzero(~np.isnan(shares) & (fabric.medium == MEDIA.index(medium)))):
                continue
            top = own[np.argsort(shares[own])[int(_TOP * len(own))]]
            transfers = f"{plural(len(own), 'transfer')} over {medium}"
            coverage.append(f"The faster of {transfers} reach {shares[top]:.0%} of their nominal rate.")
            if shares[top] < least:
                slow.append(own)
                rates = f"{format_rate(figures.gbps[top], 1)} GB/s of a nominal {format_rate(nominal[top], 1)}"
                evidence.append(f"Even {link_name(fabric, top)}, among the fastest of {transfers}, reads {rates}.")
        if not slow:
            return [], coverage
        cause = the_fabric(fabric, np.concatenate(slow))
        loss = round(1 - float(np.median(shares[cause.links])), 4)
        return [suspect_of(fabric, cause, "below nominal", evidence, loss)], coverage

    def _limiting(
        self, run: Run, round_: Round, transfer: Transfer, users: Counter[tuple[str, str]]
    ) -> list[tuple[str, int]]:
        """The parts that it should fill, each with the number of its users. Empty if it need not fill any."""
        src, dst = run.devices[transfer.src], run.devices[transfer.dst]
        plain = {transfer.src_memory, transfer.dst_memory} <= {"default", "pinned"}
        if transfer.bytes < _LEAST_BYTES or transfer.more_src or transfer.more_dst or not plain:
            return []
        if transfer.src_nic and transfer.dst_nic:
            near = transfer.src_nic in src.nics and transfer.dst_nic in dst.nics
            ends = [(name, users[name, way]) for name, way in _uses(run, transfer) if way != "host"]
            return ends if near and run.hosts[src.name] != run.hosts[dst.name] else []
        by_kernel = transfer.executor == "GFX" and transfer.sub_execs >= _LEAST_BLOCKS
        fills = transfer.executor == "DMA" or (by_kernel and not (round_.tuning or self._is_tuned))
        gpus = [end.name for end in (src, dst) if is_gpu(end.name)]
        # Others on the host may share its memory or a PCIe switch.
        alone = users[run.hosts[src.name], "host"] == 1
        near = src.numa == dst.numa or src.rank in self._of_one_node
        return [(transfer.exe, 1)] if fills and alone and near and gpus == [transfer.exe] else []


def _uses(run: Run, transfer: Transfer) -> Iterator[tuple[str, str]]:
    """Its hosts, and by verbs the GPUs and NICs that it leaves and enters."""
    yield from {(run.hosts[name], "host") for name in (transfer.src, transfer.dst, transfer.exe)}
    for device, nic, way in ((transfer.src, transfer.src_nic, "out"), (transfer.dst, transfer.dst_nic, "in")):
        if nic:
            yield from ((name, way) for name in (nic, device)[: 1 + is_gpu(device)])


def _least_speed(link: Pcie) -> float:
    """A card may sit in an older slot by design, but no GPU server has one from before Gen3."""
    return max(link.speed, min(link.max_speed, _GEN3))
