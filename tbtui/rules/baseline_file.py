"""Reads a baseline: a flat JSON object of metrics and numbers."""

import json
import math
from pathlib import Path
from typing import Any

from tbtui import textfile
from tbtui.errors import UsageError

Baseline = dict[str, float]
_LARGEST_BYTES = 32 * 2**20


def read_baseline(path: Path | None, notices: list[str]) -> Baseline:
    if path is None:
        return {}
    try:
        entries = json.loads(textfile.read(path, _LARGEST_BYTES, "a baseline"))
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}: not valid JSON: {error.msg}.") from None
    except (ValueError, RecursionError):
        entries = None
    if not isinstance(entries, dict):
        raise UsageError(f"{path} is not a baseline. It must be one JSON object of metrics and numbers.")

    baseline = {}
    for name, value in entries.items():
        if (number := _number(value)) is None:
            notices.append(f"{path}: {name} is {str(value)[:30]!r}, not a number, and is left out.")
        else:
            baseline[name] = number
    return baseline


def look_up(baseline: Baseline, name: str) -> float | None:
    shorter = name.rpartition(":")[0] if ":" in name else name.partition("/")[0]
    return baseline.get(name, baseline.get(shorter))


def _number(value: Any) -> float | None:
    try:
        # SuperBench writes small numbers as strings.
        number = float(value) if isinstance(value, str) else value
        return number if math.isfinite(number) and not isinstance(number, bool) else None
    except (TypeError, ValueError, OverflowError):
        return None
