"""The routines that run as our own kernels."""

from functools import partial
from types import SimpleNamespace as Operands
from typing import Any

import cupy
import numpy as np

from tbtui.engine.sparse import kernels
from tbtui.engine.sparse.task import Call
from tbtui.plan.sparse.routines import ALPHA, BETA, COSINE, SINE, WIDTH
from tbtui.plan.sparse.shape import BLOCKS


def _launch(name: str, count: int, *arguments: Any, block: tuple[int, int] = BLOCKS["bsrmm"]) -> Call:
    """CuPy passes Python's numbers as 64 bits, and compiles each variant once."""
    kernel = cupy.RawModule(code=kernels.SOURCE.read_text(), options=kernels.options(block)).get_function(name)
    return partial(kernel, (-(-count // kernels.THREADS),), (kernels.THREADS,), (count, *arguments))


def _axpyi(o: Operands) -> Call:
    return _launch("axpyi", len(o.x), ALPHA, o.x, o.at, o.y)


def _axpby(o: Operands) -> Call:
    scale, add = _launch("scale", len(o.y), BETA, o.y), _axpyi(o)
    return lambda: (scale(), add())


def _roti(o: Operands) -> Call:
    return _launch("roti", len(o.x), COSINE, SINE, o.x, o.at, o.y)


def _gemvi(o: Operands) -> Call:
    return _launch("gemvi", len(o.y), ALPHA, o.a, np.int32(len(o.x)), o.x, o.at, o.y)


def _blocked(o: Operands) -> Call:
    a = o.a
    return _launch(
        "gebsrmm", (len(a.indptr) - 1) * WIDTH, ALPHA, a.indptr, a.indices, a.data, o.x, o.y, block=a.blocksize
    )


def _sddmm(o: Operands) -> Call:
    return _launch("sddmm", len(o.left) * kernels.LANES, ALPHA, o.left, o.right, o.c.indptr, o.c.indices, o.c.data)


ROUTINES = {
    "axpyi": _axpyi,
    "axpby": _axpby,
    "roti": _roti,
    "gemvi": _gemvi,
    "bsrmm": _blocked,
    "gebsrmm": _blocked,
    "sddmm": _sddmm,
}
