"""The PCI tree: where a device hangs, how fast its way to the root is, and what is near it."""

import functools
import itertools
import re
from collections.abc import Mapping
from pathlib import Path

from tbtui.hardware import sysfs
from tbtui.hardware.gauges import Values, total
from tbtui.record.events import Pcie

ADDRESS = re.compile(r"[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")

_AER_TOTALS = {"correctable": "TOTAL_ERR_COR", "nonfatal": "TOTAL_ERR_NONFATAL", "fatal": "TOTAL_ERR_FATAL"}


def folder(address: str | None, root: Path) -> Path | None:
    if not address:
        return None
    # A partition of an AMD GPU has its number in place of the function, which only exists as 0.
    links = (root / "sys/bus/pci/devices" / name for name in (address, f"{address[:-1]}0"))
    return next((link.resolve() for link in links if link.is_dir()), None)


@functools.cache
def bridges(device: Path) -> list[Path]:
    """From the device's own up to the root port."""
    return [parent for parent in device.parents if ADDRESS.fullmatch(parent.name)]


def link(device: Path | None) -> Pcie | None:
    """The slowest link on the way to the root. An AMD GPU's own link is inside its package, and never degrades."""
    if device is None or not (most := _speed_and_width(device, "max")) or not (own := _speed_and_width(device)):
        return None
    links = [own, *filter(None, map(_speed_and_width, bridges(device)))]
    return Pcie(*min(links, key=lambda pair: pair[0] * pair[1]), *most)


def link_values(pcie: Pcie | None) -> Values:
    return {"pcie_speed": pcie.speed, "pcie_width": pcie.width} if pcie else {}


def read(device: Path) -> Values:
    errors = {
        kind: total(*(sysfs.integer(port / f"aer_dev_{kind}", label) for port in _own_ports(device)))
        for kind, label in _AER_TOTALS.items()
    }
    return {**link_values(link(device)), "pcie_errors": total(*errors.values()), "pcie_fatal": errors["fatal"]}


def nearest(address: str | None, candidates: Mapping[str, str | None], root: Path) -> tuple[str, ...]:
    """As TransferBench: the longest shared path, then the closest domain. All that tie, in the order given."""
    here = folder(address, root)

    def closeness(other: str | None) -> tuple[int, ...]:
        if not (address and other):
            return ()
        there = folder(other, root)
        shared = len({here, *here.parents} & {there, *there.parents}) if here and there else 0
        return shared, -abs(_domain(address) - _domain(other))

    scores = {name: closeness(other) for name, other in candidates.items()}
    best = max(scores.values(), default=())
    return tuple(name for name, score in scores.items() if score == best)


@functools.cache
def _own_ports(device: Path) -> list[Path]:
    """It and the bridges that lead to nothing else. A port counts only what it receives, so one end is not enough."""

    def leads_to_one_slot(bridge: Path) -> bool:
        return len({child.stem for child in sysfs.children(bridge) if ADDRESS.fullmatch(child.name)}) == 1

    return [device, *itertools.takewhile(leads_to_one_slot, bridges(device))]


def _domain(address: str) -> int:
    return int(address.partition(":")[0], 16)


def _speed_and_width(device: Path, which: str = "current") -> tuple[float, int] | None:
    speed, width = sysfs.decimal(device / f"{which}_link_speed"), sysfs.integer(device / f"{which}_link_width")
    # A virtual function says "Unknown" and 0, and 255 is the kernel's unknown width.
    return (speed, width) if speed and width and width <= 32 else None
