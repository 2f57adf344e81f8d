"""Exports of a moment and of a tab, the ticket, and the key e."""

import asyncio
import json

import pytest
from msgspec.structs import replace
from synthetic import write_record

from tbtui.cli.main import tbtui as command
from tbtui.errors import UsageError
from tbtui.record.events import Setting
from tbtui.record.reader import load
from tbtui.report import overview
from tbtui.ui import svg
from tbtui.ui.app import Monitor


@pytest.fixture
def record(tmp_path):
    write_record(path := tmp_path / "run.jsonl", ticks=40)
    return path


def exported(record, name, *flags):
    command.main(["export", str(record), "-o", str(output := record.with_name(name)), *flags], standalone_mode=False)
    return output.read_text(encoding="utf-8").replace("&#160;", " ")


def test_a_moment_has_only_the_samples_before_it(record):
    assert {row["samples"] for row in json.loads(exported(record, "a.json", "--at", "00:01"))["transfers"]} == {10}
    assert "as it stood after 1.00 s" in exported(record, "a.md", "--at", "1")


def test_a_picture_shows_the_tab(record):
    assert "[2 Links]" in exported(record, "a.svg", "--tab", "Links", "--at", "2", "--size", "100x24")


@pytest.mark.parametrize(
    ("words", "cause"),
    [("a.md --at 1h", "ends at 00:04"), ("a.md --tab links", "End it in .svg"), ("a.svg --tab x", "no tab")],
)
def test_what_cannot_be_exported_is_refused(record, words, cause):
    with pytest.raises(UsageError, match=cause):
        exported(record, *words.split())


def test_the_ticket_names_the_slow_link_and_its_host(record):
    ticket = exported(record, "a.md")
    assert "| R0:G1>R0:G2 | node01 | 1 | GFX | 256 MiB |" in ticket.partition("## Slowest")[2].splitlines()[3]
    assert "Suspect hosts: node01" in ticket


def test_repeating_keeps_the_environment_and_spares_the_record(record):
    words = ["tbtui", "run", "podring", "--record", "r", "--force", "--ranks", "2"]
    header = replace(load(record).header, command=words, settings=[Setting("STRIDE", 4, "environment", "")])
    assert overview.how_to_repeat(header)[1] == "STRIDE=4 tbtui run podring --ranks 2"


def test_the_key_asks_before_it_replaces_a_file(record, monkeypatch):
    monkeypatch.chdir(record.parent)
    (output := record.with_name("a.md")).write_text("mine")

    async def drive():
        async with Monitor(svg.Still(load(record))).run_test() as pilot:
            await pilot.press("e", *"a.md", "enter")
            await svg.settle(pilot)
            assert output.read_text() == "mine"
            await pilot.press("enter")
            await svg.settle(pilot)

    asyncio.run(drive())
    assert output.read_text(encoding="utf-8").startswith("FAIL: link R0:G1>R0:G2")
