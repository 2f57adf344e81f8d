import codecs
import gzip
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbtui.errors import UsageError
from tbtui.plan.sparse import matrix_file

SQUARE = "%%MatrixMarket matrix coordinate real general\n% made up\n3 3 5\n1 1 2\n2 1 -1\n2 2 4\n1 3 0.5\n3 3 1e1\n"


def text_of(kind, *lines):
    return "\n".join([f"%%MatrixMarket matrix {kind}", *lines, ""])


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / f"{len(list(tmp_path.iterdir()))}.mtx").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        SQUARE,
        codecs.BOM_UTF8 + SQUARE.encode(),
        SQUARE.replace("\n", "\r\n"),
        SQUARE.upper(),
        SQUARE.replace("1e1", "+1.0E+01"),
        SQUARE.replace("real", "integer"),
        "\n " + SQUARE.replace("\n", " \n\n").replace(" ", " \t"),
        SQUARE.rstrip() + " ",
        gzip.compress(SQUARE.encode(), mtime=0),
        text_of("array real general", "3 3", *"2 -1 0 0 4 0 0.5 0 10".split()),  # noqa: SIM905
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved, content):
    assert matrix_file.read(saved(content)).toarray().tolist() == [[2, 0, 0.5], [-1, 4, 0], [0, 0, 10]]


@pytest.mark.parametrize(
    ("kind", "entries", "dense"),
    [
        ("real symmetric", ["1 1 2", "2 1 3"], [[2, 3], [3, 0]]),
        ("integer skew-symmetric", ["2 1 3"], [[0, -3], [3, 0]]),
        ("pattern symmetric", ["2 1", "2 2"], [[0, 1], [1, 1]]),
        ("real general", ["1 2 1", "1 2 4"], [[0, 5], [0, 0]]),
    ],
)
def test_kinds_of_matrix(saved, kind, entries, dense):
    path = saved(text_of(f"coordinate {kind}", f"2 2 {len(entries)}", *entries))
    assert matrix_file.read(path).toarray().tolist() == dense


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "does not begin with %%MatrixMarket"),
        (SQUARE.encode("utf-16"), "in ASCII or UTF-8"),
        (SQUARE[:-8], "Truncated"),
        (SQUARE + "\0", "no text"),
        (gzip.compress(SQUARE.encode(), mtime=0)[:-12], "ended before"),
        (SQUARE.replace("3 3 1e1", "4 3 1"), "Line 8: Row index out of bounds"),
        (SQUARE.replace("0.5", "0,5"), "0,5 is no number"),
        (SQUARE.replace("1e1", "1.0D+01"), "1.0D.01 is no number"),
        (SQUARE.replace("1 3 0.5", "1 3.0 7"), "3.0 is no number of a row"),
        (SQUARE.replace("0.5", "0.5 1"), "19 numbers, and its first lines call for 18"),
        (text_of("array real symmetric", "2 2", "1", "2"), "4 numbers, and its first lines call for 5"),
        (SQUARE.replace("1e1", "nan"), "NaN"),
        (SQUARE.replace("1e1", "1e200"), "beyond 1e.100"),
        (text_of("coordinate complex general", "1 1 1", "1 1 1 1"), "is complex"),
        (text_of("coordinate real general", "5 5 0"), "nothing but zeros"),
        (text_of("coordinate real general", "9999999999 2 1", "1 1 1"), "9,999,999,999 rows or columns"),
        (text_of("coordinate real general", "9 9 300000000"), "300,000,000 entries"),
        (text_of("array real general", "50000 50000"), "2,500,000,000 entries"),
        (text_of("array real symmetric", "2 3", "1", "2", "3"), "not square"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(saved, content, cause):
    with pytest.raises(UsageError, match=cause):
        matrix_file.shape_of(saved(content))


def test_what_is_no_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in {
        "absent": "No such file",
        "": "no plain file",
        "pipe": "no plain file",
        "x" * 300: "long",
    }.items():
        with pytest.raises(UsageError, match=cause):
            matrix_file.shape_of(tmp_path / name)


def test_a_damaged_file_is_read_or_refused(saved):
    @given(st.integers(0, len(SQUARE)), st.integers(0, 9), st.text("0189 \n\r%-.eE\0x", max_size=4))
    def check(at, cut, inserted):
        try:
            assert matrix_file.read(saved(SQUARE[:at] + inserted + SQUARE[at + cut :])).nnz <= 5
        except UsageError as error:
            assert "\n" not in str(error)

    check()


def test_the_shape_of_a_small_matrix(saved):
    shape = matrix_file.shape_of(saved(SQUARE))
    # The columns have 2, 1 and 2 entries. Only rows 2 and 3 share none.
    assert (shape.nnz, shape.lower_nnz, shape.products, shape.product_nnz) == (5, 4, 9, 7)
    assert (shape.blocks, shape.unsuited) == ({"bsrmm": 1, "gebsrmm": 2}, {})


@pytest.mark.parametrize(
    ("size", "entries", "routine", "reason"),
    [
        ("2 3", ["1 1 1", "2 2 1"], "csrsv", "not square, but 2 x 3"),
        ("2 2", ["1 1 1", "2 1 1"], "csrsv", "a zero in row 2"),
        ("2 2", ["1 1 0", "2 2 1"], "csrsv", "a zero in row 1"),
        ("400 400", [f"{n} {m} {10 if n > m else 1}" for n in range(1, 401) for m in (n - 1, n) if m], "csrsv", "ill-"),
        ("40000 1", [f"{n} 1 1" for n in range(1, 40_001)], "csrgemm", "1,600,000,000 multiplications"),
    ],
)
def test_a_matrix_that_does_not_suit_a_routine(saved, size, entries, routine, reason):
    path = saved(text_of("coordinate real general", f"{size} {len(entries)}", *entries))
    assert reason in matrix_file.shape_of(path).unsuited[routine]
