"""What the numbers of a word stand for on a site."""

from collections.abc import Sequence
from typing import TypeVar

from tbtui.errors import UsageError
from tbtui.extras import extra
from tbtui.plan.grammar.words import ALL, Executor, Numbers
from tbtui.plan.site import Site
from tbtui.record.events import Device, Nic

T = TypeVar("T")


def ranks(site: Site, numbers: Numbers) -> list[int]:
    if numbers == ALL:
        return list(site.ranks)
    if missing := next((f"R{rank}" for span in numbers for rank in span if rank not in site.ranks), None):
        raise UsageError(f"There is no rank {missing} in this run of {len(site.ranks)}. Start more, as with --ranks.")
    return [rank for span in numbers for rank in span]


def gpus(site: Site, rank: int, numbers: Numbers) -> list[Device]:
    if site.backend == "cpu":
        return _pick(site.gpus(rank), numbers, f"R{rank}", "CPU stand-in", "--devices gives more.")
    return _pick(site.gpus(rank), numbers, f"R{rank}", "GPU", "Name another, or fold them with --devices and --fold.")


def nodes(site: Site, rank: int, numbers: Numbers, to_execute: bool) -> list[Device]:
    """A wildcard passes over NUMA nodes that lack the cores or the memory for the part."""
    if site.backend == "cpu":
        return gpus(site, rank, numbers)
    found = _pick(site.cpus(rank), numbers, f"R{rank}", "NUMA node")
    usable = [node for node in found if (node.compute_units if to_execute else node.memory_bytes) != 0]
    return usable if numbers == ALL and usable else found


def nics(site: Site, rank: int, executor: Executor, far: bool) -> list[str | None]:
    """Those of one end of an I or N executor. None leaves it to the memory, or to MPI."""
    numbers, slots = (executor.far_indices, executor.far_slots) if far else (executor.indices, executor.slots)
    if numbers is None:
        return [None]
    if executor.letter == "I":
        cure = "The executor N goes by MPI where there are none."
        found = _pick(site.ranks[rank].nics, numbers, f"R{rank}", "RDMA NIC", cure)
        if not site.has_verbs(rank):
            raise UsageError(f"R{rank} cannot drive a NIC by its number. Install {extra('rdma')} there.")
        return [nic.name for nic in ((_active(found) or found) if numbers == ALL else found)]
    choices: list[str | None] = []
    for gpu in gpus(site, rank, numbers):
        near: Sequence[str | None] = gpu.nics or [site.nearest_nic(gpu)]
        last = slots[-1][-1] if slots else 0
        if last >= len(near):
            raise UsageError(f"{gpu.name} has no NIC in slot {chr(65 + last)}. Its last is {chr(64 + len(near))}.")
        choices += near[:1] if slots is None else _pick(near, slots, gpu.name, "NIC")
    return choices


def nic_near(site: Site, device: Device) -> str | None:
    """For an N executor that leaves it to the memory."""
    if device.nics or device.ordinal is not None:
        return device.nics[0] if device.nics else site.nearest_nic(device)
    active = _active(site.ranks[device.rank].nics)
    near = [nic for nic in active if nic.numa == device.numa] or active
    return near[0].name if near else site.nearest_nic(device)


def _active(found: list[Nic]) -> list[Nic]:
    return [nic for nic in found if nic.state == "ACTIVE"]


def _pick(items: Sequence[T], numbers: Numbers, owner: str, noun: str, cure: str = "Name another.") -> list[T]:
    if not items:
        raise UsageError(f"{owner} has no {noun}. {cure}")
    if numbers == ALL:
        return list(items)
    if (last := numbers[-1][-1]) >= len(items):
        raise UsageError(f"{owner} has no {noun} {last}: its last is {len(items) - 1}. {cure}")
    return [items[number] for span in numbers for number in span]
