"""What is exported, in each format that needs no screen: runs with their verdicts, or a file of results."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from tbtui.errors import UsageError
from tbtui.record.run import Run
from tbtui.report import data, text, verdict_files, verdict_words, words
from tbtui.report.analysis import analysis_files
from tbtui.report.verdict_files import Judged
from tbtui.rules.analysis import Analysis, RuleChoice, analyse
from tbtui.rules.from_run import results_of
from tbtui.rules.results import Results


class Format(NamedTuple):
    render: Callable[["Exportable"], str]
    # For the screen's dialog, where the suffix does not say it.
    purpose: str = ""


FORMATS = {
    ".txt": Format(lambda subject: subject.as_text_file()),
    ".md": Format(lambda subject: subject.as_markdown(), "for a ticket"),
    ".html": Format(lambda subject: subject.as_html(), "a report"),
    ".svg": Format(lambda subject: subject.as_svg(), "this screen"),
    ".csv": Format(lambda subject: subject.as_csv()),
    ".json": Format(lambda subject: subject.as_json()),
    ".jsonl": Format(lambda subject: subject.as_results()),
}


class Exportable(ABC):
    is_run: bool
    wants_rules: bool
    choice: RuleChoice
    # The record goes on after the moment that is exported.
    is_cut = False

    @cached_property
    @abstractmethod
    def runs(self) -> list[Run]: ...

    @cached_property
    @abstractmethod
    def judged(self) -> list[Judged]: ...

    @abstractmethod
    def as_svg(self) -> str: ...

    @cached_property
    def results(self) -> Results:
        return results_of(*self.runs)

    @cached_property
    def analysis(self) -> Analysis:
        analysis = analyse(self.results, self.choice, "natural" if self.is_run else "main")
        if analysis.error:
            raise UsageError(analysis.error)
        return analysis

    @property
    def remarks(self) -> list[str]:
        """What a reader must know of the runs."""
        runs = self.runs if self.is_run else []
        said = [line for run in runs for line in (*words.cautions(run), *words.problems(run), self._outcome(run))]
        return said + (verdict_words.ring_misfit(self.judged[-1].verdict) if runs else [])

    def _outcome(self, run: Run) -> str:
        is_early = self.is_cut and not run.end
        return (
            f"This is the run as it stood after {run.t:.2f} s. Its record goes on." if is_early else words.outcome(run)
        )

    @property
    def headline(self) -> list[str]:
        return [verdict_files.headline(self.judged)] if self.is_run else []

    def renderer(self, output: Path) -> Callable[[], str]:
        if not (format_ := FORMATS.get(output.suffix.lower())):
            raise UsageError(f"The suffix of {output} names no format. End it in {', '.join(FORMATS)}.")
        return partial(format_.render, self)

    def as_text(self, most_compared: int | None = text.SHOWN_ROWS) -> str:
        """Of runs, the verdict is its last line."""
        parts = [text.render(run, verdict, most_compared) for run, verdict in self.judged]
        parts += [analysis_files.render_text(self.analysis)] if self.wants_rules else []
        return "\n".join(parts + ([text.prose(self.runs[-1], self.headline)] if len(parts) > 1 else []))

    def as_text_file(self) -> str:
        return (text.prose(self.runs[0], [*self.headline, ""]) if self.is_run else "") + self.as_text(None)

    def as_markdown(self) -> str:
        from tbtui.report import markdown

        if not self.is_run:
            return analysis_files.render_markdown(self.analysis)
        return markdown.render(self.judged, self.remarks, self.analysis)

    def as_html(self) -> str:
        from tbtui.report.page import document

        if not self.is_run:
            return analysis_files.render_html(self.analysis)
        return document.render(self.judged, self.remarks, self.analysis)

    def as_csv(self) -> str:
        return data.render_csv(*self.runs, verdicts=[one.verdict for one in self.judged])

    def as_results(self) -> str:
        more = verdict_files.metrics_by_host(self.judged) if self.is_run else {}
        return analysis_files.render_results(self.results, more)

    def as_json(self) -> str:
        document = verdict_files.as_document(self.judged, data.as_document) if self.is_run else {}
        return data.to_json(document | (analysis_files.as_document(self.analysis) if self.wants_rules else {}))
