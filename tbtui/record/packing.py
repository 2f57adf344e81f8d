"""Tables of numbers as checkpoints hold them: exact, so that a run goes on from one as if it had been read through."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbtui.record.codec import DamagedError


def pack(table: NDArray[Any]) -> bytes:
    return zlib.compress(table.astype(table.dtype.newbyteorder("<")).tobytes(), 1)


def unpack(packed: bytes, like: NDArray[Any], widths: range) -> NDArray[Any]:
    """A table with the type and the rows of `like`."""
    column_bytes, reader = len(like) * like.itemsize, zlib.decompressobj()
    try:
        data = reader.decompress(packed, column_bytes * widths.stop)
    except zlib.error as error:
        raise DamagedError(str(error)) from None
    width, rest = divmod(len(data), column_bytes)
    if rest or width not in widths or not reader.eof:
        raise DamagedError("a table of the wrong size")
    return np.frombuffer(data, like.dtype.newbyteorder("<")).astype(like.dtype).reshape(len(like), width)
