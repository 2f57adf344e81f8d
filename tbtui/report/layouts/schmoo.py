"""A row for each count of sub-executors, and a column for each kind of access."""

from collections.abc import Iterator
from functools import partial

from tbtui.record.routes import route
from tbtui.record.run import Run
from tbtui.record.totals import Rates
from tbtui.report.layouts import Layout
from tbtui.report.tables import grids
from tbtui.report.tables.boxes import boxed


def _banner(run: Run) -> Iterator[str]:
    header, kind = run.header, grids.device_kind(run)
    local, remote = header.setting("LOCAL_IDX"), header.setting("REMOTE_IDX")
    yield f"Bytes to transfer: {header.size}" + f" Local {kind}: {local} Remote {kind}: {remote}" * (remote is not None)


def _tables(run: Run, rates: Rates) -> Iterator[str]:
    grid = grids.Grid(grids.cells_of(run), "access")
    routes = [" ".join(route(f.transfer, with_ranks=False) for f in cells[0].flows) for cells in grid.columns.values()]
    rows = [
        grid.lead("GB/s") + list(map(str, grid.columns)),
        grid.headings(sub_execs="Threads" if run.header.backend == "cpu" else "#CUs") + routes,
        *grid.rows(partial(grids.by_transfer, run, rates), decimals=3),
    ]
    return boxed(run.header, rows, rules_before=(2,))


LAYOUT = Layout("Schmoo", _tables, _banner)
