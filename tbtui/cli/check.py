"""tbtui check."""

from tbtui.cli.console import show, show_json, tell
from tbtui.cli.subject import Subject
from tbtui.errors import Status, UsageError
from tbtui.report import data, text, verdict_files, words
from tbtui.report.plain import printable_lines


def check_subject(subject: Subject, as_json: bool) -> Status:
    if not subject.is_run:
        raise UsageError(f"{subject.path} is a results file, and has no links to judge. Try tbtui result diagnosis.")
    judged = subject.judged
    for run in subject.runs:
        for remark in (*words.cautions(run), *words.problems(run))[: text.SHOWN_ROWS]:
            tell(remark)
    if as_json:
        show_json(data.to_json(verdict_files.as_document(judged, verdict_files.document_of)))
    else:
        show(printable_lines([*verdict_files.body(judged, text.SHOWN_ROWS), verdict_files.headline(judged)]))
    return verdict_files.STATUSES[verdict_files.worst(judged).verdict.outcome]
