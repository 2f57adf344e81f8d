"""Opens the back end that a job names."""

import contextlib
import importlib
from typing import TYPE_CHECKING

from tbtui.engine.detect import detect_backend
from tbtui.errors import UsageError
from tbtui.extras import OF_BACKEND, extra
from tbtui.plan.job import Job

if TYPE_CHECKING:
    from mpi4py import MPI

    from tbtui.engine.backend import Backend

_OR_CPU = "or pass --backend cpu to run on CPU stand-ins"


def preload(backend: str) -> None:
    """Start the slow import early. open_backend() reports its errors."""
    if backend in OF_BACKEND or (backend == "auto" and detect_backend() != "cpu"):
        with contextlib.suppress(Exception):
            importlib.import_module("cupy")


def open_backend(job: Job, rank: int, host: "MPI.Intracomm") -> "Backend":
    if job.backend == "cpu":
        from tbtui.engine.cpu import CpuBackend

        return CpuBackend(rank, job.devices or 1, host)

    install = f"Install {extra(OF_BACKEND[job.backend])}"
    try:
        from tbtui.engine import gpu
        from tbtui.engine.seats import Seat

        if gpu.runtime.is_hip != (job.backend == "hip"):
            raise UsageError(f"The installed CuPy is not built for {job.backend}. {install} in its place.")
        vendor = importlib.import_module(f"tbtui.engine.{job.backend}")
        return gpu.GpuBackend(vendor, job, Seat(rank, host.rank, host.size))
    except UsageError:
        raise
    except ModuleNotFoundError as error:
        missing = "CuPy" if error.name == "cupy" else error.name
        raise UsageError(
            f"The {job.backend} back end needs {missing}, which is not installed. {install}, {_OR_CPU}."
        ) from None
    except Exception as error:
        # CuPy raises many types for a missing driver, library or compiler, and each has the same cure.
        raise UsageError(
            f"The GPUs cannot be used through {job.backend}: {' '.join(str(error).split())[:600]}. "
            f"Check the driver and the toolkit, {_OR_CPU}."
        ) from None
