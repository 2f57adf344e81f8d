"""What rules say about a run or a results file, as part of an export."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tbtui.report import markup
from tbtui.report.analysis.summary_files import flatten, summary_tables
from tbtui.report.markup import Table
from tbtui.report.plain import printable_lines
from tbtui.rules.analysis import Analysis
from tbtui.rules.diagnosis import Finding
from tbtui.rules.results import Results
from tbtui.units import first_few, plural

SHOWN_DETAILS = 5


def flagged_count(findings: list[Finding], results: Results) -> str:
    return f"{len(findings):,} of {plural(len(results.nodes), 'node')} flagged"


def findings_text(findings: list[Finding], results: Results) -> str:
    lines = [f"{flagged_count(findings, results)}."]
    for finding in findings:
        lines.append(f"{results.nodes[finding.node]}: {finding.categories}")
        lines += [f"  {detail}" for detail in finding.details[:SHOWN_DETAILS]]
        if len(finding.details) > SHOWN_DETAILS:
            lines.append(f"  and {len(finding.details) - SHOWN_DETAILS:,} more")
    return printable_lines(lines)


def render_text(analysis: Analysis) -> str:
    flagged = "" if analysis.findings is None else findings_text(analysis.findings, analysis.results)
    return markup.markdown(summary_tables(analysis.summary)) + flagged


def render_markdown(analysis: Analysis) -> str:
    paragraphs = "".join(f"{markup.markdown_text(remark)}\n\n" for remark in analysis.notices)
    return paragraphs + markup.markdown(tables(analysis))


def render_html(analysis: Analysis) -> str:
    opening = ["<!DOCTYPE html>", '<meta charset="utf-8">', "<title>tbtui summary</title>"]
    paragraphs = [f"<p>{markup.html_text(remark)}</p>" for remark in analysis.notices]
    return "\n".join([*opening, *paragraphs, markup.html_fragment(tables(analysis)), ""])


def as_document(analysis: Analysis) -> dict[str, Any]:
    keys = ("metric", "statistic", "value")
    return {
        "summary": {
            category: [dict(zip(keys, cells, strict=True)) for cells in flatten(rows) if cells[0]]
            for category, rows in analysis.summary.items()
        },
        "flagged": analysis.findings
        and [
            {"node": analysis.results.nodes[f.node], "category": f.categories, "details": f.details}
            for f in analysis.findings
        ],
        "notices": analysis.notices,
    }


def render_results(results: Results, more: Mapping[str, Mapping[str, int]]) -> str:
    """A SuperBench results file. `more` are further metrics, by node."""
    lines = []
    for node, name in enumerate(results.nodes):
        line = {
            metric: value for metric, value in zip(results.metrics, results.row(node), strict=True) if value is not None
        }
        lines.append(json.dumps({**line, **more.get(name, {}), "node": name}) + "\n")
    return "".join(lines)


def tables(analysis: Analysis, most_details: int | None = None) -> Iterator[Table]:
    def listed(details: Sequence[str]) -> str:
        return first_few(details, most_details or len(details))

    if analysis.findings is not None:
        rows = [(analysis.results.nodes[f.node], f.categories, listed(f.details)) for f in analysis.findings]
        yield Table(flagged_count(analysis.findings, analysis.results), ["node", "category", "details"], rows)
    yield from summary_tables(analysis.summary)
