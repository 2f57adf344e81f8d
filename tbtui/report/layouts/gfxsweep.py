"""A row for each kernel setting and a column for each count of sub-executors. Then the best, and how to repeat it."""

import shlex
from collections.abc import Callable, Iterator
from functools import partial

from tbtui.record.events import Header, Tuning
from tbtui.record.routes import route
from tbtui.record.run import Run
from tbtui.record.totals import Rates
from tbtui.report.follow_up import flags_of
from tbtui.report.layouts import Layout
from tbtui.report.tables import grids
from tbtui.report.tables.boxes import boxed
from tbtui.report.tables.grids import Cell, Figure, Label
from tbtui.units import exact_size

# By TIMING_MODE.
_TIMINGS = _BY_HOST, _BY_EXECUTOR, _BY_TRANSFER = "CPU-timed aggregate", "fastest executor", "fastest transfer"
_VARIABLES = {label: f"GFX_{label.upper()}" for label in Tuning.__struct_fields__}
# The other variables that the figures depend on.
_KEPT = {
    *_VARIABLES.values(),
    "BYTE_OFFSET",
    "FILL_COMPRESS",
    "FILL_PATTERN",
    "NUM_SUBITERATIONS",
    "TB_FORCE_SINGLE_POD",
}
# The flags of `tbtui run` that decide which devices there are.
_PLACING = ("--backend", "--ranks", "--devices", "--hosts", "--nodes", "--launcher", "--fold")


def _banner(run: Run) -> Iterator[str]:
    yield f"GFX sweep: ({run.header.size} bytes per Transfer). All values are GB/s of the {_timing(run)}"
    for state in list(run.rounds.values())[:1]:
        yield from (f"Transfer {number:5}: ({route(t)})" for number, t in enumerate(state.round.transfers))


def _tables(run: Run, rates: Rates) -> Iterator[str]:
    cells, figure = grids.cells_of(run), partial(_figure, run, rates, _timing(run))
    swept, default = [c for c in cells if _tuning(c)], [c for c in cells if not _tuning(c)]
    grid, open_ = grids.Grid(swept or default, "sub_execs"), grids.split(default if swept else [], "sub_execs")
    rows = [grid.headings() + [f"SE {count:0>3}" for count in grid.columns], *grid.rows(figure)]
    below = len(rows)
    peaks = [grids.best(column, figure) for column in grid.columns.values()]
    rows.append(grid.lead("Best") + [(figure(peak) if peak else Figure()).text() for peak in peaks])
    if open_:
        rows.append(
            grid.lead("Default") + [(figure(open_[n][0]) if n in open_ else Figure()).text() for n in grid.columns]
        )
    yield from boxed(run.header, rows, rules_before=(1, below))
    yield from _conclusion(run, figure, grids.best(swept, figure), grids.best(default, figure))


def _conclusion(run: Run, figure: Callable[[Cell], Figure], swept: Cell | None, default: Cell | None) -> Iterator[str]:
    for name, cell in (("Best of the sweep:", swept), ("Best by default:  ", default)):
        if cell:
            setting = [f"{cell.label('sub_execs')} SEs", *_assignments(_tuning(cell))]
            yield f"{name} {figure(cell).text():>8} GB/s with {' '.join(setting)}"
    if swept and default:
        yield f"The sweep's best has {figure(swept).gbps / figure(default).gbps:.1%} of the default's bandwidth."
    if (top := grids.best(filter(None, (default, swept)), figure)) and run.header.setting("GFX_TRANSFER"):
        yield "Command to run best result:"
        yield _command(run.header, top)


def _tuning(cell: Cell) -> dict[str, Label]:
    return {name: cell.label(label) for label, name in _VARIABLES.items() if label in cell.state.round.labels}


def _timing(run: Run) -> str:
    if isinstance(mode := run.header.setting("TIMING_MODE"), int) and 0 <= mode < len(_TIMINGS):
        return _TIMINGS[mode]
    transfers = next((state.round.transfers for state in run.rounds.values()), [])
    return _BY_TRANSFER if len(transfers) == 1 else _BY_EXECUTOR if len({t.exe for t in transfers}) == 1 else _BY_HOST


def _figure(run: Run, rates: Rates, timing: str, cell: Cell) -> Figure:
    if timing == _BY_TRANSFER:
        return grids.by_transfer(run, rates, cell)
    if timing == _BY_EXECUTOR:
        return grids.of_round(run, cell, grids.executor_rates(rates, cell).values())
    return grids.of_round(run, cell, [rates.avg[cell.state.aggregate_slot]])


def _assignments(variables: dict[str, Label]) -> list[str]:
    return [f"{name}={shlex.quote(str(value))}" for name, value in variables.items()]


def _command(header: Header, cell: Cell) -> str:
    line = f"{header.setting('NUM_TRANSFERS') or 1} {cell.label('sub_execs')} {header.setting('GFX_TRANSFER')}"
    words = ["tbtui", "run", "cmdline", exact_size(header.size), line]
    words += [word for flag in flags_of(header, _PLACING) for word in flag]
    kept = {s.name: s.value for s in header.settings if s.name in _KEPT and s.source != "default"}
    return " ".join([*_assignments(kept | _tuning(cell)), shlex.join(words)])


LAYOUT = Layout("GFX Sweep", _tables, _banner)
