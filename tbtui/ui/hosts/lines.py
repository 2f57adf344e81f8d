"""The lines of one host. Each is made only when it is drawn."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from rich.style import Style

from tbtui.hardware.gauges import Value
from tbtui.record.events import Device, Nic, Rank
from tbtui.record.parts import local_name
from tbtui.report import words
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Span, keep_end, shorten
from tbtui.ui.hosts.gauges import Gauges, is_degraded
from tbtui.units import format_size, plural

Line = Callable[[], list[Span]]
# By the name of a suspect on this host, what the verdict says of it.
Blame = dict[str, str]

_NEAREST_COLUMN = 61
_ADDRESS_WIDTH = 14
_READINGS = {"temperature": "die °C", "memory_temperature": "mem", "power": "W", "clock": "MHz"}
_READING_WIDTH = 7
_SHOWN_CLAIMS = 4
_INDENT = "    "


class HostLines:
    def __init__(self, rank: Rank, gauges: Gauges, width: int, blame: Blame) -> None:
        self._rank, self._gauges, self._width, self._blame = rank, gauges, width, blame
        # A narrow screen has no column for PCI addresses.
        self._address_width = _ADDRESS_WIDTH * (width >= _NEAREST_COLUMN + 2 * _ADDRESS_WIDTH + 10)
        parts: list[Device | Nic] = [*rank.devices, *rank.nics]
        self._troubles = {part.name: gauges.troubles(part) for part in parts}
        self.troubled = bool(rank.left_out or blame) or any(self._troubles.values())
        self.lines: list[Line] = [self._title]
        for claim in islice(blame.values(), _SHOWN_CLAIMS):
            self._add_wrapped("✗", claim.split(), " ", palette.BAD)
        if len(blame) > _SHOWN_CLAIMS:
            self._add_wrapped("✗", [f"and {len(blame) - _SHOWN_CLAIMS:,} more"], " ", palette.BAD)
        if rank.left_out:
            self._add_wrapped("✗ left out:", rank.left_out.split(), " ", palette.BAD)
        if rank.pod:
            self._add_wrapped("pod", [rank.pod], " ", palette.DIM)
        self._add_wrapped("", [f"{name} {version}" for name, version in rank.versions.items()], ", ", palette.DIM)
        headings = "".join(f"{heading:>{_READING_WIDTH}}" for heading in _READINGS.values())
        self._add_table("device", headings, rank.devices)
        self._add_table("NIC", f"  {'state':<8}{'Gbit/s':>6} {'link':<5}{'MTU':>6}", rank.nics)
        if rank.cpus:
            heading = f"  {'NUMA node':<13}{'number':>6}{'cores':>7}{'memory':>12}  nearest"
            self.lines += [lambda: [(heading, palette.DIM)], *(partial(self._node, node) for node in rank.cpus)]
        self.lines.append(list)

    def _add_table(self, title: str, headings: str, parts: list[Device] | list[Nic]) -> None:
        if parts:
            address = f"{'address':<{_ADDRESS_WIDTH}}"[: self._address_width]
            text = f"  {title:<13}{address}{'PCIe GT/s, lanes':<16}{headings}  nearest"
            self.lines.append(lambda: [(text, palette.DIM)])
        for part in parts:
            self.lines.append(partial(self._row, part))
            self._add_wrapped("", self._troubles[part.name], ", ", palette.WARNING, _INDENT)

    def _add_wrapped(self, lead: str, items: list[str], joint: str, style: Style, indent: str = "  ") -> None:
        rows: list[str] = []
        for item in items:
            if rows and len(rows[-1] + joint + item) < self._width:
                rows[-1] += joint + item
            else:
                rows.append(indent + (item if rows else f"{lead} {item}".lstrip()))
        self.lines += [partial(list, [(row, style)]) for row in rows]

    def _title(self) -> list[Span]:
        rank = self._rank
        models = words.models(rank.devices)
        devices = f"{len(rank.devices)} × {models}" if models else "no devices"
        nics = plural(len(rank.nics), "NIC") if rank.nics else "no RDMA NICs"
        # A log names only the parts that it measured, and no models.
        parts = "" if {device.model for device in rank.devices} == {""} else f"  {devices}, {nics}"
        return [
            ("✗ ", palette.BAD) if self._blame else ("▲ " if self.troubled else "", palette.WARNING),
            (f"R{rank.rank} ", palette.ACCENT),
            (keep_end(rank.host, self._width // 2), palette.STRONG),
            (parts, palette.TEXT),
        ]

    def _row(self, part: Device | Nic) -> list[Span]:
        name = local_name(part.name)
        near = " ".join(map(local_name, part.devices if isinstance(part, Nic) else part.nics))
        return [
            self._sign(part.name),
            (f"{keep_end(name, 12):<13}", palette.STRONG),
            (f"{part.pci or 'N/A':<{_ADDRESS_WIDTH}}"[: self._address_width], palette.DIM),
            self._link(part),
            *(self._port(part) if isinstance(part, Nic) else self._readings(part)),
            (f"  {shorten(near, max(self._width - _NEAREST_COLUMN - self._address_width, 1))}", palette.TEXT),
        ]

    def _node(self, node: Device) -> list[Span]:
        parts: list[Device | Nic] = [*self._rank.devices, *self._rank.nics]
        near = " ".join(local_name(p.name) for p in parts if p.numa is not None and p.numa == node.numa)
        memory = "N/A" if node.memory_bytes is None else format_size(node.memory_bytes) if node.memory_bytes else "none"
        return [
            self._sign(node.name),
            (f"{node.name.partition(':')[2]:<13}", palette.STRONG),
            _figure(node.numa, 6),
            _figure(node.compute_units, 7),
            (f"{memory:>12}", palette.TEXT if node.memory_bytes else palette.DIM),
            (f"  {shorten(near, max(self._width - 42, 1))}", palette.TEXT),
        ]

    def _sign(self, name: str) -> Span:
        if name in self._blame:
            return "✗ ", palette.BAD
        return "▲ " if self._troubles.get(name) else "  ", palette.WARNING

    def _link(self, part: Device | Nic) -> Span:
        if not (link := self._gauges.link(part)):
            return f"{'N/A':<16}", palette.DIM
        text = f"{link.speed:g}/{link.max_speed:g} x{link.width}/{link.max_width}"
        return f"{text:<16}", palette.WARNING if is_degraded(link) else palette.TEXT

    def _readings(self, device: Device) -> list[Span]:
        owner = next(other for other in self._rank.devices if other.pci == device.pci)
        if device.pci and owner is not device and not self._gauges.has(device.name):
            text = f"  folded onto {owner.name.partition(':')[2]}"
            return [(text.ljust(_READING_WIDTH * len(_READINGS)), palette.DIM)]
        return [_figure(self._gauges.value(device.name, kind), _READING_WIDTH) for kind in _READINGS]

    def _port(self, nic: Nic) -> list[Span]:
        state = self._gauges.state(nic)
        layer = {"InfiniBand": "IB", "Ethernet": "Eth"}.get(nic.link_layer or "", "N/A")
        return [
            (f"  {shorten(state, 8):<8}", palette.GOOD if state == "ACTIVE" else palette.BAD),
            # A port that is down still shows some rate.
            _figure(self._gauges.gbit(nic) if state == "ACTIVE" else None, 6),
            (f" {layer:<5}", palette.TEXT),
            _figure(nic.mtu, 6),
        ]


def _figure(value: Value, width: int) -> Span:
    return (f"{'N/A':>{width}}", palette.DIM) if value is None else (f"{value:>{width}g}", palette.TEXT)
