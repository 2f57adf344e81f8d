"""One round's rows as TransferBench's table, or as lines of a single CSV table."""

from collections.abc import Iterable, Iterator

from tbtui.record.events import Header, Round
from tbtui.report.notation import Notation
from tbtui.report.tables.boxes import as_text, boxed_columns, csv_lines
from tbtui.report.tables.transfer_rows import AGGREGATE, EXECUTOR, PING_PONG, TRANSFER, Row
from tbtui.units import format_rate

CSV_HEADER = "Test,Row,Transfer,Executor,Src,Exe,Dst,SubExecs,Bytes,GB/s,ms,Sum GB/s,Overhead ms,us/lap"


def boxed_rows(header: Header, notation: Notation, round_: Round, rows: list[Row]) -> Iterator[str]:
    columns = [list(column) for column in zip(*(_cells(notation, round_, row) for row in rows), strict=True)]
    for column in columns[:-1]:
        width = max(map(len, column))
        column[:] = [cell.rjust(width) for cell in column]
    rules = {
        number
        for number, (above, row) in enumerate(zip(rows, rows[1:], strict=False), 1)  # noqa: RUF007
        if above.kind == EXECUTOR
        or row.kind in (EXECUTOR, AGGREGATE)
        or (row.kind in (TRANSFER, PING_PONG) and above.kind != row.kind)
    }
    for line in boxed_columns(header, columns, rules):
        # This table is open at the sides.
        yield f" {line[1:-1]}".rstrip() if line[0] == "│" else line if line[0] == " " else f"-{line[1:-1]}-"


def csv_rows(notation: Notation, test: int | str, rows: Iterable[Row]) -> list[str]:
    return csv_lines([as_text(str(test)), *_csv_cells(notation, row)] for row in rows)


def _csv_cells(notation: Notation, row: Row) -> list[object]:
    flow = row.flow
    route = [*notation.words(flow.transfer), flow.transfer.sub_execs] if flow else [""] * 4
    values = (row.gbps, 3), (row.ms, 6), (row.sum_gbps, 3), (row.overhead_ms, 6), (row.lap_us, 3)
    figures = ["" if value is None else _figure(row, value, decimals) for value, decimals in values]
    return [row.kind, flow.number if flow else "", as_text(row.executor), *route, row.bytes, *figures]


def _cells(notation: Notation, round_: Round, row: Row) -> list[str]:
    name, size, remark = row.kind, "" if row.bytes is None else f" {row.bytes:11} bytes ", ""
    if row.kind == EXECUTOR:
        name = f"{EXECUTOR}: {row.executor}"
        remark = f"{_figure(row, row.sum_gbps or 0):>7} GB/s (sum){f' [{row.host}]' * bool(row.host)}"
    elif row.kind == AGGREGATE:
        remark = f"Overhead {format_rate(row.overhead_ms or 0, 3)} ms"
    elif row.flow and row.kind in (TRANSFER, PING_PONG):
        transfer, name = row.flow.transfer, f"{row.kind} {row.flow.number:<4}"
        if transfer.partner is None:
            sources, executor, destinations = notation.words(transfer)
            remark = f"{sources} -> {executor}:{transfer.sub_execs} -> {destinations}"
        else:
            size = f" {transfer.laps:11} laps  "
            remark = " + ".join(" -> ".join(notation.words(t)) for t in (transfer, round_.transfers[transfer.partner]))
    elif row.flow:
        name = f"{row.kind:<11}"
    main = f"{_figure(row, row.gbps or 0):>7} GB/s" if row.lap_us is None else f"{_figure(row, row.lap_us)} us/lap"
    return [f" {name} ", f" {main}{row.mark:1}", f" {_figure(row, row.ms):>7} ms ", size, f" {remark}"]


def _figure(row: Row, value: float, decimals: int = 3) -> str:
    return row.fault or format_rate(value, decimals)
