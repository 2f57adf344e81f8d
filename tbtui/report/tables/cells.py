"""What a matrix is made of: the ends that head its rows and columns, and the figures in its cells."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tbtui.record.links import Flow
from tbtui.record.parts import is_gpu, local_name
from tbtui.record.run import Run
from tbtui.record.totals import Floats, Rates
from tbtui.report import figures
from tbtui.units import format_rate

BY_NIC = "*"
BY_NIC_LEGEND = f"{BY_NIC} By NIC: these hosts share no pod."


class End(NamedTuple):
    """A device, or a NIC and the device whose memory it uses."""

    rank: int
    kind: str
    number: int
    device: str
    nic: str = ""

    @property
    def name(self) -> str:
        return self.nic or self.device

    @property
    def label(self) -> str:
        return f"{self.kind} {self.number:02}"

    @property
    def nic_label(self) -> str:
        return local_name(self.nic)


Pair = tuple[End, End]


class Figure(NamedTuple):
    value: float
    text: str

    @classmethod
    def of(cls, value: float, decimals: int = 2) -> "Figure":
        return cls(value, format_rate(value, decimals))

    @property
    def failed(self) -> bool:
        return self.text.startswith("FAILED")

    @property
    def merit(self) -> float:
        """To sort by. What failed is worse than any rate."""
        return -math.inf if self.failed else self.value


MISSING = Figure.of(math.nan)


class Cells:
    """Where the flows of a run stand in a matrix, and what they show there."""

    def __init__(self, run: Run, rates: Rates, values: Floats | None = None, decimals: int = 2) -> None:
        """`values` stand in place of the average GB/s."""
        self._run, self._rates, self._decimals = run, rates, decimals
        self._values = rates.avg if values is None else values
        # Then the NICs head the rows and columns.
        self.all_by_nic = {flow.transfer.executor for flow in run.index.flows} == {"NIC"}
        self.ends = {
            name: End(device.rank, "GPU" if is_gpu(name) else "CPU", device.index, name)
            for name, device in run.devices.items()
        }

    def pair(self, flow: Flow) -> Pair:
        transfer = flow.transfer
        src, dst = self.ends[transfer.src], self.ends[transfer.dst]
        if self.all_by_nic:
            return src._replace(nic=transfer.src_nic or ""), dst._replace(nic=transfer.dst_nic or "")
        return src, dst

    def figure(self, flow: Flow | None) -> Figure:
        text = figures.cell(self._run, self._values, flow, self._decimals) + figures.mark(self._rates, flow)
        return Figure(figures.sound(self._run, self._values, flow), text)

    def marked(self, flow: Flow | None) -> Figure:
        """A NIC's figure is marked where it stands among direct ones."""
        value, text = self.figure(flow)
        return Figure(value, text + BY_NIC * self.is_detour(flow))

    def is_detour(self, flow: Flow | None) -> bool:
        return bool(flow and flow.transfer.executor == "NIC" and not self.all_by_nic)

    def axes(self, pairs: Iterable[Pair], devices: Iterable[End]) -> tuple[list[End], list[End]]:
        """Rows and columns. `devices` have theirs even without a figure. NICs keep the order in which they ran."""
        pairs = list(pairs)
        sources, destinations = [src for src, _ in pairs], [dst for _, dst in pairs]
        if not self.all_by_nic:
            members = sorted({*sources, *destinations, *devices})
            return members, members
        members = sorted(dict.fromkeys(sources + destinations), key=lambda end: end.rank)
        # A NIC has two entries if it sends from one device's memory and receives into another's.
        sending, receiving = ({end.name: end for end in ends} for ends in (sources, destinations))
        rows, columns = ([end for end in members if side.get(end.name, end) == end] for side in (sending, receiving))
        return (members, members) if set(sources) == set(destinations) else (rows, columns)

    def devices(self) -> list[End]:
        """Those that the run's variables let in."""
        header, used = self._run.header, []
        gpus, cpus = header.setting("NUM_GPU_DEVICES"), header.setting("NUM_CPU_DEVICES")
        for rank in header.ranks:
            if not rank.left_out:
                used += rank.cpus[: cpus if isinstance(cpus, int) else 0]
                used += rank.devices[: gpus if isinstance(gpus, int) else None]
        return [self.ends[device.name] for device in used]


def spread(found: Iterable[Figure]) -> figures.Spread:
    return figures.spread(np.array([figure.value for figure in found], dtype=np.float64))
