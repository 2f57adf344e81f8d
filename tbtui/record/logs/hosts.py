"""Which host ran a log that names none, as those of rocHPCG and rocsparse-bench never do."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from tbtui.errors import UsageError
from tbtui.record.logs.draft import Draft

# It is what a host without a name of its own calls itself.
NAMELESS = "localhost"


def give_host(host: str, drafts: Sequence[Draft]) -> None:
    if not host.isprintable():
        raise UsageError(f"--host {host!r} is no name of a host. Give one such as node07.")
    nameless = [draft for draft in drafts if _is_nameless(draft)]
    if not nameless and not any(host in draft.hosts.values() for draft in drafts):
        raise UsageError(f"--host {host} is for a log that names no host, and there is none. Leave it out.")
    for draft in nameless:
        draft.hosts[0] = host


def hosts_from_prefixes(drafts: Sequence[Draft]) -> None:
    """Of one tool's runs in a file."""
    side_by_side = len({draft.task for draft in drafts} - {None}) > 1
    for draft in drafts:
        draft.task = draft.task if side_by_side else None
        if draft.host and _is_nameless(draft):
            draft.hosts[0] = draft.host
        elif draft.host or draft.task is not None:
            draft.hosts.setdefault(0, draft.host or f"task {draft.task}")


def hosts_from_neighbours(logs: Mapping[Path, Sequence[Draft]]) -> None:
    """Only a host that another run names counts, and only where the file or its path points to it alone."""
    known = set().union(*map(_named, logs.values()))
    for path, drafts in logs.items():
        in_file, in_path, most_gpus = _named(drafts), known & _words(path), _most_gpus(drafts)
        for draft in drafts:
            if not draft.work or draft.hosts:
                continue
            if len(in_file) == 1 and draft.work.ranks <= most_gpus:
                (draft.hosts[0],) = in_file
                draft.remarks.append(f"The run names no host, and counts for {draft.hosts[0]}, as its log's others do.")
            elif len(in_path) == 1:
                (draft.hosts[0],) = in_path
                draft.remarks.append(f"The run names no host, and counts for {draft.hosts[0]}, which its path names.")
            elif known:
                draft.remarks.append("The run names no host, so it is a node of its own. --host gives it one.")


def _is_nameless(draft: Draft) -> bool:
    """A log of TransferBench on several hosts has several to name."""
    figures = (figure for group in draft.groups for figure in group.figures)
    ends = (end for figure in figures for end in (figure.transfer.src, figure.transfer.dst))
    return set(draft.hosts.values()) <= {NAMELESS} and all(end.startswith("R0:") for end in ends)


def _named(drafts: Sequence[Draft]) -> set[str]:
    return {host for draft in drafts for host in draft.hosts.values() if " " not in host}


def _most_gpus(drafts: Sequence[Draft]) -> int:
    return max((len(draft.work.devices) for draft in drafts if draft.work and draft.hosts), default=1)


def _words(path: Path) -> set[str]:
    """Every stretch of its name, or of its folder's, between separators: a host's name may have some too."""
    words = set()
    for name in (path.name, path.absolute().parent.name):
        parts = re.split(r"([\W_])", name)
        words |= {"".join(parts[start:stop]) for stop in range(1, len(parts) + 1, 2) for start in range(0, stop, 2)}
    # A bare number in a path is more likely a job's or a date's.
    return {word for word in words if not word.isdigit()}
