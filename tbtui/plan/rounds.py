"""Builds transfers and rounds, whatever their pattern. Each hop takes the best path that exists."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from typing import TYPE_CHECKING

from tbtui.errors import UsageError
from tbtui.plan.choices import Values
from tbtui.plan.limits import MOST_THREADS, require_few_threads, require_within_limits
from tbtui.plan.site import Site
from tbtui.plan.sparse.shape import Shape
from tbtui.record.events import NO_MEMORY, Device, Operation, Ring, Round, Series, Spot, Transfer, Tuning
from tbtui.record.executors import EXECUTORS
from tbtui.record.routes import PLAIN_MEMORY

if TYPE_CHECKING:
    from tbtui.record.run import Run

# A transfer is named after the longest way that it takes.
_PATHS = ("local", "host", "peer", "shm", "ipc", "fabric")
_FLAG_BYTES = 4
# The kernel counts them in 32 bits.
_MOST_LAPS = 2**31


class Results:
    """The run so far, which rank 0 renews before it asks for a round. Where nothing runs, there is none."""

    run: "Run | None" = None


class RoundBuilder:
    def __init__(
        self, site: Site, values: Values, size: int, size_is_given: bool = False, given: Container[str] = ()
    ) -> None:
        self.site = site
        self.values = values
        self.size = size
        self.size_is_given = size_is_given
        # Of an endless pattern, if its options set a limit.
        self.most_rounds: int | None = None
        # What the user should be told about the plan.
        self.notices: list[str] = []
        # The variables that the user has set.
        self.given = given
        self.results = Results()
        # Of --duration, for a pattern that decides by itself what takes that long.
        self.duration: float | None = None
        self.phase = 0
        self.matrix: Shape | None = None
        self._rounds = 0

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)

    def without_effect(self, when: str, *names: str) -> None:
        """Reports those of the variables that the user has set."""
        for name in names:
            if name in self.given:
                self.notice(f"{name} is set, but has no effect {when}.")

    def expect(self, in_round: int, rounds: int = 1) -> None:
        """Refuses a plan that is too large, before it is expanded."""
        require_within_limits(in_round, rounds, in_round * rounds)

    def direct(
        self,
        sources: Sequence[Spot],
        exe: Device,
        destinations: Sequence[Spot],
        executor: str,
        sub_execs: int,
        size: int | None = None,
        ring: int | None = None,
        laps: int = 0,
        partner: int | None = None,
    ) -> Transfer:
        """By one of EXECUTORS. Without sub-executors it gets one a CU. A stand-in does it all with threads."""
        if not sources and not destinations:
            raise UsageError("A transfer needs a source or a destination.")
        if EXECUTORS[executor].only_copies and (len(sources) != 1 or not destinations):
            raise UsageError(f"A {executor} transfer has one source and at least one destination. Use GFX.")
        path = 0
        for spot in (*sources, *destinations):
            if obstacle := self.site.obstacle(exe, spot):
                raise UsageError(obstacle)
            path = max(path, _PATHS.index(self.site.path(exe, self.site.devices[spot.device]) or ""))
        src, dst = (ends[0] if ends else Spot(exe.name, NO_MEMORY) for ends in (sources, destinations))
        return Transfer(
            src.device,
            dst.device,
            exe.name,
            "CPU" if exe.ordinal is None else executor,
            (sub_execs or exe.compute_units or 0) if EXECUTORS[executor].has_sub_execs else 1,
            size or self.size,
            src.memory,
            dst.memory,
            _PATHS[path],
            ring,
            more_src=tuple(sources[1:]),
            more_dst=tuple(destinations[1:]),
            laps=laps,
            partner=partner,
        )

    def by_nic(
        self,
        src: Spot,
        dst: Spot,
        nics: tuple[str | None, str | None],
        queue_pairs: int,
        reads: bool,
        size: int | None = None,
        ring: int | None = None,
    ) -> Transfer:
        """By verbs between the source's NIC and the destination's, or by MPI where either is missing."""
        ends, size = (src.device, dst.device, (dst if reads else src).device, "NIC"), size or self.size
        if not (all(nics) and all(self.site.has_verbs(self.site.devices[end.device].rank) for end in (src, dst))):
            return Transfer(*ends, 1, size, PLAIN_MEMORY, PLAIN_MEMORY, "mpi", ring, reads=reads)
        if "managed" in (src.memory, dst.memory):
            raise UsageError("Managed memory (type 3) cannot be registered with a NIC. Use memory type 0.")
        return Transfer(*ends, queue_pairs or 1, size, src.memory, dst.memory, "verbs", ring, *nics, reads=reads)

    def by_nearest_nics(self, src: Device, dst: Device, ring: int | None = None) -> Transfer:
        """With MEM_TYPE or GPU_MEM_TYPE, NUM_QUEUE_PAIRS and USE_REMOTE_READ."""
        site, values = self.site, self.values
        kind = values.get("MEM_TYPE", values.get("GPU_MEM_TYPE", 0))
        source, destination = site.spot(src, kind), site.spot(dst, kind)
        nics, reads = (site.nearest_nic(src), site.nearest_nic(dst)), bool(values.get("USE_REMOTE_READ"))
        return self.by_nic(source, destination, nics, values.get("NUM_QUEUE_PAIRS", 1), reads, ring=ring)

    def ping_pong(self, first: tuple[Device, Spot], second: tuple[Device, Spot], laps: int, at: int) -> list[Transfer]:
        """Each side is a GPU and the flag that it writes. The first serves, and has position `at` in its round."""
        (one, _), (other, _) = sides = first, second
        if one.ordinal is None or other.ordinal is None:
            raise UsageError("Latency is measured between GPU kernels. On cpu it would be that of Python's threads.")
        if laps * self.values.get("NUM_SUBITERATIONS", 1) > _MOST_LAPS:
            raise UsageError(f"An iteration may have {_MOST_LAPS:,} laps at most. Lower NUM_SUBITERATIONS.")
        for exe, (_, polled) in ((one, second), (other, first)):
            if obstacle := self.site.obstacle(exe, polled):
                raise UsageError(obstacle)
        if self.site.take_turns(one, other):
            raise UsageError(f"{one.name} and {other.name} take turns on one GPU, so they have no latency to measure.")
        return [
            self.direct([], exe, [flag], "GFX", 1, _FLAG_BYTES, laps=laps, partner=at + 1 - side)
            for side, (exe, flag) in enumerate(sides)
        ]

    def gpu_executor(self, dma_option: str, blocks_option: str) -> tuple[str, int]:
        """The executor and its sub-executors, as those options have them. A stand-in gets one thread."""
        if self.site.backend == "cpu":
            return "GFX", 1
        if by_dma := self.values.get(dma_option):
            self.without_effect(f"with {dma_option}=1", blocks_option)
        return "DMA" if by_dma else "GFX", self.values[blocks_option]

    def hop(self, src: Device, dst: Device, ring: int | None = None) -> list[Transfer]:
        """A direct transfer where the two can map each other, and one by NIC where not or if asked for."""
        site, values, direct = self.site, self.values, []
        if site.path(src, dst):
            source, destination = (site.spot(device, values["MEM_TYPE"]) for device in (src, dst))
            exe = dst if values["USE_REMOTE_READ"] else src
            executor = self.gpu_executor("USE_DMA_EXEC", "NUM_SUB_EXEC")
            direct = [self.direct([source], exe, [destination], *executor, ring=ring)]
        if direct and not values["NUM_QUEUE_PAIRS"]:
            return direct
        return direct + self.crossing([self.by_nearest_nics(src, dst, ring)])

    def crossing(self, by_nic: list[Transfer]) -> list[Transfer]:
        """Within a host MPI crosses no NIC, and its figure must not stand among those of transfers that do."""
        site = self.site
        if not site.several_hosts:
            return by_nic
        kept = [t for t in by_nic if t.path != "mpi" or site.host(t.src) != site.host(t.dst)]
        if len(kept) < len(by_nic):
            self.notice("NIC transfers within a host are left out: without verbs they would cross no NIC.")
        return kept

    def round(
        self,
        transfers: list[Transfer],
        rings: Sequence[Ring] = (),
        labels: Mapping[str, int | str] | None = None,
        tuning: Tuning | None = None,
        notes: Sequence[str] = (),
    ) -> Round:
        """`labels` are its place in the preset's tables, and `tuning` overrides the GFX variables."""
        series = [
            Series("latency" if transfer.laps else "bandwidth", "ns", transfer=number)
            for number, transfer in enumerate(transfers)
            if transfer.partner is None or number < transfer.partner
        ]
        if any(not transfer.laps for transfer in transfers):
            series.append(Series("aggregate", "ns"))
        if len(transfers) > 1 or transfers[0].sub_execs > MOST_THREADS:
            self._require_few_threads(transfers)
            series += self._overlaps(transfers) + _executors(transfers)
        self._rounds += 1
        return Round(
            self._rounds - 1, self.phase, transfers, series, list(rings), dict(labels or {}), tuning, list(notes)
        )

    def round_of_operations(self, operations: list[Operation], labels: Mapping[str, int | str]) -> Round:
        """They are of one kind, and run at the same time."""
        series = [Series("operation", "ns", operation=number) for number in range(len(operations))]
        self._rounds += 1
        return Round(self._rounds - 1, self.phase, [], series, labels=dict(labels), operations=operations)

    def _require_few_threads(self, transfers: list[Transfer]) -> None:
        threads: Counter[int] = Counter()
        for transfer in transfers:
            if transfer.executor == "CPU":
                threads[self.site.devices[transfer.exe].rank] += transfer.sub_execs
        require_few_threads(max(threads.values(), default=0))

    def _overlaps(self, transfers: list[Transfer]) -> list[Series]:
        """For a device of each GPU (and of each rank's CPUs) that runs several of the transfers on one clock."""
        first: dict[tuple[int, int | None], str] = {}
        executors = (self.site.devices[transfer.exe] for transfer in transfers if transfer.shares_a_clock)
        uses = Counter(first.setdefault((exe.rank, exe.ordinal), exe.name) for exe in executors)
        return [Series("overlap", "ppm", device=name) for name, count in uses.items() if count > 1]


def _executors(transfers: list[Transfer]) -> list[Series]:
    """For each executor with several transfers. With one, its time is that transfer's."""
    first: dict[tuple[str, str], int] = {}
    uses = Counter(first.setdefault(t.engine, number) for number, t in enumerate(transfers) if not t.laps)
    return [Series("executor", "ns", transfer=number) for number, count in uses.items() if count > 1]
