"""Each routine as it is run: its scalars and dense operands, and so its count and its bytes."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tbtui.plan.sparse import counts
from tbtui.plan.sparse.shape import BLOCKS, Shape
from tbtui.record.operations import ALIASES

ALPHA = 1.5
# Of axpby and csrgeam, and of spmv; the others have 0. Repeated calls neither overflow nor underflow.
BETA, SPMV_BETA = -1.0, 1.0
COSINE, SINE = 0.6, 0.8
# The columns of a dense B, and sddmm's inner size.
WIDTH = 16
# The columns of gemvi's dense matrix, and the entries of its sparse vector.
GEMVI_COLUMNS, GEMVI_NNZ = 32, 24
# In level 1 the dense vector has so many entries for each of the sparse one.
SPREAD = 2
_VALUE, _INDEX = 8, 4
_ENTRY = _VALUE + _INDEX
# Allowed to the library for each multiplication of a sparse product.
_WORKSPACE = 32


class Cost(NamedTuple):
    flops: int
    # The least that it must move: each operand read once, and each result written once.
    bytes: int


def _csr(rows: int, nnz: int) -> int:
    return _ENTRY * nnz + _INDEX * (rows + 1)


def _dense(a: Shape, width: int = 1) -> int:
    return _VALUE * width * (a.rows + a.columns)


def _blocked(routine: str, a: Shape) -> Cost:
    (high, wide), blocks = BLOCKS[routine], a.blocks[routine]
    sides = (high,) if routine == "bsrmm" else (high, wide)
    count: Callable[..., int] = counts.bsrmm if routine == "bsrmm" else counts.gebsrmm
    stored = blocks * (_VALUE * high * wide + _INDEX) + _INDEX * (-(-a.rows // high) + 1)
    return Cost(count(blocks, *sides, WIDTH, a.rows * WIDTH, beta=0), stored + _dense(a, WIDTH))


ROUTINES: dict[str, Callable[[Shape], Cost]] = {
    "axpyi": lambda a: Cost(counts.axpyi(a.nnz), (_ENTRY + 2 * _VALUE) * a.nnz),
    "axpby": lambda a: Cost(counts.axpby(a.nnz), (_ENTRY + 2 * _VALUE * SPREAD) * a.nnz),
    "doti": lambda a: Cost(counts.doti(a.nnz), (_ENTRY + _VALUE) * a.nnz),
    "roti": lambda a: Cost(counts.roti(a.nnz), (_INDEX + 4 * _VALUE) * a.nnz),
    "spmv": lambda a: Cost(counts.spmv(a.rows, a.nnz, SPMV_BETA), _csr(a.rows, a.nnz) + _dense(a) + _VALUE * a.rows),
    "csrsv": lambda a: Cost(
        counts.csrsv(a.rows, a.lower_nnz, unit_diagonal=False), _csr(a.rows, a.lower_nnz) + _dense(a)
    ),
    "gemvi": lambda a: Cost(counts.gemvi(a.rows, GEMVI_NNZ), _VALUE * a.rows * (GEMVI_NNZ + 1) + _ENTRY * GEMVI_NNZ),
    "bsrmm": partial(_blocked, "bsrmm"),
    "gebsrmm": partial(_blocked, "gebsrmm"),
    "csrmm": lambda a: Cost(counts.csrmm(a.nnz, WIDTH, a.rows * WIDTH, beta=0), _csr(a.rows, a.nnz) + _dense(a, WIDTH)),
    "sddmm": lambda a: Cost(counts.sddmm(a.nnz, WIDTH, beta=0), _csr(a.rows, a.nnz) + _dense(a, WIDTH)),
    "csrgeam": lambda a: Cost(counts.csrgeam(a.nnz, a.nnz, a.nnz, ALPHA, BETA), 3 * _csr(a.rows, a.nnz)),
    "csrgemm": lambda a: Cost(
        counts.csrgemm(a.nnz, a.products, 0, ALPHA, beta=None),
        _csr(a.rows, a.nnz) + _csr(a.columns, a.nnz) + _csr(a.rows, a.product_nnz),
    ),
}
# CuPy has no call for the others, with either vendor.
IN_LIBRARY = ("doti", "spmv", "csrsv", "csrmm", "csrgeam", "csrgemm")


def library_of(routine: str, backend: str) -> str:
    if backend == "cpu":
        return "NumPy" if routine in ("axpyi", "axpby", "doti", "roti", "gemvi", "sddmm") else "SciPy"
    return {"hip": "hipSPARSE", "cuda": "cuSPARSE"}[backend] if routine in IN_LIBRARY else "tbtui kernel"


def read_names(text: str) -> str:
    """Of SPARSE_ROUTINES. Raises ValueError."""
    names = (name.strip().lower() for name in text.removesuffix(",").split(","))
    routines = dict.fromkeys(ALIASES.get(name, name) for name in names)
    if routines.keys() - ROUTINES.keys():
        raise ValueError
    return ",".join(routines)


def memory_needed(routine: str, a: Shape, on_gpu: bool) -> int:
    """With room to spare: the operands, the expected result, and what comparing the two takes."""
    return 4 * ROUTINES[routine](a).bytes + _WORKSPACE * a.products * (on_gpu and routine == "csrgemm")
