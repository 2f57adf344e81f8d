"""One call of a test program: its banner, its devices, its rows and its end."""

import re
from typing import NamedTuple

from tbtui.record.logs.collectives.rows import START, Columns, Row, adds_up
from tbtui.record.logs.lines import Line

# The library writes these at any time, also into the middle of a row.
_DEBUG = re.compile(r":[0-9]+:[0-9]+ \[-?[0-9]+\] ")
_FIGURES = re.compile(r"[0-9]+(?:\.[0-9]+)?\s+[0-9]+\.[0-9]+\s")


class Gpu(NamedTuple):
    group: int
    host: str
    ordinal: int
    pci: str
    model: str


class Table:
    def __init__(self, line: Line) -> None:
        self.first = line
        # How far its output has come, as a position in split.STAGES.
        self.stage = -1
        self.last = line.number
        self.program = self.version = ""
        self.settings: dict[str, int] = {}
        self.gpus: dict[int, Gpu] = {}
        self.hosts: set[str] = set()
        self.libraries: set[str] = set()
        self.only_in_place = False
        self.columns: Columns | None = None
        self.rows: list[Row] = []
        # The lines of rows that could not be read, and what is certain of those rows.
        self.damaged: dict[int, Row | None] = {}
        self.errors: list[Line] = []
        self.death: Line | None = None
        # Its closing lines.
        self.out_of_bounds: Line | None = None
        self.too_slow: Line | None = None
        self._begun: Line | None = None

    def add_row(self, line: Line) -> None:
        """It passes over what is neither a row nor the rest of one."""
        if not line.text[0].isdigit():
            return
        text = self._without_debug(line.text)
        if START.match(text):
            self._take(Line(line.number, text, cut=line.cut), pieced=False)
        elif self._begun and _FIGURES.match(text):
            self._take(Line(self._begun.number, f"{self._begun.text} {text}", cut=line.cut), pieced=True)
        else:
            return
        self.last = line.number

    def _take(self, line: Line, pieced: bool) -> None:
        self._begun = None
        if not (self.columns and self.columns.are_known) or self.out_of_bounds:
            self.damaged[line.number] = None
            return
        row, lack = self.columns.parse(line.number, line.text, line.cut)
        if row and not lack and self.columns.is_full(row) and (not pieced or adds_up(row)):
            self.damaged.pop(line.number, None)
            self.rows.append(row)
        else:
            self.damaged[line.number] = row if row and adds_up(row) else None
            self._begun = line if lack > 0 else None

    def _without_debug(self, text: str) -> str:
        if not (debug := _DEBUG.search(text)):
            return text
        # Nothing parts the host's name from the cell before it.
        before = text[: debug.start()]
        word = before.rpartition(" ")[2][-256:]
        host = next((word[at:] for at in range(len(word)) if word[at:] in self.hosts), word)
        return before.removesuffix(host).rstrip()
