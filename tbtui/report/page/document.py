"""The report's sections, in order."""

from collections.abc import Sequence
from importlib import resources

from tbtui import __version__
from tbtui.report import comparison, overview, ticket, words
from tbtui.report.page import heat, history, operations, rings
from tbtui.report.page.tags import Html, join, paragraphs, table, tag
from tbtui.report.standing import Standing
from tbtui.report.verdict_files import Judged, headline
from tbtui.rules.analysis import Analysis

_SUSPECTS, _LINKS, _REMARKS, _ROWS = 50, 25, 40, 1024
_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" \
content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
"""


def render(judged: Sequence[Judged], remarks: list[str], analysis: Analysis) -> str:
    (run, verdict), which = overview.in_focus(judged)
    sentence, command = overview.how_to_repeat(run.header)
    hosts = overview.shortened(overview.hosts(run, verdict), _ROWS)
    rules = overview.rule_tables(analysis, _ROWS)
    # Beside links, the comparison is in their section.
    compared = comparison.tables(run, verdict, _ROWS) if run.index.has_only_tasks else ()
    sections = {
        "Verdict": _suspects(judged),
        **({} if run.index.has_only_tasks else _of_links(Standing(run, verdict))),
        "Operations": join(operations.draw(*one) for one in judged),
        "Baseline": join(map(table, compared)),
        "Rule summary": join([paragraphs(overview.cut(analysis.notices, _REMARKS), "note"), *map(table, rules)]),
        "Hosts": join([paragraphs(ticket.host_lines(run, verdict)), table(hosts)]),
        "How to repeat": join([tag("p", sentence), command and tag("pre", command), table(overview.what_ran(run))]),
    }
    shown = [(title.lower().replace(" ", "-"), title, content) for title, content in sections.items() if content]
    cautions = overview.cut(list(dict.fromkeys(remarks)), _REMARKS) + which
    parts = [
        tag("title", f"tbtui {run.header.preset}: {verdict.outcome.upper()}"),
        tag("style", Html(resources.files("tbtui.report.page").joinpath("style.css").read_text("utf-8")), heat.STYLE),
        tag(
            "header",
            tag("h1", f"tbtui {run.header.preset}"),
            tag("p", "  ·  ".join(filter(None, [words.hardware(run.header), run.header.started])), kind="note"),
            tag("p", headline(judged), id="headline", kind=verdict.outcome),
            tag("ul", *(tag("li", line) for line in cautions), kind="note"),
            tag("nav", *(tag("a", title, href=f"#{name}") for name, title, _ in shown)),
        ),
        *(tag("section", tag("h2", title), content, id=name) for name, title, content in shown),
        tag("footer", f"Made by tbtui {__version__}. GB/s is 1e9 bytes a second. Figures are averages.", kind="note"),
    ]
    return _HEAD + "\n".join(parts) + "\n</html>\n"


def _of_links(standing: Standing) -> dict[str, Html]:
    links = [overview.slowest_links(standing, _LINKS), *comparison.tables(standing.run, standing.verdict, _ROWS)]
    return {
        "Links": join(map(table, links)),
        "Rings": rings.draw(standing),
        "Heat map": heat.draw(standing),
        "History": history.draw(standing),
    }


def _suspects(judged: Sequence[Judged]) -> Html:
    entries, scope = overview.suspects(judged, _SUSPECTS)
    items = (
        tag("li", tag("strong", claim), paragraphs(details), command and tag("pre", command))
        for claim, details, command in entries
    )
    return join([tag("ol", *items) if entries else "", paragraphs(scope)])
