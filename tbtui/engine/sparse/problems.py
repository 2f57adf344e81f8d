"""Each routine's operands, and what SciPy makes of them. A rank poses a problem once for all its devices."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tbtui.plan.sparse.matrix_file import Matrix, in_blocks
from tbtui.plan.sparse.routines import ALPHA, BETA, COSINE, GEMVI_COLUMNS, GEMVI_NNZ, SINE, SPMV_BETA, SPREAD, WIDTH
from tbtui.plan.sparse.shape import BLOCKS
from tbtui.record.totals import Floats

# A prime, so that no stride of a kernel meets the same numbers again.
_PERIOD = 1_000_003


class Problem(NamedTuple):
    # Dense ones are in C order.
    operands: dict[str, Any]
    # By the operand that holds a result.
    expected: dict[str, Floats]
    # A call reads what the last one wrote.
    accumulates: bool = False
    # A sparse result is compared by its product with this vector, which needs no order among its entries.
    probe: Floats | None = None


class Source(NamedTuple):
    """The matrix, which is built only for a routine that needs more than its size."""

    rows: int
    nnz: int
    whole: Callable[[], Matrix]
    lower: Callable[[], Matrix]


@cache
def _table(seed: int) -> Floats:
    return 1 + np.random.default_rng(seed).random(_PERIOD)


def _numbers(seed: int, *shape: int) -> Floats:
    """From 1 to 2, so that every term of a sum shows in it."""
    return np.resize(_table(seed)[: np.prod(shape)], shape)


def _level_1(routine: str, source: Source) -> Problem:
    nnz = source.nnz
    x, y = _numbers(0, nnz), _numbers(1, SPREAD * nnz)
    at = np.arange(0, len(y), SPREAD, dtype=np.int32) + np.resize((_table(2) % 1 * SPREAD).astype(np.int32), nnz)
    spread: Matrix = sparse.csr_array((x, at, np.array([0, nnz], dtype=np.int32)), (1, len(y)))
    operands = {"x": x, "at": at, "y": y}
    if routine == "doti":
        return Problem(operands | {"dot": np.zeros(1)}, {"dot": spread @ y})
    if routine == "roti":
        met, rotated = y[at], y.copy()
        rotated[at] = COSINE * met - SINE * x
        return Problem(operands, {"x": COSINE * x + SINE * met, "y": rotated}, accumulates=True)
    expected = spread.T @ np.array([ALPHA])
    expected += y if routine == "axpyi" else BETA * y
    return Problem(operands, {"y": expected}, accumulates=True)


def _spmv(source: Source) -> Problem:
    a = source.whole()
    x, y = _numbers(0, a.shape[1]), _numbers(1, a.shape[0]) * np.abs(a.data).max()
    return Problem({"a": a, "x": x, "y": y}, {"y": ALPHA * (a @ x) + SPMV_BETA * y}, accumulates=True)


def _product(a: Any) -> Problem:
    x = _numbers(0, a.shape[1], WIDTH)
    return Problem({"a": a, "x": x, "y": np.zeros((a.shape[0], WIDTH))}, {"y": ALPHA * (a @ x)})


def _blocked(routine: str, source: Source) -> Problem:
    return _product(in_blocks(source.whole(), BLOCKS[routine]))


def _csrsv(source: Source) -> Problem:
    a, solution = source.lower(), _numbers(0, source.rows)
    return Problem({"a": a, "x": a @ solution, "y": np.zeros(source.rows)}, {"y": ALPHA * solution})


def _gemvi(source: Source) -> Problem:
    """`a` holds the matrix column by column."""
    a, x = _numbers(0, GEMVI_COLUMNS, source.rows), _numbers(1, GEMVI_NNZ)
    at = np.arange(GEMVI_NNZ, dtype=np.int32) * GEMVI_COLUMNS // GEMVI_NNZ
    spread: Matrix = sparse.csr_array((x, at, np.array([0, GEMVI_NNZ])), (1, GEMVI_COLUMNS))
    return Problem({"a": a, "x": x, "at": at, "y": np.zeros(source.rows)}, {"y": ALPHA * (spread @ a)[0]})


def _sddmm(source: Source) -> Problem:
    """c = alpha (left times the transpose of right), at the matrix's entries."""
    a = source.whole()
    left, right, probe = _numbers(0, a.shape[0], WIDTH), _numbers(1, a.shape[1], WIDTH), _numbers(2, a.shape[1])
    c = _like(a, np.ones(a.nnz))
    expected = ALPHA * np.einsum("ik,ik->i", left, c @ (right * probe[:, None]))
    return Problem({"left": left, "right": right, "c": c}, {"c": expected}, probe=probe)


def _csrgeam(source: Source) -> Problem:
    a = source.whole()
    b, probe = _like(a, _numbers(0, a.nnz) * np.abs(a.data).max()), _numbers(1, a.shape[1])
    return Problem({"a": a, "b": b}, {"c": ALPHA * (a @ probe) + BETA * (b @ probe)}, probe=probe)


def _csrgemm(source: Source) -> Problem:
    a = source.whole()
    b, probe = a.T.tocsr(), _numbers(0, a.shape[0])
    return Problem({"a": a, "b": b}, {"c": ALPHA * (a @ (b @ probe))}, probe=probe)


def _like(a: Matrix, values: Floats) -> Matrix:
    return sparse.csr_array((values, a.indices, a.indptr), a.shape)


PROBLEMS: dict[str, Callable[[Source], Problem]] = {
    **{routine: partial(_level_1, routine) for routine in ("axpyi", "axpby", "doti", "roti")},
    **{routine: partial(_blocked, routine) for routine in BLOCKS},
    "spmv": _spmv,
    "csrsv": _csrsv,
    "gemvi": _gemvi,
    "csrmm": lambda source: _product(source.whole()),
    "sddmm": _sddmm,
    "csrgeam": _csrgeam,
    "csrgemm": _csrgemm,
}
