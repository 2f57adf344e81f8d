"""What a rank's host has beside its devices: NICs, links, versions and its pod."""

from pathlib import Path

from msgspec.structs import replace

from tbtui.hardware import nics, numa, pci, sysfs
from tbtui.hardware.vendors import vendor_of
from tbtui.record.events import Device, Nic, Rank


def describe(rank: Rank, backend: str, nic_filter: str = ".*", port: int = 1, root: Path = sysfs.ROOT) -> Rank:
    """Raises UsageError if the filter is no regular expression."""
    vendor, found = vendor_of(backend, root), nics.find(rank.rank, nic_filter, port, root)
    active = {nic.name: nic.pci for nic in found if nic.state == "ACTIVE"}
    devices = {device.name: device.pci for device in rank.devices}
    gpus = [address for address in devices.values() if address]
    links = {address: vendor.link(address) for address in set(gpus)}
    rates, by_ordinal = vendor.peer_rates(), {device.ordinal: device.pci or "" for device in rank.devices}
    caches = vendor.outer_caches()
    versions = {
        "kernel": sysfs.text(root / "proc/sys/kernel/osrelease"),
        **vendor.versions(gpus),
        **nics.driver_versions(found, root),
    }

    def place(device: Device) -> Device:
        node = numa.nearest(device.pci, root) if device.pci else device.numa
        own = device.pci or ""
        peers = tuple(replace(peer, gbps=rates.get((own, by_ordinal.get(peer.ordinal, "")))) for peer in device.peers)
        device = replace(device, cache_bytes=caches.get(own, device.cache_bytes))
        return replace(device, pcie=links.get(own), peers=peers, nics=pci.nearest(device.pci, active, root), numa=node)

    return replace(
        rank,
        devices=[place(device) for device in rank.devices],
        nics=[replace(n, devices=pci.nearest(n.pci, devices, root), numa=numa.nearest(n.pci, root)) for n in found],
        cpus=_numa_nodes(rank.rank, found, root) if gpus else [],
        # As TransferBench, the first GPU answers for all.
        pod=vendor.pod(gpus[0]) if gpus else None,
        versions=rank.versions | {name: version for name, version in versions.items() if version},
    )


def _numa_nodes(rank: int, found: list[Nic], root: Path) -> list[Device]:
    homes = {nic.name: numa.nearest(nic.pci, root) for nic in found if nic.state == "ACTIVE"}
    return [
        Device(
            f"R{rank}:C{index}",
            rank,
            index,
            "NUMA node",
            memory_bytes=node.memory_bytes,
            compute_units=len(node.cores),
            nics=tuple(name for name, home in homes.items() if home == node.number) or tuple(homes),
            numa=node.number,
        )
        for index, node in enumerate(numa.nodes(root))
    ]
