"""Builds HTML in which a string is always text."""

import html
from collections.abc import Iterable

from tbtui.report.markup import Table, html_text
from tbtui.report.plain import printable


class Html(str):
    """Markup, as opposed to text."""


def join(parts: Iterable[str]) -> Html:
    return Html("".join(part if isinstance(part, Html) else html_text(part) for part in parts))


def tag(name: str, /, *content: str, **attributes: str | float) -> Html:
    """`kind` stands for class, and an underscore for a dash. Empty attributes are left out."""
    written = "".join(
        f' {"class" if key == "kind" else key.replace("_", "-")}="{_attribute(value)}"'
        for key, value in attributes.items()
        if value != ""
    )
    return Html(f"<{name}{written}>{join(content)}</{name}>")


def picture(width: float, height: float, description: str, *content: str) -> Html:
    return tag("svg", *content, viewBox=f"0 0 {width:g} {height:g}", width=width, role="img", aria_label=description)


def paragraphs(lines: Iterable[str], kind: str = "") -> Html:
    return join(tag("p", line, kind=kind) for line in lines)


def table(source: Table) -> Html:
    head = tag("thead", tag("tr", *(tag("th", cell) for cell in source.header)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in source.rows))
    return join([tag("h3", source.title) if source.title else "", tag("div", tag("table", head, body), kind="table")])


def _attribute(value: str | float) -> str:
    return html.escape(printable(value)) if isinstance(value, str) else f"{round(value, 1):g}"
