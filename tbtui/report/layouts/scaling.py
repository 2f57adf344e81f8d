"""A row for each count of sub-executors, a column for each target, and each column's peak."""

from collections.abc import Iterator
from functools import partial

from tbtui.record.run import Run
from tbtui.record.totals import Rates
from tbtui.report.layouts import Layout
from tbtui.report.tables import grids
from tbtui.report.tables.boxes import boxed


def _banner(run: Run) -> Iterator[str]:
    kind = grids.device_kind(run)
    for flow in run.index.flows[:1]:
        yield f"{'CPU' if kind == 'CPU' else 'GPU-GFX'} Scaling benchmark:"
        yield "=" * 26
        source = run.devices[flow.transfer.src].index
        yield f"- Copying {flow.transfer.bytes} bytes from {kind} {source} to other devices"
        yield "- All numbers reported as GB/sec"


def _tables(run: Run, rates: Rates) -> Iterator[str]:
    grid, figure = grids.Grid(grids.cells_of(run), "target"), partial(grids.by_transfer, run, rates)
    peaks = [grids.best(cells, figure) for cells in grid.columns.values()]
    rows = [
        [*grid.headings(sub_execs="Threads" if run.header.backend == "cpu" else "NumCUs"), *map(str, grid.columns)],
        *grid.rows(figure),
        grid.lead("Best") + [f"{figure(c).text()}({c.label('sub_execs'):>3})" if c else "N/A" for c in peaks],
    ]
    return boxed(run.header, rows, rules_before=(1, len(rows) - 1))


LAYOUT = Layout("Scaling", _tables, _banner)
