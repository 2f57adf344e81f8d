"""A summary in the formats of `sb result summary`."""

import io
from collections.abc import Iterator

from tbtui.report.markup import Table
from tbtui.rules.results import Results
from tbtui.rules.summary import Row, Summary, Value


def summary_tables(summary: Summary) -> list[Table]:
    return [
        Table(category, ["metric", "statistics", "values"], [(name, s, str(v)) for name, s, v in flatten(rows)])
        for category, rows in summary.items()
    ]


def summary_workbook(summary: Summary, results: Results) -> bytes:
    from tbtui.report.analysis.workbook import Sheet, workbook

    with workbook(file := io.BytesIO(), results) as book:
        sheet = Sheet(book, "Summary")
        centred = {0: book.add_format({"align": "center", "valign": "vcenter"})}
        for category, rows in summary.items():
            first = sheet.rows
            for cells in flatten(rows):
                sheet.append([category if sheet.rows == first else None, *cells], centred)
            sheet.merge_down(first)
    return file.getvalue()


def flatten(rows: list[Row]) -> Iterator[tuple[str, str, Value]]:
    for row in rows:
        for statistic, value in zip(row.statistics, row.values, strict=True):
            yield row.name, statistic, value
