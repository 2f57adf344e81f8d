"""All that a rule file says about some results, for the screen and for exports."""

from pathlib import Path
from typing import NamedTuple

from tbtui.errors import UsageError
from tbtui.rules import rulefile
from tbtui.rules.baseline_file import read_baseline
from tbtui.rules.diagnosis import Finding, diagnose
from tbtui.rules.results import Results
from tbtui.rules.summary import Order, Summary, summarise


class RuleChoice(NamedTuple):
    # None summarises every benchmark.
    rules: Path | None
    baseline: Path | None = None


class Analysis(NamedTuple):
    results: Results
    summary: Summary
    # None if the file has no rules that diagnose.
    findings: list[Finding] | None
    notices: list[str]
    # Why the diagnosis could not be made. The summary stands without it.
    error: str | None = None


def choose_rules(name: str | None, baseline: Path | None, for_run: bool) -> RuleChoice:
    name = name or (rulefile.DEFAULT_FOR_RUNS if for_run else None)
    return RuleChoice(rulefile.find(name) if name else None, baseline)


def analyse(results: Results, choice: RuleChoice, order: Order = "main") -> Analysis:
    rules = rulefile.load_for(choice.rules, results) if choice.rules else rulefile.everything(results)
    notices = list(results.notices)
    summary = summarise(rules.summary, results, notices, order=order)
    findings = problem = None
    try:
        if rules.diagnosis:
            findings = diagnose(rules.diagnosis, results, read_baseline(choice.baseline, notices), notices).findings
    except UsageError as error:
        problem = str(error)
    return Analysis(results, summary, findings, list(dict.fromkeys(notices)), problem)
