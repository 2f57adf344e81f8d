"""The pair pattern: a copy between every two devices, one way and then both ways at once."""

from collections.abc import Iterable, Iterator
from typing import Literal

from tbtui.plan.limits import require_within_limits
from tbtui.plan.options import CPU_MEMORY_TYPES, MEMORY_TYPES
from tbtui.plan.patterns import Pattern
from tbtui.plan.rounds import RoundBuilder
from tbtui.plan.schedules import Pairs, across, every_pair, one_at_a_time, round_robin
from tbtui.plan.site import require_memory
from tbtui.record.events import Device, Round, Transfer

_WAYS = {0: (1, 2), 1: (1,), 2: (2,)}
_GPU_OPTIONS = ("GPU_MEM_TYPE", "NUM_GPU_DEVICES", "NUM_GPU_SE", "USE_GPU_DMA")
_CPU_OPTIONS = ("CPU_MEM_TYPE", "NUM_CPU_DEVICES", "NUM_CPU_SE")


class PairPattern(Pattern, frozen=True):
    # The NUMA nodes and the GPUs of one rank, or the GPUs of all ranks.
    among: Literal["host", "gpus"]
    # Two ways, a pair is the same in either order. Running it in both gives each cell a figure of its own.
    both_orders: bool = False

    @property
    def option_names(self) -> list[str]:
        own = _CPU_OPTIONS if self.among == "host" else ("PARALLEL_LVL",)
        return sorted([*own, *_GPU_OPTIONS, "OUTPUT_FORMAT", "P2P_MODE", "USE_REMOTE_READ"])

    @property
    def default_ranks(self) -> int | None:
        return 1 if self.among == "host" else None

    def rounds(self, build: RoundBuilder) -> Iterator[Round]:
        members = _host_devices(build) if self.among == "host" else build.site.all_gpus
        copies = _Copies(build, members, self.among == "host")
        self._expect(build, len(members))
        for ways in _WAYS[build.values["P2P_MODE"]]:
            schedule = _schedule(build, members)
            for pairs in schedule if ways == 1 else self._two_way(schedule):
                if transfers := [transfer for pair in pairs for transfer in copies.between(*pair, ways)]:
                    yield build.round(transfers, labels={"ways": ways})

    def _two_way(self, schedule: Iterable[Pairs[Device]]) -> Iterator[Pairs[Device]]:
        done: set[tuple[str, str]] = set()
        for pairs in schedule:
            yield [(src, dst) for src, dst in pairs if src is not dst and (dst.name, src.name) not in done]
            if not self.both_orders:
                done.update((src.name, dst.name) for src, dst in pairs)

    def _expect(self, build: RoundBuilder, count: int) -> None:
        pairs = {1: count**2, 2: count * (count - 1) // (1 if self.both_orders else 2)}
        ways = _WAYS[build.values["P2P_MODE"]]
        # In parallel a round has a pair for each rank at most, so there are no fewer rounds than this.
        at_once = len(build.site.ranks) if build.values.get("PARALLEL_LVL") else 1
        rounds = sum(pairs[way] for way in ways) // at_once
        require_within_limits(at_once * max(ways), rounds, sum(pairs[way] * way for way in ways))


class _Copies:
    def __init__(self, build: RoundBuilder, members: list[Device], with_cpus: bool) -> None:
        site, values = build.site, build.values
        self._build, self._with_cpus = build, with_cpus
        self._remote = values["USE_REMOTE_READ"]
        self._on_gpu = build.gpu_executor("USE_GPU_DMA", "NUM_GPU_SE")
        gpu_kind, cpu_kind = MEMORY_TYPES[values["GPU_MEM_TYPE"]], CPU_MEMORY_TYPES[values.get("CPU_MEM_TYPE", 0)]
        # Stand-ins take the place of GPUs, and must not seem to have their kinds of memory.
        require_memory(site.backend, gpu_kind)
        self._spots = {d.name: site.spot(d, cpu_kind if d.ordinal is None else gpu_kind) for d in members}

    def between(self, one: Device, other: Device, ways: int) -> list[Transfer]:
        """None unless each of the directions is possible."""
        directions = [(one, other), (other, one)][:ways]
        if self._with_cpus:
            for src, dst in directions:
                exe = dst if self._remote else src
                # Within a rank, an obstacle is a lack of hardware.
                if any(self._build.site.obstacle(exe, self._spots[end.name]) for end in (src, dst)):
                    return []
        return [self._copy(src, dst) for src, dst in directions]

    def _copy(self, src: Device, dst: Device) -> Transfer:
        build, exe = self._build, dst if self._remote else src
        if not build.site.path(src, dst):
            return build.by_nearest_nics(src, dst)
        on_cpu = self._with_cpus and exe.ordinal is None
        executor = ("CPU", build.values["NUM_CPU_SE"]) if on_cpu else self._on_gpu
        return build.direct([self._spots[src.name]], exe, [self._spots[dst.name]], *executor)


def _host_devices(build: RoundBuilder) -> list[Device]:
    site, rank = build.site, build.site.only_rank()
    if site.backend == "cpu":
        build.without_effect("on cpu, where NUM_GPU_DEVICES counts the stand-ins", "NUM_CPU_DEVICES")
        return site.gpus(rank)
    if not site.cpus(rank):
        build.without_effect("without NUMA nodes", "CPU_MEM_TYPE", "NUM_CPU_SE")
    return site.cpus(rank) + site.gpus(rank)


def _schedule(build: RoundBuilder, members: list[Device]) -> Iterator[Pairs[Device]]:
    if not build.values.get("PARALLEL_LVL"):
        return one_at_a_time([every_pair(members)])
    ranks = [build.site.gpus(rank) for rank in build.site.ranks]
    return across(ranks, round_robin(range(len(ranks))), list(one_at_a_time([every_pair(range(len(ranks[0])))])))


PATTERN = PairPattern
