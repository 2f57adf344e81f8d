"""Regular expressions that users write, which may be of no use or may never end."""

import math
import re
import time
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

PATIENCE_SECONDS = 1
MOST_REPEATS = 1000
# Each text earns a little more time, so that only slow searches run out of it.
_EARNED_SECONDS = 2e-4

Search = Callable[[str], "regex.Match[str] | None"]


def _require_valid(text: str) -> None:
    """Python's own parser decides what is valid, as in SuperBench. Raises ValueError."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            re.compile(text)
    except (re.error, OverflowError) as error:
        raise ValueError(str(error)) from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def stoppable(text: str, flags: int = 0) -> "regex.Pattern[str]":
    """Raises ValueError."""
    import regex

    _require_valid(text)
    # This library spells out every repeat.
    if math.prod(max(int(count), 1) for count in re.findall(r"\{(\d+)", text)) > MOST_REPEATS:
        raise ValueError(f"its counts in braces multiply to more than {MOST_REPEATS}")
    try:
        return regex.compile(text, flags)
    except (regex.error, RecursionError) as error:
        raise ValueError(str(error)) from None


def impatient(pattern: "regex.Pattern[str]", whole: bool = False) -> Search:
    """For one pass over many texts. It raises TimeoutError once they have taken too long."""
    find = pattern.fullmatch if whole else pattern.search
    left: float = PATIENCE_SECONDS

    def search(text: str) -> "regex.Match[str] | None":
        nonlocal left
        if left <= 0:
            raise TimeoutError
        began = time.thread_time()
        found = find(text, timeout=left, concurrent=False)
        left += _EARNED_SECONDS - (time.thread_time() - began)
        return found

    return search
