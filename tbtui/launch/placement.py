"""Where the ranks run, and the command that starts them there."""

import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tbtui.errors import UsageError
from tbtui.extras import NO_MPI
from tbtui.launch.mpi import Family, Mpi, installations
from tbtui.protocol import launched_as

Way = Literal["local", "hosts", "launcher", "queue", "allocation", "launched"]

_MOST_LOCAL_RANKS = 256
# Open MPI 4 and 5 would pin each rank to one core, and refuse more ranks than cores. MPICH ignores these.
_OPEN_MPI_DEFAULTS = {
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
_SLURM_PLUGINS: dict[Family, str] = {"mpich": "pmi2", "openmpi": "pmix"}
_WORKER_VARIABLES = re.compile(
    r"MPI4PY_|NCCL_|RCCL_|HSA_|UCX_|TB_|GPU_MAX_HW_QUEUES$|LD_LIBRARY_PATH$|PATH$|\w+_VISIBLE_DEVICES$"
)
# srun would take these from a batch job, and give a rank one task's share of its host, or alter its output.
_STEP_SHAPE = re.compile(
    r"(SLURM|SRUN)_((CPUS|GPUS|TRES)_PER_TASK|CPUS_PER_GPU|(GPU|TRES)_BIND|NTASKS\w*|NPROCS|EXACT|EXCLUSIVE"
    r"|EXPORT_ENV|LABELIO|STD(OUT|ERR)MODE|OUTPUT|ERROR)"
)
# By these, this process and every MPI library know that they are in a job.
_JOB_VARIABLES = re.compile(r"SLURM|PMIX?_|OMPI_COMM_WORLD_|OMPI_MCA_(orte|ess|pmix)|MPI_LOCAL")


def leave_job() -> None:
    """From here on this process is on its own. Left in a Slurm job, mpiexec would call srun."""
    for name in list(filter(_JOB_VARIABLES.match, os.environ)):
        del os.environ[name]


class Command(NamedTuple):
    argv: list[str]
    environment: dict[str, str]


@dataclass(frozen=True)
class Placement:
    """The launch flags."""

    ranks: int | None = None
    hosts: str | None = None
    launcher: str | None = None
    worker_command: str | None = None
    nodes: int | None = None
    partition: str | None = None
    account: str | None = None
    time: str | None = None
    nodelist: str | None = None
    exclude: str | None = None
    gpus_per_node: str | None = None
    mpi: str | None = None
    share: bool = False

    @property
    def way(self) -> Way:
        asked = {"--hosts": self.hosts, "--launcher": self.launcher, "--nodes": self.nodes or self.nodelist}
        if len(given := [flag for flag, value in asked.items() if value]) > 1:
            raise UsageError(f"{' and '.join(given)} each choose how the ranks start. Give one of them.")
        if launched_as():
            if given:
                raise UsageError(f"srun or mpirun has started this process already. Leave out {given[0]}, or them.")
            way: Way = "launched"
        elif self.hosts or self.launcher:
            way = "hosts" if self.hosts else "launcher"
        elif "SLURM_JOB_ID" in os.environ:
            way = "allocation"
        else:
            way = "queue" if given else "local"
        if way != "queue" and (self.partition or self.account or self.time):
            raise UsageError("--partition, --account and --time are for a new Slurm job. Add --nodes, outside any job.")
        if way not in ("queue", "allocation") and (self.exclude or self.gpus_per_node or self.mpi):
            raise UsageError("--exclude, --gpus-per-node and --mpi are for Slurm. Add --nodes.")
        return way

    @property
    def host_names(self) -> list[str]:
        names = list(dict.fromkeys(re.findall(r"[^,\s]+", self.hosts or "")))
        if bad := [name for name in names if not re.fullmatch(r"\w[\w.-]*", name)]:
            raise UsageError(f"{bad[0]!r} is no host name. Write --hosts like node01,node02.")
        return names

    @property
    def rank_count(self) -> int | None:
        """None if only the launcher knows."""
        if launched := launched_as():
            return launched[1]
        return self.ranks or self._host_count

    def python(self) -> list[str]:
        try:
            return shlex.split(self.worker_command or "") or [sys.executable]
        except ValueError as error:
            raise UsageError(f"--worker-command cannot be split into words: {error}. Check its quotes.") from None

    def command(self, arguments: list[str], ranks: int | None, needs_mpi: bool = True) -> Command:
        """Runs the ranks' Python with these arguments. No shell sees any word but those of --launcher."""
        way, hosts = self.way, self._host_count
        if ranks and hosts and ranks % hosts:
            raise UsageError(f"{ranks} ranks cannot be shared evenly among {hosts} hosts. Change --ranks.")
        # MPICH's mpiexec may lose the message that says so.
        if way == "local" and not shutil.which(program := self.python()[0]):
            raise UsageError(f"--worker-command names {program}, which is no program on this host. Check its path.")
        mpi = self._find_mpi(way)
        if by_srun := way in ("queue", "allocation"):
            launcher = self._srun(way, ranks, mpi, needs_mpi)
        elif way == "launcher":
            launcher = ["sh", "-c", f'{(self.launcher or "").strip()} "$@"', "sh"]
        elif way == "launched" or (way == "local" and not needs_mpi):
            launcher = []
        else:
            launcher = self._mpiexec(mpi, ranks or 1)
        # Another Python may have any MPI, unless it must suit our mpiexec.
        pairs = needs_mpi and (not self.worker_command or way in ("local", "hosts"))
        library = mpi.environment() if mpi and pairs else {}
        passed = {name: text for name, text in os.environ.items() if not (by_srun and _STEP_SHAPE.fullmatch(name))}
        return Command([*launcher, *self.python(), *arguments], _OPEN_MPI_DEFAULTS | library | passed)

    @property
    def _host_count(self) -> int | None:
        if self.hosts:
            return len(self.host_names)
        if self.way == "allocation" and not (self.nodes or self.nodelist or self.exclude):
            return int(os.environ.get("SLURM_JOB_NUM_NODES") or 0) or None
        return self.nodes

    def _find_mpi(self, way: Way) -> Mpi | None:
        found = list(installations(site_first=way != "local"))
        family = None
        if way == "launched":
            open_mpi = "OMPI_COMM_WORLD_RANK" in os.environ or "PMIX_RANK" in os.environ
            family = "openmpi" if open_mpi else "mpich"
        elif way == "launcher":
            program = shutil.which((self.launcher or "").split()[0]) or ""
            if re.match(r"mpiexec|mpirun", os.path.basename(program)):  # noqa: PTH119
                family = Mpi(program, own=False).family
            elif plugin := re.search(r"--mpi[= ](pmi2|pmix)", self.launcher or ""):
                family = "openmpi" if plugin[1] == "pmix" else "mpich"
        elif self.mpi:
            family = next((name for name, plugin in _SLURM_PLUGINS.items() if self.mpi.startswith(plugin)), None)
        return next((mpi for mpi in found if family and mpi.family == family), found[0] if found else None)

    def _mpiexec(self, mpi: Mpi | None, ranks: int) -> list[str]:
        if mpi is None:
            raise UsageError(f"No MPI was found: mpiexec is not on PATH. {NO_MPI}")
        hosts = self.host_names
        if ranks > _MOST_LOCAL_RANKS * max(len(hosts), 1):
            raise UsageError(f"One host can run {_MOST_LOCAL_RANKS} ranks at most. Lower --ranks.")
        words = [mpi.mpiexec, "-n", str(ranks)]
        if hosts:
            slots = ",".join(f"{host}:{ranks // len(hosts)}" for host in hosts)
            if mpi.family == "openmpi":
                # MPICH passes the environment on by itself.
                passed = {*mpi.environment(), *filter(_WORKER_VARIABLES.match, os.environ)}
                words += ["--host", slots, *(word for name in sorted(passed) for word in ("-x", name))]
            else:
                words += ["-hosts", slots]
        return words

    def _srun(self, way: Way, ranks: int | None, mpi: Mpi | None, needs_mpi: bool) -> list[str]:
        if not shutil.which("srun"):
            raise UsageError("srun is not on PATH, so Slurm cannot be used. Load it, or give --hosts or --launcher.")
        hosts = self._host_count
        if ranks and not hosts:
            raise UsageError("With --nodelist or --exclude, --ranks needs --nodes as well.")
        plugin = (self.mpi or (mpi and _SLURM_PLUGINS[mpi.family])) if needs_mpi else "none"
        per_host, exclusive = ranks // hosts if ranks and hosts else 1, way == "queue" and not self.share
        # --exclusive implies --exact, which gives a task one core if tasks are counted. Uncounted, a node gets one.
        tasks = {} if exclusive and per_host == 1 else {"ntasks": ranks or hosts, "ntasks-per-node": per_host}
        options = {
            "nodes": hosts,
            **tasks,
            "mpi": plugin,
            "partition": self.partition,
            "account": self.account,
            "time": self.time,
            "nodelist": self.nodelist,
            "exclude": self.exclude,
            "gpus-per-node": self.gpus_per_node,
        }
        # Beside a running step, such as an interactive shell, a second one would wait in silence.
        own = ["--overlap", "--whole"] if way == "allocation" else ["--exclusive"] * exclusive
        fixed = ["--job-name=tbtui", "--cpu-bind=none", "--unbuffered", "--input=0", "--kill-on-bad-exit=1"]
        return ["srun", *fixed, *own, *(f"--{name}={value}" for name, value in options.items() if value)]
