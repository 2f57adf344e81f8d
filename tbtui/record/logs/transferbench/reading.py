"""From the lines of one run to its figures, and how it ended."""

import re
from collections import defaultdict, deque

from msgspec.structs import replace

from tbtui.record.events import Notice
from tbtui.record.logs.draft import Draft, Figure, Group
from tbtui.record.logs.lines import LONGEST_MESSAGE, Line, quote
from tbtui.record.logs.transferbench.details import read_tests
from tbtui.record.logs.transferbench.sheet import Sheet
from tbtui.record.logs.transferbench.split import Section

_MISMATCH = re.compile(r"Unexpected (?:output )?mismatch|(?:Transfer [0-9]|validation).{0,80}mismatch", re.IGNORECASE)
_MOST_ERRORS = 3
# A launcher puts a few lines before its notice. One that comes later is taken to be about another program.
_DEATH_WITHIN_LINES = 8


def read_run(section: Section) -> Draft:
    sheet, draft = section.sheet, section.sheet.draft
    groups = tests = read_tests(sheet)
    if preset := section.preset:
        draft.preset, draft.layout = preset.name, preset.layout
        groups = _with_details(sheet, preset.read(sheet), tests)
    elif tests:
        draft.preset, draft.layout = "sweep" if "SWEEP_SEED" in sheet.values else "config", "transfers"
    else:
        draft.preset, draft.layout = "unknown", "transfers"
    draft.groups = [group for group in groups if group.figures or group.aggregate > 0]
    for group in draft.groups:
        group.count = group.count or max(sheet.number("NUM_ITERATIONS"), 0)
        if not group.figures:
            draft.remarks.append(f"Aggregate bandwidth (CPU Timed): {group.aggregate:.3f} GB/s, with no table to it.")
        if pairs := " ".join(figure.pair for figure in group.figures if figure.pair):
            group.labels["pairs"] = pairs
    draft.detailed = bool(tests)
    if not tests:
        draft.remarks += sheet.assumptions
    found, stated = sum(len(group.figures) for group in draft.groups), sheet.number("transfers")
    if found < stated:
        draft.remarks.append(f"The log has the figures of {found:,} of the run's {stated:,} transfers.")
    draft.remarks += sheet.unread()
    _add_ending(section)
    return draft


def notice_of(line: Line) -> Notice:
    text = re.sub(r"^\[(?:WARN|ERROR)\] *", "", quote(line.text, LONGEST_MESSAGE))
    return Notice(0, "warning" if line.text.startswith("[WARN]") else "error", text)


def _add_ending(section: Section) -> None:
    sheet, draft = section.sheet, section.sheet.draft
    last = max((row.number for row in sheet.rows if row.read and row.text), default=draft.line)
    notices = [(line.number, notice_of(line)) for line in sorted(section.messages, key=lambda line: line.number)]
    draft.messages += [notice for _, notice in notices]
    errors = [(number, notice.text) for number, notice in notices if notice.level == "error"]
    wrong = [text for _, text in errors if _MISMATCH.search(text)]
    # A run that goes on after an error did not end in it.
    final = list(dict.fromkeys(wrong + [text for number, text in errors if number > last]))
    draft.wrong_data, draft.failure = bool(wrong), " ".join(final[:_MOST_ERRORS])
    draft.is_whole = bool(final) or (bool(draft.groups) and not sheet.unfinished)
    if not draft.is_whole:
        after = next((row for row in sheet.rows if row.number > last and row.text), None)
        lack = "The run's output is incomplete" if draft.groups else "No figures of this run could be read"
        follows = f" Line {after.number} says: {quote(after.text)}" if after else ""
        draft.remarks.append(f"{lack} after line {last}.{follows}")
    elif not final:
        end = max([last, *(number for number, _ in notices)])
        if death := next((line for line in section.deaths if last < line.number <= end + _DEATH_WITHIN_LINES), None):
            draft.is_whole = False
            said = quote(death.text, LONGEST_MESSAGE)
            draft.remarks.append(f"The run may have been cut short after line {last}. Line {death.number} says: {said}")


def _with_details(sheet: Sheet, tables: list[Group], tests: list[Group]) -> list[Group]:
    """Where a preset printed both, the figures are its tests', and the tables add each one's place."""
    if len(tests) < len(tables):
        if tests:
            sheet.draft.remarks.append("Some groups lack their details, so the figures are all from the summaries.")
        return tables
    for test in tests:
        test.labels = {}
    for table, test in zip(tables, tests, strict=False):
        test.labels, test.rings = table.labels, table.rings
        waiting: dict[tuple[str, str, bool], deque[Figure]] = defaultdict(deque)
        for figure in test.figures:
            waiting[_ends(figure)].append(figure)
        for summary in table.figures:
            if alike := waiting[_ends(summary)]:
                _place(sheet, alike.popleft(), summary)
    return tests


def _ends(figure: Figure) -> tuple[str, str, bool]:
    return figure.transfer.src, figure.transfer.dst, figure.transfer.executor == "NIC"


def _place(sheet: Sheet, figure: Figure, summary: Figure) -> None:
    own, told = figure.transfer, summary.transfer
    nics = {"src_nic": told.src_nic or own.src_nic, "dst_nic": told.dst_nic or own.dst_nic}
    figure.transfer, figure.pair = replace(own, ring=told.ring, **nics), summary.pair
    if abs(figure.gbps - summary.gbps) > 0.006:
        sheet.draft.remarks.append(
            f"{own.link} has {figure.gbps:g} GB/s in its own row, which is used, and {summary.gbps:g} in the summary."
        )
