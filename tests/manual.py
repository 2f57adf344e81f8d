"""The pages of the manual, and the links and commands in them."""

import re
import shlex
from functools import cache
from typing import NamedTuple

from harness import ROOT
from markdown_it import MarkdownIt

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
_COMMAND = re.compile(r"""((?:\w+=(?:"[^"]*"|\S*) )*)(srun |mpirun -np \d+ )?(?:\.venv/bin/)?tbtui( .*)?""")


class Quoted(NamedTuple):
    environment: dict[str, str]
    # It stands after srun or mpirun.
    is_launched: bool
    words: list[str]
    is_inline: bool


@cache
def tokens(page):
    outer = MarkdownIt().enable("table").parse(page.read_text())
    return [token for one in outer for token in (one, *(one.children or ()))]


def blocks(page, language):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info == language]


def links(page):
    return [target for token in tokens(page) if (target := token.attrGet("href") or token.attrGet("src"))]


def anchors(page):
    """As GitHub makes them from the headings."""
    found = tokens(page)
    titles = [found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-") for title in titles}


def shell_lines(page):
    """What may be a command, each with whether it stands within a sentence."""
    for token in tokens(page):
        if token.type == "code_inline" or (token.type == "fence" and token.info in ("sh", "")):
            for line in re.split(r"\n| && ", token.content):
                yield line.strip(), token.type == "code_inline"


def commands(page):
    """Those that call tbtui, in the page's order."""
    for line, is_inline in shell_lines(page):
        if match := _COMMAND.fullmatch(line):
            words = shlex.split(re.sub(r" 2?>\S+", "", match[3] or ""), comments=True)
            environment = dict(assignment.split("=", 1) for assignment in shlex.split(match[1]))
            yield Quoted(environment, bool(match[2]), words, is_inline)
