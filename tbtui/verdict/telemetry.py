"""What the gauges add to a suspect, and the errors that are a finding by themselves."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np

from tbtui.record.events import Device, Header, Nic
from tbtui.record.extremes import Extremes
from tbtui.record.parts import is_gpu
from tbtui.units import format_clock
from tbtui.verdict.findings import Kind, Suspect

_UNCORRECTED = ("ecc_uncorrected", "xgmi_uncorrected", "pcie_fatal")
_THROTTLES = {"throttle_thermal": " for heat", "throttle_power": " for power", "throttle_other": ""}
_SENSORS = {"temperature": "", "memory_temperature": "'s memory"}
_HOTTER_BY, _FEWEST_SENSORS = 15, 3
_ACTIVE = 4
_MOST_SENTENCES = 6


class Telemetry:
    def __init__(self, header: Header) -> None:
        self._header = header
        self._parts: dict[str, Device | Nic] = {}
        self._hosts: dict[str, str] = {}
        self._of_host: dict[str, list[str]] = defaultdict(list)
        for rank in header.ranks:
            for part in rank.parts:
                self._parts[part.name], self._hosts[part.name] = part, rank.host
                self._of_host[rank.host].append(part.name)
        self._rails = {nic.name: f"rail {rail}" for rank in header.ranks for rail, nic in enumerate(rank.nics)}
        self._gauges: dict[str | None, dict[str, int]] = defaultdict(dict)
        for at, gauge in enumerate(header.gauges):
            self._gauges[gauge.device][gauge.kind] = at
        kinds = np.array([gauge.kind for gauge in header.gauges], dtype=str)
        self._uncorrected = np.flatnonzero(np.isin(kinds, _UNCORRECTED))
        self._sensors = {kind: np.flatnonzero(kinds == kind) for kind in _SENSORS}
        self._flags = np.isin(kinds, list(_THROTTLES))
        self._varying = np.isin(kinds, ("power", "clock", "memory_clock"))
        # A NIC's name within its host tells its job: some serve storage, and are slower.
        ports: dict[str, list[float]] = defaultdict(list)
        for nic in (nic for rank in header.ranks for nic in rank.nics if nic.state == "ACTIVE"):
            ports[nic.local_name] += [nic.gbit] if nic.gbit else []
        self._usual_gbit = {name: sorted(rates)[len(rates) // 2] for name, rates in ports.items() if rates}
        self._seen = Extremes.empty(len(kinds))
        self._usual: dict[str, float] = {}
        self._odd_from_the_start = {name for name in self._parts if any(self._sentences(name))}
        self._odd = self._odd_from_the_start

    def follow(self, seen: Extremes) -> None:
        if seen is self._seen:
            return
        self._seen = seen
        odd = ((seen.low < seen.high) & ~self._varying) | ((seen.raised > 0) & self._flags)
        for kind, sensors in self._sensors.items():
            peaks = seen.high[sensors][seen.readings[sensors] > 0]
            self._usual[kind] = float(np.median(peaks)) if len(peaks) >= _FEWEST_SENSORS else math.inf
            odd[sensors] = seen.high[sensors] >= self._usual[kind] + _HOTTER_BY
        self._odd = self._odd_from_the_start | {self._header.gauges[at].device or "" for at in np.flatnonzero(odd)}

    def errors(self) -> Iterator[Suspect]:
        for at in self._uncorrected[(self._seen.high > self._seen.first)[self._uncorrected]].tolist():
            if (name := self._header.gauges[at].device or "") in self._parts:
                evidence, since = (self._rise(name, at),), float(self._seen.changed_at[at])
                kind: Kind = "gpu" if is_gpu(name) else "nic"
                yield Suspect(name, kind, "errors", (self._hosts[name],), evidence=evidence, since=since)

    def about(self, suspect: Suspect) -> tuple[str, ...]:
        """Its own parts first, and then those of its alternatives."""
        named = [*suspect.name.split(">"), *suspect.members, *suspect.alternatives]
        parts = [name for name in named if name in self._odd]
        # Hosts, rails, switches and the fabric stand for the parts within them.
        if ":" not in suspect.name or suspect.kind == "switch":
            within = (name for host in suspect.hosts for name in self._of_host[host] if name in self._odd)
            parts += [name for name in within if suspect.kind != "rail" or self._rails.get(name) == suspect.name]
        sentences = (text for name in dict.fromkeys(parts) if name in self._parts for text in self._sentences(name))
        return tuple(islice((text for text in sentences if text not in suspect.evidence), _MOST_SENTENCES))

    def _sentences(self, name: str) -> Iterator[str]:
        part, seen = self._parts[name], self._seen
        gauges = {kind: at for kind, at in self._gauges[name].items() if seen.readings[at]}
        yield from self._pcie(part, gauges)
        if isinstance(part, Nic):
            yield from self._port(part, gauges)
        for kind, at in gauges.items():
            if kind in _THROTTLES and seen.raised[at]:
                share = f"{seen.raised[at]:,.0f} of {seen.readings[at]:,.0f} readings"
                yield f"{name} was throttled{_THROTTLES[kind]} in {share}{self._from(at) * (not seen.first[at])}."
            elif kind in _SENSORS and seen.high[at] >= self._usual[kind] + _HOTTER_BY:
                yield f"{name}{_SENSORS[kind]} reached {seen.high[at]:.0f} C, and its peers {self._usual[kind]:.0f} C."
            elif self._header.gauges[at].unit == "count" and seen.high[at] > seen.first[at]:
                yield self._rise(name, at)

    def _pcie(self, part: Device | Nic, gauges: dict[str, int]) -> Iterator[str]:
        if not (link := part.pcie):
            return
        seen, speed, width, when = self._seen, link.speed, float(link.width), ""
        if (at := gauges.get("pcie_speed")) is not None:
            # An idle GPU lowers its speed. A NIC does not.
            speed = seen.low[at] if isinstance(part, Nic) else seen.high[at]
            when = self._from(at) * bool(speed < seen.first[at])
        if (at := gauges.get("pcie_width")) is not None:
            width = seen.low[at] if seen.first[at] == seen.high[at] else seen.high[at]
            when = self._from(at) if width < seen.first[at] else when
        if speed < link.max_speed or width < link.max_width:
            most = f"{link.max_speed:g} GT/s x{link.max_width}"
            yield f"{part.name}'s PCIe link ran at {speed:g} GT/s x{width:g} of {most}{when}."

    def _port(self, nic: Nic, gauges: dict[str, int]) -> Iterator[str]:
        seen, state, rate = self._seen, gauges.get("nic_state"), gauges.get("nic_rate")
        if nic.state != "ACTIVE":
            yield f"{nic.name}'s port was {nic.state} at the start."
        elif state is not None and seen.low[state] < _ACTIVE:
            yield f"{nic.name}'s port was not active{self._from(state)}."
        elif rate is not None and seen.low[rate] < seen.first[rate]:
            yield f"{nic.name}'s port fell from {seen.first[rate]:g} to {seen.low[rate]:g} Gbit/s{self._from(rate)}."
        elif nic.gbit and nic.gbit < (usual := self._usual_gbit[nic.local_name]):
            yield f"{nic.name}'s port runs at {nic.gbit:g} Gbit/s, and that of other hosts at {usual:g}."

    def _rise(self, name: str, at: int) -> str:
        rise = self._seen.high[at] - self._seen.first[at]
        return f"{name}'s {self._header.gauges[at].kind} rose by {rise:,.0f}{self._from(at)}."

    def _from(self, at: int) -> str:
        t = self._seen.changed_at[at]
        return "" if math.isnan(t) else f", first at {format_clock(t)}"
