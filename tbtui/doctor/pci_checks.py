"""Checks of the way between GPUs and NICs."""

from pathlib import Path

from tbtui.doctor.findings import Finding
from tbtui.hardware import pci, sysfs
from tbtui.record.events import Device, Nic, Rank
from tbtui.record.parts import local_name

_EXTENDED_CAPABILITIES = 0x100
_ACS, _ACS_CONTROL = 0x000D, 6
# Request redirect, completion redirect and egress control.
_ACS_REDIRECTS = 0x04 | 0x08 | 0x20
_NO_TREE = "The devices are not in /sys/bus/pci."


def parts(rank: Rank) -> list[Device | Nic]:
    everything: list[Device | Nic] = [*rank.devices, *rank.nics]
    return [part for part in everything if part.pci]


def check_acs(rank: Rank, root: Path) -> Finding:
    if not (devices := _folders(rank, root)):
        return Finding("not checked", "ACS", _NO_TREE)
    # What has come as far as a root port goes through the CPU in any case.
    ports = sorted({bridge for device in devices.values() for bridge in pci.bridges(device)[:-1]})
    redirects = {port.name: _redirects(port) for port in ports}
    if on := [name for name, redirecting in redirects.items() if redirecting]:
        cure = "On bare metal, turn ACS off in the BIOS, or for each port: setpci -s PORT ECAP_ACS+6.w=0"
        return Finding("warning", "ACS", f"It sends peer traffic through the CPU at {', '.join(on)}.", cure)
    if None in redirects.values():
        return Finding("not checked", "ACS", "Only root can read it.", "sudo lspci -vvv | grep ACSCtl")
    return Finding("ok", "ACS", "No switch redirects peer traffic.")


def check_iommu(rank: Rank, root: Path) -> Finding:
    if not (devices := _folders(rank, root)):
        return Finding("not checked", "IOMMU", _NO_TREE)
    groups = {name: device / "iommu_group" for name, device in devices.items()}
    modes = {name: sysfs.text(group / "type") for name, group in groups.items() if group.is_symlink() or group.is_dir()}
    if translated := [name for name, mode in modes.items() if mode and mode.startswith("DMA")]:
        text = f"It translates the DMA of {', '.join(translated)}, which slows or breaks peer traffic."
        return Finding("warning", "IOMMU", text, "Boot with iommu=pt.")
    if set(modes.values()) - {"identity"}:
        return Finding(
            "not checked", "IOMMU", "The kernel does not give its mode.", "Look for iommu=pt in /proc/cmdline."
        )
    return Finding("ok", "IOMMU", "It passes DMA through." if modes else "It is off.")


def check_links(rank: Rank) -> list[Finding]:
    links = {local_name(part.name): part.pcie for part in parts(rank)}
    known = {name: link for name, link in links.items() if link}
    narrow = [f"{name} x{at.width} of x{at.max_width}" for name, at in known.items() if at.width < at.max_width]
    slow = [f"{name} {at.speed:g} of {at.max_speed:g} GT/s" for name, at in known.items() if at.speed < at.max_speed]
    findings = []
    if narrow:
        cure = "Reseat the card and its riser, and check the slot's width."
        findings.append(Finding("warning", "PCIe", f"Lanes are missing: {', '.join(narrow)}.", cure))
    if slow:
        cure = "An idle GPU slows its link, so look at the Hosts tab in a run. Else check the slot's speed in the BIOS."
        findings.append(Finding("warning", "PCIe", f"Below full speed: {', '.join(slow)}.", cure))
    if unknown := [name for name in links if name not in known]:
        findings.append(Finding("not checked", "PCIe", f"No link can be read for {', '.join(unknown)}."))
    return findings or [Finding("ok", "PCIe", "Every link has its full speed and width.")]


def _folders(rank: Rank, root: Path) -> dict[str, Path]:
    return {local_name(part.name): folder for part in parts(rank) if (folder := pci.folder(part.pci, root))}


def _redirects(port: Path) -> bool | None:
    try:
        config = (port / "config").read_bytes()
    except OSError:
        return None
    # Others than root get the first 64 bytes.
    if len(config) < _EXTENDED_CAPABILITIES:
        return None
    offset, seen = _EXTENDED_CAPABILITIES, set()
    while _EXTENDED_CAPABILITIES <= offset < len(config) - _ACS_CONTROL and offset not in seen:
        seen.add(offset)
        header = int.from_bytes(config[offset : offset + 4], "little")
        if header & 0xFFFF == _ACS:
            return bool(config[offset + _ACS_CONTROL] & _ACS_REDIRECTS)
        offset = header >> 20 & 0xFFC
    return False
