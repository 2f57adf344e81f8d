"""The routines in SciPy, and in NumPy where SciPy has none."""

import time
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from types import SimpleNamespace as Operands
from typing import Any

import numpy as np
import psutil
from scipy.sparse.linalg import spsolve_triangular

from tbtui.engine.operations import Crew
from tbtui.engine.sparse.task import Call, Task
from tbtui.plan.sparse.routines import ALPHA, BETA, COSINE, SINE, SPMV_BETA
from tbtui.record.events import Device


def _axpyi(o: Operands) -> None:
    o.y[o.at] += ALPHA * o.x


def _axpby(o: Operands) -> None:
    o.y *= BETA
    _axpyi(o)


def _doti(o: Operands) -> None:
    # Not by BLAS, whose threads would take the cores of other ranks.
    o.dot[0] = np.einsum("i,i", o.x, o.y[o.at])


def _roti(o: Operands) -> None:
    met = o.y[o.at]
    o.x, o.y[o.at] = COSINE * o.x + SINE * met, COSINE * met - SINE * o.x


def _spmv(o: Operands) -> None:
    o.y = ALPHA * (o.a @ o.x) + SPMV_BETA * o.y


def _product(o: Operands) -> None:
    np.multiply(o.a @ o.x, ALPHA, out=o.y)


def _csrsv(o: Operands) -> None:
    o.y = spsolve_triangular(o.a, ALPHA * o.x, overwrite_b=True)


def _gemvi(o: Operands) -> None:
    np.einsum("k,ki->i", ALPHA * o.x, o.a[o.at], out=o.y)


def _sddmm(o: Operands) -> None:
    lengths = np.diff(o.c.indptr)
    terms = (np.repeat(left, lengths) * right[o.c.indices] for left, right in zip(o.left.T, o.right.T, strict=True))
    o.c.data[:] = ALPHA * sum(terms)


def _csrgeam(o: Operands) -> None:
    o.c = ALPHA * o.a + BETA * o.b


def _csrgemm(o: Operands) -> None:
    o.c = (ALPHA * o.a) @ o.b


_ROUTINES = {
    "axpyi": _axpyi,
    "axpby": _axpby,
    "doti": _doti,
    "roti": _roti,
    "spmv": _spmv,
    "csrsv": _csrsv,
    "gemvi": _gemvi,
    "sddmm": _sddmm,
    "csrgeam": _csrgeam,
    "csrgemm": _csrgemm,
    **dict.fromkeys(("bsrmm", "gebsrmm", "csrmm"), _product),
}


class CpuPlatform:
    """A rank's stand-ins take turns, each with operands of its own."""

    def use(self, device: Device) -> AbstractContextManager[object]:
        return nullcontext()

    def place(self, operand: Any) -> Any:
        return operand.copy()

    def prepare(self, routine: str, operands: Operands) -> Call:
        return partial(_ROUTINES[routine], operands)

    def time(self, tasks: list[Task], calls: int, crew: Crew) -> list[int]:
        return [sum(_timed(task.call, crew) for _ in range(calls)) for task in tasks]

    def free_bytes(self, device: Device) -> int:
        return psutil.virtual_memory().available

    def release(self, devices: list[Device]) -> None:
        """NumPy has done so."""


def _timed(call: Call, crew: Crew) -> int:
    crew.attend()
    start = time.perf_counter_ns()
    call()
    return time.perf_counter_ns() - start
