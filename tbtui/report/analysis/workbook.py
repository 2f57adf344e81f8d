"""Excel workbooks. Text is always written as text, never as a formula or a link."""

import contextlib
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import xlsxwriter

from tbtui.errors import UsageError
from tbtui.rules.results import Results

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_576, 16_384, 32_767
_CUT_MARK = " … (cut short: the other formats have it all)"


class Sheet:
    """Rows are written in order, and go straight to a scratch file."""

    def __init__(self, book: Any, name: str) -> None:
        self._sheet = book.add_worksheet(name)
        self.rows = 0

    def append(self, cells: Sequence[Any], formats: dict[int, Any] | None = None) -> None:
        if len(cells) > _MOST_COLUMNS or self.rows >= _MOST_ROWS:
            raise UsageError(
                f"A sheet holds {_MOST_COLUMNS:,} columns and {_MOST_ROWS:,} rows, and this needs more. "
                "Choose another --output-file-format."
            )
        for column, cell in enumerate(cells):
            style = formats.get(column) if formats else None
            if isinstance(cell, bool):
                self._sheet.write_boolean(self.rows, column, cell, style)
            elif isinstance(cell, int | float) and math.isfinite(cell):
                self._sheet.write_number(self.rows, column, cell, style)
            elif cell is not None and cell == cell and cell != "":
                self._write_text(column, str(cell), style)
        self.rows += 1

    def merge_down(self, first_row: int) -> None:
        """The first column, from that row to the last one written."""
        if first_row < self.rows - 1:
            # merge_range() would write to rows that have left memory.
            self._sheet.merge.append([first_row, 0, self.rows - 1, 0])

    def _write_text(self, column: int, text: str, style: Any) -> None:
        if len(text) > _LONGEST_TEXT:
            text = text[: _LONGEST_TEXT - len(_CUT_MARK)] + _CUT_MARK
        # XlsxWriter would copy text of this form into the file as its own XML.
        if text.startswith("<r>") and text.endswith("</r>"):
            text += " "
        self._sheet.write_string(self.rows, column, text.encode(errors="replace").decode(), style)


@contextlib.contextmanager
def workbook(file: io.BytesIO, results: Results) -> Iterator[Any]:
    """A workbook whose first sheet holds the results."""
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        rows = ([node, *results.row(number)] for number, node in enumerate(results.nodes))
        _fill(Sheet(book, "Raw Data"), [None, *results.metrics], rows)
        yield book


def _fill(sheet: Sheet, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    sheet.append(header)
    for row in rows:
        sheet.append(row)
