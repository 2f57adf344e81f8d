"""tbtui export."""

from pathlib import Path

from tbtui.cli.console import tell, tell_notices
from tbtui.cli.subject import Subject
from tbtui.errors import Status, UsageError
from tbtui.record.reader import is_record
from tbtui.report.output import write_whole


def export_subject(subject: Subject, output: Path) -> Status:
    render = subject.renderer(output)
    if (subject.tab or subject.size) and output.suffix.lower() != ".svg":
        raise UsageError(f"--tab and --size are for a picture of the screen, which {output} is not. End it in .svg.")
    inputs = [path for path in (subject.path, *subject.choice, *subject.terms.files) if path and path.exists()]
    if output.is_file() and (any(map(output.samefile, inputs)) or is_record(output)):
        raise UsageError(f"{output} is an input itself, or the record of a run. Give -o another name.")
    write_whole(output, render())
    tell_notices(subject.notices)
    for remark in (*subject.remarks, *subject.headline):
        tell(remark)
    return Status.DONE
