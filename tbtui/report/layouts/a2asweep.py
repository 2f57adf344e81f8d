"""For each block size, the slowest executor by count of sub-executors and unroll factor."""

from collections.abc import Callable, Iterator
from functools import partial

from tbtui.record.run import Run
from tbtui.record.totals import Rates
from tbtui.report.layouts import Layout
from tbtui.report.tables import grids
from tbtui.report.tables.boxes import boxed


def _banner(run: Run) -> Iterator[str]:
    yield "GPU-GFX All-To-All Sweep benchmark:"
    yield "=" * 26
    direct = run.header.setting("A2A_DIRECT")
    pairs = "" if direct is None else "directly connected " if direct else "all "
    yield f"- Copying {run.header.size or 'N/A'} bytes between {pairs}pairs of GPUs"
    yield "- Min is the GB/s of the slowest GPU, over all its transfers"


def _tables(run: Run, rates: Rates) -> Iterator[str]:
    slowest = partial(_extreme, run, rates, min)
    figures = {"Min": slowest}
    # A log may show the fastest GPU and not list its variables.
    if run.header.setting("SHOW_MIN_ONLY") == 0 or "R0:Gmax" in run.devices:
        figures["Max"] = partial(_extreme, run, rates, max)
    cells = grids.cells_of(run)
    for block_size, part in grids.split(cells, "block_size").items():
        grid = grids.Grid(part, "unroll", without="block_size")
        titles = [f"{unroll}({name})" for unroll in grid.columns for name in figures]
        yield f"Blocksize: {block_size}"
        yield from boxed(run.header, [grid.headings(sub_execs="#CUs\\Unroll") + titles, *grid.rows(*figures.values())])
    if top := grids.best(cells, slowest):
        yield (
            f"Highest bandwidth of the slowest GPU: {slowest(top).text()} GB/s, with block size "
            f"{top.label('block_size')}, {top.label('sub_execs')} CUs and unroll {top.label('unroll')}"
        )


def _extreme(run: Run, rates: Rates, pick: Callable[[list[float]], float], cell: grids.Cell) -> grids.Figure:
    # A sprayed transfer counts its bytes once, but stands for a transfer to each peer.
    peers = {transfer.engine: 1 for transfer in cell.state.round.transfers}
    if run.header.setting("USE_SPRAY") and isinstance(count := cell.label("sub_execs"), int) and count:
        peers = {transfer.engine: transfer.sub_execs // count or 1 for transfer in cell.state.round.transfers}
    gbps = (rate * peers[engine] for engine, rate in grids.executor_rates(rates, cell).items())
    return grids.of_round(run, cell, gbps, pick)


LAYOUT = Layout("AllToAll", _tables, _banner)
