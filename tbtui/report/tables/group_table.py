"""The matrix of one all-to-all, with STotal, RTotal and Actual."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tbtui.record.events import Header
from tbtui.record.links import Flow
from tbtui.report.figures import FAULT_LABELS
from tbtui.report.tables.cells import MISSING, Cells, End, Figure, Pair, spread
from tbtui.report.tables.matrix import Row, matrix

_RING = "NIC ring"


class GroupTable(NamedTuple):
    rows: list[End]
    columns: list[End]
    extras: list[str]
    # By row, and None is that of the totals.
    figures: dict[tuple[End | None, End | str], Figure]

    def lines(self, header: Header, corner: str, ranked: bool = True) -> Iterator[str]:
        if not self.rows:
            return iter(["N/A"])
        columns: list[End | str] = [*self.columns, *self.extras]
        rows = [
            Row(end, "" if end else "RTotal", [self.figures.get((end, column), MISSING).text for column in columns])
            for end in (*self.rows, None)
        ]
        return matrix(header, corner, self.columns, rows, self.extras, ranked)


def group_table(cells: Cells, placed: list[tuple[Pair, Flow]], devices: list[End], counts_ring: bool) -> GroupTable:
    """The NIC ring that may run beside the group has a column, which `counts_ring` takes into the totals."""
    rows, columns = cells.axes((pair for pair, _ in placed), devices)
    by_row: dict[End, dict[End | str, Figure]] = defaultdict(dict)
    for (src, dst), flow in sorted(placed, key=lambda entry: entry[1].transfer.executor == "NIC"):
        # Among direct transfers, a NIC stands in for one only between ranks.
        if flow.transfer.executor == "NIC" and (dst in by_row[src] or (cells.is_detour(flow) and src.rank == dst.rank)):
            by_row[src][_RING] = cells.figure(flow)
        else:
            by_row[src][dst] = cells.marked(flow)
    ring = [_RING] * any(_RING in row for row in by_row.values())

    for row in by_row.values():
        counted = [figure for column, figure in row.items() if counts_ring or column != _RING]
        row["STotal"], row["Actual"] = Figure.of(spread(counted).sum), Figure.of(_actual(counted))
    figures: dict[tuple[End | None, End | str], Figure] = {
        (src, column): figure for src, row in by_row.items() for column, figure in row.items()
    }
    totalled: list[End | str] = [*columns, *ring, "STotal"]
    for column in totalled:
        figures[None, column] = Figure.of(spread(row.get(column, MISSING) for row in by_row.values()).sum)
    sending = [row["Actual"].value for row in by_row.values() if any(map(_is_expected, _own(row)))]
    figures[None, "Actual"] = Figure.of(sum(sending) if sending else math.nan)
    extras = [*ring, "STotal", "Actual"] if counts_ring else ["STotal", "Actual", *ring]
    return GroupTable(rows, columns, extras, figures)


def extremes(tables: dict[int, GroupTable], count: int, fastest: bool) -> Iterator[GroupTable]:
    """Of the ranks' tables: that of each cell's worst figure, its second worst and so on, or of its best."""
    first = next(iter(tables.values()))
    like = {end.label: end for end in first.rows}
    found: dict[tuple[End | None, End | str], list[Figure]] = defaultdict(list)
    for rank, table in tables.items():
        for (row, column), figure in table.figures.items():
            if not math.isnan(figure.merit):
                cell = row and like.get(row.label), column if isinstance(column, str) else like.get(column.label, "")
                found[cell].append(figure._replace(text=f"{figure.text} R{rank:02}"))
    for figures in found.values():
        figures.sort(key=lambda figure: figure.merit, reverse=fastest)
    for place in range(min(count, len(tables))):
        yield first._replace(figures={cell: ranked[place] for cell, ranked in found.items() if place < len(ranked)})


def _actual(figures: list[Figure]) -> float:
    """The slowest times their number. It is unknown if one of them is."""
    values = [figure.value for figure in figures if _is_expected(figure)]
    return min(values) * len(values) if values and not any(map(math.isnan, values)) else math.nan


def _own(row: dict[End | str, Figure]) -> list[Figure]:
    return [figure for column, figure in row.items() if not isinstance(column, str)]


def _is_expected(figure: Figure) -> bool:
    """A transfer without a path never ran, and held up no other."""
    return not figure.text.startswith(FAULT_LABELS["no path"])
