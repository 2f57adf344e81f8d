"""The allreduce step: within each host, so that hosts can be compared, and then over all of them."""

from tbtui import hostlist
from tbtui.plan import collectives
from tbtui.plan.checking.networks import hosts_of
from tbtui.plan.rounds import RoundBuilder
from tbtui.plan.site import ASSUMED
from tbtui.record import steps
from tbtui.record.events import Device, Round

Groups = list[list[Device]]

_SIZE, _CPU_SIZE = 2**30, 8 * 2**20


def groupings(build: RoundBuilder) -> list[Groups]:
    """One for each round. Where there is none, the user is told why."""
    if not build.values["RUN_ALLREDUCE"]:
        return []
    devices = collectives.members(build)
    if why := _hindrance(build, devices):
        build.notice(f"The allreduce step is left out: {why}")
        return []
    ranks = ({rank.rank for rank in host} for host in hosts_of(build.site))
    hosts = [[device for device in devices if device.rank in own] for own in ranks]
    fullest = max(map(len, hosts))
    within = [host for host in hosts if len(host) == fullest]
    if fewer := [build.site.host(host[0].name) for host in hosts if 0 < len(host) < fullest]:
        build.notice(
            f"The allreduce within each host leaves out {hostlist.fold(fewer)}: "
            f"only hosts with {fullest} devices can be compared. The one over all hosts leaves none out."
        )
    return [within] * (fullest > 1) + [[devices]] * (len(hosts) > 1)


def allreduce(build: RoundBuilder, groups: Groups) -> Round:
    return collectives.collective_round(build, "allreduce", _size(build), groups, step=steps.ALLREDUCE)


def _hindrance(build: RoundBuilder, devices: list[Device]) -> str | None:
    site = build.site
    if len(devices) < 2:
        return f"it needs two {'ranks' if site.backend == 'cpu' else 'GPUs'} or more."
    if collectives.share_a_gpu(build):
        return "it needs a GPU for each device, and these are folded."
    library = collectives.LIBRARIES[site.backend].lower()
    for rank in site.ranks.values():
        if site.backend != "cpu" and rank.host != ASSUMED and library not in rank.versions:
            return f"on {rank.host}, {collectives.missing_library(site.backend)}"
    why = collectives.obstacle(build, "allreduce", _size(build), [devices])
    return why and f"{why}."


def _size(build: RoundBuilder) -> int:
    return build.size if build.size_is_given else _CPU_SIZE if build.site.backend == "cpu" else _SIZE
