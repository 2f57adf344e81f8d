"""A boxed matrix with a block for each rank, in pages if it is wide."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from tbtui.record.events import Header
from tbtui.record.run import Run
from tbtui.report.figures import BLAMED, hanging
from tbtui.report.tables.boxes import boxed_columns
from tbtui.report.tables.cells import BY_NIC, BY_NIC_LEGEND, End

_PAGE_COLUMNS = 16


class Row(NamedTuple):
    # None for a row of totals.
    end: End | None
    title: str
    # An entry for each column, and then for each of the extra ones.
    cells: list[str]


def matrix(
    header: Header, corner: str, columns: list[End], rows: list[Row], extras: Sequence[str] = (), ranked: bool = True
) -> Iterator[str]:
    """`ranked` is False where the ends stand for those of every rank."""
    ranked = ranked and len(header.ranks) > 1
    with_nics, as_csv = any(end.nic for end in columns), bool(header.setting("OUTPUT_TO_CSV"))
    depth = ranked + with_nics + 1

    def block_of(end: End | None) -> tuple[int, str] | None:
        return (end.rank, "" if end.nic else end.kind) if end else None

    starts = [n for n, row in enumerate(rows) if n == 0 or block_of(row.end) != block_of(rows[n - 1].end)]
    stub = _stub(corner, rows, ranked, with_nics, range(len(rows)) if as_csv else starts)
    body = [_right_aligned([*_heads(end, ranked and as_csv, with_nics)], rows, n) for n, end in enumerate(columns)]
    tail = [_right_aligned([*[""] * (depth - 1), title], rows, n) for n, title in enumerate(extras, len(columns))]
    rules = {depth + start for start in starts}
    if as_csv:
        yield from boxed_columns(header, stub + body + tail, rules)
    else:
        blocks = [list(block) for _, block in groupby(range(len(columns)), lambda n: block_of(columns[n]))]
        pages = _pages(blocks)
        for page in pages:
            joined = [_joined([body[n] for n in block], _rank(columns[block[0]]) * ranked) for block in page]
            margins = [_joined([column]) for column in (tail if page is pages[-1] else [])]
            yield from boxed_columns(header, [*(_joined([column]) for column in stub), *joined, *margins], rules)
    if any(cell.endswith(BY_NIC) for row in rows for cell in row.cells):
        yield BY_NIC_LEGEND


def corner(run: Run) -> str:
    return "SRC\\DST+EXE" if reads_remotely(run) else "SRC+EXE\\DST"


def reads_remotely(run: Run) -> bool:
    return bool(run.header.setting("USE_REMOTE_READ") or run.header.setting("USE_RDMA_READ")) or any(
        flow.transfer.exe == flow.transfer.dst != flow.transfer.src for flow in run.index.flows
    )


def _heads(end: End, with_rank: bool, with_nic: bool) -> list[str]:
    return [_rank(end)] * with_rank + [end.nic_label] * with_nic + [end.label]


def _stub(corner: str, rows: list[Row], ranked: bool, with_nics: bool, ranks_at: Sequence[int]) -> list[list[str]]:
    """The columns that name the rows."""
    named = set(ranks_at)
    ranks = [_rank(row.end) if row.end and number in named else "" for number, row in enumerate(rows)]
    nics = [row.end.nic_label if row.end else "" for row in rows]
    titles = [" ".join(filter(None, (row.end and row.end.label, row.title))) for row in rows]
    columns = [("", ranks)] * ranked + [("NIC Device", nics)] * with_nics + [("Mem Device", titles)]
    # Each title stands in the line that holds the same of the columns.
    return [
        [(title if number else corner) if line == number else "" for line in range(len(columns))] + cells
        for number, (title, cells) in enumerate(columns)
    ]


def _right_aligned(heads: list[str], rows: list[Row], number: int) -> list[str]:
    cells = hanging(heads + [row.cells[number] for row in rows], BLAMED + BY_NIC)
    width = max(map(len, cells))
    return [cell.rjust(width) for cell in cells]


def _joined(columns: list[list[str]], title: str = "") -> list[str]:
    lines = ["  ".join(cells) for cells in zip(*columns, strict=True)]
    width = max(len(title), len(lines[0]))
    if title:
        lines = [title.center(width), *(line.rjust(width) for line in lines)]
    return [f" {line} " for line in lines]


def _pages(blocks: list[list[int]]) -> list[list[list[int]]]:
    """A block is cut only if it is wider than a page."""
    pages: list[list[list[int]]] = [[]]
    for block in blocks:
        for start in range(0, len(block), _PAGE_COLUMNS):
            part = block[start : start + _PAGE_COLUMNS]
            if sum(map(len, pages[-1])) + len(part) > _PAGE_COLUMNS:
                pages.append([])
            pages[-1].append(part)
    return pages


def _rank(end: End) -> str:
    return f"Rank {end.rank:02}"
