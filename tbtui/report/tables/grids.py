"""What the tables of the sweeps share: rounds placed by their labels, and one figure for each."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from tbtui.record.links import Flow
from tbtui.record.run import RoundState, Run
from tbtui.record.totals import Rates
from tbtui.report.figures import FAULT_LABELS, mark
from tbtui.units import format_rate

Label = int | str

_HEADINGS = {"sub_execs": "#CUs", "block_size": "BlkS", "unroll": "UnR", "word_size": "WSz", "temporal": "TpM"}


class Cell(NamedTuple):
    state: RoundState
    flows: list[Flow]

    def label(self, name: str) -> Label:
        return self.state.round.labels.get(name, "")


class Figure(NamedTuple):
    gbps: float = math.nan
    fault: str | None = None
    mark: str = ""

    def text(self, decimals: int = 2) -> str:
        return FAULT_LABELS[self.fault] if self.fault else format_rate(self.gbps, decimals) + self.mark


def cells_of(run: Run) -> list[Cell]:
    flows = defaultdict(list)
    for flow in run.index.flows:
        flows[flow.round].append(flow)
    return [Cell(state, flows[number]) for number, state in run.rounds.items()]


def split(cells: Iterable[Cell], label: str) -> dict[Label, list[Cell]]:
    parts = defaultdict(list)
    for cell in cells:
        parts[cell.label(label)].append(cell)
    return parts


class Grid:
    """A column for each value of one label, and a row for each combination of the others. No round is hidden."""

    def __init__(self, cells: list[Cell], across: str, without: str = "") -> None:
        self.columns = split(cells, across)
        names = dict.fromkeys(name for cell in cells for name in cell.state.round.labels)
        self.down = [name for name in names if name not in (across, without)]
        places = [tuple(map(cell.label, self.down)) for cell in cells]
        if len({(place, cell.label(across)) for place, cell in zip(places, cells, strict=True)}) < len(cells):
            self.down.append("round")
            places = [(*place, cell.state.round.id) for place, cell in zip(places, cells, strict=True)]
        self._rows: dict[tuple[Label, ...], dict[Label, Cell]] = defaultdict(dict)
        for place, cell in zip(places, cells, strict=True):
            self._rows[place][cell.label(across)] = cell

    def headings(self, **own: str) -> list[str]:
        """Of the columns that name a row. There is at least one."""
        return [(_HEADINGS | own).get(name, name) for name in self.down] or [""]

    def lead(self, text: str) -> list[str]:
        """The start of a row that is no round's."""
        return [text] + [""] * (len(self.down) - 1)

    def rows(self, *figures: Callable[[Cell], Figure], decimals: int = 2) -> Iterator[list[str]]:
        for place, row in self._rows.items():
            found = (figure(row[key]) if key in row else Figure() for key in self.columns for figure in figures)
            yield [*map(str, place or [""]), *(figure.text(decimals) for figure in found)]


def best(cells: Iterable[Cell], figure: Callable[[Cell], Figure]) -> Cell | None:
    """The first with the highest figure, if any has one."""
    measured = (cell for cell in cells if not math.isnan(figure(cell).gbps))
    return max(measured, key=lambda cell: figure(cell).gbps, default=None)


def of_round(run: Run, cell: Cell, gbps: Iterable[float], pick: Callable[[list[float]], float] = max) -> Figure:
    """One of the figures that were measured. Wrong data anywhere in the round leaves it none."""
    if fault := next(filter(None, map(run.fault, cell.flows)), None):
        return Figure(fault=fault)
    known = [float(figure) for figure in gbps if not math.isnan(figure)]
    return Figure(pick(known)) if known else Figure()


def by_transfer(run: Run, rates: Rates, cell: Cell) -> Figure:
    return of_round(run, cell, (rates.avg[flow.slot] for flow in cell.flows))._replace(mark=mark(rates, *cell.flows))


def executor_rates(rates: Rates, cell: Cell) -> Mapping[tuple[str, str], float]:
    return {engine: rates.avg[slot] for engine, slot in cell.state.executor_slots().items()}


def device_kind(run: Run) -> str:
    return "CPU" if run.header.backend == "cpu" else "GPU"
