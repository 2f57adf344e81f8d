"""The table of a test: a row for each executor, each transfer and perhaps each iteration, and the aggregate."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from tbtui.record.events import Transfer
from tbtui.record.executors import NAME_BY_LETTER
from tbtui.record.logs.draft import Figure, Group, rank_of
from tbtui.record.logs.transferbench.sheet import BYTES, INDEX, RATE3, Row, Sheet, rate
from tbtui.record.logs.transferbench.transfers import by_nic, device, direct, spots

TEST = re.compile(r"Test ([0-9]{1,9}):")
_FIGURES = rf"(?P<gbps>{RATE3}) GB/s (?P<ms>{RATE3}) ms (?P<bytes>{BYTES}) bytes"
_END = rf"N|(?:(?:R{INDEX})?[A-QS-Z]{INDEX}){{1,64}}"
EXECUTOR = re.compile(
    rf"Executor: (?:Rank (?P<rank>{INDEX}) )?(?P<kind>[A-Z]{{3}}) (?P<index>{INDEX}) {_FIGURES} "
    rf"(?P<sum>{RATE3}) GB/s \(sum\)(?: \[(?P<host>\S{{1,253}})\])?"
)
TRANSFER = re.compile(rf"Transfer (?P<number>[0-9]{{1,9}}) {_FIGURES} (?P<route>\S+ -> \S+ -> \S+)")
_ROUTE = re.compile(
    rf"(?P<src>{_END}) -> (?:R(?P<rank>{INDEX}))?(?P<letter>CPU|GPU|DMA|[CGDIN])(?P<index>{INDEX})"
    rf"(?:\.(?:\*|(?P<sub>{INDEX})))?:(?P<count>{INDEX}) -> (?P<dst>{_END})"
)
_ITERATION = re.compile(rf"Iter ([0-9]{{1,9}}) ({RATE3}) GB/s {RATE3} ms(?: (?:CUs|XCCs):[0-9: XCs]*)?")
_DEVIATION = re.compile(r"StandardDev .*")
_AGGREGATE = re.compile(rf"Aggregate \(CPU\) {_FIGURES} Overhead.*")
_COUNT = re.compile(r"# Iters Run: ([0-9]{1,12})")
# Before v1.53 a transfer with wrong data is named, and then given a rate like any other.
_WRONG = re.compile(rf"\[ERROR\] Failed Transfer details: #({INDEX}):.*")
_HALF_DIGIT = 0.0005


class _Executor(NamedTuple):
    row: Row
    cells: re.Match[str]
    numbers: list[int]


class _Table:
    def __init__(self, sheet: Sheet, number: int) -> None:
        self._sheet = sheet
        self.group = Group(labels={"test": number})
        self.figures: dict[int, Figure] = {}
        self._executors: list[_Executor] = []
        self._last: Figure | None = None
        self._iterations: dict[int, float] = {}
        self._wrong: set[int] = set()

    def add(self, row: Row) -> bool:
        """Whether that was the last row."""
        if match := row.take(TRANSFER):
            self._add_transfer(row, match)
        elif match := row.take(EXECUTOR):
            self._executors.append(_Executor(row, match, []))
            if match["host"]:
                self._sheet.draft.hosts[int(match["rank"] or 0)] = match["host"]
        elif self._last and (match := row.take(_ITERATION)):
            row.read = int(match[1]) not in self._iterations
            self._iterations.setdefault(int(match[1]), rate(match[2]))
        elif row.take(_DEVIATION):
            self._end_iterations(row)
        elif match := row.take(_AGGREGATE):
            self.group.aggregate = _printed(self._sheet, row, match)
            if sum(figure.transfer.bytes for figure in self.figures.values()) != int(match["bytes"]):
                self._sheet.remark(row, "The aggregate is of other transfers than the rows that could be read.")
            return True
        elif match := _WRONG.fullmatch(row.words):
            self._wrong.add(int(match[1]))
        return False

    def close(self) -> Group:
        positions = {number: position for position, number in enumerate(sorted(self.figures))}
        self.group.figures = [self.figures[number] for number in positions]
        for row, cells, numbers in self._executors:
            own = [self.figures[number] for number in numbers]
            # Else a row is lost, and these may be of two executors.
            if own and sum(figure.transfer.bytes for figure in own) == int(cells["bytes"]):
                self._sheet.check_statistic(row, "The sum", rate(cells["sum"]), [f.gbps for f in own], step=0.001)
                if self._wrong.isdisjoint(numbers) and len({figure.transfer.engine for figure in own}) == 1:
                    self.group.executors[positions[numbers[0]]] = _printed(self._sheet, row, cells)
        for number in self._wrong & self.figures.keys():
            self.group.figures[positions[number]] = Figure(self.figures[number].transfer, math.nan)
            self.group.aggregate = math.nan
        return self.group

    def _add_transfer(self, row: Row, match: re.Match[str]) -> None:
        number, executor = int(match["number"]), self._executors[-1] if self._executors else None
        nic = int(executor.cells["index"]) if executor and executor.cells["kind"] == "NIC" else None
        transfer, engine = _transfer(match["route"], int(match["bytes"]), nic)
        self._last, self._iterations = None, {}
        # The route of a line that is cut may lack its last digit.
        if row.cut or transfer is None or number in self.figures:
            row.read = False
            return
        self._last = self.figures[number] = Figure(transfer, _printed(self._sheet, row, match))
        if executor:
            executor.numbers.append(number)
        if engine:
            self.group.notes.append(f"## Transfer {number} ran on engine or chiplet {engine}")

    def _end_iterations(self, row: Row) -> None:
        found, stated = self._iterations, self._sheet.number("NUM_ITERATIONS")
        count = self.group.count or (stated if stated > 0 else len(found))
        if self._last and found and len(found) == max(found) == count and min(found) == 1:
            self._last.iterations = tuple(found[number] for number in sorted(found))
            self._last.slowest, self._last.fastest = min(found.values()), max(found.values())
            self.group.count = count
        else:
            self._sheet.remark(row, "Some iterations of this transfer are missing, so it has no minimum or maximum.")
        self._last, self._iterations = None, {}


def read_tests(sheet: Sheet) -> list[Group]:
    tables: list[_Table] = []
    table = None
    notes = iter(sheet.notes.items())
    note = next(notes, None)
    for row in sheet.rows:
        title = row.take(TEST)
        # With OUTPUT_TO_CSV=1 a test has no title.
        if title or (table is None and any(p.fullmatch(row.words) for p in (EXECUTOR, TRANSFER, _WRONG))):
            if table and table.figures:
                sheet.remark(row, "The test before this line lacks its end.")
            tables.append(table := _Table(sheet, int(title[1]) if title else len(tables) + 1))
            while note and note[0] < row.number:
                table.group.notes.append(note[1])
                note = next(notes, None)
        if table and table.add(row):
            table = None
        elif tables and not table and (count := row.take(_COUNT)):
            tables[-1].group.count = int(count[1])
    sheet.unfinished |= table is not None
    return [table.close() for table in tables if table.figures]


def _printed(sheet: Sheet, row: Row, cells: re.Match[str]) -> float:
    gbps, ms, megabytes = rate(cells["gbps"]), rate(cells["ms"]), int(cells["bytes"]) / 1e6
    if ms > _HALF_DIGIT:
        # A rate that was rounded to 0 would have no duration.
        gbps = megabytes / ms if gbps == 0 and megabytes / ms < _HALF_DIGIT else gbps
        if abs(gbps - megabytes / ms) > megabytes / (ms - _HALF_DIGIT) - megabytes / ms + 2 * _HALF_DIGIT:
            sheet.remark(row, f"{cells['gbps']} GB/s does not fit its time and size. The rate is used.")
    return gbps


@lru_cache(maxsize=4096)
def _transfer(route: str, size: int, executing_nic: int | None) -> tuple[Transfer | None, str | None]:
    """Also the DMA engine or the chiplet, if one was asked for."""
    if not size or not (match := _ROUTE.fullmatch(route)):
        return None, None
    letter, rank, count = match["letter"][0], int(match["rank"] or 0), int(match["count"])
    # Only the tables without boxes pad the index with zeros.
    old_letters = len(match["letter"]) > 1 or (len(match["index"]) > 1 and match["index"][0] == "0")
    sources, destinations = spots(match["src"], old_letters), spots(match["dst"], old_letters)
    if sources is None or destinations is None:
        return None, None
    if letter in NAME_BY_LETTER:
        exe = device(rank, "C" if letter == "C" else "G", match["index"])
        return direct(sources, exe, destinations, NAME_BY_LETTER[letter], count, size), match["sub"]
    if len(sources) != 1 or len(destinations) != 1:
        return None, None
    numbers = (match["index"], match["sub"]) if letter == "I" else (executing_nic, None)
    own, other = (None if number is None else f"NIC{int(number)}" for number in numbers)
    reads = rank != rank_of(sources[0].device)
    return by_nic(sources[0], destinations[0], (other, own) if reads else (own, other), count, reads, size), None
