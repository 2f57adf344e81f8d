"""What a run on the screen leaves on the terminal, and the status of any run."""

from collections.abc import Sequence
from pathlib import Path

from tbtui.cli.console import tell
from tbtui.errors import Status
from tbtui.record import steps
from tbtui.report import layouts, verdict_files, verdict_words, words
from tbtui.report.verdict_files import STATUSES, Judged

_STATUSES = {"done": Status.DONE, "stopped": Status.DONE, "interrupted": Status.INTERRUPTED}
_WORST_FIRST = (Status.FAILED, Status.BROKE_OFF, Status.INTERRUPTED, Status.DONE)


def tell_ending(phases: Sequence[Judged], record: Path) -> None:
    for number, (run, _) in enumerate(phases, 1):
        for problem in words.problems(run):
            tell(f"Error: {f'Phase {number}: ' * (len(phases) > 1)}{problem}")
        tell(f"Phase {number}, {words.task(run.header)}: " * (len(phases) > 1) + words.outcome(run))
    tell(f"Recorded to {record}")
    for number, (run, verdict) in enumerate(phases, 1):
        lines = [*verdict_words.body(run, verdict)] if verdict.suspects else []
        lines += layouts.find(run.header.layout).conclusion(run, verdict)
        for line in [f"Phase {number}:"] * bool(lines and len(phases) > 1) + lines:
            tell(line)
    tell(verdict_files.headline(phases))


def status_of(phases: Sequence[Judged], checks: Sequence[bool]) -> Status:
    """The worst of all phases. `checks` says of each whether its verdict counts."""
    return min(map(_status, phases, checks), key=_WORST_FIRST.index)


def _status(phase: Judged, checks: bool) -> Status:
    run, verdict = phase
    if checks and steps.has_tries(run) and run.end and run.end.how != "interrupted":
        # Even wrong data counts only if a second try confirms it, and what is confirmed outlasts a broken run.
        return STATUSES[verdict.outcome]
    if run.validation == "failed":
        return Status.FAILED
    if checks and run.end and run.end.how in ("done", "stopped") and not run.end.reason:
        return STATUSES[verdict.outcome]
    if run.end is None or run.has_failed_links or run.hosts_are_cut_off:
        return Status.BROKE_OFF
    return _STATUSES.get(run.end.how, Status.BROKE_OFF)
