"""One moment of a run, with the figures that all panes share."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich.style import Style

from tbtui.record.links import Flow, Slots
from tbtui.record.run import Run
from tbtui.record.totals import Floats, Rates
from tbtui.report import words
from tbtui.report.figures import FAULT_LABELS
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Span
from tbtui.ui.state.catalogue import NO_PEERS, Catalogue
from tbtui.verdict.findings import Verdict

BLAMED = "↓"

_MOVING_STATES = ("LIVE", "REPLAY", "FOLLOWING")


def figure(value: float) -> str:
    """At most five characters."""
    if math.isnan(value):
        return "N/A"
    return f"{value:.{3 if 0 < value < 0.0995 else 2 if value < 9.995 else 1 if value < 999.95 else 0}f}"


class Side:
    """The direct figures of all links, or their NIC figures. They are GB/s, or microseconds a lap."""

    def __init__(
        self,
        rates: Rates,
        slots: Slots,
        faults: dict[int, str],
        moving: bool,
        kinds: Slots,
        laps: Slots,
        verdict: Verdict | None,
    ) -> None:
        self.failed = np.isin(slots, list(faults))
        self.is_latency = laps > 0
        self._slots, self._faults, self._kinds = slots, faults, kinds

        def sound(gbps: Floats, ns: Floats) -> Floats:
            values = np.where(self.is_latency, ns[slots] / 1000 / np.maximum(laps, 1), gbps[slots])
            return np.where(self.failed, np.nan, values)

        self.min, self.max = sound(rates.min, rates.min_ns), sound(rates.max, rates.max_ns)
        self.avg = sound(rates.avg, rates.mean_ns)
        self.shown = sound(rates.now, rates.mean_ns) if moving else self.avg
        self.samples = rates.samples[slots]
        self.expected = self._by_link(verdict.expected if verdict else None)
        self.baseline = self._by_link(verdict.comparison.gbps if verdict and verdict.comparison else None)
        self.blamed = (self._by_link(verdict.blamed if verdict else None) >= 0) & ~self.failed

    def _by_link(self, by_slot: NDArray[Any] | None) -> Floats:
        """Of a verdict's array, which may be older than the latest rounds. It is NaN for those."""
        known = np.append(() if by_slot is None else by_slot, np.nan)
        found: Floats = known[np.minimum(self._slots, len(known) - 1)]
        return found

    @cached_property
    def no_path(self) -> NDArray[np.bool_]:
        return self.is_among([slot for slot, fault in self._faults.items() if fault == "no path"])

    def is_among(self, slots: Sequence[int]) -> NDArray[np.bool_]:
        return np.isin(self._slots, slots)

    @cached_property
    def usual(self) -> Floats:
        """By link, what the verdict expects of it. One that is not judged is set beside its like, without a mark."""
        return np.where(np.isnan(self.expected), self._medians(), self.expected)

    def _medians(self) -> Floats:
        """NaN until two of a kind are measured."""
        known = ~np.isnan(self.shown) & (self._kinds != NO_PEERS)
        values, kinds = self.shown[known], self._kinds[known]
        ordered = np.append(values[np.lexsort((values, kinds))], np.nan)
        # The last entry is for NO_PEERS, which is -1.
        counts = np.bincount(kinds, minlength=self._kinds.max(initial=0) + 2)
        starts = np.cumsum(counts) - counts
        middles = (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2
        found: Floats = np.where(counts > 1, middles, np.nan)[self._kinds]
        return found

    @cached_property
    def shares(self) -> Floats:
        """Each link's speed, as a share of its peers'."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.is_latency, self.usual / self.shown, self.shown / self.usual)

    def top(self, among: NDArray[np.bool_]) -> float:
        return float(np.fmax.reduce(np.fmax(self.shown, self.avg)[among], initial=0))

    def grade(self, link: int) -> Style:
        if self.blamed[link]:
            return palette.BAD
        if math.isnan(self.shown[link]):
            return palette.DIM
        return palette.ACCENT if math.isnan(self.expected[link]) else palette.GOOD

    def label(self, link: int) -> Span:
        if self.failed[link]:
            fault = self._faults[int(self._slots[link])]
            return FAULT_LABELS[fault], palette.DIM if fault == "no path" else palette.BAD
        return figure(self.shown[link]) + BLAMED * bool(self.blamed[link]), self.grade(link)

    def unit(self, link: int) -> str:
        return "µs" if self.is_latency[link] else "GB/s"


class Frame:
    def __init__(
        self,
        run: Run,
        state: str,
        recorded: Run | None = None,
        known: Catalogue | None = None,
        verdict: Verdict | None = None,
    ) -> None:
        """`known` is the catalogue of the frame before. `verdict` may be of an earlier moment, or yet to come."""
        self.run = run
        self.phase = len(run.earlier)
        self.verdict = verdict
        self.suspects = verdict.suspects if verdict else []
        self.state = run.end.how.upper() if run.end else state
        # In a replay, the whole run of which `run` is the start.
        self.recorded = recorded or run
        # A run that moves shows its latest tick, and one that stands its averages.
        self.moving = self.state in _MOVING_STATES and not run.paused
        self.catalogue = catalogue = (known if known and known.suits(run) else Catalogue(run)).follow(run)
        index = run.index
        flows = index.flows + index.latencies if run.mismatches or run.links_down else []
        faults = {flow.slot: fault for flow in flows if (fault := run.fault(flow))}
        rates, laps = run.totals.rates(), catalogue.laps
        self.direct = Side(rates, index.direct_slots, faults, self.moving, catalogue.direct_kinds, laps, verdict)
        self.nic = Side(rates, index.nic_slots, faults, self.moving, catalogue.nic_kinds, np.zeros_like(laps), verdict)
        self._tops: dict[tuple[Side, bool], float] = {}

    @cached_property
    def cautions(self) -> list[str]:
        return words.cautions(self.run, self.catalogue.survey)

    @cached_property
    def suspect_devices(self) -> set[str]:
        """Those that are suspects themselves, or whose host is."""
        hosts = {host for suspect in self.suspects if suspect.kind == "host" for host in suspect.hosts}
        named = {suspect.name for suspect in self.suspects if suspect.slots}
        return {name for name, host in self.run.hosts.items() if name in named or host in hosts}

    def is_running(self, round_id: int) -> bool:
        return self.moving and self.run.active == round_id

    def leading(self, link: int) -> tuple[Side, Flow | None]:
        """The side that stands for a link: the direct one, unless the link has only a NIC."""
        hop = self.run.index.links[link]
        return (self.nic, hop.nic) if hop.nic and not hop.direct else (self.direct, hop.direct)

    def full_bar(self, side: Side, link: int) -> float:
        """The figure that fills a bar. Copies within a device may pass it, or they would dwarf all links."""
        key = side, bool(side.is_latency[link])
        if key not in self._tops:
            like = side.is_latency == key[1]
            self._tops[key] = side.top(like & ~self.catalogue.stays) or side.top(like)
        return self._tops[key]
