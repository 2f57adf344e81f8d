"""A job is what the user asked for. With the devices at hand it becomes a plan."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from tbtui.errors import UsageError
from tbtui.plan import patterns
from tbtui.plan.choices import Choice, Values
from tbtui.plan.limits import require_within_limits
from tbtui.plan.options import OPTIONS
from tbtui.plan.rounds import Results, RoundBuilder
from tbtui.plan.site import ASSUMED, BackendName, Site
from tbtui.plan.sparse.shape import Shape
from tbtui.record.events import Device, Nic, Rank, Required, Round, Setting

# So that a forgotten window does not keep a cluster loaded.
SCREEN_SECONDS = 600
# Of an endless plan.
DRY_RUN_ROUNDS = 1000
_MOST_DEVICES = 1_000_000
_ASSUMED_NUMA_NODES = 2


class Job(Struct, frozen=True):
    command: list[str]
    preset: str
    pattern_fields: dict[str, Any]
    layout: str
    choices: dict[str, Choice]
    # 0 sweeps a config over the sizes.
    size: int
    backend: BackendName
    # None if only the launcher knows.
    ranks: int | None
    devices: int | None = None
    fold: bool = False
    on_screen: bool = False
    duration: float | None = None
    interval: float | None = None
    timeout: float = 60
    # The ranks look for GPUs and put theirs in place of `backend`.
    finds_backend: bool = False
    keep_going: bool = False
    share: bool = False
    size_is_given: bool = False
    dry_run: bool = False
    # They take the place of `choices` on that back end.
    hip_choices: dict[str, Choice] = {}
    # The verdict is the status.
    checks: bool = False
    # By host. They take the place of what Slurm says.
    switches: dict[str, str] = {}
    required: Required | None = None
    phase: int = 0
    # Of SPARSE_MATRIX, as the front end has found it.
    matrix: Shape | None = None

    def number(self, name: str) -> int | None:
        value = self.choices[name].value if name in self.choices else None
        return value if isinstance(value, int) else None

    @property
    def pattern(self) -> patterns.Pattern:
        return patterns.load(self.pattern_fields)

    @property
    def nic_filter(self) -> str:
        return str(self.choices["TB_NIC_FILTER"].value)

    @property
    def nic_port(self) -> int:
        return self.number("IB_PORT_NUMBER") or 1


class Plan(NamedTuple):
    values: Values
    settings: list[Setting]
    rounds: list[Round]
    duration: float | None
    results: Results
    # The rest of an endless plan, and how many rounds that has in all, if it is known.
    later: Iterator[Round] | None = None
    most_rounds: int | None = None
    notices: tuple[str, ...] = ()


def make_plan(job: Job, ranks: list[Rank]) -> Plan:
    ranks, pattern = [rank for rank in ranks if not rank.left_out], job.pattern
    choices = job.choices | (job.hip_choices if job.backend == "hip" else {})
    duration = None if pattern.adaptive else job.duration
    if choices["NUM_ITERATIONS"].source == "default" and (job.on_screen or duration) and not pattern.adaptive:
        if not pattern.endless:
            choices["NUM_ITERATIONS"] = Choice(0, "--duration" if duration else "screen")
        duration = duration or SCREEN_SECONDS

    values = Values({name: choice.value for name, choice in choices.items()})
    _require_present(values, "NUM_GPU_DEVICES", min(len(rank.devices) for rank in ranks))
    if "NUM_CPU_DEVICES" in choices:
        _require_present(values, "NUM_CPU_DEVICES", min(len(rank.cpus or rank.devices) for rank in ranks))
    given = {name for name, choice in choices.items() if choice.source in ("--set", "environment")}
    build = RoundBuilder(Site(ranks, job.backend, values), values, job.size, job.size_is_given, given)
    build.duration, build.phase, build.matrix = job.duration, job.phase, job.matrix
    coming = pattern.rounds(build)
    listed = DRY_RUN_ROUNDS if job.dry_run else 1
    rounds = list(itertools.islice(coming, listed) if pattern.endless else _within_limits(coming))
    if not rounds:
        raise UsageError(f"With these devices and options, {job.preset} has nothing to run.")

    by_verbs = any(transfer.path == "verbs" for round_ in rounds for transfer in round_.transfers)
    settings = [
        Setting(name, values.listed(name), choice.source, _meaning(name, job), OPTIONS[name].common)
        for name, choice in choices.items()
        if not OPTIONS[name].quiet or choice.source != "default" or (by_verbs and OPTIONS[name].for_clusters)
    ]
    later = coming if pattern.endless else None
    return Plan(values, settings, rounds, duration, build.results, later, build.most_rounds, tuple(build.notices))


def assumed_ranks(job: Job, devices: int) -> list[Rank]:
    """One pod of like hosts, to plan for without starting anything: two NUMA nodes, and a NIC for each GPU."""
    if (job.ranks or 1) * devices > _MOST_DEVICES:
        raise UsageError(f"A plan can hold {_MOST_DEVICES:,} devices at most. Lower --ranks or --devices.")
    return [_assumed_rank(job.backend, rank, devices) for rank in range(job.ranks or 1)]


def device_name(backend: BackendName, rank: int, index: int) -> str:
    return f"R{rank}:{'C' if backend == 'cpu' else 'G'}{index}"


def _assumed_rank(backend: BackendName, rank: int, count: int) -> Rank:
    names = [device_name(backend, rank, index) for index in range(count)]
    if backend == "cpu":
        return Rank(rank, ASSUMED, [Device(name, rank, index, ASSUMED) for index, name in enumerate(names)])
    nics = [Nic(f"R{rank}:nic{index}", "ACTIVE", devices=(name,)) for index, name in enumerate(names)]
    gpus = [
        Device(
            name,
            rank,
            index,
            ASSUMED,
            ordinal=rank * count + index,
            nics=(nics[index].name,),
            numa=index * _ASSUMED_NUMA_NODES // count,
            large_bar=backend == "hip",
        )
        for index, name in enumerate(names)
    ]
    cpus = [Device(device_name("cpu", rank, n), rank, n, ASSUMED, numa=n) for n in range(_ASSUMED_NUMA_NODES)]
    return Rank(rank, ASSUMED, gpus, nics=nics, versions={"ibverbs": ASSUMED}, cpus=cpus)


def _require_present(values: Values, name: str, present: int) -> None:
    if values.setdefault(name, present) > present:
        raise UsageError(f"{name} is {values[name]}, but a rank has {present}. Use at most {present}.")


def _within_limits(rounds: Iterator[Round]) -> Iterator[Round]:
    """For what a pattern could not count beforehand."""
    total = 0
    for count, round_ in enumerate(rounds, 1):
        total += len(round_.transfers)
        require_within_limits(len(round_.transfers), count, total)
        yield round_


def _meaning(name: str, job: Job) -> str:
    if job.backend == "cpu" and OPTIONS[name].gpu_only:
        return "No effect on cpu" + ", where one thread copies each transfer" * (not job.pattern.is_collective)
    return OPTIONS[name].help
