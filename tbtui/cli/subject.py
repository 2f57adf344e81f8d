"""What `check`, `export` and `--replay` are given: a record, a log or results, and what to judge them by."""

import math
from functools import cached_property
from pathlib import Path
from typing import Any

from tbtui.cli.terms import Terms, holds_runs
from tbtui.errors import UsageError
from tbtui.record.events import Notice
from tbtui.record.logs.hints import Hints
from tbtui.record.reader import is_record, load
from tbtui.record.run import Run
from tbtui.report import words
from tbtui.report.exportable import Exportable
from tbtui.report.verdict_files import Judged
from tbtui.rules.analysis import choose_rules
from tbtui.rules.baseline_file import read_baseline
from tbtui.rules.from_run import results_of
from tbtui.rules.results import Results
from tbtui.rules.sources import is_results_file, logged_runs, read_results
from tbtui.units import format_clock, plural


class Subject(Exportable):
    # Of a picture.
    tab: str | None = None
    size: tuple[int, int] | None = None

    def __init__(
        self,
        path: Path,
        rules: str | None,
        baseline_file: Path | None,
        number: int | None = None,
        baseline: Path | None = None,
        switches: Path | None = None,
        ring: Path | None = None,
        **hints: Any,
    ) -> None:
        """`number` picks one run of a log. `baseline_file` is for the rules, and `baseline` for the verdict."""
        self.path, self._until = path, math.inf
        self.logged = logged_runs(path, Hints(**hints))
        self.is_run = bool(self.logged) or is_record(path) or not is_results_file(path)
        self.wants_rules = bool(rules) or not self.is_run
        self.choice = choose_rules(rules, baseline_file, self.is_run)
        if not self.is_run and (baseline or switches or ring):
            raise UsageError(
                f"{path} is a results file, and has no links. Leave out --baseline, --switches and --ring."
            )
        self.terms = Terms(baseline, switches, ring)
        if number is not None:
            runs = self.logged or (load(path).phases if is_record(path) else [])
            if not 0 < number <= len(runs):
                held = f"holds {plural(len(runs), 'run' if self.logged else 'phase')}" if runs else "is no log"
                raise UsageError(f"{path} {held}. --run picks a run of a log or a phase of a record, counting from 1.")
            self.logged = [runs[number - 1]]

    def stop_at(self, seconds: float) -> None:
        """From now on it is the run as it stood then."""
        if not is_record(self.path):
            raise UsageError(f"{self.path} is no record, and has no times. Leave out --at.")
        whole = load(self.path)
        if seconds > math.ceil(whole.t):
            raise UsageError(f"{self.path} ends at {format_clock(whole.t)}. Give --at an earlier time.")
        self._until, self.is_cut = seconds, seconds < whole.t
        if self.logged:
            self.logged = [self._phase_at(self.logged[0], seconds)]
            self.is_cut &= not self.logged[0].end

    def _phase_at(self, phase: Run, seconds: float) -> Run:
        number = len(phase.earlier)
        if seconds < phase.began:
            raise UsageError(
                f"Phase {number + 1} of {self.path} begins at {format_clock(math.ceil(phase.began))}. "
                "Give --at a later time: it counts from the start of the run."
            )
        return load(self.path, seconds).phases[number]

    @cached_property
    def runs(self) -> list[Run]:
        if not self.is_run:
            raise UsageError(f"{self.path} is a results file, and has no transfers. Choose another suffix.")
        return self.logged or load(self.path, self._until).phases

    @cached_property
    def judged(self) -> list[Judged]:
        return [Judged(run, self.terms.judge().verdict(run)) for run in self.runs] if self.is_run else []

    @cached_property
    def shown(self) -> Run:
        """A screen has room for one."""
        if not self.logged:
            return self.runs[-1]
        first, *others = self.runs
        if others:
            later = enumerate(self.judged[1:], 2)
            failed = [str(number) for number, (run, verdict) in later if words.problems(run) or verdict.suspects]
            errors = f" There are errors or suspects in run {', '.join(failed[:20])}." * bool(failed)
            first.notices.insert(1, Notice(0, "import", f"--run 2 shows the next.{errors}"))
        return first

    @cached_property
    def results(self) -> Results:
        return results_of(*self.runs) if self.is_run else read_results([self.path])

    @property
    def notices(self) -> list[str]:
        """Of the steps that were taken."""
        if "analysis" in vars(self):
            return self.analysis.notices
        return self.results.notices if "results" in vars(self) else []

    def as_svg(self) -> str:
        from tbtui.ui import svg
        from tbtui.ui.app import Monitor
        from tbtui.ui.results_app import ResultsViewer

        keys = svg.keys_for(self.tab, self.shown if self.is_run else None)
        tab = self.tab or "summary" * self.wants_rules
        if not self.is_run and tab != "summary":
            raise UsageError(f"{self.path} is a results file, and has only the Summary tab. Leave out --tab.")
        if tab == "summary":
            lines = sum(len(rows) + 1 for rows in self.analysis.summary.values()) + len(self.analysis.findings or [])
        else:
            lines = svg.lines_of(self.shown, tab)
        size = self.size or svg.size_for(lines)
        if not self.is_run:
            return svg.screenshot(ResultsViewer(self.path, self.choice), size)
        source = svg.Still(self.shown, "REPLAY") if self.is_cut else svg.Still(self.shown)
        app = Monitor(source, self.choice if self.wants_rules else None, self.terms.judge())
        return svg.screenshot(app, size, keys, title=self.headline[0])


def subject_of(path: Path, baseline: Path | None, baseline_file: Path | None, **flags: Any) -> Subject:
    """`--baseline` may also name the baseline of rules, which its content tells."""
    if baseline and not holds_runs(baseline):
        if baseline_file:
            raise UsageError(f"{baseline} is no run, and the rules have {baseline_file} already. Give one of them.")
        try:
            read_baseline(baseline, [])
        except UsageError as error:
            raise UsageError(f"The baseline is no record and no log, nor one for rules: {error}") from None
        baseline, baseline_file = None, baseline
    return Subject(path, baseline=baseline, baseline_file=baseline_file, **flags)
