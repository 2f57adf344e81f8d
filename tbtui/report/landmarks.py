"""The times of a run that are worth going to."""

import math
from typing import NamedTuple

import numpy as np

from tbtui.record.events import LinkDown, Mismatch
from tbtui.record.run import Run
from tbtui.report import verdict_words
from tbtui.verdict.findings import Verdict

_MOST_SUSPECTS = 200


class Finding(NamedTuple):
    t: float
    text: str


def findings(run: Run, verdict: Verdict) -> list[Finding]:
    """Of one phase, in order, and the worst for each time. One with no date is found when it is first measured."""
    states = list(run.rounds.values())
    starts = np.array([state.slots.start for state in states])
    found = []
    for suspect in verdict.suspects[:_MOST_SUSPECTS]:
        text = verdict_words.claim(run, suspect)
        rounds = np.unique(starts.searchsorted(suspect.slots, "right") - 1)
        first = min((states[at].began for at in rounds if states[at].ticks), default=run.began)
        # Those are the times of the last ticks that were sound.
        onsets = (math.nextafter(t, math.inf) for t in (suspect.since or 0, *(start for start, _ in suspect.dips)))
        times = [max(t, first) for t in onsets]
        found += [Finding(t, text) for t in times if not (suspect.slots and suspect.problem in ("wrong data", "down"))]
    faults: list[tuple[Mismatch | LinkDown, str]] = [(one, "delivered wrong data") for one in run.mismatches.values()]
    faults += [(down, "went down") for down in run.links_down.values() if not down.no_path]
    for fault, what in faults:
        transfer = run.rounds[fault.round].round.transfers[fault.transfer]
        found.append(Finding(fault.t, f"link {verdict_words.link_name(transfer)} {what}"))
    for wrong in run.wrong_results.values():
        title = run.rounds[wrong.round].round.operations[wrong.operation].title
        found.append(Finding(wrong.t, f"{title} gave a wrong result"))
    if run.end and run.end.how == "broken":
        found.append(Finding(run.end.t, "the run broke off"))
    return sorted({finding.t: finding for finding in reversed(found)}.values())


def round_starts(run: Run) -> list[float]:
    """When each round but a phase's first ran for the first time."""
    return [t for phase in run.phases for t in sorted(s.began for s in phase.rounds.values() if s.ticks)[1:]]
