"""Checks of the NICs, and of their reach into GPU memory."""

import gzip
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tbtui.doctor.findings import Finding
from tbtui.hardware import sysfs
from tbtui.record.events import Nic

# RoCE's largest packet, and what the kernel sets aside for its headers.
_FULL_MTU = 4096 + 96
_FIRST_DMA_BUF_KERNEL = (5, 12)
_AMD_DMA_BUF_OPTIONS = ("CONFIG_DMABUF_MOVE_NOTIFY=y", "CONFIG_PCI_P2PDMA=y")
_PEER_MEMORY = ("sys/kernel/mm/memory_peers", "sys/kernel/memory_peers", "sys/memory_peers")
_CURES = {
    "hip": f"Use a kernel with {' and '.join(_AMD_DMA_BUF_OPTIONS)}, or amdgpu-dkms with the NIC maker's driver.",
    "cuda": "Use NVIDIA's open kernel module on Linux 5.12 or later, or: modprobe nvidia-peermem",
}


def check_ports(nics: list[Nic], root: Path, needed: bool) -> Iterator[Finding]:
    if down := [f"{nic.local_name} is {nic.state}" for nic in nics if nic.state != "ACTIVE"]:
        cure = "Check the cable and the switch port; in INIT, the subnet manager. TB_NIC_FILTER leaves unused NICs out."
        yield Finding("warning", "NIC ports", f"{', '.join(down)}.", cure)
    else:
        yield Finding("ok", "NIC ports", "All are active.")
    if not any(os.access(file, os.R_OK | os.W_OK) for file in root.glob("dev/infiniband/uverbs*")):
        cure = "modprobe ib_uverbs, and give a container /dev/infiniband."
        yield Finding(
            "problem" if needed else "warning", "NIC access", "The job can open no /dev/infiniband/uverbs file.", cure
        )


def check_mtu(active: list[Nic]) -> Iterator[Finding]:
    if small := [f"{nic.local_name} {nic.mtu}" for nic in active if nic.mtu and nic.mtu < _FULL_MTU]:
        text = f"Too small for RoCE packets of 4096 bytes: {', '.join(small)}."
        yield Finding("warning", "MTU", text, f"Set {_FULL_MTU} or more on these interfaces and on the switches.")
    if unknown := [nic.local_name for nic in active if not nic.mtu]:
        text = f"The kernel does not show it for {', '.join(unknown)}."
        yield Finding("not checked", "MTU", text, "ibv_devinfo | grep active_mtu")
    if not small and not unknown:
        yield Finding("ok", "MTU", "It holds RoCE packets of 4096 bytes.")


def check_gpu_direct(backend: str, needed: bool, root: Path) -> Finding:
    check = "GPU-direct"
    if _has_peer_memory(backend, root):
        return Finding("ok", check, "A peer-memory module is loaded.")
    if dma_buf := _has_dma_buf(backend, root):
        return Finding("ok", check, "The kernel has what DMA-BUF needs.")
    if dma_buf is None:
        return Finding("not checked", check, "There is no peer-memory module, and DMA-BUF support cannot be read.")
    text = "NICs cannot register GPU memory: there is neither DMA-BUF nor a peer-memory module."
    return Finding("problem" if needed else "warning", check, text, _CURES[backend])


def _has_peer_memory(backend: str, root: Path) -> bool:
    if any(sysfs.children(root / folder) for folder in _PEER_MEMORY):
        return True
    if backend == "cuda":
        return any((root / "sys/module" / name).exists() for name in ("nvidia_peermem", "nv_peer_mem"))
    # As RCCL: amdgpu registers itself wherever the kernel offers this call.
    return "ib_register_peer_memory_client" in (sysfs.text(root / "proc/kallsyms") or "")


def _has_dma_buf(backend: str, root: Path) -> bool | None:
    release = sysfs.text(root / "proc/sys/kernel/osrelease") or ""
    if backend == "hip":
        config = sysfs.text(root / f"boot/config-{release}") or _running_config(root)
        has_parts = all(option in config for option in _AMD_DMA_BUF_OPTIONS) if config else None
    else:
        driver = sysfs.text(root / "proc/driver/nvidia/version")
        has_parts = "Open Kernel Module" in driver if driver else None
    # Distributions port it back to older kernels, so an old one proves nothing.
    is_recent = tuple(map(int, re.findall(r"\d+", release)[:2])) >= _FIRST_DMA_BUF_KERNEL
    return None if has_parts and not is_recent else has_parts


def _running_config(root: Path) -> str | None:
    try:
        return gzip.decompress((root / "proc/config.gz").read_bytes()).decode(errors="replace")
    except OSError:
        return None
