"""The routines on GPUs, each on its default stream: the vendor's where CuPy has them, else our kernels."""

import time
from contextlib import AbstractContextManager
from types import SimpleNamespace as Operands
from typing import Any, cast

import cupy
import numpy as np
from cupyx.scipy.sparse import csr_matrix

from tbtui.engine.operations import Crew
from tbtui.engine.sparse import launches, library
from tbtui.engine.sparse.task import Call, Task
from tbtui.errors import UsageError
from tbtui.record.events import Device

_ROUTINES = launches.ROUTINES | library.ROUTINES
# A full queue blocks, and the rank must not fall silent.
_UNATTENDED_SECONDS = 2.0


class GpuPlatform:
    def use(self, device: Device) -> AbstractContextManager[object]:
        return cast(AbstractContextManager[object], cupy.cuda.Device(device.ordinal))

    def place(self, operand: Any) -> Any:
        if isinstance(operand, np.ndarray):
            return cupy.asarray(operand)
        data = cupy.asarray(operand.data)
        indices, indptr = (cupy.asarray(array, dtype=np.int32) for array in (operand.indices, operand.indptr))
        # CuPy has no block format.
        if operand.format == "bsr":
            return Operands(data=data, indices=indices, indptr=indptr, blocksize=operand.blocksize)
        return csr_matrix((data, indices, indptr), operand.shape)

    def prepare(self, routine: str, operands: Operands) -> Call:
        """With a first call, in which the library may decline the matrix."""
        try:
            call = _ROUTINES[routine](operands)
            call()
        except (library.Error, cupy.cuda.memory.OutOfMemoryError) as error:
            raise UsageError(f"the library cannot run it ({error}). Give a smaller size or matrix.") from None
        return call

    def time(self, tasks: list[Task], calls: int, crew: Crew) -> list[int]:
        """By each GPU's own clock. All are queued before any is awaited."""
        spans = [self._queue(task, calls, crew) for task in tasks]
        crew.wait(lambda: all(stop.done for _, stop in spans))
        return [round(1e6 * cupy.cuda.get_elapsed_time(*span)) for span in spans]

    def free_bytes(self, device: Device) -> int:
        self.release([device])
        with self.use(device):
            return int(cupy.cuda.runtime.memGetInfo()[0])

    def release(self, devices: list[Device]) -> None:
        for device in devices:
            with self.use(device):
                cupy.get_default_memory_pool().free_all_blocks()

    def _queue(self, task: Task, calls: int, crew: Crew) -> tuple[Any, Any]:
        with self.use(task.device):
            start, stop = cupy.cuda.Event(), cupy.cuda.Event()
            start.record()
            attended = time.monotonic()
            for _ in range(calls):
                task.call()
                if (now := time.monotonic()) - attended > _UNATTENDED_SECONDS:
                    crew.attend()
                    attended = now
            stop.record()
        return start, stop
