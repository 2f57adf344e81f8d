"""AMD GPUs, from the files of amdgpu and KFD. AMD SMI reads the same ones, but is tied to one ROCm release."""

from functools import partial
from pathlib import Path

from tbtui.hardware import amd_smi, pci, sysfs
from tbtui.hardware.gauges import Reader, Values, scaled, total
from tbtui.hardware.vendor import Vendor, distinct, pod_name

_KFD = "sys/class/kfd/kfd"
_XGMI = 11
_FIRMWARE = {"VBIOS": "vbios_version"} | {
    f"{part.upper()} firmware": f"fw_version/{part}_fw_version" for part in ("smc", "mec", "sdma")
}


class Amd(Vendor):
    def models(self) -> dict[str, str]:
        return {address: self._text(address, "product_name") or "AMD GPU" for address in self._addresses().values()}

    def users(self) -> dict[str, list[int]] | None:
        addresses = self._addresses()
        try:
            processes = [path for path in (self.root / _KFD / "proc").iterdir() if path.name.isdecimal()]
        except OSError:
            return None
        # A process has a file for every GPU, whether or not it uses it.
        return {
            address: sorted(int(process.name) for process in processes if sysfs.integer(process / f"vram_{gpu_id}"))
            for gpu_id, address in addresses.items()
        } or None

    def versions(self, addresses: list[str]) -> dict[str, str | None]:
        firmware = {name: distinct(self._text(gpu, file) for gpu in addresses) for name, file in _FIRMWARE.items()}
        return {"GPU driver": sysfs.text(self.root / "sys/module/amdgpu/version"), **firmware}

    def pod(self, address: str) -> str | None:
        device = pci.folder(address, self.root)
        # A GPU that has not been given to a virtual pod still shows its rack's id, and a size of 0.
        if device is None or sysfs.integer(device / "ualink/vpod_size") == 0:
            return None
        return pod_name(sysfs.text(device / "ualink/ppod_id") or "", sysfs.integer(device / "ualink/vpod_id"))

    def peer_rates(self) -> dict[tuple[str, str], float]:
        nodes, rates = self._nodes(), {}
        for node, address in nodes.items():
            for link in sysfs.children(node / "io_links"):
                text = sysfs.text(link / "properties")
                peer = nodes.get(node.with_name(str(sysfs.labelled(text, "node_to"))))
                # In MB/s of one way, over all links to the peer. It is 0 without a direct link, and before MI200.
                if peer and sysfs.labelled(text, "type") == _XGMI and (most := sysfs.labelled(text, "max_bandwidth")):
                    rates[address, peer] = most / 1000
        return rates

    def outer_caches(self) -> dict[str, int]:
        return {address: size for node, address in self._nodes().items() if (size := _level_3_bytes(node))}

    def readers(self, address: str) -> list[Reader]:
        device = pci.folder(address, self.root)
        if device is None:
            return []
        monitors = [partial(_read_monitor, monitor) for monitor in sysfs.children(device / "hwmon")]
        return [*monitors, partial(_read_errors, device), *amd_smi.readers(device.name)]

    def _text(self, address: str, file: str) -> str | None:
        device = pci.folder(address, self.root)
        return sysfs.text(device / file) if device else None

    def _addresses(self) -> dict[int, str]:
        """By KFD's id."""
        return {sysfs.integer(node / "gpu_id") or 0: address for node, address in self._nodes().items()}

    def _nodes(self) -> dict[Path, str]:
        """By KFD's folder. A CPU has the id 0, and a GPU that the job may not use cannot be read."""
        addresses = {}
        for node in sysfs.children(self.root / _KFD / "topology/nodes"):
            gpu_id, place = sysfs.integer(node / "gpu_id"), sysfs.integer(node / "properties", "location_id")
            if gpu_id and place is not None:
                domain = sysfs.integer(node / "properties", "domain") or 0
                addresses[node] = f"{domain:04x}:{place >> 8:02x}:{place >> 3 & 31:02x}.{place & 7}"
        return addresses


def _level_3_bytes(node: Path) -> int | None:
    # There is a folder for each CU's own caches too, and the outermost comes last.
    for cache in sysfs.children(node / "caches")[-1:]:
        if sysfs.integer(cache / "properties", "level") == 3:
            return 1024 * (sysfs.integer(cache / "properties", "size") or 0)
    return None


def _read_monitor(monitor: Path) -> Values:
    def first(per_unit: int, *files: str) -> int | None:
        return scaled(sysfs.first_integer(monitor, *files), per_unit)

    return {
        # The junction, or else the edge.
        "temperature": first(10**3, "temp2_input", "temp1_input"),
        "memory_temperature": first(10**3, "temp3_input"),
        "power": first(10**6, "power1_input", "power1_average"),
        "clock": first(10**6, "freq1_input"),
        "memory_clock": first(10**6, "freq2_input"),
    }


def _read_errors(device: Path) -> Values:
    # Each read asks the GPU's firmware, so only the memory and the links are asked.
    memory, links = (
        # A driver that counts by ACA, as on MI300, has only the second.
        sysfs.text(device / f"ras/{block}_err_count") or sysfs.text(device / f"ras/aca_{block}")
        for block in ("umc", "xgmi_wafl")
    )
    return {
        "ecc_corrected": sysfs.labelled(memory, "ce:"),
        "ecc_uncorrected": sysfs.labelled(memory, "ue:"),
        "xgmi_errors": total(sysfs.labelled(links, "ce:"), sysfs.labelled(links, "ue:")),
        "xgmi_uncorrected": sysfs.labelled(links, "ue:"),
        "pcie_replays": sysfs.integer(device / "pcie_replay_count"),
    }
