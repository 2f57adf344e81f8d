"""A run in Markdown, short enough to paste into a ticket."""

from collections.abc import Iterator, Sequence

from tbtui.report import comparison, markup, overview, ticket
from tbtui.report.figures import BLAMED_LEGEND
from tbtui.report.markup import Table, markdown_text
from tbtui.report.operations import operation_tables
from tbtui.report.plain import printable
from tbtui.report.standing import Standing
from tbtui.report.verdict_files import Judged, headline
from tbtui.rules.analysis import Analysis

_SUSPECTS, _DETAILS, _LINKS, _REMARKS, _ROWS, _COMPARED = 10, 6, 10, 12, 20, 50


def render(judged: Sequence[Judged], remarks: list[str], analysis: Analysis) -> str:
    return "\n\n".join(block.rstrip("\n") for block in _blocks(judged, remarks, analysis) if block) + "\n"


def _blocks(judged: Sequence[Judged], remarks: list[str], analysis: Analysis) -> Iterator[str]:
    (run, verdict), which = overview.in_focus(judged)
    entries, scope = overview.suspects(judged, _SUSPECTS)
    yield markdown_text(headline(judged))
    yield _bullets(overview.cut(list(dict.fromkeys(remarks)), _REMARKS) + which)
    yield "## Suspects" if entries else "## What was judged"
    for number, entry in enumerate(entries, 1):
        lead = f"{number}. "
        yield f"{lead}{markdown_text(entry.claim)}\n{_bullets(overview.cut(entry.details, _DETAILS), len(lead))}"
    yield from map(markdown_text, scope)
    if command := next((entry.command for entry in entries if entry.command), ""):
        yield from ("To follow up the worst of them:", _code(command))
    yield from ("## Hosts", _bullets(ticket.host_lines(run, verdict)))
    if not run.index.has_only_tasks:
        yield _tables(overview.slowest_links(Standing(run, verdict), _LINKS))
    yield _tables(*comparison.tables(run, verdict, _COMPARED))
    for one in judged:
        for scores, tables, notes in operation_tables.sections(*one):
            yield _tables(*(overview.shortened(table, _COMPARED) for table in tables))
            yield _bullets(notes + [BLAMED_LEGEND] * bool(scores.blamed.any()))
    yield _tables(overview.what_ran(run))
    sentence, command = overview.how_to_repeat(run.header)
    yield from ("## How to repeat it", sentence, command and _code(command))
    yield _bullets(overview.cut(analysis.notices, _REMARKS))
    yield _tables(*overview.rule_tables(analysis, _ROWS))


def _tables(*tables: Table) -> str:
    return markup.markdown(tables)


def _bullets(lines: Sequence[str], indent: int = 0) -> str:
    return "\n".join(f"{' ' * indent}- {markdown_text(line)}" for line in lines)


def _code(line: str) -> str:
    """Indented, since nothing can end such a block early."""
    return f"    {printable(line)}"
