"""Reads a Matrix Market file, on the front end for its shape and on each rank for its entries."""

import codecs
import contextlib
import gzip
import itertools
import math
import os
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
import scipy.io
from scipy import sparse
from scipy.sparse.linalg import spsolve_triangular

from tbtui.errors import UsageError
from tbtui.plan.sparse import counts
from tbtui.plan.sparse.shape import BLOCKS, MOST_PRODUCTS, Shape
from tbtui.record.opening import most_unpacked
from tbtui.units import format_size

# A csr_array of doubles. The stubs of SciPy differ too much between its versions to say so.
Matrix: TypeAlias = Any

MOST_ROWS, MOST_ENTRIES = 2**26, 2**28
# Products of two values, and sums of those, stay within a double's range.
_LARGEST_VALUE = 1e100
# A thousandth of what the check of a result allows.
_SOLVE_ERROR = 1e-12
_PRODUCT_SLICES = 64
_GZIP, _BANNER = b"\x1f\x8b", b"%%MatrixMarket"
_START_BYTES, _PIECE_BYTES, _LONGEST_LINE = 256, 2**16, 2**20
# SciPy would read such a number up to its comma, or without its exponent.
_MISREAD = re.compile(rb"(?m)^[ \t]*[0-9][0-9 \t]{0,80}?([-0-9.]{1,40}[,dD][-+0-9]+)")
_BROKEN_INDEX = re.compile(rb"\n[ \t]*[0-9]+[ \t]+([0-9]+\.[0-9]{0,20})")
_COMMENT, _PLUS = re.compile(rb"%.*"), re.compile(rb"\+(?<!\S\+)")


def read(path: Path) -> Matrix:
    """Symmetric halves are mirrored, repeated entries summed, and those of a pattern are 1."""
    try:
        with _opened(path) as file:
            rows, columns, entries, layout, field, symmetry = scipy.io.mminfo(file)
        if symmetry != "general" and rows != columns:
            raise ValueError(f"it is {symmetry}, but not square")
        _require_suitable(path, rows, columns, entries, field)
        with _opened(path) as file:
            found: Any = scipy.io.mmread(file)
        # SciPy would pass over surplus columns, and fill a short triangle with zeros.
        if file.numbers != (wanted := _numbers(rows, entries, layout, field, symmetry)):
            raise ValueError(f"it has {file.numbers:,} numbers, and its first lines call for {wanted:,}")
        matrix = sparse.csr_array(found).astype(np.float64, copy=False)
    except (OSError, EOFError, ValueError, OverflowError, zlib.error) as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")[:200]
        raise UsageError(f"The matrix {path} cannot be read: {reason}. Give a whole Matrix Market file.") from None
    except MemoryError:
        raise UsageError(
            f"The matrix {path} cannot be read: it needs more memory. Check its count of entries."
        ) from None
    if not matrix.data.any():
        raise UsageError(f"The matrix {path} has nothing but zeros. Give another.")
    if not np.abs(matrix.data).max() <= _LARGEST_VALUE:
        raise UsageError(f"The matrix {path} has a value that is NaN or beyond {_LARGEST_VALUE:g}. Give another.")
    return matrix


def checksum(matrix: Matrix) -> int:
    return zlib.crc32(matrix.data.data, zlib.crc32(matrix.indices.data, zlib.crc32(matrix.indptr.data)))


def shape_of(path: Path) -> Shape:
    """The picker and the steering ask again and again."""
    return _shape_of(path, path.stat().st_mtime_ns if os.path.isfile(path) else 0)  # noqa: PTH113


