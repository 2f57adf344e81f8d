"""The NIC executor: drives this rank's ends of a round's NIC transfers, whatever carries them."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from mpi4py import MPI

from tbtui.engine.backend import Spans
from tbtui.engine.layout import Layout, Placed
from tbtui.engine.memory import Memory
from tbtui.engine.mpi_wire import MpiTransport
from tbtui.engine.pattern import WORD_BYTES
from tbtui.engine.wire import End, LinkError, Transport, Wire
from tbtui.errors import UsageError
from tbtui.record.parts import local_name

_PROGRESS_NS = 250_000_000
# A link that has finished no chunk for this long is shown as standing still.
_STILL_NS = 1_000_000_000
# Of --timeout. By MPI a transfer also waits for a rank that has stalled, and the roll call must name that first.
_PATIENCE_SHARES = {"verbs": 0.5, "mpi": 0.9}
_LONGEST_VERBS_PROBE_SECONDS = 5.0

# A transfer's serial number, and whether this is its source.
EndName = tuple[int, bool]


class Moved(NamedTuple):
    transfer: int
    bytes: int
    ns: int


@dataclass
class _Lane:
    placed: Placed
    end: End
    wire: Wire
    started: int = 0
    repeats_left: int = 0
    done: int = 0
    moved_at: int = 0
    # The two above, as they were when progress was last reported.
    reported: tuple[int, int] = (0, 0)


class NicLinks:
    def __init__(self, timeout: float) -> None:
        self.probed = False
        # Why each transfer failed, until all ranks have been told and it is retired.
        self.failures: dict[int, str] = {}
        self.down: set[int] = set()
        # Those of them that never had a path.
        self.pathless: set[int] = set()
        # Those whose NIC could not even be opened, which no lack of a path explains.
        self.unopened: set[int] = set()
        self._timeout = timeout
        self._lanes: list[_Lane] = []
        self._timed: dict[int, _Lane] = {}
        self._wires: list[Wire] = []

    def open(self, placed: Placed, end: End, transport: Transport) -> None:
        try:
            self._lanes.append(lane := _Lane(placed, end, transport.open(end)))
        except LinkError as error:
            self.failures[placed.number] = str(error)
            self.unopened.add(placed.number)
        else:
            self._wires.append(lane.wire)
            if end.executes:
                self._timed[placed.number] = lane

    def close(self) -> None:
        for wire in self._wires:
            wire.close()

    def offers(self) -> dict[EndName, Any]:
        return {(lane.placed.serial, lane.end.is_source): lane.wire.offer for lane in self._lanes}

    def connect(self, offers: Mapping[EndName, Any]) -> None:
        # An end whose partner could not be opened stays out of the probe. The partner reports why.
        self._lanes = [lane for lane in self._lanes if (lane.placed.serial, not lane.end.is_source) in offers]
        for lane in self._lanes:
            try:
                lane.wire.connect(offers[lane.placed.serial, not lane.end.is_source])
            except LinkError as error:
                self.failures[lane.placed.number] = str(error)

    def probe(self, attend: Callable[[], None]) -> None:
        self.probed = True
        self._move(WORD_BYTES, attend, lambda _: None)

    def run(self, attend: Callable[[], None], report: Callable[[list[Moved]], None], repeats: int = 1) -> None:
        """Returns when every transfer has arrived or failed."""
        for lane in self._lanes:
            lane.repeats_left = repeats - 1
        if self._lanes:
            self._move(None, attend, report)

    def retire(self, numbers: Iterable[int]) -> None:
        self.down.update(numbers)
        self.failures = {}
        self._lanes = [lane for lane in self._lanes if lane.placed.number not in self.down]

    def spans(self, numbers: list[int]) -> Spans:
        """Of the transfers that this rank executes. That of one which is down means nothing."""
        lanes = map(self._timed.get, numbers)
        return np.array([(lane.started, lane.moved_at) if lane else (0, 0) for lane in lanes], np.int64).reshape(-1, 2)

    def _move(self, size: int | None, attend: Callable[[], None], report: Callable[[list[Moved]], None]) -> None:
        moving = [lane for lane in self._lanes if lane.placed.number not in self.failures]
        moving = [lane for lane in moving if self._post(lane, size or lane.end.buffer.size, first=True)]
        report_at = time.perf_counter_ns() + _PROGRESS_NS
        while moving := [lane for lane in moving if self._poll(lane, size or lane.end.buffer.size, bool(size))]:
            if (now := time.perf_counter_ns()) >= report_at:
                report_at = now + _PROGRESS_NS
                if moved := [found for lane in moving if lane.end.executes and (found := _progress(lane, now))]:
                    report(moved)
                # No sooner, since a transfer that ends meanwhile is timed late.
                attend()
            os.sched_yield()

    def _post(self, lane: _Lane, size: int, first: bool) -> bool:
        lane.moved_at = time.perf_counter_ns()
        lane.done, lane.reported = 0, (0, lane.moved_at)
        if first:
            lane.started = lane.moved_at
        try:
            lane.wire.post(size)
        except LinkError as error:
            self.failures[lane.placed.number] = str(error)
            return False
        return True

    def _poll(self, lane: _Lane, size: int, probing: bool) -> bool:
        """Whether it is still on its way."""
        path = lane.placed.transfer.path
        patience = _PATIENCE_SHARES[path] * self._timeout
        if probing and path == "verbs":
            patience = min(patience, _LONGEST_VERBS_PROBE_SECONDS)
        try:
            done, now = lane.wire.poll(), time.perf_counter_ns()
            if done > lane.done:
                lane.done, lane.moved_at = done, now
            elif now - lane.moved_at > patience * 1e9:
                raise LinkError(f"nothing arrived for {patience:.3g} s")
        except LinkError as error:
            self.failures[lane.placed.number] = str(error)
            return False
        if done == size and lane.repeats_left:
            lane.repeats_left -= 1
            return self._post(lane, size, first=False)
        return done < size


class LinkOpener:
    def __init__(self, memory: Memory, values: Mapping[str, int], comm: MPI.Comm, timeout: float) -> None:
        self._memory = memory
        self._values = values
        self._timeout = timeout
        self._transports: dict[str, Transport] = {"mpi": MpiTransport(comm)}
        self._links: dict[int, NicLinks] = {}

    def open(self, layout: Layout) -> dict[int, NicLinks]:
        """For every round, this rank's ends, opened and not yet connected."""
        links = self._links
        for round_id, transfers in layout.rounds.items():
            links[round_id] = NicLinks(self._timeout)
            for placed in filter(lambda placed: placed.by_nic, transfers):
                for end in self._own_ends(placed):
                    links[round_id].open(placed, end, self._transport(placed.transfer.path))
        return links

    def close(self) -> None:
        """All that it has opened. It must come before their memory is given back."""
        while self._links:
            self._links.popitem()[1].close()
        for transport in self._transports.values():
            transport.forget_buffers()

    def _transport(self, path: str) -> Transport:
        if path not in self._transports:
            try:
                from tbtui.engine.verbs import VerbsTransport
            except (ImportError, OSError) as error:
                raise UsageError(f"Verbs cannot be loaded: {error}. Install rdma-core's libibverbs.") from None
            self._transports[path] = VerbsTransport(self._values, self._memory.backend.export_dmabuf)
        return self._transports[path]

    def _own_ends(self, placed: Placed) -> Iterable[End]:
        transfer, [src], [dst] = placed.transfer, placed.sources, placed.destinations
        for is_source, here, there, nic in ((True, src, dst, transfer.src_nic), (False, dst, src, transfer.dst_nic)):
            if buffer := self._memory.buffer(here, transfer.bytes):
                name, other_rank = nic and local_name(nic), there.arena.device.rank
                executes = is_source != transfer.reads
                yield End(buffer, name, transfer.sub_execs, is_source, executes, other_rank, placed.serial)


def _progress(lane: _Lane, now: int) -> Moved | None:
    """Measured from one chunk's end to another's, so that the chunks' size does not show in the rate."""
    done, at = lane.reported
    if lane.done > done:
        lane.reported = (lane.done, lane.moved_at)
        return Moved(lane.placed.number, lane.done - done, max(lane.moved_at - at, 1))
    return Moved(lane.placed.number, 0, now - at) if now - at > _STILL_NS else None
