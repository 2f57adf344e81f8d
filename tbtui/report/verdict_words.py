"""A verdict in words, the same on the screen, in a terminal and in every export."""

from collections import Counter
from collections.abc import Iterator

from tbtui.hostlist import is_stand_in
from tbtui.record.events import Transfer
from tbtui.record.run import Run
from tbtui.units import first_few, format_clock, plural
from tbtui.verdict.findings import Problem, Suspect, Verdict

_NOUNS = {"gpu": "GPU", "cpu": "NUMA node", "nic": "NIC"}
# Without a size, and with one.
_PROBLEMS: dict[Problem, tuple[str, str]] = {
    "wrong data": ("has wrong data", ""),
    "down": ("is down", ""),
    "missing": ("is missing or incomplete", ""),
    "unfit": ("has a problem that the doctor found", ""),
    "below floor": ("is below a floor", "is {} below a floor"),
    "errors": ("has rising error counters", ""),
    "slow": ("is slow", "is {} slow"),
    "fallen": ("is below its baseline", "is {} below its baseline"),
    "below nominal": ("is below its nominal rate", "is {} below its nominal rate"),
    "slowed": ("has slowed", "has slowed by {}"),
    "flapping": ("is flapping", "is flapping by {}"),
    "dipped": ("has dipped", "has dipped by {}"),
}
_DIRECTIONS = {None: "", "one way": "", "both": " both ways", "sending": " sending", "receiving": " receiving"}
_NAMED_HOSTS, _NAMED_ALTERNATIVES = 2, 2
# So many suspects are told in full, and so many in all.
_DETAILED, _LISTED = 20, 100
_LISTED_HOSTS = 16


def headline(run: Run, verdict: Verdict) -> str:
    """One line, which starts with PASS, FAIL or UNKNOWN."""
    return f"{verdict.outcome.upper()}: {gist(run, verdict)}"


def gist(run: Run, verdict: Verdict) -> str:
    """The worst suspect, or the reason why nothing can be said, or what has passed."""
    if verdict.suspects:
        worst, *others = verdict.suspects
        return f"{f'{len(verdict.suspects):,} suspects, worst: ' * bool(others)}{claim(run, worst)}."
    if verdict.doubts:
        first, *more = verdict.doubts
        return first + f" ({plural(len(more), 'more doubt')})" * bool(more)
    if verdict.so_far:
        return f"nothing slow so far, but the {'log shows no end' if run.header.imported else 'run has not ended'}."
    return " ".join(["nothing slow.", *verdict.coverage[:1]])


def claim(run: Run, suspect: Suspect) -> str:
    """As in "GPU R1:G2 (node02) is 42% slow sending, since 00:21"."""
    plain, sized = _PROBLEMS[suspect.problem]
    problem = sized.format(f"{suspect.loss:.0%}") if sized and suspect.loss else plain
    # A log has no times.
    since = "" if suspect.since is None or run.header.imported else f", since {format_clock(suspect.since)}"
    return f"{title(suspect)} {problem}{_DIRECTIONS[suspect.direction]}{since}{_or_else(suspect.alternatives)}"


def title(suspect: Suspect) -> str:
    """As in "link R0:G2>R1:G0 (node01, node02)"."""
    noun = "" if suspect.kind in ("rail", "run") else f"{_NOUNS.get(suspect.kind, suspect.kind)} "
    hosts = _hosts(suspect)
    where = ", ".join(hosts) if len(hosts) <= _NAMED_HOSTS else plural(len(hosts), "host")
    return f"{noun}{suspect.name}{f' ({where})' * bool(hosts)}"


def details(suspect: Suspect) -> list[str]:
    """Sentences: its evidence, which says what the data cannot tell apart, and what the telemetry adds."""
    hosts = _hosts(suspect)
    behind = [f"Hosts: {first_few(hosts, _LISTED_HOSTS)}."] * (len(hosts) > _NAMED_HOSTS)
    return [*suspect.evidence, *(f"Telemetry: {sign}" for sign in suspect.telemetry), *behind]


def scope(verdict: Verdict) -> list[str]:
    """What is in doubt, and what was and was not judged."""
    doubts = [f"In doubt: {doubt}" for doubt in verdict.doubts[:_DETAILED]]
    doubts += [f"And {plural(len(verdict.doubts) - _DETAILED, 'more doubt')}."] * (len(verdict.doubts) > _DETAILED)
    return [*doubts, *["No end is recorded: this is what the run shows so far."] * verdict.so_far, *verdict.coverage]


def body(run: Run, verdict: Verdict) -> Iterator[str]:
    """The full text, without the headline."""
    for number, suspect in enumerate(verdict.suspects[:_LISTED], 1):
        lead = f"{number}. "
        yield f"{lead}{claim(run, suspect)}."
        yield from (" " * len(lead) + line for line in (details(suspect) if number <= _DETAILED else ()))
    if rest := verdict.suspects[_LISTED:]:
        kinds = Counter(_NOUNS.get(suspect.kind, suspect.kind) for suspect in rest)
        counts = ", ".join(f"{kind} {count:,}" for kind, count in kinds.most_common())
        yield f"And {len(rest):,} more ({counts}). tbtui check --json lists them all."
    yield from scope(verdict)


def ring_misfit(verdict: Verdict | None) -> list[str]:
    """If a ring run was given in vain."""
    if not (verdict and verdict.unused_ring):
        return []
    return [
        f"{verdict.unused_ring} sets no bound here. That takes a collective other than alltoall, not kept to PCIe, "
        "and a ring with every hop measured over just the devices of one of its groups, on hosts that both runs name."
    ]


def blamed_on(verdict: Verdict, slot: int) -> str | None:
    """The name of the suspect that explains this figure."""
    number = verdict.blamed[slot]
    return verdict.suspects[number].name if number >= 0 else None


def link_name(transfer: Transfer) -> str:
    return f"{transfer.src_nic or transfer.src}>{transfer.dst_nic or transfer.dst}"


def _hosts(suspect: Suspect) -> list[str]:
    """A log may name no hosts."""
    return [host for host in dict.fromkeys(suspect.hosts) if not is_stand_in(host)]


def _or_else(names: tuple[str, ...]) -> str:
    if len(names) > _NAMED_ALTERNATIVES:
        return f"; or else one of {len(names):,} other parts"
    return f"; or else {' or '.join(names)}" * bool(names)
