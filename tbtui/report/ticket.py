"""How locate, healthcheck and acceptance end: a list for a ticket, and the hosts as Slurm takes them."""

from collections.abc import Iterator

import numpy as np

from tbtui import hostlist
from tbtui.record.run import Run
from tbtui.report import verdict_words
from tbtui.verdict.findings import Suspect, Verdict

_LISTED = 20


def conclusion(run: Run, verdict: Verdict) -> Iterator[str]:
    # With suspects, the verdict's own text has said it.
    yield from () if verdict.suspects else verdict_words.scope(verdict)
    yield ""
    if verdict.suspects:
        yield f"For a ticket (tbtui {run.header.preset}, {run.header.started}):"
        for suspect in verdict.suspects[:_LISTED]:
            yield f"- {verdict_words.claim(run, suspect)}.{''.join(identities(run, suspect))}"
        yield from [f"- And {len(verdict.suspects) - _LISTED:,} more."] * (len(verdict.suspects) > _LISTED)
        yield ""
    yield from host_lines(run, verdict)
    yield ""


def host_lines(run: Run, verdict: Verdict) -> list[str]:
    return [
        f"{state.title()} hosts: {hostlist.fold(hosts) or 'none'}"
        for state, hosts in hosts_by_state(run, verdict).items()
        if hosts or state != "undecided"
    ]


def hosts_by_state(run: Run, verdict: Verdict) -> dict[str, set[str]]:
    suspect = {host for suspect in verdict.suspects for host in suspect.hosts}
    healthy = _vouched_for(run, verdict) - suspect
    undecided = {rank.host for rank in run.header.ranks} - suspect - healthy
    return {"healthy": healthy, "suspect": suspect, "undecided": undecided}


def _vouched_for(run: Run, verdict: Verdict) -> set[str]:
    """Hosts that were judged, in a run that leaves nothing in doubt but those which it left out."""
    if verdict.so_far or len(verdict.doubts) > sum(bool(rank.left_out) for rank in run.header.ranks):
        return set()
    if verdict.outcome == "pass" and run.header.setting("SUSPECTS") in (None, "unset"):
        return {rank.host for rank in run.header.ranks}
    judged = (flow.transfer for flow in run.index.flows if not np.isnan(verdict.expected[flow.slot]))
    groups = (task.operation.devices for task in run.index.tasks if not np.isnan(verdict.expected[task.slot]))
    return {run.hosts[name] for names in (*((t.src, t.dst) for t in judged), *groups) for name in names}


def identities(run: Run, suspect: Suspect) -> Iterator[str]:
    """What names its parts in any job."""
    names = suspect.name.split(">")
    for rank in run.header.ranks:
        parts = [(d.name, d.pci, d.uuid) for d in rank.devices] + [(nic.name, nic.pci, nic.guid) for nic in rank.nics]
        for name, *marks in parts if rank.host in suspect.hosts else ():
            if name in names and any(marks):
                yield f" {rank.host}:{name.partition(':')[2]} is {', '.join(filter(None, marks))}."
