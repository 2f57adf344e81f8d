"""Reads of the kernel's files, any of which may be missing, forbidden or failing."""

import io
import re
from pathlib import Path

ROOT = Path("/")


def text(path: Path) -> str | None:
    try:
        # Unbuffered, because telemetry opens hundreds of files a second beside the run.
        with io.FileIO(path) as file:
            return file.readall().decode(errors="replace").strip() or None
    except OSError:
        return None


def integer(path: Path, label: str = "") -> int | None:
    """The number that the file begins with, or the one that follows a line's label."""
    return labelled(text(path), label)


def first_integer(folder: Path, *names: str) -> int | None:
    """From the first of these files that has one."""
    values = (integer(folder / name) for name in names)
    return next((value for value in values if value is not None), None)


def labelled(lines: str | None, label: str) -> int | None:
    found = re.search(rf"^{re.escape(label)}\s+(\d+)" if label else r"\A(-?\d+)", lines or "", re.MULTILINE)
    return int(found[1]) if found else None


def decimal(path: Path) -> float | None:
    """From a line such as "32.0 GT/s PCIe"."""
    found = re.match(r"\d+(\.\d+)?", text(path) or "")
    return float(found[0]) if found else None


def children(folder: Path) -> list[Path]:
    """In natural order: mlx5_2 comes before mlx5_10."""
    try:
        return sorted(folder.iterdir(), key=lambda path: natural(path.name))
    except OSError:
        return []


def natural(name: str) -> list[str | int]:
    return [int(part) if number % 2 else part for number, part in enumerate(re.split(r"([0-9]{1,18})", name))]