@lru_cache(maxsize=1)
def _shape_of(path: Path, changed: int) -> Shape:
    a = read(path)
    lower = sparse.tril(a, format="csr")
    pattern = sparse.csr_array((np.ones(a.nnz, dtype=bool), a.indices, a.indptr), a.shape)
    transpose = pattern.T.tocsr()
    products, product_nnz = counts.products(a.indices, transpose.indptr), 0
    unsuited = {"csrsv": reason} if (reason := _why_unsolvable(lower)) else {}
    if products > MOST_PRODUCTS:
        unsuited["csrgemm"] = f"its product takes {products:,} multiplications, and the limit is {MOST_PRODUCTS:,}"
    else:
        step = -(-a.shape[0] // _PRODUCT_SLICES)
        product_nnz = sum((pattern[row : row + step] @ transpose).nnz for row in range(0, a.shape[0], step))
    blocks = {routine: len(in_blocks(pattern, block).indices) for routine, block in BLOCKS.items()}
    sizes = int(a.shape[0]), int(a.shape[1]), int(a.nnz), int(lower.nnz)
    return Shape(path.name, *sizes, blocks, products, int(product_nnz), unsuited, str(path), checksum(a))


def in_blocks(a: Any, block: tuple[int, int]) -> Any:
    """Padded with zeros to whole blocks."""
    more_rows, more_columns = (-size % side for size, side in zip(a.shape, block, strict=True))
    starts = np.pad(a.indptr, (0, more_rows), "edge")
    return sparse.csr_array((a.data, a.indices, starts), (len(starts) - 1, a.shape[1] + more_columns)).tobsr(block)


class _Text:
    """For SciPy's reader, which aborts the process if a seek fails, and crashes on a NUL or an unfinished line."""

    def __init__(self, file: IO[bytes], most: float) -> None:
        """`file` stands after the banner, which SciPy takes in one spelling only."""
        # SciPy would cut the decimals off a value in a file of integers.
        kind = file.readline(_START_BYTES).lower().replace(b" integer", b" real").rstrip()
        self._has_indices = b"coordinate" in kind
        self._pieces = itertools.chain([_BANNER + kind + b"\n"], _whole_lines(file, most), [b"\n"])
        self.numbers = 0

    def read(self, size: int) -> bytes:
        if b"\0" in (data := next(self._pieces, b"")):
            raise ValueError("it holds bytes that are no text")
        if any(sign in data for sign in b",dD") and (found := _MISREAD.search(data)):
            raise ValueError(f"{found[1].decode()} is no number; write it with a decimal point, and E for an exponent")
        if self._has_indices and (found := _BROKEN_INDEX.search(b"\n" + data)):
            raise ValueError(f"{found[1].decode()} is no number of a row or a column")
        self.numbers += len((_COMMENT.sub(b"", data) if b"%" in data else data).split())
        # SciPy takes no plus sign before a number.
        return _PLUS.sub(b"", data) if b"+" in data else data


def _whole_lines(file: IO[bytes], most: float) -> Iterator[bytes]:
    while piece := file.read(_PIECE_BYTES):
        if len(rest := file.readline(_LONGEST_LINE)) == _LONGEST_LINE:
            raise ValueError(f"it has a line of over {format_size(_LONGEST_LINE)}")
        if file.tell() > most:
            raise ValueError(f"it unpacks to more than {format_size(int(most))}; unpack it with gunzip")
        yield piece + rest


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """By content, since SciPy goes by the name and takes no byte order mark."""
    if path.exists() and not path.is_file():
        raise ValueError("it is no plain file")
    with path.open("rb") as plain:
        file: Any = gzip.GzipFile(fileobj=plain) if plain.peek().startswith(_GZIP) else plain
        start = file.read(_START_BYTES)
        if not start.removeprefix(codecs.BOM_UTF8).lstrip().lower().startswith(_BANNER.lower()):
            raise ValueError("it does not begin with %%MatrixMarket, in ASCII or UTF-8 (unpack a .tar.gz first)")
        file.seek(start.index(b"%") + len(_BANNER))
        yield _Text(file, math.inf if file is plain else most_unpacked(path.stat().st_size))


def _numbers(rows: int, entries: int, layout: str, field: str, symmetry: str) -> int:
    """With those of the line of sizes."""
    if layout == "coordinate":
        return 3 + entries * (2 if field == "pattern" else 3)
    return 2 + (entries if symmetry == "general" else rows * (rows + (-1 if symmetry == "skew-symmetric" else 1)) // 2)


def _require_suitable(path: Path, rows: int, columns: int, entries: int, field: str) -> None:
    if field == "complex":
        raise UsageError(f"The matrix {path} is complex, and the routines and their counts are real. Give a real one.")
    for count, limit, what in ((max(rows, columns), MOST_ROWS, "rows or columns"), (entries, MOST_ENTRIES, "entries")):
        if count > limit:
            raise UsageError(f"The matrix {path} has {count:,} {what}, and the limit is {limit:,}. Give a smaller one.")


def _why_unsolvable(lower: Matrix) -> str | None:
    rows, columns = lower.shape
    if rows != columns:
        return f"it is not square, but {rows:,} x {columns:,}"
    if len(zeros := np.flatnonzero(lower.diagonal() == 0)):
        return f"its diagonal has a zero in row {zeros[0] + 1:,}"
    known = 1 + np.random.default_rng(0).random(rows)
    with np.errstate(all="ignore"):
        error = np.abs(spsolve_triangular(lower, lower @ known) - known).max()
    return None if error <= _SOLVE_ERROR else "its lower triangle is too ill-conditioned for a solution to be checked"
