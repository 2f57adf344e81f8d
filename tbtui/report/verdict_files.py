"""The verdicts of a record or of a log's runs, as `check` prints them and as exports begin."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import asdict

from tbtui.errors import Status
from tbtui.record.run import Run
from tbtui.report import comparison, follow_up, verdict_words
from tbtui.verdict.findings import Verdict

# The worst first.
STATUSES = {"fail": Status.FAILED, "unknown": Status.BROKE_OFF, "pass": Status.DONE}


class Judged(NamedTuple):
    run: Run
    verdict: Verdict


def worst(judged: Sequence[Judged]) -> Judged:
    """Beside a log's transfers, its sound operations leave no doubt for want of peers."""
    has_links = any(run.index.flows for run, _ in judged)
    counted = [one for one in judged if not (has_links and _is_only_peerless(*one))]
    return min(counted, key=lambda one: list(STATUSES).index(one.verdict.outcome))


def _is_only_peerless(run: Run, verdict: Verdict) -> bool:
    imported = run.header.imported
    is_sound = bool(imported and imported.benchmark and not imported.invalid and run.end and run.end.how == "done")
    has_twins = verdict.comparison and verdict.comparison.operations
    return is_sound and not (verdict.suspects or has_twins) and bool(np.isnan(verdict.expected).all())


def headline(judged: Sequence[Judged]) -> str:
    """Of several runs, that of the worst."""
    run, verdict = worst(judged)
    if len(judged) == 1:
        return verdict_words.headline(run, verdict)
    number = next(number for number, one in enumerate(judged, 1) if one.run is run)
    counts = Counter[str](one.verdict.outcome for one in judged)
    tally = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in STATUSES if counts[outcome])
    noun, gist = noun_of(judged), verdict_words.gist(run, verdict)
    return f"{verdict.outcome.upper()}: of {len(judged):,} {noun.lower()}s {tally}. {noun} {number}: {gist}"


def noun_of(judged: Sequence[Judged]) -> str:
    return "Phase" if judged[-1].run.earlier else "Run"


def body(judged: Sequence[Judged], most_compared: int = 0) -> Iterator[str]:
    """The full text of each run, after as many rows of its comparison."""
    for number, (run, verdict) in enumerate(judged, 1):
        yield from [f"{noun_of(judged)} {number}, {verdict_words.headline(run, verdict)}"] * (len(judged) > 1)
        yield from comparison.lines(run, verdict, most_compared) if most_compared else ()
        yield from verdict_words.body(run, verdict)
        yield from [""] * (len(judged) > 1)


def as_document(judged: Sequence[Judged], document: Callable[[Run, Verdict], dict[str, Any]]) -> dict[str, Any]:
    """Of several runs: the worst verdict, the suspects of all, and each run's own `document`."""
    runs = [document(*one) for one in judged]
    if len(runs) == 1:
        return runs[0]
    return {
        "verdict": worst(judged).verdict.outcome,
        "suspects": [suspect | {"run": number} for number, run in enumerate(runs, 1) for suspect in run["suspects"]],
        "headline": headline(judged),
        "runs": runs,
    }


def document_of(run: Run, verdict: Verdict) -> dict[str, Any]:
    names = {flow.slot: verdict_words.link_name(flow.transfer) for flow in run.index.flows}
    suspects = []
    for suspect in verdict.suspects:
        fields = asdict(suspect)
        fields["links"] = list(dict.fromkeys(names[slot] for slot in fields.pop("slots") if slot in names))
        fields["summary"] = verdict_words.claim(run, suspect)
        fields["follow_up"] = shlex.join(["tbtui", *words]) if (words := follow_up.command(run, suspect)) else None
        suspects.append(fields)
    return {
        "verdict": verdict.outcome,
        "suspects": suspects,
        "headline": verdict_words.headline(run, verdict),
        "so_far": verdict.so_far,
        "doubts": verdict.doubts,
        "coverage": verdict.coverage,
        "comparison": comparison.as_document(run, verdict),
    }


def metrics_by_host(judged: Sequence[Judged]) -> dict[str, dict[str, int]]:
    """For a results file: the status that `check` gives, and how many suspects involve the host."""
    status = int(STATUSES[worst(judged).verdict.outcome])
    counts = Counter(host for one in judged for suspect in one.verdict.suspects for host in set(suspect.hosts))
    hosts = (rank.host for one in judged for rank in one.run.header.ranks)
    return {host: {"verdict/status": status, "verdict/suspects": counts[host]} for host in hosts}
