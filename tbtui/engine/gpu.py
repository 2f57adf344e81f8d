"""The hip and cuda back ends, through CuPy."""

from collections.abc import Mapping
from types import ModuleType

import cupy
import numpy as np

from tbtui.engine.backend import Arena, BadData, Batch, Buffer, Copy, Method, require_room
from tbtui.engine.gpu_batch import GpuBatch
from tbtui.engine.gpu_kernels import Gpu
from tbtui.engine.gpu_memory import GpuMemory
from tbtui.engine.pattern import WORD_BYTES, Data
from tbtui.engine.seats import Seat, assign_gpus
from tbtui.plan.job import Job, device_name
from tbtui.record.events import Device

runtime = cupy.cuda.runtime

# Left for the runtime, and for the rounding of allocations.
_SPARE_BYTES = 256 * 1024 * 1024


class GpuBackend(GpuMemory):
    def __init__(self, vendor: ModuleType, job: Job, seat: Seat) -> None:
        ordinals = assign_gpus(runtime.getDeviceCount(), seat, job.devices, job.fold)
        super().__init__(vendor, ordinals[0])
        self.devices = [
            self._describe(device_name(job.backend, seat.rank, index), seat.rank, index, ordinal)
            for index, ordinal in enumerate(ordinals)
        ]
        self._gpus: dict[int | None, Gpu] = {ordinal: self._load(ordinal) for ordinal in sorted(set(ordinals))}
        self.versions = {
            "cupy": cupy.__version__,
            "runtime": str(runtime.runtimeGetVersion()),
            "driver": str(runtime.driverGetVersion()),
        }

    def check_room(self, arenas: Mapping[Arena, int]) -> None:
        for ordinal in self._gpus:
            runtime.setDevice(ordinal)
            # By PCI address too, since ranks with unlike GPUs visible give one number to different GPUs.
            pci = runtime.deviceGetPCIBusId(ordinal).lower()
            needed = sum(size for at, size in arenas.items() if (at.device.ordinal, at.device.pci) == (ordinal, pci))
            if needed:
                require_room(needed, runtime.memGetInfo()[0] - _SPARE_BYTES, f"memory on GPU {ordinal}")

    def fill(self, buffer: Buffer, data: Data) -> None:
        self._use(buffer.device).over_words("fill", buffer, data)

    def compare(self, buffer: Buffer, data: Data) -> BadData | None:
        gpu = self._use(buffer.device)
        result = cupy.asarray(np.array([buffer.size, 0], dtype=np.uint64))
        gpu.over_words("compare", buffer, data, result)
        first, wrong = result.get().tolist()
        if not wrong:
            return None
        found = np.zeros(1, dtype=np.uint32)
        runtime.memcpy(found.ctypes.data, buffer.address + first * WORD_BYTES, WORD_BYTES, runtime.memcpyDefault)
        return BadData(first * WORD_BYTES, wrong, int(found[0]), data.word_at(first))

    def batch(self, copies: list[Copy], method: Method) -> Batch:
        return GpuBatch(self._gpus, copies, method)

    def _use(self, device: Device) -> Gpu:
        gpu = self._gpus[self._server(device)]
        runtime.setDevice(gpu.ordinal)
        return gpu

    def _describe(self, name: str, rank: int, index: int, ordinal: int) -> Device:
        properties = runtime.getDeviceProperties(ordinal)
        runtime.setDevice(ordinal)
        others = (other for other in range(runtime.getDeviceCount()) if other != ordinal)
        return Device(
            name,
            rank,
            index,
            model=properties["name"].decode(),
            ordinal=ordinal,
            pci=runtime.deviceGetPCIBusId(ordinal).lower(),
            uuid=self._vendor.device_uuid(ordinal),
            memory_bytes=properties["totalGlobalMem"],
            cache_bytes=properties["l2CacheSize"],
            compute_units=properties["multiProcessorCount"],
            peers=tuple(peer for other in others if (peer := self._vendor.peer(ordinal, other))),
            large_bar=bool(properties.get("isLargeBar")),
            free_bytes=runtime.memGetInfo()[0],
        )

    def _load(self, ordinal: int) -> Gpu:
        runtime.setDevice(ordinal)
        return Gpu(self._vendor, ordinal, next(d.compute_units or 1 for d in self.devices if d.ordinal == ordinal))
