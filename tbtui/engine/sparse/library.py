"""cuSPARSE and hipSPARSE, through CuPy's thin bindings: its wrappers would set up and analyse anew in every call."""

from collections.abc import Callable
from types import SimpleNamespace as Operands
from typing import Any

import cupy
import numpy as np
from cupy_backends.cuda.libs import cusparse as api
from cupyx import cusparse

from tbtui.engine.sparse.task import Call
from tbtui.plan.sparse.routines import ALPHA, BETA, SPMV_BETA

Error = api.CuSparseError
_DOUBLE = cupy.cuda.runtime.CUDA_R_64F
_PLAIN = api.CUSPARSE_OPERATION_NON_TRANSPOSE
# The library takes scalars by their address.
_SCALARS = np.array([ALPHA, SPMV_BETA, 0.0])
_ALPHA, _SPMV_BETA, _ZERO = (_SCALARS[at:].ctypes.data for at in range(len(_SCALARS)))


class _Prepared:
    """A library call with its workspace. It keeps the descriptors among its arguments alive."""

    def __init__(self, size_of: Callable[..., int], function: Callable[..., None], *arguments: Any) -> None:
        self._kept, self._function = arguments, function
        plain = (a.desc if isinstance(a, cusparse.BaseDescriptor) else a for a in arguments)
        self.arguments = (cupy.cuda.device.get_cusparse_handle(), *plain)
        self._workspace = cupy.empty(max(size_of(*self.arguments), 1), np.int8)
        self.arguments += (self._workspace.data.ptr,)

    def __call__(self) -> None:
        self._function(*self.arguments)


def _doti(o: Operands) -> Call:
    # CuPy's own descriptor takes the vector's length to be that of its entries.
    arrays = o.at.data.ptr, o.x.data.ptr
    x = api.createSpVec(len(o.y), len(o.x), *arrays, api.CUSPARSE_INDEX_32I, api.CUSPARSE_INDEX_BASE_ZERO, _DOUBLE)
    vectors = cusparse.BaseDescriptor(x, destroyer=api.destroySpVec), cusparse.DnVecDescriptor.create(o.y)
    return _Prepared(api.spVV_bufferSize, _dot_on_device, _PLAIN, *vectors, o.dot.data.ptr, _DOUBLE)


def _dot_on_device(handle: int, *arguments: int) -> None:
    """A result on the host would make each call wait for the last."""
    api.setPointerMode(handle, api.CUSPARSE_POINTER_MODE_DEVICE)
    api.spVV(handle, *arguments)
    api.setPointerMode(handle, api.CUSPARSE_POINTER_MODE_HOST)


def _spmv(o: Operands) -> Call:
    a, x, y = cusparse.SpMatDescriptor.create(o.a), *map(cusparse.DnVecDescriptor.create, (o.x, o.y))
    return _Prepared(
        api.spMV_bufferSize, api.spMV, _PLAIN, _ALPHA, a, x, _SPMV_BETA, y, _DOUBLE, api.CUSPARSE_MV_ALG_DEFAULT
    )


def _csrsv(o: Operands) -> Call:
    """CuPy has the solver only for several columns, so this is SpSM with one."""
    a = cusparse.SpMatDescriptor.create(o.a)
    a.set_attribute(api.CUSPARSE_SPMAT_FILL_MODE, api.CUSPARSE_FILL_MODE_LOWER)
    a.set_attribute(api.CUSPARSE_SPMAT_DIAG_TYPE, api.CUSPARSE_DIAG_TYPE_NON_UNIT)
    x, y = (cusparse.DnMatDescriptor.create(vector.reshape(-1, 1)) for vector in (o.x, o.y))
    analysis = cusparse.BaseDescriptor(api.spSM_createDescr(), destroyer=api.spSM_destroyDescr)
    arguments = _PLAIN, _PLAIN, _ALPHA, a, x, y, _DOUBLE, api.CUSPARSE_SPSM_ALG_DEFAULT, analysis
    solve = _Prepared(api.spSM_bufferSize, api.spSM_solve, *arguments)
    api.spSM_analysis(*solve.arguments)
    return solve


def _csrmm(o: Operands) -> Call:
    a, x, y = cusparse.SpMatDescriptor.create(o.a), _by_rows(o.x), _by_rows(o.y)
    arguments = _PLAIN, _PLAIN, _ALPHA, a, x, _ZERO, y, _DOUBLE, api.CUSPARSE_MM_ALG_DEFAULT
    return _Prepared(api.spMM_bufferSize, api.spMM, *arguments)


def _by_rows(dense: Any) -> Any:
    described = api.createDnMat(*dense.shape, dense.shape[1], dense.data.ptr, _DOUBLE, api.CUSPARSE_ORDER_ROW)
    return cusparse.BaseDescriptor(described, destroyer=api.destroyDnMat)


def _csrgeam(o: Operands) -> Call:
    return lambda: setattr(o, "c", cusparse.csrgeam2(o.a, o.b, ALPHA, BETA))


def _csrgemm(o: Operands) -> Call:
    # CuPy has only the older call for hipSPARSE, and cuSPARSE 12 has dropped that one.
    multiply = cusparse.csrgemm2 if cupy.cuda.runtime.is_hip else cusparse.spgemm
    return lambda: setattr(o, "c", multiply(o.a, o.b, alpha=ALPHA))


ROUTINES = {"doti": _doti, "spmv": _spmv, "csrsv": _csrsv, "csrmm": _csrmm, "csrgeam": _csrgeam, "csrgemm": _csrgemm}
