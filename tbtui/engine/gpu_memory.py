"""A GPU back end's memory: allocating it, and opening it to other GPUs, ranks and NICs."""

import contextlib
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any, NamedTuple, cast

import cupy

from tbtui.engine import placing
from tbtui.engine.backend import Arena, Buffer
from tbtui.engine.fabric import Fabric, FabricHandle, Vendor
from tbtui.engine.gpu_calls import CallError, MissingError
from tbtui.errors import UsageError
from tbtui.plan.options import MEMORY_TYPES
from tbtui.record.events import Device
from tbtui.units import format_size

runtime = cupy.cuda.runtime

# The runtimes pack smaller allocations into blocks of this size, and share or export only whole blocks.
_BLOCK_BYTES = 2 * 1024 * 1024
# Of hostAlloc: pinned for every GPU, not only the current one.
_PORTABLE = 1
_PEER_CURE = "Check the host's IOMMU and large-BAR settings, or choose rings that do not join the two"
_ROOM_CURE = "Give a smaller size, or end other programs on the GPU"


class IpcHandle(NamedTuple):
    token: bytes


class Handle(NamedTuple):
    owner: str
    content: IpcHandle | FabricHandle


class GpuMemory:
    def __init__(self, vendor: ModuleType, first_ordinal: int) -> None:
        self._first_ordinal = first_ordinal
        self._vendor = vendor
        self._fabric = Fabric(cast(Vendor, vendor))
        self._peers: set[tuple[int | None, int | None]] = set()
        self._exportable: list[Buffer] = []
        self._ipc_cure = f"{vendor.IPC_CURE}, or run one rank on each host"

    def check_reach(self, exe: Device, arena: Arena) -> None:
        owner = arena.device
        if arena.memory == "pageable" and not runtime.getDeviceProperties(exe.ordinal).get("pageableMemoryAccess"):
            raise UsageError(f"Kernels on {_named(exe)} cannot address pageable memory. Use pinned memory, or DMA.")
        pair = (exe.ordinal, owner.ordinal)
        if owner.ordinal in (None, exe.ordinal) or pair in self._peers:
            return
        # A rank with other GPUs visible numbers them otherwise. Then only map() can tell.
        if exe.rank != owner.rank and not _has_same_ordinal_here(owner):
            return
        if not runtime.deviceCanAccessPeer(*pair):
            raise UsageError(f"{_named(exe)} has no peer access to {_named(owner)}. {_PEER_CURE}.")
        # Mapping another rank's memory turns peer access on by itself.
        if exe.rank == owner.rank:
            with self._step(exe, f"turn on peer access to {_named(owner)}", _PEER_CURE):
                _enable_peer_access(owner.ordinal)
            self._peers.add(pair)

    def allocate(self, arenas: Mapping[Arena, int]) -> dict[Arena, int]:
        return {arena: self._allocate(arena, size + -size % _BLOCK_BYTES) for arena, size in arenas.items()}

    def release(self, arena: Arena, address: int) -> None:
        self._exportable = [buffer for buffer in self._exportable if buffer.address != address]
        with self._step(arena.device, "free memory", "Check the driver's log"):
            _call("freeHost", address) if arena.device.ordinal is None else _call("free", address)

    def share(self, arena: Arena, address: int) -> Handle:
        device = arena.device
        if arena.shared == "pod":
            with self._step(device, "export a fabric handle", self._vendor.FABRIC_CURE, self._vendor.FABRIC_NEEDS):
                return Handle(device.name, self._fabric.share(address))
        with self._step(device, f"share {arena.memory} memory by IPC", self._ipc_cure):
            return Handle(device.name, IpcHandle(_call("ipcGetMemHandle", address)))

    def map(self, handle: Handle, exe: Device) -> int:
        action = f"map the memory of {handle.owner}"
        if isinstance(handle.content, FabricHandle):
            with self._step(exe, f"{action} by fabric handle", self._vendor.FABRIC_CURE, self._vendor.FABRIC_NEEDS):
                return self._fabric.map(handle.content, exe.ordinal or 0)
        with self._step(exe, f"{action} by IPC", self._ipc_cure):
            return int(_call("ipcOpenMemHandle", handle.content.token))

    def export_dmabuf(self, buffer: Buffer) -> tuple[int, int] | None:
        for arena in self._exportable:
            if arena.address <= buffer.address <= arena.address + arena.size - buffer.size:
                runtime.setDevice(arena.device.ordinal)
                with contextlib.suppress(CallError):
                    return cast(tuple[int, int] | None, self._vendor.export_dmabuf(buffer, arena))
        return None

    def _allocate(self, arena: Arena, size: int) -> int:
        action = f"allocate {format_size(size)} of {arena.memory} memory"
        if arena.device.ordinal is None:
            flags = _PORTABLE | self._vendor.HOST_FLAGS[arena.memory]
            with self._step(arena.device, action, "Give a smaller size, or use CPU_MEM_TYPE=0"):
                return placing.on_node(arena.device, size, lambda n: int(_call("hostAlloc", n, flags)), pinned=True)
        if arena.shared == "pod":
            address = self._allocate_for_pod(arena, size, f"{action} for the pod")
        else:
            cure = _ROOM_CURE if arena.memory == "default" else "Use MEM_TYPE=0"
            with self._step(arena.device, action, cure):
                if arena.memory == "default":
                    address = int(_call("malloc", size))
                elif arena.memory == "managed":
                    address = int(_call("mallocManaged", size))
                else:
                    address = self._vendor.allocate_special(size, arena.memory)
        if arena.memory != "managed":
            self._exportable.append(Buffer(arena.device, address, size))
        return address

    def _allocate_for_pod(self, arena: Arena, size: int, action: str) -> int:
        if arena.memory not in self._vendor.FABRIC_MEMORY:
            cures = " or ".join(f"MEM_TYPE={MEMORY_TYPES.index(other)}" for other in self._vendor.FABRIC_MEMORY)
            raise UsageError(f"{_named(arena.device)} cannot {action}: that kind has no fabric handles. Use {cures}.")
        with self._step(arena.device, action, self._vendor.FABRIC_CURE, self._vendor.FABRIC_NEEDS):
            return self._fabric.allocate(size, arena.memory, arena.device.ordinal or 0)

    def _server(self, device: Device) -> int:
        """The GPU that looks after the device's memory. A NUMA node's is open to all."""
        return self._first_ordinal if device.ordinal is None else device.ordinal

    @contextlib.contextmanager
    def _step(self, device: Device, action: str, cure: str, cure_if_missing: str = "") -> Iterator[None]:
        try:
            _call("setDevice", self._server(device))
            yield
        except CallError as error:
            if isinstance(error, MissingError):
                cure = cure_if_missing or cure
            elif any(word in error.error for word in ("OutOfMemory", "OUT_OF_MEMORY", "MemoryAllocation")):
                cure = _ROOM_CURE
            raise UsageError(f"{_named(device)} cannot {action}: {error}. {cure}.") from None


def _call(function: str, *arguments: Any) -> Any:
    try:
        return getattr(runtime, function)(*arguments)
    except runtime.CUDARuntimeError as error:
        raise CallError(function, str(error).partition(":")[0]) from None


def _enable_peer_access(ordinal: int | None) -> None:
    try:
        _call("deviceEnablePeerAccess", ordinal)
    except CallError as error:
        # RCCL and IPC turn it on by themselves.
        if not error.error.endswith("PeerAccessAlreadyEnabled"):
            raise


def _has_same_ordinal_here(device: Device) -> bool:
    ordinal = device.ordinal
    return ordinal in range(runtime.getDeviceCount()) and runtime.deviceGetPCIBusId(ordinal).lower() == device.pci


def _named(device: Device) -> str:
    return f"{device.name} ({device.pci})" if device.pci else device.name
