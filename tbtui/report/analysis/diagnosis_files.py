"""A diagnosis in the formats of `sb result diagnosis`."""

import io
import json
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tbtui.report.markup import Table
from tbtui.rules.diagnosis import Diagnosis
from tbtui.rules.results import Results
from tbtui.rules.statistics import rounded

_MISSING = "N/A"
_JSON_NAMES = {
    "Accept": "diagnosis/accept",
    "Number Of Issues": "diagnosis/issue_num",
    "Category": "diagnosis/category",
    "Defective Details": "diagnosis/issue_details",
}


class _Column(NamedTuple):
    name: str
    # None where missing.
    cells: list[Any]
    # `variance` for ratios, `value` for figures that tables round.
    function: str | None = None
    violated: list[int] = []  # noqa: RUF012


class Records:
    """A record for each flagged node, or with `output_all` for every node."""

    def __init__(self, diagnosis: Diagnosis, results: Results, output_all: bool) -> None:
        self._results = results
        by_node = {finding.node: finding for finding in diagnosis.findings}
        nodes = list(range(len(results.nodes)) if output_all else by_node)
        self._names = [results.nodes[node] for node in nodes]
        findings = [by_node.get(node) for node in nodes]
        fields = [
            _Column("Category", [finding and finding.categories for finding in findings]),
            _Column("Defective Details", [finding and ",".join(finding.details) for finding in findings]),
        ]
        if output_all:
            accept = _Column("Accept", [finding is None for finding in findings])
            count = _Column("Number Of Issues", [len(finding.details) if finding else 0 for finding in findings])
            fields, raw = [accept, count, *fields], list(self._raw_columns(diagnosis))
            self._columns = fields + raw if by_node else raw + fields
        else:
            self._columns = fields + (list(self._judged_columns(diagnosis, nodes)) if nodes else [])

    def json(self) -> str:
        keys = [f"        {json.dumps(_JSON_NAMES.get(column.name, column.name))}: " for column in self._columns]
        records = [
            ",\n".join([f'    {{\n        "index": {json.dumps(name)}', *map(str.__add__, keys, cells)]) + "\n    }"
            for name, cells in self._json_rows()
        ]
        return "[\n" + ",\n".join(records) + "\n]" if records else "[]"

    def jsonl(self) -> str:
        keys = [f"{json.dumps(column.name)}: " for column in self._columns]
        return "".join(
            f'{{{", ".join(map(str.__add__, keys, cells))}, "index": {json.dumps(name)}}}\n'
            for name, cells in self._json_rows()
        )

    def tables(self, places: int) -> list[Table]:
        columns = [_table_cells(column, places) for column in self._columns]
        header = ["index", *(column.name for column in self._columns)]
        return [Table(None, header, zip(self._names, *columns, strict=True))] if self._names else []

    def workbook(self) -> bytes:
        from tbtui.report.analysis.workbook import Sheet, workbook

        with workbook(file := io.BytesIO(), self._results) as book:
            percent, red = {"num_format": "0.00%"}, {"bg_color": "#FFC7CE", "font_color": "#9C0006"}
            plain_ratio, red_ratio, red_value = map(book.add_format, (percent, percent | red, red))
            ratios = {at: plain_ratio for at, column in enumerate(self._columns, 1) if column.function == "variance"}
            formats = [dict(ratios) for _ in self._names]
            for at, column in enumerate(self._columns, 1):
                for row in column.violated:
                    formats[row][at] = red_ratio if at in ratios else red_value
            sheet = Sheet(book, "Not Accept")
            sheet.append([None, *(column.name for column in self._columns)])
            for row, cells in enumerate(zip(self._names, *(column.cells for column in self._columns), strict=True)):
                sheet.append(cells, formats[row])
        return file.getvalue()

    def _judged_columns(self, diagnosis: Diagnosis, nodes: list[int]) -> Iterator[_Column]:
        rows = np.array(nodes)
        for metric in sorted(diagnosis.cells, key=self._results.metrics.__getitem__):
            values, function, violated = diagnosis.cells[metric]
            cells = [None if value != value else value for value in values[rows].tolist()]
            yield _Column(self._results.metrics[metric], cells, function, violated[rows].nonzero()[0].tolist())

    def _raw_columns(self, diagnosis: Diagnosis) -> Iterator[_Column]:
        columns = zip(*map(self._results.row, range(len(self._names))), strict=True)
        for metric, (name, cells) in enumerate(zip(self._results.metrics, columns, strict=True)):
            if name == "index" or name in _JSON_NAMES or name in _JSON_NAMES.values():
                name += " (data)"
            if judged := diagnosis.cells.get(metric):
                function = "value" if judged.function == "variance" else judged.function
                yield _Column(name, list(cells), function, judged.violated.nonzero()[0].tolist())
            else:
                yield _Column(name, list(cells))

    def _json_rows(self) -> Iterator[tuple[str, list[str]]]:
        columns = [list(map(_json_cell, _whole_as_integers(column.cells))) for column in self._columns]
        return ((name, cells) for name, *cells in zip(self._names, *columns, strict=True))


def _whole_as_integers(cells: list[Any]) -> list[Any]:
    if all(cell is None or (type(cell) is float and cell.is_integer() and abs(cell) < 2**63) for cell in cells):
        return [None if cell is None else int(cell) for cell in cells]
    return cells


def _json_cell(cell: Any) -> str:
    if type(cell) is float:
        return repr(round(cell, 10)) if math.isfinite(cell) else "null"
    return json.dumps(_MISSING if cell is None else cell)


def _table_cells(column: _Column, places: int) -> list[str]:
    if column.function == "variance":
        return [_MISSING if cell is None else f"{rounded(cell * 100, places)}%" for cell in column.cells]
    cells = column.cells
    if column.function == "value":
        cells = [rounded(cell, places) if type(cell) is float else cell for cell in cells]
    return [_MISSING if cell is None else str(cell) for cell in _whole_as_integers(cells)]
