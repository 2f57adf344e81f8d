"""What the importers of operations say of a log that stops early."""

from tbtui.errors import UsageError
from tbtui.record.logs.draft import Draft
from tbtui.record.logs.lines import LONGEST_MESSAGE, Line, quote


def cut_short(last: int, death: Line | None = None) -> str:
    cause = f" Line {death.number} says: {quote(death.text, LONGEST_MESSAGE)}" if death else ""
    return f"The log is cut short: the run's output ends at line {last}.{cause}"


def with_figures(drafts: list[Draft]) -> list[Draft]:
    """Refuses a log that has neither a figure nor a failure to show."""
    rows = (row for draft in drafts if draft.work for row in draft.work.results)
    if drafts and not any(row.stated for row in rows) and not any(draft.failure for draft in drafts):
        cause = "".join(f"{remark} " for remark in drafts[0].remarks[-2:])
        raise UsageError(
            f"is the output of {drafts[0].tool}, but holds no figures. {cause}Give the log of a whole run."
        )
    return drafts
