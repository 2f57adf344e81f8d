"""Opens a file that may be gzipped, and tells whether it is a record."""

import codecs
import functools
import gzip
import io
import os
import tempfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from tbtui.errors import UsageError
from tbtui.record.codec import DamagedError, decode
from tbtui.record.events import FORMAT, Header
from tbtui.units import format_size

MOST_UNPACKED_BYTES = 8 * 2**30
# Records shrink to about a third, and to a few hundredths at best.
_MOST_RATIO, _ALWAYS_UNPACKED_BYTES = 200, 64 * 2**20
_LONGEST_HEADER_BYTES, _LONGEST_LINE_BYTES = 64 * 2**20, 256 * 2**20
# In a row: blank lines, and in a record those that are no event.
MOST_IDLE_LINES = 100_000
_BUFFER_BYTES = 2**18
_GZIP_MAGIC = b"\x1f\x8b"
# Stands for what a gzip file has lost, and counts as a damaged line.
_LOST = b"(the rest could not be unpacked)"


class _Label(msgspec.Struct):
    """What every format version keeps in the same place."""

    type: str = ""
    # Whatever is wrong with these, it is a record.
    format: Any = 0
    versions: Any = None


class _View(io.RawIOBase):
    """A reader of a scratch file, with a position of its own."""

    def __init__(self, scratch: BinaryIO, name: str) -> None:
        self._scratch, self.name, self._at = scratch, name, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def fileno(self) -> int:
        return self._scratch.fileno()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = offset + (0, self._at, os.fstat(self.fileno()).st_size)[whence]
        return self._at

    def readinto(self, buffer: Any) -> int:
        count = os.preadv(self.fileno(), [buffer], self._at)
        self._at += count
        return count


def open_record(path: Path) -> BinaryIO:
    """Its content, unpacked if it is gzipped."""
    try:
        if path.exists() and not path.is_file():
            raise UsageError(f"{path} is not a plain file. Give the .jsonl file itself.")
        if not is_gzipped(path):
            return path.open("rb", buffering=_BUFFER_BYTES)
        known = path.stat()
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    return io.BufferedReader(_View(_unpacked(path, known.st_size, known.st_mtime_ns), str(path)), _BUFFER_BYTES)


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC


def most_unpacked(size: int) -> int:
    return min(max(_MOST_RATIO * size, _ALWAYS_UNPACKED_BYTES), MOST_UNPACKED_BYTES)


def first_line(file: BinaryIO) -> bytes:
    line = file.readline(_LONGEST_HEADER_BYTES).removeprefix(codecs.BOM_UTF8)
    for _ in range(MOST_IDLE_LINES):
        if not line.isspace():
            break
        line = file.readline(_LONGEST_HEADER_BYTES)
    return line


def next_line(file: BinaryIO) -> bytes:
    """Empty at the end of the file."""
    if len(line := file.readline(_LONGEST_LINE_BYTES + 1)) > _LONGEST_LINE_BYTES:
        raise UsageError(f"{file.name} has a line of over {format_size(_LONGEST_LINE_BYTES)}. Take it out.")
    return line


def require_few_idle(file: BinaryIO, count: int) -> None:
    if count > MOST_IDLE_LINES:
        raise UsageError(f"{file.name} has over {MOST_IDLE_LINES:,} blank or damaged lines in a row. Take them out.")


def is_record(path: Path) -> bool:
    with open_record(path) as file:
        return _label(first_line(file)).type == "header"


def read_header(file: BinaryIO) -> Header:
    line = first_line(file)
    label = _label(line)
    if len(line) == _LONGEST_HEADER_BYTES:
        raise UsageError(f"The first line of {file.name} is over {format_size(len(line))}. Check the path.")
    if label.type != "header":
        cause = "its first line is not a header, or a node's results, in UTF-8 JSON" if line else "it is empty"
        raise UsageError(
            f"{file.name} is neither a record nor results: {cause}. "
            "Give a .jsonl file of tbtui or sb, or a log of TransferBench, "
            "rccl-tests, nccl-tests, rocHPCG or rocsparse-bench."
        )
    if isinstance(label.format, int) and label.format > FORMAT:
        versions = label.versions if isinstance(label.versions, dict) else {}
        raise UsageError(
            f"{file.name} has record format {label.format}, and this tbtui reads up to {FORMAT}. "
            f"Upgrade to tbtui {versions.get('tbtui', 'of a later version')}."
        )
    try:
        header = decode(line)
    except DamagedError as error:
        raise UsageError(f"The header of {file.name} is damaged: {error}. Use another copy.") from None
    assert isinstance(header, Header)
    return header


def _label(line: bytes) -> _Label:
    try:
        return msgspec.json.decode(line, type=_Label)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return _Label()


# A command looks at a run, and at its baseline, several times.
@functools.lru_cache(maxsize=2)
def _unpacked(path: Path, size: int, changed_at: int) -> BinaryIO:
    """A scratch file without a name, which goes with the process."""
    most = most_unpacked(size)
    try:
        scratch = tempfile.TemporaryFile()  # noqa: SIM115
        with gzip.open(path) as packed:
            try:
                while scratch.tell() <= most and (chunk := packed.read1(_BUFFER_BYTES)):
                    scratch.write(chunk)
            except EOFError as error:
                if not scratch.tell():
                    raise gzip.BadGzipFile(error) from None
                scratch.write(_LOST)
        scratch.flush()
    except (gzip.BadGzipFile, zlib.error) as error:
        # What came out before the fault was noticed may be wrong.
        raise UsageError(f"{path} is a damaged gzip file: {error}. Use another copy.") from None
    except OSError as error:
        raise UsageError(f"{path} cannot be unpacked: {error.strerror}. Set TMPDIR to a folder with room.") from None
    if scratch.tell() > most:
        scratch.close()
        raise UsageError(f"{path} unpacks to more than {format_size(most)}. Unpack it with gunzip, and give that file.")
    return scratch
