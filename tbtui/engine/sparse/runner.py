"""Gets a sparse routine ready on this rank's devices, and times it there."""

import socket
from collections import Counter
from pathlib import Path

import psutil
from scipy import sparse

from tbtui.engine.operations import Crew, Setup, Wrong
from tbtui.engine.sparse.on_cpu import CpuPlatform
from tbtui.engine.sparse.problems import PROBLEMS, Problem, Source
from tbtui.engine.sparse.stencil import stencil
from tbtui.engine.sparse.task import Platform, Task
from tbtui.errors import UsageError
from tbtui.plan.sparse import matrix_file
from tbtui.plan.sparse.routines import memory_needed
from tbtui.plan.sparse.shape import Shape, stencil_shape
from tbtui.record.events import Device, Round
from tbtui.units import format_size


class SparseWork:
    def __init__(self, platform: Platform, tasks: dict[int, Task], crew: Crew) -> None:
        self._platform, self._crew = platform, crew
        # By the position of their operation.
        self.tasks = tasks

    def time(self, calls: int) -> dict[int, int]:
        return dict(zip(self.tasks, self._platform.time(list(self.tasks.values()), calls, self._crew), strict=True))

    def wipe(self) -> None:
        for task in self.tasks.values():
            task.wipe()

    def check(self) -> list[Wrong]:
        return [Wrong(at, task.device.name, fault) for at, task in self.tasks.items() if (fault := task.check())]


class SparseRunner:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._file = setup.job.matrix and _read(setup.job.matrix)
        # By round. A run that cycles keeps them for as long as there is room.
        self._kept: dict[int, SparseWork] = {}
        self._platform: Platform = CpuPlatform()
        if setup.job.backend != "cpu":
            from tbtui.engine.sparse.on_gpu import GpuPlatform

            self._platform = GpuPlatform()

    def prepare(self, round_: Round, crew: Crew) -> SparseWork:
        setup, routine, side = self._setup, round_.operations[0].name, int(round_.labels.get("side", 0))
        devices = (setup.devices[operation.devices[0]] for operation in round_.operations)
        own = {at: device for at, device in enumerate(devices) if device.rank == setup.rank}
        shape, host = setup.job.matrix or stencil_shape(side), socket.gethostname()
        # Before any rank of the host takes more.
        users = Counter((name, pci) for name, pcis in crew.exchange((host, _places(own))) for pci in pcis)
        needs = {pci: memory_needed(routine, shape, bool(pci)) * users[host, pci] for pci in _places(own)}
        if setup.values["NUM_ITERATIONS"] or self._lack(own, needs):
            self.close()
        lack = self._lack(own, needs)
        crew.barrier()
        if lack:
            raise UsageError(f"{lack}. Give a smaller size or matrix.")

        if round_.id not in self._kept:
            source = self._file or stencil_source(side)
            problem = crew.meanwhile(lambda: PROBLEMS[routine](source))
            tasks = {at: self._task(routine, problem, device, crew) for at, device in own.items()}
            self._kept[round_.id] = SparseWork(self._platform, tasks, crew)
        return self._kept[round_.id]

    def close(self) -> None:
        for work in self._kept.values():
            work.tasks.clear()
        self._kept.clear()
        self._platform.release(self._setup.backend.devices)

    def _task(self, routine: str, problem: Problem, device: Device, crew: Crew) -> Task:
        crew.attend()
        return Task(routine, problem, self._platform, device)

    def _lack(self, own: dict[int, Device], needs: dict[str | None, int]) -> str | None:
        free: list[tuple[str, str | None, int]] = [("host memory", None, psutil.virtual_memory().available)]
        free += [(f"memory on {d.name}", d.pci, self._platform.free_bytes(d)) for d in own.values() if d.pci]
        for where, pci, room in free:
            if needs[pci] > room:
                return f"it needs {format_size(needs[pci])} of {where}, and {format_size(room)} is free"
        return None


def stencil_source(side: int) -> Source:
    shape = stencil_shape(side)
    return Source(shape.rows, shape.nnz, lambda: stencil(side), lambda: stencil(side, lower=True))


def _places(own: dict[int, Device]) -> list[str | None]:
    """Where a rank keeps a copy of the problem: on the host, which is None, and on each device."""
    return [None, *(device.pci for device in own.values())]


def _read(shape: Shape) -> Source:
    if not Path(shape.path).exists():
        raise UsageError(f"The matrix {shape.path} is not on this host. Put it where all hosts see it, under one path.")
    matrix = matrix_file.read(Path(shape.path))
    if matrix_file.checksum(matrix) != shape.checksum:
        raise UsageError(f"The matrix {shape.path} is not the same here as where tbtui was started. Copy it again.")
    return Source(shape.rows, shape.nnz, lambda: matrix, lambda: sparse.tril(matrix, format="csr"))
