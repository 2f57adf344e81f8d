"""Data goes to stdout and messages to stderr, whether or not anyone is still reading."""

import errno
import json
import os
import re
import sys
from typing import TextIO

from tbtui.errors import UsageError
from tbtui.report import glyphs
from tbtui.report.plain import printable

_MOST_NOTICES = 50


def has_terminal() -> bool:
    # Textual reads stdin and draws on stderr.
    return all(os.isatty(descriptor) for descriptor in (0, 1, 2)) and os.environ.get("TERM") != "dumb"


def show(data: str) -> None:
    _write(sys.stdout, data)


def show_json(document: str) -> None:
    """Escapes keep every name as it is, whatever the locale."""
    show(re.sub(r"[^\x00-\x7f]+", lambda found: json.dumps(found[0])[1:-1], document))


def tell(message: str) -> None:
    _write(sys.stderr, printable(message) + "\n")


def overwrite(message: str) -> None:
    """The terminal's current line, which stays open."""
    _write(sys.stderr, f"\r{printable(message)}\x1b[K")


def tell_notices(notices: list[str]) -> None:
    distinct = list(dict.fromkeys(notices))
    for notice in distinct[:_MOST_NOTICES]:
        tell(f"Warning: {notice}")
    if len(distinct) > _MOST_NOTICES:
        tell(f"Warning: and {len(distinct) - _MOST_NOTICES:,} more.")


def _write(stream: TextIO, text: str) -> None:
    if glyphs.wants_ascii(stream.encoding):
        text = glyphs.in_ascii(text)
    try:
        stream.buffer.write(text.encode(stream.encoding, "replace"))
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A closed pipe or terminal must not change the run's status.
        if error.errno not in (errno.EPIPE, errno.EIO):
            raise UsageError(f"The output cannot be written: {error.strerror}.") from None
