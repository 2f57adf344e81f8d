"""Exit statuses, and the error that users can mend."""

import difflib
from collections.abc import Iterable
from enum import IntEnum


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    USAGE = 2
    BROKE_OFF = 3
    INTERRUPTED = 130


class UsageError(Exception):
    """Bad usage or input. The message names the cause and the cure."""

    status = Status.USAGE


class BrokeOffError(UsageError):
    """Something outside ended the run before it had a record."""

    status = Status.BROKE_OFF


class StuckError(Exception):
    """A rank can neither go on nor agree with the others on an end. The message names the cause and the cure."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The cure for a name that is not known: the nearest one, or else all of them."""
    by_folded = {name.casefold(): name for name in known}
    if near := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[near[0]]}?"
    return f"Choose from {', '.join(by_folded.values())}."
