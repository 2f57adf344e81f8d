"""The kinds of value that a variable may have, and how each is read."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tbtui import regexes
from tbtui.errors import UsageError
from tbtui.units import parse_size

LARGEST = 2**31 - 1
_LONGEST_LIST = 4096

# None stands for a word such as "all", which is a number only once the devices are known.
Value = int | str | list[int] | None


class Kind(NamedTuple):
    wanted: str
    # Raises ValueError.
    read: Callable[[str], Value]


def whole(low: int = 0, high: int = LARGEST, step: int = 1) -> Kind:
    def read(text: str) -> int:
        _require(re.fullmatch(r"[+-]?[0-9]{1,18}", text) and low <= int(text) <= high and int(text) % step == 0)
        return int(text)

    noun = "a whole number" if step == 1 else f"a multiple of {step}"
    return Kind(f"{noun} of at most 9 digits" if low == -high else f"{noun} from {low} to {high}", read)


def one_of(*numbers: int) -> Kind:
    def read(text: str) -> int:
        _require(text in map(str, numbers))
        return int(text)

    return Kind(f"one of {', '.join(map(str, numbers))}", read)


def several(kind: Kind, **words: Sequence[int]) -> Kind:
    """Commas part the entries. An entry may be a range, as in 4-8, or one of the words."""

    def entries(text: str) -> list[str]:
        if text.lower() in words:
            return list(map(str, words[text.lower()]))
        if span := re.fullmatch(r"([0-9]{1,9}) *- *([0-9]{1,9})", text):
            _require(0 <= int(span[2]) - int(span[1]) < _LONGEST_LIST)
            return list(map(str, range(int(span[1]), int(span[2]) + 1)))
        return [text]

    def read(text: str) -> list[int]:
        values: list[Value] = []
        for part in text.removesuffix(",").split(","):
            values += map(kind.read, entries(part.strip()))
            _require(len(values) <= _LONGEST_LIST)
        return [value for value in values if isinstance(value, int)]

    others = "".join(f" or {word}" for word in words)
    return Kind(f"a list with commas of at most {_LONGEST_LIST} entries, each {kind.wanted}{others}", read)


def letters(allowed: str) -> Kind:
    def read(text: str) -> str:
        _require(text and set(text.upper()) <= set(allowed))
        return "".join(dict.fromkeys(text.upper()))

    return Kind(f"one or more of the letters {allowed}", read)


def _size(text: str) -> int:
    try:
        return parse_size(text)
    except UsageError:
        raise ValueError from None


def _rate(text: str) -> str:
    _require(re.fullmatch(r"[0-9]{1,9}(\.[0-9]{0,20})?", text))
    return text


def _regex(text: str) -> str:
    try:
        return regexes.stoppable(text).pattern
    except ValueError as error:
        raise ValueError(f"no regular expression: {error}") from None


def _hex(text: str) -> str:
    _require(re.fullmatch(r"(0[xX])?([0-9a-fA-F]{2}){1,4096}", text))
    return text.upper().removeprefix("0X")


def _percentages(text: str) -> Value:
    shares = several(whole(0, 100)).read(text)
    _require(isinstance(shares, list) and len(shares) == 5 and sum(shares) == 100)
    return shares


def _require(holds: object) -> None:
    if not holds:
        raise ValueError


FLAG = whole(0, 1)
SIGNED = whole(-LARGEST)
SIZE = Kind("a size that is a multiple of 4 bytes, like 64K or 256M", _size)
RATE = Kind("a number of GB/s, like 45 or 43.6", _rate)
TEXT = Kind("any text", str)
REGEX = Kind("a regular expression", _regex)
HEX = Kind("an even number of hex digits", _hex)
PERCENTAGES = Kind("five percentages, with commas, that total 100", _percentages)
