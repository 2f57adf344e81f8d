"""The rows of a table, by the columns that its header names."""

import re
from typing import NamedTuple

# As in "8  2  float  sum  -1". Old layouts lack the last two, or leave redop blank.
START = re.compile(r"([0-9]{1,18})\s+([0-9]{1,18})\s+([a-z][a-z0-9_]{1,15})(?:\s+([a-z]{3,12}))?(?:\s+|$)", re.ASCII)
_NUMBER = r"[0-9]{1,12}(?:\.[0-9]{1,6})?(?:e[+-][01][0-9])?"
_CHECK = r"N/A|[0-9]{1,12}(?:\.[0-9]{1,6})?(?:e[+-][0-9]{2,3})?\*?|-?(?:nan|inf)\*?"
_SIDE = re.compile(rf"({_NUMBER}) ({_NUMBER}) ({_NUMBER}) ({_CHECK})")
_ROOT = re.compile(r"-1|[0-9]{1,7}")
_SIDE_COLUMNS = 4


class Side(NamedTuple):
    """Out of place, or in place."""

    time: float
    algbw: float
    busbw: float
    check: str


class Row(NamedTuple):
    line: int
    size: int
    elements: int
    type: str
    redop: str
    root: int
    sides: tuple[Side, ...]


class Columns:
    def __init__(self, header: str, only_in_place: bool) -> None:
        names = header.lstrip("# \t").split()
        self.has_redop, self.has_root = "redop" in names, "root" in names
        # The old layout has the largest deviation, which need not be 0.
        self.counts_wrong = "error" not in names
        self.has_wall_time = "cputime" not in names
        names = names[3 + self.has_redop + self.has_root :]
        self._starts = [at - 1 for at, name in enumerate(names) if name == "algbw"]
        self.prefixes = ["in_place_"] if only_in_place and len(self._starts) == 1 else ["", "in_place_"]
        # A timestamp has a space in it.
        self.width = len(names) + names.count("timestamp")
        checks = [names[at + 2 : at + _SIDE_COLUMNS] for at in self._starts]
        self.are_known = 0 < len(checks) <= 2 and all(c in (["busbw", "#wrong"], ["busbw", "error"]) for c in checks)

    def parse(self, number: int, text: str, cut: bool) -> tuple[Row | None, int]:
        """The row with the sides that it has whole, and how many cells it lacks or has too many."""
        if not (start := START.match(text)):
            return None, 0
        cells = text[start.end() :].split()
        if cut and cells and not self._is_whole(cells):
            cells.pop()
        lack = self.has_root + self.width - len(cells)
        root = cells.pop(0) if self.has_root and cells else "-1"
        if not _ROOT.fullmatch(root):
            return None, lack
        sides = []
        for at in self._starts:
            if not (side := _SIDE.fullmatch(" ".join(cells[at : at + _SIDE_COLUMNS]))):
                break
            sides.append(Side(float(side[1]), float(side[2]), float(side[3]), side[4]))
        return Row(number, int(start[1]), int(start[2]), start[3], start[4] or "", int(root), tuple(sides)), lack

    def is_full(self, row: Row) -> bool:
        return len(row.sides) == len(self._starts)

    def fault(self, side: Side) -> str:
        if self.counts_wrong:
            return "" if side.check in ("0", "N/A") else f"#wrong is {side.check}"
        is_wrong = side.check.endswith(("*", "nan", "inf"))
        return f"the error is {side.check.rstrip('*')}, over the threshold" * is_wrong

    def _is_whole(self, cells: list[str]) -> bool:
        """Whether the last cell of a file is known to have lost nothing that counts."""
        if len(cells) != self.has_root + self.width:
            return False
        return self.width > self._starts[-1] + _SIDE_COLUMNS or self.counts_wrong or cells[-1] in ("N/A", "0e+00")


def adds_up(row: Row) -> bool:
    """Whether algbw is size over time, as it is not once cells have shifted."""
    return all(
        side.time and abs(row.size / side.time / 1000 - side.algbw) < 0.06 + side.algbw / 100 for side in row.sides
    )
