"""Tables as TransferBench draws them: boxed, bare with SHOW_BORDERS=0, or with commas with OUTPUT_TO_CSV=1."""

import csv
import io
from collections.abc import Container, Iterable, Iterator, Sequence

from tbtui.record.events import Header
from tbtui.report.figures import hanging


def boxed(
    header: Header, rows: Sequence[Sequence[str]], rules_before: Container[int] = (1,), left: Container[int] = ()
) -> Iterator[str]:
    """Cells are aligned to the right, but in the columns `left`. Short rows are filled."""
    width = max(map(len, rows))
    columns = [hanging([row[number] if number < len(row) else "" for row in rows]) for number in range(width)]
    for number, column in enumerate(columns):
        align, longest = str.ljust if number in left else str.rjust, max(map(len, column))
        column[:] = [f" {align(cell, longest)} " for cell in column]
    return boxed_columns(header, columns, rules_before)


def boxed_columns(header: Header, columns: list[list[str]], rules_before: Container[int]) -> Iterator[str]:
    """Of cells that bring their own margins."""
    rows = zip(*columns, strict=False)
    if header.setting("OUTPUT_TO_CSV"):
        yield from csv_lines([as_text(cell.strip()) for cell in row] for row in rows)
        return
    widths = [max(map(len, column)) for column in columns]
    bordered = header.setting("SHOW_BORDERS") != 0
    bar = "│" if bordered else " "

    def rule(start: str, middle: str, end: str) -> list[str]:
        return [start + middle.join("-" * width for width in widths) + end] * bordered

    yield from rule("┌", "┬", "┐")
    for number, cells in enumerate(rows):
        if number in rules_before:
            yield from rule("├", "┼", "┤")
        yield (bar + bar.join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)) + bar).rstrip()
    yield from rule("└", "┴", "┘")


def csv_lines(rows: Iterable[Iterable[object]]) -> list[str]:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue().split("\n")[:-1]


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + cell
