"""The rings' hops by their heat: each ring's worst, their order, and their strips."""

import numpy as np

from tbtui.record.links import RingLinks, Slots
from tbtui.record.totals import Floats
from tbtui.report.heat.heat_map import TROUBLED, Cells, Flags, Readings
from tbtui.report.heat.heat_scale import Scale
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Span
from tbtui.ui.heat import shades as heat
from tbtui.ui.state.frame import Frame

_WIDEST_HOP = 18
# In levels of heat: how far a ring must move to change its place, and what counts as sound.
_SLACK, _SOUND = 3, 1.5


class HopHeat:
    """By link. One with a direct and a NIC figure is as bad as the worse of them."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        links = np.arange(len(frame.run.index.links))
        self.readings = heat.readings_of(frame.direct, links)
        self.gravity, self._by_nic = _gravity(self.readings), np.zeros(len(links), dtype=bool)
        if frame.run.index.has_nic:
            nic = heat.readings_of(frame.nic, links)
            self._by_nic = (frame.run.index.nic_slots > 0) & (_gravity(nic) > self.gravity)
            self.readings = Readings(*(np.where(self._by_nic, *pair) for pair in zip(nic, self.readings, strict=True)))
            self.gravity = _gravity(self.readings)

    def about(self, ring: RingLinks, link: int, room: int) -> list[Span]:
        """It gives the NIC's figure if that is the one in trouble."""
        frame = self._frame
        side = frame.nic if self._by_nic[link] and self.is_troubled(link) else frame.leading(link)[0]
        return heat.about_link(frame, side, link, room, f"hop {link - ring.hops.start + 1:,} of {len(ring.hops):,}")

    def is_troubled(self, link: int) -> bool:
        return bool(self.gravity[link] >= TROUBLED)

    def worst(self, ring: RingLinks, passes: Flags) -> int:
        hops = slice(ring.hops.start, ring.hops.stop)
        return ring.hops[int(np.where(passes[hops], self.gravity[hops], -np.inf).argmax())]

    def strips(self, rings: list[RingLinks], width: int, passes: Flags) -> Cells:
        """A row for each ring. Where it has more hops than `width`, a cell shows the worst of several."""
        places = np.full(len(passes), -1)
        for row, ring in enumerate(rings):
            hops = len(ring.hops)
            places[ring.hops.start : ring.hops.stop] = row * width + np.arange(hops) * min(hops, width) // hops
        return Cells.of(np.where(passes, places, -1), (len(rings), width), self.readings, Scale())


class RingOrder:
    """Worst first. While a run moves, sound rings keep the order of their numbers, and noise moves none."""

    def __init__(self) -> None:
        self.ring_of: Slots = np.arange(0)
        self._rings: list[RingLinks] = []
        self._held: Floats = np.zeros(0)

    def follow(self, frame: Frame) -> None:
        index = frame.run.index
        if index.rings is not self._rings:
            self._rings, self.ring_of = index.rings, np.full(len(index.links), -1)
            for number, ring in enumerate(index.rings):
                self.ring_of[ring.hops.start : ring.hops.stop] = number

    def sort(self, frame: Frame, hops: HopHeat, passes: Flags) -> Slots:
        """The positions of the rings that have a hop that passes."""
        gravity, among = np.full(len(self._rings), -np.inf), passes & (self.ring_of >= 0)
        np.maximum.at(gravity, self.ring_of[among], hops.gravity[among])
        shown = np.flatnonzero(np.isfinite(gravity))
        gravity[~np.isfinite(gravity)] = 0
        if frame.moving:
            if len(self._held) == len(gravity):
                gravity = np.where(np.abs(gravity - self._held) < _SLACK, self._held, gravity)
            # A ring that still waits for its round keeps its place among the sound ones.
            self._held, gravity = gravity, np.where(gravity < _SOUND, 0, gravity)
        return shown[np.argsort(-gravity[shown], kind="stable")]


def hop_width(ring: RingLinks, width: int) -> int:
    return min(max(width // len(ring.hops), 1), _WIDEST_HOP)


def strip(ring: RingLinks, cells: Cells, row: int, plain: bool) -> list[Span]:
    width = hop_width(ring, cells.shades.shape[1])
    count, gap = len(ring.hops), width > 1
    states = zip(cells.shades[row, :count].tolist(), cells.blamed[row, :count].tolist(), strict=True)
    hops = (heat.cell(*state, width - gap, plain, "▆") for state in states)
    # A gap joins the hop before it unless that is filled, so that a sound ring is one span.
    spaced = ([(text, style), (" " * gap, palette.TEXT if style.bgcolor else style)] for text, style in hops)
    return heat.merged([span for pair in spaced for span in pair])


def _gravity(readings: Readings) -> Floats:
    return readings.gravity(Scale().heat(readings.values, readings.shares))
