"""RDMA devices, from /sys/class/infiniband."""

from pathlib import Path

from tbtui import regexes
from tbtui.errors import UsageError
from tbtui.hardware import pci, sysfs
from tbtui.hardware.gauges import DRIVER_COUNTERS, PORT_COUNTERS, PORT_STATES, Values
from tbtui.record.events import Nic

CLASS = "sys/class/infiniband"
_DOWN = 1


def compile_filter(nic_filter: str) -> regexes.Search:
    try:
        return regexes.impatient(regexes.stoppable(nic_filter), whole=True)
    except ValueError as error:
        raise UsageError(f"TB_NIC_FILTER is no regular expression: {error}. Write it like mlx5_[0-7].") from None


def find(rank: int, nic_filter: str, port: int, root: Path) -> list[Nic]:
    is_wanted = compile_filter(nic_filter)
    try:
        wanted = [nic for nic in sysfs.children(root / CLASS) if is_wanted(nic.name)]
    except TimeoutError:
        raise UsageError("TB_NIC_FILTER takes too long to match. Avoid repeats within repeats.") from None
    return [_describe(nic, rank, port, root) for nic in wanted]


def driver_versions(nics: list[Nic], root: Path) -> dict[str, str]:
    """Only modules built outside the kernel's tree have a version of their own."""
    modules = {(root / CLASS / nic.local_name / "device/driver/module").resolve() for nic in nics}
    return {module.name: version for module in sorted(modules) if (version := sysfs.text(module / "version"))}


def read(name: str, port: int, root: Path) -> Values:
    folder = root / CLASS / name / "ports" / str(port)
    return {
        "nic_state": sysfs.integer(folder / "state"),
        "nic_rate": _rate(folder),
        **{counter: _unless_full(folder / "counters" / counter, bits) for counter, bits in PORT_COUNTERS.items()},
        **{kind: sysfs.first_integer(folder / "hw_counters", kind, other) for kind, other in DRIVER_COUNTERS.items()},
    }


def _rate(port: Path) -> float | None:
    # Without a link, drivers give a rate of their own choosing.
    return None if sysfs.integer(port / "state") == _DOWN else sysfs.decimal(port / "rate") or None


def _unless_full(counter: Path, bits: int) -> int | None:
    """A full one would pass for a port without new errors."""
    count = sysfs.integer(counter)
    return None if count == 2**bits - 1 else count


def _describe(nic: Path, rank: int, port: int, root: Path) -> Nic:
    folder, device = nic / "ports" / str(port), (nic / "device").resolve()
    # Soft-RoCE hangs on a network interface, whose PCI device does no RDMA.
    has_pci = pci.ADDRESS.fullmatch(device.name) and not (nic / "parent").exists()
    link_layer = sysfs.text(folder / "link_layer")
    state = sysfs.integer(folder / "state")
    return Nic(
        f"R{rank}:{nic.name}",
        "UNKNOWN" if state is None else PORT_STATES.get(state, "UNKNOWN"),
        link_layer=link_layer,
        gbit=_rate(folder),
        mtu=_interface_mtu(nic, folder, root) if link_layer == "Ethernet" else None,
        pci=device.name if has_pci else None,
        guid=sysfs.text(nic / "node_guid"),
        firmware=sysfs.text(nic / "fw_ver"),
        pcie=pci.link(device) if has_pci else None,
    )


def _interface_mtu(nic: Path, port: Path, root: Path) -> int | None:
    name = sysfs.text(port / "gid_attrs/ndevs/0") or sysfs.text(nic / "parent")
    interfaces = [root / "sys/class/net" / name] if name else sysfs.children(nic / "device/net")
    return sysfs.integer(interfaces[0] / "mtu") if len(interfaces) == 1 else None
