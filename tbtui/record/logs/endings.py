"""What the importers of operations say of a log that fails or stops early."""

from typing import NoReturn

from tbtui.errors import UsageError
from tbtui.record.logs.draft import Draft
from tbtui.record.logs.lines import LONGEST_MESSAGE, Line, quote


def said(line: Line) -> str:
    return f"Line {line.number} says: {quote(line.text, LONGEST_MESSAGE)}"


def cut_short(last: int, death: Line | None = None) -> str:
    cause = f" {said(death)}" if death else ""
    return f"The log is cut short: the run's output ends at line {last}.{cause}"


def refuse_mixed(line: int) -> NoReturn:
    raise UsageError(
        f"mixes the output of runs that went on at once, as at line {line}, so no figure has a sure owner. "
        "Give each run a file of its own, or label the lines, as srun --label does."
    )


def with_figures(drafts: list[Draft]) -> list[Draft]:
    """Refuses a log that has neither a figure nor a failure to show."""
    rows = (row for draft in drafts if draft.work for row in draft.work.results)
    if drafts and not any(row.stated for row in rows) and not any(draft.messages for draft in drafts):
        cause = "".join(f"{remark} " for remark in drafts[0].remarks[-2:])
        raise UsageError(
            f"is the output of {drafts[0].tool}, but holds no figures. {cause}Give the log of a whole run."
        )
    return drafts
