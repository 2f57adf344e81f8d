"""HPCG's matrix: 26 on the diagonal, and -1 for each of a grid point's up to 26 neighbours."""

import numpy as np
from scipy import sparse

from tbtui.plan.sparse.matrix_file import Matrix

_CENTRE = 13


def stencil(side: int, lower: bool = False) -> Matrix:
    """`lower` leaves out what lies above the diagonal, which is far quicker than cutting it off."""
    steps = np.indices((3, 3, 3), dtype=np.int32).reshape(3, -1)[:, : _CENTRE + 1 if lower else None] - 1
    reached = np.arange(side)[:, None] + steps[:, None, :]
    z, y, x = (reached >= 0) & (reached < side)
    inside = (z[:, None, None] & y[:, None] & x).reshape(side**3, -1)

    offsets = (steps[0] * side + steps[1]) * side + steps[2]
    columns = (np.arange(side**3, dtype=np.int32)[:, None] + offsets)[inside]
    starts = np.zeros(side**3 + 1, dtype=np.int32)
    np.cumsum(inside.sum(axis=1, dtype=np.uint8), dtype=np.int32, out=starts[1:])
    values = np.full(len(columns), -1.0)
    values[starts[:-1] + inside[:, :_CENTRE].sum(axis=1, dtype=np.uint8)] = 26
    return sparse.csr_array((values, columns, starts), (side**3, side**3))
