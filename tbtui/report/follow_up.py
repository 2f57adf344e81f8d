"""Commands that run on the hardware of an earlier run, such as the one that follows up a suspect."""

import re
from collections import Counter
from collections.abc import Container, Iterator

from tbtui.hostlist import is_stand_in
from tbtui.plan.options import OPTIONS
from tbtui.plan.steering import Wish
from tbtui.record.events import Header
from tbtui.record.run import Run
from tbtui.verdict.findings import Suspect

# The flags of `tbtui run` that say where and how the ranks start.
LAUNCH_FLAGS = (
    *("--backend", "--ranks", "--devices", "--fold", "--hosts", "--launcher", "--worker-command", "--share"),
    *("--nodes", "--nodelist", "--exclude", "--partition", "--account", "--time", "--gpus-per-node", "--mpi"),
    *("--timeout", "--keep-going", "--switches"),
)
_WITHOUT_VALUE = ("--fold", "--share", "--keep-going", "--force")


def flags_of(header: Header, wanted: Container[str]) -> Iterator[list[str]]:
    """Each as it was typed, with its value."""
    words = iter(header.command)
    for word in words:
        flag, equals, _ = word.partition("=")
        if flag in wanted:
            yield [word] if equals or flag in _WITHOUT_VALUE else [word, next(words, "")]


def wish(run: Run, suspect: Suspect) -> Wish | None:
    parts = _parts(run, suspect)
    return Wish("locate", assignments=(f"SUSPECTS={','.join(parts)}",)) if parts else None


def command(run: Run, suspect: Suspect) -> list[str]:
    """The words after `tbtui`. It has none if the suspect has no part that could be tested."""
    header, wanted = run.header, wish(run, suspect)
    if not wanted:
        return []
    words = ["run", wanted.what, "--set", *wanted.assignments]
    # Without what sets up the NICs, they might not connect.
    for *_, value in flags_of(header, ["--set"]):
        assignment = value.removeprefix("--set=")
        if (option := OPTIONS.get(assignment.partition("=")[0].strip().upper())) and option.for_clusters:
            words += ["--set", assignment]
    words += [word for flag in flags_of(header, LAUNCH_FLAGS) for word in flag]
    if any(flags_of(header, ["--nodes"])) and not any(flags_of(header, ["--nodelist"])):
        # A new job might get other nodes.
        words += ["--nodelist", ",".join(dict.fromkeys(rank.host.partition(".")[0] for rank in header.ranks))]
    return words


def _parts(run: Run, suspect: Suspect) -> list[str]:
    """Named by their hosts, since another job may number its ranks otherwise."""
    if suspect.kind == "run" or suspect.problem == "missing":
        return []
    # Sound links would seem to clear a GPU that computes slowly or wrongly.
    if suspect.slots and run.index.has_only_tasks and run.index.tasks[0].operation.kind == "sparse":
        return []
    if suspect.kind == "switch":
        return list(suspect.hosts)
    names, ranks = [suspect.name], [rank for rank in run.header.ranks if rank.host in suspect.hosts]
    names = list(suspect.members) or names
    if suspect.kind == "rail":
        rail = int(suspect.name.split()[-1])
        names = [nic.name for rank in ranks for nic in rank.nics[rail : rail + 1]]
    # Ranks that share a host each count their devices from 0.
    shared = Counter(rank.host for rank in ranks)
    hosts = {f"R{r.rank}": r.host for r in ranks if shared[r.host] == 1 and not is_stand_in(r.host)}
    return [re.sub(r"(?<![^>])R\d+", lambda rank: hosts.get(rank[0], rank[0]), name) for name in names]
