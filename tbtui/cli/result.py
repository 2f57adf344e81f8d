"""tbtui result summary, diagnosis and generate-baseline."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tbtui.cli.console import show, tell, tell_notices
from tbtui.errors import Status, UsageError
from tbtui.record.logs.hints import Hints
from tbtui.report import markup
from tbtui.report.analysis.analysis_files import findings_text
from tbtui.report.analysis.diagnosis_files import Records
from tbtui.report.analysis.summary_files import summary_tables, summary_workbook
from tbtui.report.output import write_whole
from tbtui.rules import rulefile
from tbtui.rules.baseline import generate_baseline
from tbtui.rules.baseline_file import read_baseline
from tbtui.rules.diagnosis import diagnose
from tbtui.rules.sources import read_results
from tbtui.rules.summary import Order, summarise

_Formats = dict[str, Callable[[], str | bytes]]


def write_summary(
    data_files: list[Path],
    rule_file: str,
    format_: str,
    order: Order,
    places: int,
    output_dir: Path | None,
    **hints: Any,
) -> Status:
    rules = _summary_rules(rule_file)
    results = read_results(data_files, Hints(**hints))
    summary = summarise(rules, results, results.notices, places, order)
    tables = summary_tables(summary)
    printed = markup.markdown(tables)
    formats: _Formats = {
        "md": lambda: printed,
        "html": lambda: markup.html_fragment(tables),
        "excel": lambda: summary_workbook(summary, results),
    }
    return _finish(output_dir, f"results-summary.{format_}", formats[format_](), printed, results.notices)


def write_diagnosis(
    data_files: list[Path],
    rule_file: str,
    baseline_file: Path | None,
    format_: str,
    output_all: bool,
    places: int,
    output_dir: Path | None,
    **hints: Any,
) -> Status:
    rules = _diagnosis_rules(rule_file)
    results = read_results(data_files, Hints(**hints))
    diagnosis = diagnose(rules, results, read_baseline(baseline_file, results.notices), results.notices)
    records = Records(diagnosis, results, output_all)
    formats: _Formats = {
        "excel": records.workbook,
        "json": records.json,
        "jsonl": records.jsonl,
        "md": lambda: markup.markdown(records.tables(places)),
        "html": lambda: markup.html_fragment(records.tables(places)),
    }
    printed = findings_text(diagnosis.findings, results)
    return _finish(output_dir, f"diagnosis_summary.{format_}", formats[format_](), printed, results.notices)


def write_baseline(
    data_files: list[Path],
    summary_rule_file: str,
    diagnosis_rule_file: str | None,
    baseline_file: Path | None,
    places: int,
    output_dir: Path | None,
    **hints: Any,
) -> Status:
    pooling = _summary_rules(summary_rule_file)
    judging = _diagnosis_rules(diagnosis_rule_file) if diagnosis_rule_file else None
    results = read_results(data_files, Hints(**hints))
    earlier = read_baseline(baseline_file, results.notices)
    text = generate_baseline(results, pooling, judging, earlier, places, results.notices)
    return _finish(output_dir, "baseline.json", text, "", results.notices)


def _summary_rules(name: str) -> list[rulefile.SummaryRule]:
    if rules := rulefile.load(rulefile.find(name)).summary:
        return rules
    raise UsageError(f"No rule of {name} has statistics. Give summary rules here, not diagnosis rules.")


def _diagnosis_rules(name: str) -> list[rulefile.DiagnosisRule]:
    if rules := rulefile.load(rulefile.find(name)).diagnosis:
        return rules
    raise UsageError(f"No rule of {name} has a function. Give diagnosis rules here, not summary rules.")


def _finish(folder: Path | None, name: str, content: str | bytes, printed: str, notices: list[str]) -> Status:
    folder = folder or Path("outputs", time.strftime("%Y-%m-%d_%H-%M-%S"))
    path = folder / name.replace(".excel", ".xlsx")
    write_whole(path, content, make_folder=True)
    show(printed)
    tell_notices(notices)
    tell(f"Wrote {path}")
    return Status.DONE
