"""A run's telemetry by device, and what in it deserves attention."""

import math
from collections import defaultdict
from itertools import islice

import numpy as np
from msgspec.structs import replace

from tbtui.hardware.gauges import COUNT, PORT_STATES, Value
from tbtui.record.events import Device, Header, Nic, Pcie, Reading
from tbtui.record.run import Run

_THROTTLES = {"throttle_power": "power", "throttle_thermal": "heat", "throttle_other": "cause unknown"}
_WATCHED = ("pcie_speed", "pcie_width", "nic_state", *_THROTTLES)
# A rank's values may come just too late for a reading. That must not look like a lost device.
_HELD_READINGS = 3


class Gauges:
    def __init__(self, header: Header) -> None:
        self._slots: dict[str | None, dict[str, int]] = defaultdict(dict)
        for slot, gauge in enumerate(header.gauges):
            self._slots[gauge.device][gauge.kind] = slot
        self._owners = [gauge.device for gauge in header.gauges]
        self._counts = [gauge.unit == COUNT for gauge in header.gauges]
        self._watched = np.array([g.unit == COUNT or g.kind in _WATCHED for g in header.gauges], dtype=bool)
        self._first: Reading | None = None
        self._latest: Reading | None = None
        self._values = np.full(len(header.gauges), np.nan)

    def follow(self, run: Run) -> set[str | None] | None:
        """Moves to the run's latest reading. Returns the parts whose troubles may have changed, or None for all."""
        latest = run.readings[-1] if run.readings else None
        if latest is self._latest:
            return set()
        continues = latest and self._first is run.first_reading
        before, self._first, self._latest = self._values, run.first_reading, latest
        self._values = np.full(len(before), np.nan)
        for reading in islice(reversed(run.readings), _HELD_READINGS):
            if (missing := np.isnan(self._values)).any():
                self._values[missing] = np.array(reading.values, dtype=np.float64)[missing]
        changed = self._watched & (self._values != before) & ~(np.isnan(self._values) & np.isnan(before))
        return {self._owners[slot] for slot in np.flatnonzero(changed)} if continues else None

    def has(self, name: str) -> bool:
        return name in self._slots

    def value(self, name: str, kind: str) -> Value:
        slot = self._slots.get(name, {}).get(kind)
        return None if slot is None or math.isnan(self._values[slot]) else float(self._values[slot])

    def state(self, nic: Nic) -> str:
        if not self._is_live(nic.name, "nic_state"):
            return nic.state
        number = self.value(nic.name, "nic_state")
        return "N/A" if number is None else PORT_STATES.get(int(number), "UNKNOWN")

    def gbit(self, nic: Nic) -> Value:
        return self.value(nic.name, "nic_rate") if self._is_live(nic.name, "nic_rate") else nic.gbit

    def link(self, part: Device | Nic) -> Pcie | None:
        if not (part.pcie and self._is_live(part.name, "pcie_speed")):
            return part.pcie
        speed, width = self.value(part.name, "pcie_speed"), self.value(part.name, "pcie_width")
        return replace(part.pcie, speed=speed, width=int(width)) if speed and width else None

    def troubles(self, part: Device | Nic) -> list[str]:
        found = []
        if isinstance(part, Nic) and (state := self.state(part)) != "ACTIVE":
            found.append(f"port {state}")
        if (link := self.link(part)) and is_degraded(link):
            found.append(f"PCIe at {link.speed:g} GT/s x{link.width} of {link.max_speed:g} GT/s x{link.max_width}")
        elif part.pcie and not link:
            found.append("PCIe link no longer readable")
        if causes := [cause for kind, cause in _THROTTLES.items() if self.value(part.name, kind)]:
            # NVML raises its general flag along with a particular one.
            found.append(f"throttled ({', '.join(cause for cause in causes if ' ' not in cause) or causes[0]})")
        if self._first:
            for kind, slot in self._slots.get(part.name, {}).items():
                first, now = self._first.values[slot], self._values[slot]
                if self._counts[slot] and first is not None and now > first:
                    found.append(f"{kind} +{now - first:,.0f}")
        return found

    def _is_live(self, name: str, kind: str) -> bool:
        return self._latest is not None and kind in self._slots.get(name, {})


def is_degraded(link: Pcie) -> bool:
    return link.speed < link.max_speed or link.width < link.max_width
