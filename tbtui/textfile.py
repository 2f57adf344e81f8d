"""Text files that are read whole."""

import json
from pathlib import Path

from tbtui.errors import UsageError
from tbtui.units import format_size

MOST_LINES = 2**22


def read(path: Path, largest: int, noun: str, errors: str = "strict") -> str:
    """In UTF-8, UTF-16 or UTF-32, with or without a byte order mark. It may be a pipe, and have no end."""
    try:
        with path.open("rb") as file:
            content = file.read(largest + 1)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(content) > largest:
        raise UsageError(f"{path} is over {format_size(largest)}, too large for {noun}. Check the path, or split it.")
    require_few_lines(path, line_ends(content))
    try:
        return content.decode(json.detect_encoding(content), errors)
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not text in UTF-8. Save it as that.") from None


def line_ends(content: bytes) -> int:
    return max(content.count(b"\n"), content.count(b"\r"))


def require_few_lines(path: Path, count: int) -> None:
    if count > MOST_LINES:
        raise UsageError(f"{path} has over {MOST_LINES:,} lines. Check the path, or split it.")
