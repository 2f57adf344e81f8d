"""Sizes, durations and rates, as users type and read them."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction

from tbtui.errors import UsageError

_NUMBER = r"([0-9]{1,18}(?:\.[0-9]{1,18})?)"
_LARGEST_SIZE = 2**50
_LONGEST_HOURS = 100_000
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_PREFIXES = ("", "K", "M", "G", "T")


def parse_size(text: str, or_zero: bool = False) -> int:
    """Bytes from `256M`, `1.5G` or `64KiB`. Every prefix is a power of 1024, as in TransferBench."""
    match = re.fullmatch(rf"{_NUMBER}\s*(?:([KMGT])I?)?B?", text.strip().upper())
    if not match:
        raise UsageError(f"The size {text!r} is not a number of bytes. Write it like 4096, 64K, 256M or 1G.")
    size = Fraction(match[1]) * 1024 ** _PREFIXES.index(match[2] or "")
    if (size == 0 and not or_zero) or size % 4:
        raise UsageError(f"The size {text!r} must be a multiple of 4 bytes, and more than 0. Try 256M.")
    if size > _LARGEST_SIZE:
        raise UsageError(f"The size {text!r} is more than any device holds. Give a smaller size.")
    return int(size)


def parse_duration(text: str) -> float:
    """Seconds from `90`, `30s`, `10m` or `1h30m`."""
    part = rf"{_NUMBER}\s*([hms])\s*"
    words = text.strip().lower()
    if re.fullmatch(_NUMBER, words):
        words += "s"
    if re.fullmatch(f"(?:{part})+", words):
        seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(part, words))
        if seconds > _LONGEST_HOURS * _SECONDS["h"]:
            raise UsageError(f"{text!r} is over {_LONGEST_HOURS:,} hours. Give a shorter time.")
        if seconds > 0:
            return seconds
    raise UsageError(f"{text!r} is not a time above 0. Write it like 0.5, 30s, 10m or 1h30m.")


def parse_clock(text: str) -> float:
    """A time in a run: as the screen shows it, `01:30` or `1:02:03`, or like a duration."""
    if re.fullmatch(r"[0-9]{1,9}(:[0-5]?[0-9]){1,2}(\.[0-9]{1,9})?|0+s?", words := text.strip()):
        return sum(float(part) * 60.0**place for place, part in enumerate(words.rstrip("s").split(":")[::-1]))
    try:
        return parse_duration(text)
    except UsageError:
        raise UsageError(f"{text!r} is no time in a run. Write it like 90, 10m, 01:30 or 1:02:03.") from None


def format_size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, len(_PREFIXES) - 1)
    return f"{size / 1024**power:.4g} {_PREFIXES[power]}{'iB' if power else 'B'}"


def exact_size(size: int) -> str:
    """As it would be typed: 256M, or 1028."""
    power = max(power for power in range(len(_PREFIXES)) if size % 1024**power == 0)
    return f"{size // 1024**power}{_PREFIXES[power]}"


def format_clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute:02}:{second:02}"


def format_rate(gbps: float, decimals: int = 2) -> str:
    return "N/A" if math.isnan(gbps) else f"{gbps:.{decimals}f}"


def format_change(share: float, decimals: int = 0) -> str:
    """As in +3% or -42%."""
    if not math.isfinite(share):
        return "N/A"
    return f"{share:+.{decimals}%}" if round(100 * share, decimals) else f"{0:.{decimals}%}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(items: Sequence[object], most: int) -> str:
    """As in: a, b and 3 more."""
    return ", ".join(map(str, items[:most])) + f" and {len(items) - most:,} more" * (len(items) > most)
