"""The doctor's checks, on the ranks, so that they need no allocation of their own."""

from collections import defaultdict

from mpi4py import MPI
from msgspec.structs import asdict

from tbtui import __version__
from tbtui.plan.job import Job
from tbtui.record.events import Remark
from tbtui.worker.team import Team


def examine_hosts(world: Team, host: MPI.Intracomm, job: Job, hosts: list[str]) -> list[Remark]:
    """All ranks call it, and rank 0 gets the answer. What hosts have in common is one remark."""
    from tbtui.doctor.compare import compare
    from tbtui.doctor.findings import Finding, Request
    from tbtui.doctor.probe import examine

    backend = "auto" if job.finds_backend else job.backend
    request = Request(backend, job.nic_filter, job.nic_port, len(set(hosts)) > 1, job.share, job.timeout)
    own = world.attempt(lambda: world.meanwhile(lambda: examine(request)) if host.rank == 0 else None)
    answers = list(filter(None, world.exchange(own, only_to_leader=True)))
    found: dict[Finding, list[str]] = defaultdict(list)
    for answer in answers:
        for finding in answer.findings:
            found[finding].append(answer.rank.host)
    found |= {finding: [] for finding in compare(answers, __version__)}
    return [Remark(**asdict(finding), hosts=tuple(names)) for finding, names in found.items()]
