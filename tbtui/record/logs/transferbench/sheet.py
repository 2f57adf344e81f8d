"""The lines of one run, as words, and which of them have been understood."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tbtui.record.logs.draft import Draft
from tbtui.record.logs.lines import quote

INDEX = r"[0-9]{1,6}"
BYTES = r"[0-9]{1,15}"
# TransferBench prints a fixed number of decimals, so a figure that lost a digit is none.
RATE2 = r"(?:[0-9]{1,9}\.[0-9]{2}|N/A|inf|-?nan)"
RATE3 = r"(?:[0-9]{1,9}\.[0-9]{3}|N/A|inf|-?nan)"

_SEPARATORS = re.compile(r'[|,;"\u2500-\u257f]')
_DECIMAL = re.compile(r"(?<!\S)[0-9]{1,9}\.[0-9]{1,3}(?![^\s(])")
_TABLE_SIGNS = re.compile(r"[0-9] GB/s|[0-9]\.[0-9]{3} ms|\b[GC]PU [0-9]{2}.{0,80}\b(?:PASS|FAIL)\b")


@dataclass(slots=True)
class Row:
    number: int
    # Empty for a warning or an error.
    text: str
    # Its cells with a space between them, whether borders, commas or padding parted them.
    words: str
    cut: bool
    read: bool = False

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if not self.read and (match := pattern.fullmatch(self.words)):
            self.read = True
            return match
        return None

    @property
    def looks_like_figures(self) -> bool:
        return "│" in self.text or len(_DECIMAL.findall(self.words)) > 1 or bool(_TABLE_SIGNS.search(self.words))


def words_of(text: str) -> str:
    """A rule has none."""
    words = " ".join(_SEPARATORS.sub(" ", text).split())
    return words if words.strip("-= ") else ""


def value_of(text: str) -> int | str:
    return int(text) if re.fullmatch(r"-?[0-9]{1,15}", text) else text


def rate(cell: str) -> float:
    return float(cell) if cell[0].isdigit() else math.nan


def rates(cells: str) -> list[float]:
    return [rate(cell) for cell in cells.split()]


class Sheet:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.rows: list[Row] = []
        # A config's comments, by their line.
        self.notes: dict[int, str] = {}
        # The variables, and in lower case what the lines under a preset's title state.
        self.values: dict[str, int | str] = {}
        self.assumptions: list[str] = []
        # Set while a table lacks its end.
        self.unfinished = False

    def take(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        return (match for row in self.rows if (match := row.take(pattern)))

    def parts(self, title: re.Pattern[str]) -> Iterator[tuple[re.Match[str], list[Row]]]:
        """Each title, with the rows up to the next."""
        titles = [(place, match) for place, row in enumerate(self.rows) if (match := row.take(title))]
        stops = [place for place, _ in titles[1:]] + [len(self.rows)]
        for (place, match), stop in zip(titles, stops, strict=False):
            yield match, self.rows[place + 1 : stop]

    def number(self, name: str, otherwise: int = 0) -> int:
        value = self.values.get(name)
        return value if isinstance(value, int) else otherwise

    def assume(self, name: str, default: int = 0) -> int:
        """For a variable without which a table cannot be read."""
        if name not in self.values:
            self.values[name] = default
            self.assumptions.append(f"The log does not list {name}, so its default of {default} is assumed.")
        return self.number(name, default)

    def learn(self, pattern: re.Pattern[str]) -> None:
        """The pattern's named groups become values."""
        for match in self.take(pattern):
            self.values |= {name: value_of(text) for name, text in match.groupdict().items() if text}
        self.draft.size = self.number("size")

    def remark(self, row: Row, text: str) -> None:
        self.draft.remarks.append(f"Line {row.number}: {text}")

    def check(self, row: Row, what: str, printed: float, computed: float, slack: float) -> None:
        """A summary against the figures that it sums up."""
        if abs(printed - computed) > slack + 1e-9:
            self.remark(row, f"{what} is {printed:g}, but the figures give {computed:.3f}. The figures are used.")

    def check_statistic(
        self, row: Row, name: str, printed: float, figures: Sequence[float], step: float = 0.01
    ) -> None:
        """`step` is the last printed digit."""
        if known := [gbps for gbps in figures if not math.isnan(gbps)]:
            total = math.fsum(known)
            computed = {"MIN": min(known), "MAX": max(known), "AVG": total / len(known)}.get(name)
            slack = step * (len(known) + 1) / 2 if computed is None else step
            self.check(row, name, printed, total if computed is None else computed, slack)

    def unread(self) -> Iterator[str]:
        """What looks like a table. Other lines are a job's chatter."""
        stretches: list[list[Row]] = [[]]
        for row in self.rows:
            if row.read and stretches[-1]:
                stretches.append([])
            elif not row.read and row.looks_like_figures:
                stretches[-1].append(row)
        for rows in filter(None, stretches):
            first, last = rows[0], rows[-1]
            where = f"Line {first.number} is" if first is last else f"Lines {first.number} to {last.number} are"
            yield f"{where} not understood, and left out: {quote(first.words)}"
