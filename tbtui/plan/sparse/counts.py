"""The operations that rocsparse-bench counts for each routine. Python's integers do not overflow."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


def axpyi(nnz: int) -> int:
    return 2 * nnz


def axpby(nnz: int) -> int:
    return 3 * nnz


def doti(nnz: int) -> int:
    return 2 * nnz


def roti(nnz: int) -> int:
    return 6 * nnz


def spmv(rows: int, nnz: int, beta: float) -> int:
    return 2 * nnz + rows * bool(beta)


def csrsv(rows: int, nnz: int, unit_diagonal: bool) -> int:
    return 2 * nnz + rows + rows * (not unit_diagonal)


def gemvi(rows: int, nnz: int) -> int:
    return rows + 2 * nnz * rows


def bsrmm(blocks: int, block_dim: int, columns: int, nnz_c: int, beta: float) -> int:
    return gebsrmm(blocks, block_dim, block_dim, columns, nnz_c, beta)


def gebsrmm(blocks: int, block_rows: int, block_columns: int, columns: int, nnz_c: int, beta: float) -> int:
    return csrmm(blocks * block_rows * block_columns, columns, nnz_c, beta)


def csrmm(nnz_a: int, columns: int, nnz_c: int, beta: float) -> int:
    return 2 * nnz_a * columns + nnz_c * bool(beta)


def sddmm(nnz: int, inner: int, beta: float) -> int:
    return nnz * (2 * inner + 2 * bool(beta))


def csrgeam(nnz_a: int, nnz_b: int, nnz_c: int, alpha: float | None, beta: float | None) -> int:
    """Here and in csrgemm a scalar counts if it is given, even as zero."""
    if alpha is None:
        return nnz_b
    return nnz_a if beta is None else nnz_a + nnz_b + nnz_c


def csrgemm(nnz_a: int, products: int, nnz_d: int, alpha: float | None, beta: float | None) -> int:
    return (2 * products + nnz_a) * (alpha is not None) + nnz_d * (beta is not None)


def products(a_columns: "NDArray[np.int32]", b_row_starts: "NDArray[np.int32]", base: int = 0) -> int:
    """The multiplications in A B: each entry (i, k) of A meets row k of B. `base` is that of A's indices."""
    lengths = b_row_starts[1:] - b_row_starts[:-1]
    return int(lengths[a_columns - base].sum(dtype="int64"))
