"""Brings a reader to any time, forward or back, by the shortest way."""

import math
import weakref
from pathlib import Path

from tbtui.record.events import Progress, Tick
from tbtui.record.opening import open_record
from tbtui.record.reader import RECALL_COST, Place, RecordReader
from tbtui.record.run import Run

# So much of a record is checked for damage before it is passed over. That takes a twentieth of a second.
_VERIFIED_BYTES = 64 * 2**20
# Where checkpoints are of no use, as in a file that was edited, copies of the run take their place.
_LEAST_GAP_BYTES = 2**19
_MOST_PLACES, _MOST_WIDE_PLACES, _WIDE_SLOTS = 24, 6, 100


class Seeker:
    def __init__(self, path: Path, other: "Seeker | None" = None) -> None:
        weakref.finalize(self, (file := open_record(path)).close)
        self._reader: RecordReader = RecordReader(file, other._reader if other else None)
        self._places: dict[int, Place] = other._places if other else {}
        self._has_moved = bool(other)

    @property
    def run(self) -> Run:
        return self._reader.run

    @property
    def damaged_lines(self) -> int:
        """All that have come to light, wherever they are."""
        return len(self._reader.damaged)

    @property
    def ends_mid_line(self) -> bool:
        return self._reader.ends_mid_line

    @property
    def size(self) -> int:
        return self._reader.size

    def go(self, until: float = math.inf) -> None:
        reader = self._reader
        places = [place for place in (*reader.openings.values(), *self._places.values()) if place.run.t <= until]
        nearest = max(places, key=lambda place: place.offset, default=reader.openings[0])
        if self.run.t > until or nearest.offset > reader.offset:
            reader.resume(nearest)
        recent = self.run.times.recent
        if not recent or until - self.run.t > RECALL_COST * (recent[-1].t - recent[0].t):
            reader.jump(until, _VERIFIED_BYTES * bool(reader.damaged or not self._has_moved))
        self._has_moved = True
        most = _MOST_WIDE_PLACES if self.run.totals.slots > _WIDE_SLOTS else _MOST_PLACES
        gap = max(reader.size // most, _LEAST_GAP_BYTES + 2000 * self.run.totals.slots)
        while not reader.advance(until, stop=reader.offset + gap):
            self._places[reader.offset * most // reader.size] = reader.place

    def next_tick(self) -> float:
        """Goes on to it and returns its time, which is infinite if there is none."""
        while event := self._reader.peek():
            self._reader.step()
            if isinstance(event, Tick | Progress):
                return self.run.t
        return math.inf
