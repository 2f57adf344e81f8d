"""What the counts need to know of a matrix. The stencil's is worked out without building it."""

from msgspec import Struct

# The rows and columns of a block.
BLOCKS = {"bsrmm": (4, 4), "gebsrmm": (2, 4)}
# So that no block of the stencil spans two lines of its grid.
SIDE_STEP = 4
# The multiplications of csrgemm.
MOST_PRODUCTS = 2**30


class Shape(Struct, frozen=True):
    name: str
    rows: int
    columns: int
    nnz: int
    # On and below the diagonal.
    lower_nnz: int
    # By routine.
    blocks: dict[str, int]
    # The multiplications and the entries of A times its transpose.
    products: int
    product_nnz: int
    # By routine, why the matrix does not suit it.
    unsuited: dict[str, str] = {}
    # A file's, and the checksum of the matrix in it.
    path: str = ""
    checksum: int = 0


def stencil_shape(side: int) -> Shape:
    """The 27-point stencil is the Kronecker cube of a tridiagonal pattern, so its counts are that one's, cubed."""
    line = [(row, column) for row in range(side) for column in (row - 1, row, row + 1) if 0 <= column < side]
    rows, nnz = side**3, len(line) ** 3
    blocks = {
        routine: len({(row // high, column // wide) for row, column in line}) * len(line) ** 2
        for routine, (high, wide) in BLOCKS.items()
    }
    products, product_nnz = (9 * side - 10) ** 3, (5 * side - 6) ** 3
    return Shape("27-point stencil", rows, rows, nnz, (nnz + rows) // 2, blocks, products, product_nnz)
