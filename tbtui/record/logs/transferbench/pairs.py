"""The matrices of p2p and podp2p."""

import math
import re
from collections import defaultdict

from tbtui.record.logs.draft import Figure, Group
from tbtui.record.logs.transferbench.matrix import End, Line, Matrix
from tbtui.record.logs.transferbench.meetings import meeting
from tbtui.record.logs.transferbench.sheet import BYTES, RATE2, Row, Sheet, rates
from tbtui.record.logs.transferbench.transfers import direct, spot
from tbtui.record.parts import is_gpu

SIZE = re.compile(rf"Bytes Per Direction (?P<size>{BYTES})")
HALF = re.compile(
    r"(?P<ways>Uni|Bi)directional copy peak bandwidth GB/s \[(?P<read>Local|Remote) read / \w+ write\] "
    r"\(GPU-Executor: (?P<executor>[A-Z]{3})\)"
)
_AVERAGES = re.compile(rf"Averages \(During \w+\):((?: {RATE2}){{4}})")


def read_pairs(sheet: Sheet) -> list[Group]:
    sheet.learn(SIZE)
    if in_pod := any(row.words.startswith(("Mem Device", "SRC Rank")) for row in sheet.rows):
        sheet.draft.preset = "podp2p"
    groups: list[Group] = []
    done: set[tuple[str, End]] = set()
    last_ways = ""
    for title, rows in sheet.parts(HALF):
        matrix, last_ways = Matrix(sheet, rows), title["ways"]
        if done.isdisjoint(ends := [(last_ways, end) for end in matrix.columns]):
            groups += _Half(sheet, title, matrix, in_pod).groups(rows)
        else:
            for row in rows:
                row.read = False
        done.update(ends)
        sheet.unfinished = not matrix.whole
    if sheet.values.get("P2P_MODE") == 0 and last_ways == "Uni":
        sheet.unfinished = True
    return groups


class _Half:
    """One way, or both ways at once."""

    def __init__(self, sheet: Sheet, title: re.Match[str], matrix: Matrix, in_pod: bool) -> None:
        self._sheet, self._title, self._matrix, self._in_pod = sheet, title, matrix, in_pod
        self._ways = 1 if title["ways"] == "Uni" else 2
        self._places = {end: place for place, end in enumerate(matrix.columns)}
        self._ranks = {rank: place for place, rank in enumerate(dict.fromkeys(end.rank for end in matrix.columns))}
        self._parallel = in_pod and len(self._ranks) > 1 and bool(sheet.assume("PARALLEL_LVL"))

    def groups(self, rows: list[Row]) -> list[Group]:
        together: dict[tuple[int, ...], dict[tuple[End, End], Figure]] = defaultdict(dict)
        latest: dict[str, tuple[Line, list[Figure | None]]] = {}
        above: list[Line] = []
        for line in self._matrix.lines:
            if line.way in ("", "->", "<-"):
                ends = [(end, line.src) if line.way == "<-" else (line.src, end) for end in self._matrix.columns]
                figures = [self._figure(*pair, gbps) for pair, gbps in zip(ends, line.cells, strict=True)]
                latest[line.way], above = (line, figures), [line]
                for pair, end, figure in zip(ends, self._matrix.columns, figures, strict=True):
                    if figure:
                        together[self._when(line.src, end)].setdefault(pair, figure)
            elif line.way == "<->":
                self._check_sums(line, [latest[way][0] for way in ("->", "<-") if way in latest])
            elif above and above[0].src == line.src and len(above) == ("min", "max", "sd").index(line.way) + 1:
                above.append(line)
                _add_extremes(line, latest[above[0].way][1])
            else:
                line.row.read = False
        groups = [Group(list(together[when].values()), {"ways": self._ways}) for when in sorted(together)]
        self._check_averages(rows, groups)
        return groups

    def _figure(self, src: End, dst: End, gbps: float) -> Figure | None:
        if math.isnan(gbps):
            return None
        sheet, exe = self._sheet, (dst if self._title["read"] == "Remote" else src).device
        source, target = (spot(sheet, e.device, f"{'G' if is_gpu(e.device) else 'C'}PU_MEM_TYPE") for e in (src, dst))
        executor, option = (self._title["executor"], "NUM_GPU_SE") if is_gpu(exe) else ("CPU", "NUM_CPU_SE")
        return Figure(direct([source], exe, [target], executor, sheet.number(option), sheet.draft.size), gbps)

    def _when(self, one: End, other: End) -> tuple[int, ...]:
        """podp2p runs a two-way pair in both orders, and prints the later figures in both places."""
        orders = [(one, other), (other, one)][: self._ways if self._in_pod else 1]
        if not self._parallel:
            return max((self._places[src], self._places[dst]) for src, dst in orders)
        count, each = len(self._ranks), max(len(self._places) // len(self._ranks), 1)
        return max(
            (meeting(self._ranks[a.rank], self._ranks[b.rank], count), self._places[a] % each, self._places[b] % each)
            for a, b in orders
        )

    def _check_sums(self, line: Line, directions: list[Line]) -> None:
        if [direction.src for direction in directions] == [line.src] * 2:
            for printed, *cells in zip(line.cells, *(direction.cells for direction in directions), strict=True):
                self._sheet.check_statistic(line.row, "A two-way sum", printed, cells)

    def _check_averages(self, rows: list[Row], groups: list[Group]) -> None:
        classes: dict[int, list[float]] = defaultdict(list)
        for group in groups:
            # Both directions count under the class of the first.
            if (first := group.figures[0].transfer).src != first.dst:
                classes[2 * is_gpu(first.src) + is_gpu(first.dst)] += [figure.gbps for figure in group.figures]
        for row in rows:
            if (match := row.take(_AVERAGES)) and self._matrix.whole:
                for kind, printed in enumerate(rates(match[1])):
                    self._sheet.check_statistic(row, "AVG", printed, classes[kind])


def _add_extremes(line: Line, figures: list[Figure | None]) -> None:
    for figure, gbps in zip(figures, line.cells, strict=True):
        if figure and line.way == "min":
            figure.slowest = gbps
        elif figure and line.way == "max":
            figure.fastest = gbps
