"""Which cell of a heat map shows which transfer. A cell that holds several shows the worst."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbtui.record.links import Slots
from tbtui.record.run import Run
from tbtui.record.totals import Floats
from tbtui.report.heat.heat_layers import Layer
from tbtui.report.heat.heat_scale import HOTTEST, Scale
from tbtui.verdict.findings import Verdict

# A shade is a level of the scale, or one of these. The graver is the greater.
NOTHING, UNMEASURED, NO_PATH, NO_PEERS, FAILED = -4, -3, -2, -1, HOTTEST + 1
UNFOLDED = 0

Flags = NDArray[np.bool_]

# More than the heat of any two transfers differs.
_RANK = 1e6
# The gravity of a failed or a blamed transfer is above this.
TROUBLED = _RANK / 2


class Readings(NamedTuple):
    """By transfer. Values are GB/s or µs, and shares are of the peers' speed; both are NaN where there is none."""

    values: Floats
    shares: Floats
    failed: Flags
    no_path: Flags
    blamed: Flags

    def shades(self, heat: Floats) -> Slots:
        states = self.failed, self.no_path, np.isnan(self.values), np.isnan(heat)
        levels = np.clip(np.rint(np.nan_to_num(heat)), 0, HOTTEST).astype(np.intp)
        return np.select(states, (FAILED, NO_PATH, UNMEASURED, NO_PEERS), levels)

    def gravity(self, heat: Floats) -> Floats:
        """Failed transfers, then those that the verdict blames, then the others by their heat."""
        rank = np.where(self.failed, 2, np.where(self.blamed, 1, np.minimum(self.shades(heat), 0)))
        found: Floats = rank * _RANK + np.clip(np.nan_to_num(heat), -_RANK / 3, _RANK / 3)
        return found


class Cells(NamedTuple):
    """Each is by row and column. Where the shade is NOTHING, the transfer is -1."""

    # Its position in the arrays of the layer and the readings.
    transfers: Slots
    shades: Slots
    blamed: Flags
    heat: Floats

    @classmethod
    def of(cls, places: Slots, shape: tuple[int, int], readings: Readings, scale: Scale) -> "Cells":
        """`places` has each transfer's cell, counted row by row, or -1 for one that is not shown."""
        shown = np.flatnonzero(places >= 0)
        places, readings = places[shown], Readings._make(array[shown] for array in readings)
        heat = scale.heat(readings.values, readings.shares)
        gravity = readings.gravity(heat)
        gravest, worst = np.full(shape[0] * shape[1], -np.inf), np.full(shape[0] * shape[1], -1)
        np.maximum.at(gravest, places, gravity)
        winners = np.flatnonzero(gravity == gravest[places])[::-1]
        worst[places[winners]] = winners
        worst = worst.reshape(shape)
        return cls(
            np.append(shown, -1)[worst],
            np.append(readings.shades(heat), NOTHING)[worst],
            np.append(readings.blamed, False)[worst],
            np.append(heat, np.nan)[worst],
        )

    def steadied(self, before: "Cells") -> "Cells":
        """A cell keeps its level until it is half a level past the edge, so that noise repaints nothing."""
        keeps = (np.abs(self.heat - before.shades) < 1) & (before.shades >= 0) & (before.shades <= HOTTEST)
        return self._replace(shades=np.where(keeps, before.shades, self.shades))


class Axis:
    """A layer's ends in groups of `fold` hosts, or each by itself. Rows and columns have the same."""

    def __init__(self, layer: Layer, fold: int) -> None:
        self.layer, self.fold = layer, fold
        self.group_of: Slots = layer.host_numbers // fold if fold else np.arange(len(layer.ends))
        self.count = int(self.group_of[-1]) + 1
        # The first end of each group, and one past the last.
        self.starts: list[int] = np.searchsorted(self.group_of, np.arange(self.count + 1)).tolist()

    @classmethod
    def within(cls, layer: Layer, most: int) -> "Axis":
        """The least folded that has at most so many groups."""
        return cls(layer, UNFOLDED) if len(layer.ends) <= most else cls.by_hosts(layer, most)

    @classmethod
    def by_hosts(cls, layer: Layer, most: int) -> "Axis":
        return cls(layer, -(-(int(layer.host_numbers[-1]) + 1) // max(most, 1)))

    def hosts(self, group: int) -> tuple[str, str]:
        """Its first and its last."""
        return self.layer.hosts[self.starts[group]], self.layer.hosts[self.starts[group + 1] - 1]

    def name(self, group: int) -> str:
        return "…".join(dict.fromkeys(self.hosts(group))) if self.fold else self.layer.ends[group]

    def places(self, rows: range, columns: range) -> Slots:
        """For `Cells.of`, in a window on the map."""
        y, x = self.group_of[self.layer.rows] - rows.start, self.group_of[self.layer.columns] - columns.start
        return np.where((y >= 0) & (y < len(rows)) & (x >= 0) & (x < len(columns)), y * len(columns) + x, -1)

    def cells(self, readings: Readings, scale: Scale) -> Cells:
        """Of the whole map."""
        return Cells.of(self.places(range(self.count), range(self.count)), (self.count, self.count), readings, scale)


def faults(run: Run, slots: Slots) -> tuple[Flags, Flags]:
    """Which of these transfers failed, and which have no path."""
    failed: list[int] = []
    cut_off: list[int] = []
    for number in run.faulty_rounds:
        state = run.rounds[number]
        for slot, series in enumerate(state.round.series, state.slots.start):
            key = number, series.transfer
            if key in run.mismatches or key in run.links_down:
                (failed if key in run.mismatches or not run.links_down[key].no_path else cut_off).append(slot)
    return np.isin(slots, failed), np.isin(slots, cut_off)


def averages(run: Run, layer: Layer, verdict: Verdict) -> Readings:
    """Over the whole run. A transfer that the verdict did not judge is set beside the median of its like."""
    rates, (failed, no_path) = run.totals.rates(), faults(run, layer.slots)
    values = rates.mean_ns[layer.slots] / 1000 / layer.laps if layer.kind.is_latency else rates.avg[layer.slots]
    values[failed | no_path] = np.nan
    usual = verdict.expected[layer.slots]
    for number in np.unique(layer.peers[np.isnan(usual)]):
        alike = (layer.peers == number) & ~np.isnan(values)
        if alike.sum() > 1:
            usual[alike & np.isnan(usual)] = np.median(values[alike])
    shares = usual / values if layer.kind.is_latency else values / usual
    return Readings(values, shares, failed, no_path, (verdict.blamed[layer.slots] >= 0) & ~failed & ~no_path)


def absolute_scale(layer: Layer, values: Floats) -> Scale:
    """Copies within a device may pass its end, or they would dwarf all links."""
    most = np.fmax.reduce(values[layer.rows != layer.columns], initial=0) or np.fmax.reduce(values, initial=0)
    return Scale.up_to(float(most), layer.kind.is_latency)
