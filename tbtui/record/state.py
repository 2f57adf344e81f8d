"""What a run holds, and what can be asked of it. run.py fills it from events."""

import itertools
import math
from collections import deque
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tbtui.record.course import Course
from tbtui.record.events import (
    End,
    Header,
    LinkDown,
    Mismatch,
    Notice,
    Reading,
    WrongResult,
)
from tbtui.record.extremes import Extremes
from tbtui.record.links import Flow, LinkIndex
from tbtui.record.round_state import RoundState
from tbtui.record.timeline import AGGREGATE, RECENT_VALUES, Curve, Timeline
from tbtui.record.totals import Totals
from tbtui.record.traits import Traits, traits_of

if TYPE_CHECKING:
    from tbtui.record.run import Run

HISTORY_TICKS = 300
KEPT_AGGREGATES = 100
_KEPT_NOTICES = 1000
_KEPT_READINGS = 4
_LEAST_SILENCE_SECONDS = 8


class RunState:
    def __init__(self, header: Header) -> None:
        self._begin(header, 0.0, ())

    def _begin(self, header: Header, t: float, earlier: tuple["Run", ...]) -> None:
        self.earlier = earlier
        self.began = t
        self.paused = False
        # The start and the end of each. That of the last moves on while it lasts.
        self.pauses: tuple[tuple[float, float], ...] = ()
        self._phase_line_is_lost = False
        self.header = header
        self.devices = {device.name: device for rank in header.ranks for device in (*rank.devices, *rank.cpus)}
        self.hosts = {device.name: rank.host for rank in header.ranks for device in (*rank.devices, *rank.cpus)}
        self.rounds: dict[int, RoundState] = {}
        # Of all rounds.
        self.checks = 0
        self.totals = Totals()
        self.course = Course()
        self.times = Timeline()
        self.extremes = Extremes.empty(len(header.gauges))
        self.course.resume(t)
        self.t = t
        self.active: int | None = None
        self.aggregates: deque[tuple[float, float]] = deque(maxlen=KEPT_AGGREGATES)
        self.notices: deque[Notice] = deque(maxlen=_KEPT_NOTICES)
        self.mismatches: dict[tuple[int, int], Mismatch] = {}
        self.wrong_results: dict[tuple[int, int], WrongResult] = {}
        self.links_down: dict[tuple[int, int], LinkDown] = {}
        # The first one is what error counters have risen from.
        self.first_reading: Reading | None = None
        self.readings: deque[Reading] = deque(maxlen=_KEPT_READINGS)
        self.end: End | None = None
        self.damaged_lines = 0
        self._index: LinkIndex | None = None
        # Snapshots share it, since a round never changes.
        self._traits: dict[int, list[Traits]] = {}

    def traits(self, round_id: int) -> list[Traits]:
        """By the transfer's position in the round."""
        if round_id not in self._traits:
            self._traits[round_id] = traits_of(self.rounds[round_id].round, self.devices)
        return self._traits[round_id]

    @property
    def index(self) -> LinkIndex:
        if self._index is None or self._index.round_count < len(self.rounds):
            before = self._index if self._index and not self._index.nics_only else None
            added = itertools.islice(self.rounds.values(), before.round_count if before else 0, None)
            self._index = LinkIndex(((state.round, state.slots) for state in added), before)
        return self._index

    @property
    def overdue_after(self) -> float:
        """Seconds without a tick that are no longer normal."""
        times = [t for t, _ in itertools.islice(reversed(self.aggregates), 2)]
        last_gap = times[0] - times[-1] if times else 0
        return max(_LEAST_SILENCE_SECONDS, 2 * last_gap, 2 * (self.header.interval or 0))

    @property
    def planned_rounds(self) -> int:
        if self.header.endless:
            # The end may come before the newest round's first sample.
            return max(sum(state.ticks > 0 or state.checks > 0 for state in self.rounds.values()), 1)
        return max(self.header.rounds or 0, len(self.rounds))

    @property
    def has_begun_again(self) -> bool:
        """Whether an endless plan has gone back to its earlier rounds."""
        last = next(reversed(self.rounds.values()), None) if self.header.endless else None
        return last is not None and any(m.t > last.began and m.round != last.round.id for m in self.times.recent)

    @property
    def validation(self) -> str:
        """passed, failed, or incomplete when some of the plan was not run or not checked."""
        if self.has_wrong_data or (self.end and self.end.how == "mismatch"):
            return "failed"
        all_rounds = sum(map(self.round_passed, self.rounds)) == self.planned_rounds > 0
        untested = self.has_failed_links or self.hosts_are_cut_off or self._has_hop_without_any_path
        return "passed" if all_rounds and not untested else "incomplete"

    def seconds_under_load(self, since: NDArray[np.floating] | None = None) -> NDArray[np.floating]:
        """From each of those times, or the start of the phase, up to now."""
        starts = np.asarray(self.began if since is None else since, dtype=np.float64)
        now = self.pauses[-1][1] if self.paused else self.t
        rested = sum(np.maximum(end - np.maximum(start, starts), 0) for start, end in self.pauses)
        return np.asarray(now - starts - rested)

    def round_passed(self, number: int) -> bool:
        """Whether its transfers, but for those with a fault, are known to have delivered the right data."""
        if not (self.end and self.rounds[number].checks) or self.end.reason:
            return False
        return self.end.how != "mismatch" or (self.has_wrong_data and not self.damaged_lines)

    @property
    def has_wrong_data(self) -> bool:
        return bool(self.mismatches or self.wrong_results)

    @property
    def faulty_rounds(self) -> set[int]:
        """Those with a transfer that gave wrong data, failed or had no path."""
        return {number for number, _ in (*self.mismatches, *self.links_down)}

    @property
    def has_failed_links(self) -> bool:
        return any(not down.no_path for down in self.links_down.values())

    @property
    def hosts_are_cut_off(self) -> bool:
        """No NIC transfer between two hosts worked. A rail-only fabric looks like that, and so does a dead one."""
        flows = self.index.flows if self.links_down else []
        nics = [flow for flow in flows if flow.transfer.executor == "NIC"]
        between = [flow for flow in nics if self.hosts[flow.transfer.src] != self.hosts[flow.transfer.dst]]
        return {self.fault(flow) for flow in between} == {"no path"}

    @property
    def _has_hop_without_any_path(self) -> bool:
        return bool(self.links_down) and any(
            link.flows and all(map(self.fault, link.flows)) for link in self.index.links
        )

    def fault(self, flow: Flow | None) -> str | None:
        """Why a transfer has no figure to trust: wrong data, link down or no path."""
        key = (flow.round, flow.number) if flow else None
        if key in self.mismatches:
            return "wrong data"
        if key in self.links_down:
            return "no path" if self.links_down[key].no_path else "link down"
        return None

    def history(self, flow: Flow) -> NDArray[np.float32]:
        """GB/s in the latest ticks of the flow's round, oldest first."""
        state = self.rounds[flow.round]
        ticks = self.times.latest(flow.round)[-min(HISTORY_TICKS, RECENT_VALUES // len(state.round.series) + 1) :]
        # The last figure of a round that ran long ago.
        values = [tick[flow.series] for tick in ticks] or [self.totals.latest[flow.slot]] * bool(state.ticks)
        return np.array(values, dtype=np.float32)

    def timeline(self, flow: Flow) -> Curve:
        """GB/s over the whole run, or µs a lap of a latency. All flows and the aggregate have the same times."""
        if laps := flow.transfer.laps:
            times, *ns = self.times.durations(flow.slot)
            return Curve(times, *(row / 1000 / laps for row in ns))
        return self.times.rates(flow.slot, self.totals.sizes[flow.slot])

    def aggregate_timeline(self) -> Curve:
        """GB/s over the whole run, of whichever round ran."""
        return self.times.rates(AGGREGATE, 1)

    def overlaps(self, state: RoundState) -> dict[str, float]:
        """By executing device: for what share of the shortest transfer all of its GPU's transfers ran."""
        means = {
            series.device: self.totals.mean(slot) / 1e6
            for slot, series in enumerate(state.round.series, state.slots.start)
            if series.kind == "overlap" and series.device
        }
        return {device: share for device, share in means.items() if not math.isnan(share)}
