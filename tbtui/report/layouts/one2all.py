"""A row for each subset of the peers, with a figure under each peer that is in it."""

from collections.abc import Iterator

from tbtui.record.routes import route
from tbtui.record.run import Run
from tbtui.record.totals import Rates
from tbtui.report import figures
from tbtui.report.layouts import Layout
from tbtui.report.tables import grids
from tbtui.report.tables.boxes import boxed


def _tables(run: Run, rates: Rates) -> Iterator[str]:
    for title, cells in grids.split(grids.cells_of(run), "executing").items():
        found = [_by_peer(run, rates, cell) for cell in cells]
        peers = sorted({peer for row in found for peer in row}, key=lambda peer: (len(peer), peer))
        rows = [[*(f"{grids.device_kind(run)} {peer}" for peer in peers), "As a config line"]]
        rows += [[*(row.get(peer, "") for peer in peers), _line(cell)] for row, cell in zip(found, cells, strict=True)]
        yield f"Executing ({title}), in GB/s"
        yield from boxed(run.header, rows, left=(len(peers),))


def _by_peer(run: Run, rates: Rates, cell: grids.Cell) -> dict[str, str]:
    peers = str(cell.label("peers")).split(",")
    if len(peers) != len(cell.flows):
        peers = [f"#{flow.number}" for flow in cell.flows]
    texts = (figures.cell(run, rates.avg, flow, 3) + figures.mark(rates, flow) for flow in cell.flows)
    return dict(zip(peers, texts, strict=True))


def _line(cell: grids.Cell) -> str:
    transfers = cell.state.round.transfers
    entries = " ".join(f"({route(transfer, with_ranks=False).replace('->', ' ')})" for transfer in transfers)
    return f"{len(transfers)} {transfers[0].sub_execs} {entries}" if transfers else ""


LAYOUT = Layout("One-To-All", _tables)
