"""Before a plan can be made: what each rank has, and which ranks are fit to run."""

import os
import socket
from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from mpi4py import MPI
from msgspec.structs import replace

from tbtui import hostlist
from tbtui.engine.backend import Backend
from tbtui.engine.cpu import CpuBackend
from tbtui.engine.detect import detect_backend
from tbtui.engine.select import open_backend
from tbtui.errors import UsageError
from tbtui.hardware import inventory
from tbtui.hardware.switch import leaf_switch
from tbtui.hardware.usage import gpu_users
from tbtui.plan import environment
from tbtui.plan.fitness import sort_out
from tbtui.plan.job import Job
from tbtui.record.events import Rank
from tbtui.worker.team import Team


class Survey(NamedTuple):
    job: Job
    backend: Backend
    ranks: list[Rank]
    notices: list[str]
    # By PCI address: who used this host's GPUs before the ranks did.
    users: Mapping[str, list[int]] = MappingProxyType({})


def survey(world: Team, host: MPI.Intracomm, job: Job) -> Survey:
    """Every rank gets the same answer, or raises the same UsageError."""
    job = _settle_backend(world, job)
    users = {} if job.share or job.backend == "cpu" else gpu_users(job.backend)
    # Our own ranks are users too as soon as they open a GPU, and in a container their pids would not tell.
    world.barrier()

    number, problem = world.comm.rank, None
    try:
        backend = open_backend(job, number, host)
    except UsageError as error:
        backend, problem = CpuBackend(number, 0, host), str(error)
    sdma_off = job.backend == "hip" and os.environ.get("HSA_ENABLE_SDMA") == "0"
    rank = Rank(number, socket.gethostname(), backend.devices, os.getpid(), environment.masks(), sdma_off=sdma_off)
    rank = replace(rank, switch=leaf_switch(os.environ), variables=environment.of_libraries())
    rank = world.attempt(lambda: inventory.describe(rank, job.backend, job.nic_filter, job.nic_port))
    if rank.nics:
        rank = replace(rank, versions=rank.versions | _verbs_version())
    if job.backend != "cpu" and not problem and job.pattern.needs_collectives:
        from tbtui.engine.collective.by_nccl import versions

        rank = replace(rank, versions=rank.versions | versions(job.backend))
    rank = replace(rank, left_out=problem or _busy(rank, users or {}, job.number("NUM_GPU_DEVICES")))

    ranks, sizes, unknown = zip(*world.exchange((rank, host.size, users is None)), strict=True)
    _require_distinct_names(ranks, sizes)
    notices = ["Whether other jobs use the GPUs could not be read: tbtui doctor says what is missing."] * any(unknown)
    return Survey(job, backend, _fit(job, ranks), notices, users or {})


def survey_again(world: Team, first: Survey, job: Job) -> Survey:
    """For a later phase, which may want more GPUs, or like NICs."""
    own = first.ranks[world.comm.rank]
    problems = world.exchange(own.left_out or _busy(own, first.users, job.number("NUM_GPU_DEVICES")))
    ranks = [replace(rank, left_out=problem) for rank, problem in zip(first.ranks, problems, strict=True)]
    return first._replace(job=job, ranks=_fit(job, ranks))


def _fit(job: Job, ranks: Sequence[Rank]) -> list[Rank]:
    if job.switches:
        known = hostlist.match((rank.host for rank in ranks), job.switches)
        ranks = [replace(rank, switch=job.switches.get(known.get(rank.host, ""))) for rank in ranks]
    return sort_out(job, list(ranks))


def _settle_backend(world: Team, job: Job) -> Job:
    if not job.finds_backend:
        return job
    found = [backend for backend in world.exchange(detect_backend()) if backend != "cpu"]
    if not found:
        raise UsageError(
            "No host has a GPU. Ask Slurm for them with --gpus-per-node, or pass --backend cpu to run on CPU stand-ins."
        )
    return replace(job, backend=max(sorted(set(found)), key=found.count))


def _verbs_version() -> dict[str, str]:
    from importlib import metadata

    try:
        return {"ibverbs": metadata.version("ibverbs")}
    except metadata.PackageNotFoundError:
        return {}


def _busy(rank: Rank, users: Mapping[str, list[int]], wanted: int | None) -> str | None:
    for device in rank.devices[:wanted]:
        if pids := users.get(device.pci or ""):
            return (
                f"{device.name} ({device.pci}) is in use by process {', '.join(map(str, pids[:4]))}, which would "
                "spoil the figures and be slowed down. Wait for it, or add --share."
            )
    return None


def _require_distinct_names(ranks: tuple[Rank, ...], neighbours: tuple[int, ...]) -> None:
    named = Counter(rank.host for rank in ranks)
    for rank, count in zip(ranks, neighbours, strict=True):
        if named[rank.host] != count:
            raise UsageError(f"Several hosts or containers are all named {rank.host}. Give each its own name.")
