"""Slurm's host lists, as in node[01-04,7]."""

import math
import re
from collections import Counter
from collections.abc import Iterable

from tbtui.errors import UsageError

MOST_HOSTS = 100_000
# ClusterShell would take other signs for its set operations and groups.
_NAME = r"[A-Za-z0-9_.-]"
_ENTRY = re.compile(rf"(?:{_NAME}|\[\d{{1,9}}(?:[,-]\d{{1,9}})*\]){{1,255}}", re.ASCII)


def fold(hosts: Iterable[str]) -> str:
    """In the form that sbatch and scontrol take. What is no host name stays as it is."""
    from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet

    names = set(hosts)
    plain = {name for name in names if re.fullmatch(rf"{_NAME}{{1,255}}", name) and not re.search(r"\d{10}", name)}
    # Older releases of Slurm take one range to a name.
    folded = NodeSet.fromlist(plain, resolver=RESOLVER_NOGROUP)
    folded.fold_axis = [-1]
    return ",".join(filter(None, [str(folded), *sorted(names - plain)]))


def expand(text: str) -> list[str]:
    from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetException

    entries = re.findall(r"(?:[^,\[]|\[[^\]]*\]?)+", text)
    try:
        if all(map(_ENTRY.fullmatch, entries)):
            if sum(map(_count, entries)) > MOST_HOSTS:
                raise UsageError(f"{text[:80]!r} names more than {MOST_HOSTS:,} hosts. Check its ranges.")
            return [host for entry in entries for host in NodeSet(entry, resolver=RESOLVER_NOGROUP)]
    except (NodeSetException, ValueError):
        pass
    raise UsageError(f"{text[:80]!r} is no host list. Write it like node01 or node[01-04,07].")


def match(hosts: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """For each host, its name among the others. Case is ignored, and a short name matches the one full name."""
    exact = {name.casefold(): name for name in others}
    by_short: dict[str, list[str]] = {}
    for name in exact.values():
        by_short.setdefault(_short(name), []).append(name)
    own = set(hosts)
    namesakes = Counter(map(_short, own))
    found = {}
    for host in own:
        like = by_short.get(_short(host), [])
        if host.casefold() in exact:
            found[host] = exact[host.casefold()]
        elif len(like) == namesakes[_short(host)] == 1 and not ("." in host and "." in like[0]):
            found[host] = like[0]
    return found


def _short(host: str) -> str:
    return host.casefold().partition(".")[0]


def _count(entry: str) -> int:
    """Without expanding it, which takes minutes for a mistyped range."""
    spans = (re.findall(r"(\d+)(?:-(\d+))?", ranges) for ranges in re.findall(r"\[(.*?)\]", entry))
    return math.prod(sum(abs(int(last or first) - int(first)) + 1 for first, last in span) for span in spans)


def is_stand_in(host: str) -> bool:
    """Whether it is only the rank or the task of a host that its log does not name."""
    return bool(re.fullmatch(r"(?:R|task )[0-9]+", host))
