"""The Run: all that is known of a run, built from its events and from nothing else."""

import copy
import itertools
import math
from collections import deque

import numpy as np

from tbtui.record.codec import DamagedError
from tbtui.record.events import (
    Checkpoint,
    End,
    Event,
    Iterations,
    LinkDown,
    Mismatch,
    Notice,
    Past,
    Pause,
    Phase,
    Progress,
    Reading,
    Resume,
    Round,
    Stretch,
    Tick,
    WrongResult,
)
from tbtui.record.packing import pack, unpack
from tbtui.record.round_state import RoundState, bytes_per_sample, check_round, require, with_shared_parts
from tbtui.record.spans import Span
from tbtui.record.state import KEPT_AGGREGATES, RunState
from tbtui.record.timeline import Moment, Timeline

__all__ = ["RoundState", "Run"]

KEPT_ITERATIONS = 10_000
_FAULTS = ("mismatches", "wrong_results", "links_down")
_CHANGING = ("rounds", "totals", "course", "times", "aggregates", "notices", "readings", *_FAULTS)
# Rates beyond this and its inverse were never measured, and would overflow.
_SLOWEST_GBPS = 1e-12


class Run(RunState):
    """Of a steered run it is the latest phase alone, and each phase before it is a Run of its own."""

    @property
    def phases(self) -> list["Run"]:
        return [*self.earlier, self]

    def apply(self, event: Event) -> None:
        """Raises DamagedError, and changes nothing, if the event does not fit this run."""
        require(isinstance(event, Phase) or not self._phase_line_is_lost, "of an unknown phase")
        match event:
            case Tick():
                self._add_tick(event)
            case Iterations():
                self._add_iterations(event)
            case Progress():
                self._add_progress(event)
            case Round():
                self._add_round(event)
                return
            case Stretch():
                return
            case Checkpoint():
                self._restore(event)
            case Mismatch() | LinkDown():
                require(event.transfer < len(self._state(event.round).round.transfers), "no such transfer")
                if isinstance(event, Mismatch):
                    self.mismatches.setdefault((event.round, event.transfer), event)
                else:
                    self._add_link_down(event)
            case WrongResult():
                self._add_wrong_result(event)
            case Reading():
                require(len(event.values) == len(self.header.gauges), "not an entry per gauge")
                self.first_reading = self.first_reading or event
                self.readings.append(event)
                # Idle hardware lowers its clocks and its PCIe speed.
                self.extremes = self.extremes if self.paused else self.extremes.after(event)
            case Notice():
                self.notices.append(event)
            case Pause():
                start = self.pauses[-1][0] if self.paused else event.t
                self.pauses = (*self.pauses[: len(self.pauses) - self.paused], (start, event.t))
                self.paused = not event.resumes
                self.course.resume(event.t)
            case Phase():
                if not (self._phase_line_is_lost or self.end):
                    self.apply(End(event.t, "stopped"))
                self._begin(event.header, event.t, (*self.earlier, self.snapshot()))
            case End():
                self.end = event
            case _:
                raise DamagedError("out of place")
        self.t = max(self.t, event.t)

    def round_total(self, number: int) -> Tick:
        """The round's whole life as one tick."""
        state = self.rounds[number]
        return Tick(self.t, number, *self.totals.rows(state.slots), checks=state.checks)  # type: ignore[arg-type, misc]

    def past(self) -> Past:
        visits = np.array([(state.ticks, state.began) for state in self.rounds.values()], float).T
        tables = self.totals.latest[None].astype(np.float32), visits, np.array(self.aggregates, float).T
        return Past(*self.course.packed(), self.course.lull, self.extremes.packed(), self.course.t, *map(pack, tables))

    def resume(self, resume: Resume, spans: tuple[Span, ...]) -> None:
        """On the way to a checkpoint. The readings and the recent ticks are to come again."""
        self.readings.clear()
        self.times = Timeline()
        self.times.spans, self.times.folded_slots = spans, resume.folded_slots
        self.times.filling = resume.filling * bool(spans)

    def recall(self, event: Tick | Progress) -> None:
        """Takes in a recent one that the checkpoint to come has counted."""
        state = self._state(event.round)
        if isinstance(event, Progress):
            self.times.recall(state.progress(event))
        else:
            samples = state.samples(event)
            self.times.recall(state.moment(event.t, self.totals, samples, self.totals.gbps(state.slots, samples)))
        self.active = event.round

    def snapshot(self) -> "Run":
        """A copy that later events leave alone."""
        frozen = copy.copy(self)
        self._index = frozen._index = self.index
        for name in _CHANGING:
            setattr(frozen, name, getattr(self, name).copy())
        return frozen

    def _add_round(self, round_: Round) -> None:
        # What follows is another load's, and must not be added to this one's figures.
        self._phase_line_is_lost = any(s.round.phase < round_.phase for s in itertools.islice(self.rounds.values(), 1))
        require(not self._phase_line_is_lost, "of an unknown phase")
        require(round_.id not in self.rounds, "the round was defined before")
        check_round(round_, self.devices.keys())
        round_ = with_shared_parts(round_) if self.header.endless else round_
        slots = self.totals.extend(bytes_per_sample(round_))
        aggregate = next((i for i, series in enumerate(round_.series) if series.kind == "aggregate"), None)
        self.course.extend(slots)
        links = np.array([i for i, series in enumerate(round_.series) if series.kind == "bandwidth"], dtype=np.intp)
        self.rounds[round_.id] = RoundState(round_, slots, aggregate, links)

    def _add_tick(self, tick: Tick) -> None:
        state = self._state(tick.round)
        samples = state.samples(tick)
        gbps = self.totals.add(state.slots, samples)
        if len(state.links):
            links = state.links[(gbps[state.links] > _SLOWEST_GBPS) & (gbps[state.links] < 1 / _SLOWEST_GBPS)]
            self.course.add(tick.t, state.slots.start + links, samples[:, links], gbps[links])
        else:
            self.course.resume(tick.t)
        self._remember(state, state.moment(tick.t, self.totals, samples, gbps), tick.checks)
        if state.aggregate is not None and not math.isnan(gbps[state.aggregate]):
            self.aggregates.append((tick.t, float(gbps[state.aggregate])))

    def _add_iterations(self, event: Iterations) -> None:
        state = self._state(event.round)
        require(all(len(row) == len(state.round.series) for row in event.ns), "not an entry per series")
        rows = np.array(event.ns[: KEPT_ITERATIONS - len(state.iterations)], dtype=np.float64)
        self.rounds[event.round] = state._replace(iterations=(*state.iterations, *np.where(rows > 0, rows, np.nan)))

    def _add_progress(self, progress: Progress) -> None:
        state = self._state(progress.round)
        moment = state.progress(progress)
        self.totals.set_latest(state.slots, moment.gbps.astype(np.float64))
        self._remember(state, moment)

    def _add_wrong_result(self, wrong: WrongResult) -> None:
        operations = self._state(wrong.round).round.operations
        require(wrong.operation < len(operations), "no such operation")
        require(set(wrong.devices) <= set(operations[wrong.operation].devices), "no such device")
        self.wrong_results.setdefault((wrong.round, wrong.operation), wrong)

    def _add_link_down(self, down: LinkDown) -> None:
        state = self.rounds[down.round]
        if (down.round, down.transfer) in self.links_down:
            return
        self.links_down[down.round, down.transfer] = down
        # That is known before the first iteration, so every sample of the sums is without it.
        if down.no_path:
            lost = state.round.transfers[down.transfer]
            for slot, series in enumerate(state.round.series, state.slots.start):
                its_executor = (
                    series.kind == "executor" and state.round.transfers[series.transfer or 0].engine == lost.engine
                )
                if series.kind == "aggregate" or its_executor:
                    self.totals.take_bytes(slot, lost.bytes)

    def _remember(self, state: RoundState, moment: Moment, checks: int = 0) -> None:
        self.times.add(moment)
        began = state.began if state.ticks else moment.t
        self.rounds[state.round.id] = state._replace(checks=state.checks + checks, ticks=state.ticks + 1, began=began)
        self.checks += checks
        self.active = state.round.id

    def _restore(self, checkpoint: Checkpoint) -> None:
        totals = [(total, self._state(total.round).samples(total)) for total in checkpoint.totals]
        if past := checkpoint.past:
            course = self.course.unpacked(checkpoint.t if past.t is None else past.t, past.tracks, past.dips, past.lull)
            extremes = self.extremes.unpacked(past.extremes)
            if past.visits:
                self._restore_latest(past)
            self.course, self.extremes = course, extremes
        for total, samples in totals:
            state = self.rounds[total.round]
            self.totals.restore(state.slots, samples)
            self.rounds[total.round] = state._replace(checks=total.checks)
            self.checks += total.checks - state.checks

    def _restore_latest(self, past: Past) -> None:
        slots, rounds, pairs = self.totals.slots, len(self.rounds), np.zeros((2, 0))
        latest = unpack(past.latest, np.zeros((1, 0), np.float32), range(slots, slots + 1))
        visits = unpack(past.visits, pairs, range(rounds, rounds + 1))
        aggregates = unpack(past.aggregates, pairs, range(KEPT_AGGREGATES + 1))
        require(bool(np.isfinite(visits[0]).all() and np.isfinite(aggregates).all()), "no numbers")
        self.totals.latest[:] = latest[0]
        self.aggregates = deque(zip(*aggregates.tolist(), strict=True), maxlen=KEPT_AGGREGATES)
        for (number, state), ticks, began in zip(list(self.rounds.items()), *visits.tolist(), strict=True):
            self.rounds[number] = state._replace(ticks=int(ticks), began=began)

    def _state(self, number: int) -> RoundState:
        require(number in self.rounds, "no such round")
        return self.rounds[number]
