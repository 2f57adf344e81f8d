"""The screen on poor and small terminals."""

import re

import pytest
from harness import wait_until
from synthetic import write_record

pytestmark = pytest.mark.system


def links_tab(tbtui, flags="", **environment):
    write_record(tbtui.record, ticks=8)
    terminal = tbtui.on_terminal(f"--replay run.jsonl {flags}", COLORTERM="", **environment)
    terminal.wait_for("DONE", "FAIL")
    terminal.press("2")
    terminal.wait_for("[2 Links]", "8 links")
    return terminal


@pytest.mark.parametrize(("environment", "has_colour"), [({"NO_COLOR": 1}, False), ({"TERM": "xterm"}, True)])
def test_few_colours_keep_the_cursor(tbtui, environment, has_colour):
    terminal = links_tab(tbtui, **environment)
    codes = {int(code) for codes in re.findall(rb"\x1b\[([\d;]+)m", terminal.output) for code in codes.split(b";")}
    assert (max(codes) >= 30, codes & {38, 48}) == (has_colour, set())
    row = next(y for y, line in enumerate(terminal.screen.display) if "▸" in line)
    assert [terminal.screen.buffer[y][5].reverse for y in (row, row + 1)] == [True, False]


@pytest.mark.parametrize(("flags", "environment"), [("--ascii", {}), ("", {"LC_ALL": "C"})])
def test_ascii_on_the_screen_and_in_tables(tbtui, flags, environment):
    assert links_tab(tbtui, flags, **environment).output.isascii()
    tables = tbtui(f"--replay run.jsonl {flags}", **environment).stdout
    assert tables.isascii() and "?" not in tables


def test_any_size_keeps_the_selection(tbtui):
    terminal = links_tab(tbtui)

    def selected():
        return next((line.split()[1:4] for line in terminal.screen.display if "▸" in line), None)

    first = selected()
    terminal.press("jj")
    terminal.read(1)
    chosen = wait_until(lambda: selected() != first and selected(), "the cursor", idle=terminal.read)
    for size in ((12, 40), (5, 20), (1, 1), (24, 80)):
        terminal.child.setwinsize(*size)
        terminal.screen.resize(*size)
        terminal.read(0.4)
    wait_until(lambda: selected() == chosen, lambda: terminal.text, idle=terminal.read)
