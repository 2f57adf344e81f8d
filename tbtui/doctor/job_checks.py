"""Checks of what the kernel and the job allow a rank."""

import os
import re
import resource
from pathlib import Path

from tbtui.doctor.findings import Finding
from tbtui.hardware import sysfs
from tbtui.hardware.usage import gpu_users
from tbtui.record.events import Rank
from tbtui.record.parts import local_name
from tbtui.units import format_size

_DEFAULT_TRANSFER_BYTES = 256 * 2**20
_CAP_IPC_LOCK = 1 << 14
_ALL_USERS = ["0", "0", str(2**32 - 1)]


def check_numa_balancing(root: Path) -> Finding:
    check, mode = "NUMA balancing", sysfs.integer(root / "proc/sys/kernel/numa_balancing")
    if mode is None:
        return Finding("not checked", check, "The kernel does not show the setting.")
    if mode:
        text = "It is on, and stalls GPUs while it moves pages."
        return Finding("warning", check, text, "sysctl -w kernel.numa_balancing=0")
    return Finding("ok", check, "It is off.")


def check_memlock(has_nics: bool, needs_nics: bool, root: Path) -> Finding:
    limit, _ = resource.getrlimit(resource.RLIMIT_MEMLOCK)
    if limit == resource.RLIM_INFINITY or _may_lock_any_memory(root):
        return Finding("ok", "memlock", "There is no limit.")
    if not has_nics:
        return Finding("ok", "memlock", f"The limit is {format_size(limit)}, and no NIC needs locked memory.")
    return Finding(
        "problem" if needs_nics and limit < _DEFAULT_TRANSFER_BYTES else "warning",
        "memlock",
        f"The limit is {format_size(limit)}, and a NIC's buffers must be locked.",
        "Set memlock to unlimited in /etc/security/limits.conf. Under Slurm, give slurmd LimitMEMLOCK=infinity and "
        "set PropagateResourceLimitsExcept=MEMLOCK.",
    )


def check_cpus(root: Path) -> Finding:
    online = re.findall(r"(\d+)(?:-(\d+))?", sysfs.text(root / "sys/devices/system/cpu/online") or "")
    if not online or not hasattr(os, "sched_getaffinity"):
        return Finding("not checked", "CPUs", "The kernel does not list them.")
    count = sum(int(last or first) - int(first) + 1 for first, last in online)
    if (usable := min([len(os.sched_getaffinity(0)), *_quotas(root)])) < count:
        cure = "Ask for whole nodes, turn the launcher's binding off, and lift any CPU quota of a container."
        return Finding("warning", "CPUs", f"The job is confined to {usable:g} of {count}.", cure)
    return Finding("ok", "CPUs", f"The job may use all {count}.")


def check_users(rank: Rank, backend: str, share: bool, root: Path) -> Finding:
    check, users = "GPU users", gpu_users(backend, root) or {}
    pids = {local_name(device.name): users.get(device.pci or "") for device in rank.devices}
    if busy := [f"{name} (pid {', '.join(map(str, held))})" for name, held in pids.items() if held]:
        cure = "Wait for those processes to end." + " Or give --share." * (not share)
        return Finding("warning" if share else "problem", check, f"In use: {', '.join(busy)}.", cure)
    if None in pids.values():
        needs = "NVML, from tbtui's cuda extra" if backend == "cuda" else "to read /sys/class/kfd"
        return Finding("not checked", check, f"To list them, the job needs {needs}.")
    return Finding("ok", check, "No process holds GPU memory.")


def _may_lock_any_memory(root: Path) -> bool:
    capabilities = re.search(r"^CapEff:\s+(\w+)", sysfs.text(root / "proc/self/status") or "", re.MULTILINE)
    # The root of a rootless container has every capability, but the kernel asks for this one on the host.
    is_on_host = (sysfs.text(root / "proc/self/uid_map") or "").split() in ([], _ALL_USERS)
    return bool(is_on_host and capabilities and int(capabilities[1], 16) & _CAP_IPC_LOCK)


def _quotas(root: Path) -> list[float]:
    """In CPUs, of this process's cgroup and those above it."""
    found = re.search(r"^0::/(.*)", sysfs.text(root / "proc/self/cgroup") or "", re.MULTILINE)
    group = Path(found[1] if found else "")
    limits = (sysfs.text(root / "sys/fs/cgroup" / folder / "cpu.max") or "" for folder in (group, *group.parents))
    return [int(quota[1]) / int(quota[2]) for limit in limits if (quota := re.fullmatch(r"(\d+) (\d+)", limit))]
