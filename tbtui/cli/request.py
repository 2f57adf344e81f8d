"""From the flags of `tbtui run` and the environment to a job."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tbtui.engine.detect import detect_backend
from tbtui.errors import UsageError, suggest
from tbtui.launch.placement import Placement, leave_job
from tbtui.plan import environment, patterns, sources, unheeded
from tbtui.plan import preset as presets
from tbtui.plan.checking import requirements
from tbtui.plan.choices import choose
from tbtui.plan.grammar.remarks import require_memories
from tbtui.plan.grammar.words import MEMORY
from tbtui.plan.job import Job
from tbtui.plan.options import CPU_MEMORY_TYPES, MEMORY_TYPES
from tbtui.plan.patterns.lines import LinesPattern
from tbtui.plan.site import BackendName, require_memory
from tbtui.plan.sparse.choice import matrix_of
from tbtui.protocol import launched_as
from tbtui.report import layouts
from tbtui.units import parse_size, plural
from tbtui.verdict import switches

_CPU_RANKS, _CPU_DEVICES = 2, 4
_COLLECTIVE_CPU_RANKS = 4
_GPU_SIZE, _CPU_SIZE = 256 * 2**20, 16 * 2**20
# Each with the flag that makes it a kind of host memory.
_MEMORY_OPTIONS = {
    "MEM_TYPE": "USE_CPU_MEM",
    "SRC_MEM_TYPE": "USE_CPU_SRC_MEM",
    "DST_MEM_TYPE": "USE_CPU_DST_MEM",
    "GPU_MEM_TYPE": "",
    "CPU_MEM_TYPE": "CPU_MEM_TYPE",
    "USE_FINE_GRAIN": "",
}


@dataclass(frozen=True)
class Request:
    what: str
    size: str | None
    assignments: tuple[str, ...]
    backend: BackendName | Literal["auto"]
    placement: Placement
    devices: int | None
    fold: bool
    headless: bool
    duration: float | None
    interval: float | None
    timeout: float
    record: Path | None
    force: bool
    dry_run: bool
    keep_going: bool
    # The test that follows `cmdline` and the size.
    words: tuple[str, ...] = ()
    check: bool = False
    baseline: Path | None = None
    switches: Path | None = None
    ring: Path | None = None

    @property
    def assumes_hardware(self) -> bool:
        return bool(self.dry_run and self.placement.ranks and self.devices and not launched_as())


def keep_to_host(request: Request) -> None:
    """If the preset asks for that. It must come before anything looks for a launcher."""
    # A pipe can be read only once.
    if request.what not in presets.bundled() and not os.path.isfile(request.what):  # noqa: PTH113
        return
    try:
        name, preset, _ = sources.find(request.what, request.words)
    except UsageError:
        # make_job() says so.
        return
    if patterns.load(preset.pattern).stays_on_host:
        leave_job()
        if request.placement.way == "queue" or (request.placement.rank_count or 1) > 1:
            raise UsageError(
                f"{name} checks one host, with one rank, and never calls Slurm. Start it on each host, as with "
                f"srun tbtui run {name}, or run acceptance."
            )


def make_job(request: Request, on_screen: bool) -> tuple[Job, list[str]]:
    """The job, and what the user should be told about it."""
    name, preset, path = sources.find(request.what, request.words)
    if preset.layout not in layouts.names():
        raise UsageError(
            f"{path} names the unknown layout {preset.layout!r}. {suggest(preset.layout, layouts.names())}"
        )
    pattern = patterns.load(preset.pattern)
    size = _size(preset.size if request.size is None else request.size, name, pattern)
    assignments, notices = unheeded.sort_out(name, preset.option_names, os.environ, request.assignments)
    choices, on_hip = (
        choose(preset.option_names, (preset.options or {}) | (more or {}), os.environ, assignments)
        for more in (None, preset.hip_options)
    )

    placement, backend = request.placement, request.backend
    local = placement.way == "local"
    if backend == "auto":
        # A login node's hardware says nothing of the cluster's. The ranks look for themselves.
        backend = detect_backend() if local and not request.assumes_hardware else "hip"
    on_cpu = backend == "cpu"
    if pattern.is_collective and request.fold:
        raise UsageError(f"{name} cannot run with --fold: RCCL and NCCL need a GPU for each device. Leave it out.")
    cpu_ranks, cpu_devices = (_COLLECTIVE_CPU_RANKS, 1) if pattern.is_collective else (_CPU_RANKS, _CPU_DEVICES)
    local_ranks = pattern.default_ranks or (cpu_ranks if on_cpu else 1)
    job = Job(
        command=["tbtui", *map(sources.as_utf8, environment.hide_in_command(sys.argv[1:]))],
        preset=name,
        pattern_fields=preset.pattern,
        layout=preset.layout,
        choices=choices,
        size=(_CPU_SIZE if on_cpu else _GPU_SIZE) if size is None else size,
        backend=backend,
        ranks=placement.rank_count or (local_ranks if local else None),
        devices=request.devices or (cpu_devices if on_cpu else None),
        fold=request.fold,
        on_screen=on_screen,
        duration=request.duration,
        interval=request.interval,
        timeout=request.timeout,
        finds_backend=request.backend == "auto" and not local,
        # A check reports an unfit host, and goes on with the others.
        keep_going=request.keep_going or pattern.adaptive,
        share=placement.share,
        size_is_given=request.size is not None,
        dry_run=request.dry_run,
        hip_choices={name: choice for name, choice in on_hip.items() if choice != choices[name]},
        checks=preset.checks or request.check,
        switches=switches.load(request.switches) if request.switches and pattern.adaptive else {},
        required=requirements.of(choices),
        matrix=matrix_of(choices),
    )
    _require_memories(job, pattern)

    notices += unheeded.by_back_end(job)
    if on_cpu and request.backend == "auto":
        shape = f"{plural(job.ranks or 0, 'rank')} of {plural(job.devices or 0, 'CPU device')}"
        notices.insert(0, f"No GPU was found, so this runs on {shape}.")
    return job, notices


def _size(text: str | None, what: str, pattern: patterns.Pattern) -> int | None:
    if text is None:
        return 0 if pattern.is_collective else None
    try:
        size = parse_size(text, or_zero=True)
    except UsageError as error:
        raise UsageError(f"{error}{f' After {what}, the size comes first.' * (what == sources.CMDLINE)}") from None
    if not size and not pattern.is_collective and not isinstance(pattern, LinesPattern):
        raise UsageError(f"The size 0 sweeps a config or cmdline, but not the preset {what}. Give a size, like 256M.")
    return size


def _require_memories(job: Job, pattern: patterns.Pattern) -> None:
    """Where the ranks have yet to find their back end, it stands as hip, which has every kind."""
    if isinstance(pattern, LinesPattern):
        require_memories(pattern.config, job.backend)
    kinds: list[str] = []
    for name, on_host in _MEMORY_OPTIONS.items():
        if number := job.number(name):
            kinds += (CPU_MEMORY_TYPES if job.number(on_host) else MEMORY_TYPES)[number : number + 1]
    for name in {"SWEEP_SRC", "SWEEP_DST"} & job.choices.keys():
        kinds += [MEMORY[letter] for letter in str(job.choices[name].value) if letter in MEMORY]
    for kind in sorted(kinds):
        require_memory(job.backend, kind)
