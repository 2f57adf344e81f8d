"""The newest records in the default folder, known by their first and last lines alone."""

import contextlib
import gzip
import os
import zlib
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from tbtui.record.codec import DamagedError, decode
from tbtui.record.events import End, Header
from tbtui.record.files import runs_folder
from tbtui.record.opening import first_line, is_gzipped

_TAIL_BYTES = 64 * 2**10


class Recent(NamedTuple):
    path: Path
    header: Header
    end: End | None
    # Its end is not known then, since that takes unpacking it all.
    is_gzipped: bool = False


def recent_runs(most: int) -> list[Recent]:
    """Newest first, since their names begin with the time. What is no readable record is passed over."""
    found: list[Recent] = []
    for path in sorted(runs_folder().glob("*.jsonl*"), reverse=True):
        with contextlib.suppress(OSError, EOFError, zlib.error, DamagedError):
            if len(found) < most and path.name.endswith((".jsonl", ".jsonl.gz")) and path.is_file():
                found.append(_read(path))
    return found


def _read(path: Path) -> Recent:
    packed = is_gzipped(path)
    with cast(BinaryIO, gzip.open(path)) if packed else path.open("rb") as file:
        header, last = decode(first_line(file)), None
        if not isinstance(header, Header):
            raise DamagedError("no header")
        if packed:
            return Recent(path, header, None, is_gzipped=True)
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        with contextlib.suppress(DamagedError):
            last = decode(file.read().rstrip().rpartition(b"\n")[2])
    return Recent(path, header, last if isinstance(last, End) else None)
