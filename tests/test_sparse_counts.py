"""Every value here was worked out on paper."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import io

from tbtui.engine.sparse.stencil import stencil
from tbtui.plan.sparse import counts, matrix_file
from tbtui.plan.sparse.routines import ROUTINES
from tbtui.plan.sparse.shape import stencil_shape


@pytest.mark.parametrize(
    ("count", "arguments", "flops"),
    [
        (counts.axpyi, (7,), 14),
        (counts.axpby, (7,), 21),
        (counts.doti, (7,), 14),
        (counts.roti, (7,), 42),
        (counts.spmv, (5, 13, 0.0), 26),
        (counts.spmv, (5, 13, -0.5), 31),
        (counts.csrsv, (5, 9, True), 23),
        (counts.csrsv, (5, 9, False), 28),
        (counts.gemvi, (5, 3), 35),
        (counts.bsrmm, (7, 3, 5, 60, 0.0), 630),
        (counts.bsrmm, (7, 3, 5, 60, 2.0), 690),
        (counts.gebsrmm, (7, 2, 3, 5, 40, 0.0), 420),
        (counts.gebsrmm, (7, 2, 3, 5, 40, 2.0), 460),
        (counts.csrmm, (13, 3, 15, 0.0), 78),
        (counts.csrmm, (13, 3, 15, 1.0), 93),
        (counts.sddmm, (13, 4, 0.0), 104),
        (counts.sddmm, (13, 4, 1.0), 130),
        (counts.csrgeam, (5, 7, 10, 2.0, 3.0), 22),
        (counts.csrgeam, (5, 7, 10, 0.0, 0.0), 22),
        (counts.csrgeam, (5, 7, 10, None, 3.0), 7),
        (counts.csrgeam, (5, 7, 10, None, None), 7),
        (counts.csrgeam, (5, 7, 10, 2.0, None), 5),
        (counts.csrgeam, (5, 7, 10, 0.0, None), 5),
        (counts.csrgemm, (4, 7, 6, 2.0, 3.0), 24),
        (counts.csrgemm, (4, 7, 6, 0.0, 0.0), 24),
        (counts.csrgemm, (4, 7, 6, 2.0, None), 18),
        (counts.csrgemm, (4, 7, 6, None, 3.0), 6),
        (counts.csrgemm, (4, 7, 6, None, None), 0),
        (counts.csrmm, (10**9, 16, 10**8, 1.0), 32_100_000_000),
    ],
)
def test_a_count(count, arguments, flops):
    assert count(*arguments) == flops


@pytest.mark.parametrize("base", [0, 1])
def test_the_products_follow_the_index_base(base):
    # B's rows have 3, 0 and 2 entries, and A's entries meet rows 0, 2, 1 and 2.
    assert counts.products(np.int32([0, 2, 1, 2]) + base, np.int32([0, 3, 3, 5]) + base, base) == 7


def test_32_bit_indices_give_a_count_over_2_to_the_32():
    products = counts.products(np.zeros(70_000, np.int32), np.int32([0, 100_000]))
    assert counts.csrgemm(70_000, products, 0, 1.0, None) == 14_000_070_000


def test_the_counts_on_a_stencil_of_side_4():
    # 64 rows and 10^3 entries, 532 of them in the lower triangle. A line is 1 block of 4x4, or 2 of 2x4.
    # Its rows have 2, 3, 3 and 2 entries, so the product takes (4 + 9 + 9 + 4)^3 = 17,576 multiplications.
    assert {name: cost(stencil_shape(4)).flops for name, cost in ROUTINES.items()} == {
        "axpyi": 2000,
        "axpby": 3000,
        "doti": 2000,
        "roti": 6000,
        "spmv": 2064,
        "csrsv": 1192,
        "gemvi": 3136,
        "bsrmm": 51_200,
        "gebsrmm": 51_200,
        "csrmm": 32_000,
        "sddmm": 32_000,
        "csrgeam": 3000,
        "csrgemm": 36_152,
    }
    assert ROUTINES["spmv"](stencil_shape(4)).bytes == 12_000 + 260 + 512 + 2 * 512


def test_the_stencil_is_hpcgs():
    points = np.indices((4, 4, 4)).reshape(3, -1).T
    distances = abs(points[:, None] - points).max(axis=2)
    expected = np.select([distances == 0, distances == 1], [26, -1])
    assert (stencil(4).toarray() == expected).all()
    assert (stencil(4, lower=True).toarray() == np.tril(expected)).all()
    assert stencil(4).has_canonical_format


@pytest.mark.parametrize("side", [4, 12])
def test_the_stencils_shape_is_what_counting_its_entries_gives(tmp_path, side):
    io.mmwrite(tmp_path / "a.mtx", stencil(side))
    worked_out = stencil_shape(side)
    assert replace(matrix_file.shape_of(tmp_path / "a.mtx"), name=worked_out.name, path="", checksum=0) == worked_out
