"""Exports of a moment and of a tab, the ticket, and the key e."""

import asyncio
import json
import re

import numpy as np
import pytest
from msgspec.structs import replace
from synthetic import write_record
from test_check import command as printed
from test_phases import write_two_phases

from tbtui.cli.main import tbtui as command
from tbtui.errors import UsageError
from tbtui.record.events import Setting
from tbtui.record.reader import load
from tbtui.report import overview
from tbtui.report.exportable import FORMATS
from tbtui.ui import svg
from tbtui.ui.app import Monitor
from tbtui.verdict.judge import Judge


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


def test_the_key_exports_by_the_rules_that_were_picked_last(record, monkeypatch):
    monkeypatch.chdir(record.parent)
    rules = "superbench: {rules: {mine: {statistics: mean, categories: Mine, metrics: ['podring/.*']}}}"
    record.with_name("r.yaml").write_text(rules)

    async def drive():
        async with Monitor(svg.Still(load(record))).run_test() as pilot:
            await pilot.press("5")
            pilot.app.tabs.in_sight._use("r.yaml")
            await pilot.press("2", "e", *"a.md", "enter")
            await svg.settle(pilot)

    asyncio.run(drive())
    assert "Mine" in record.with_name("a.md").read_text(encoding="utf-8")


def test_a_phase_is_exported_at_a_time_of_the_whole_run(tmp_path):
    write_two_phases(record := tmp_path / "run.jsonl")
    for number, at, samples in (("1", "2", 20), ("1", "12", 60), ("2", "12", 20)):
        document = json.loads(exported(record, "a.json", "--run", number, "--at", at))
        assert {row["samples"] for row in document["transfers"]} == {samples}
    page = exported(record, "a.html", "--run", "2")
    assert re.search(r"time covered</td><td[^>]*>00:06", page)
    assert (">00:10</text>" in page, ">00:00</text>" in page) == (True, False)
    with pytest.raises(UsageError, match="begins at 00:10"):
        exported(record, "a.md", "--run", "2", "--at", "3")


def test_one_judge_compares_each_phase_with_its_like(tmp_path):
    first, second = write_two_phases(tmp_path / "run.jsonl").phases
    second.header = replace(second.header, size=1)
    judge = Judge(None, first, second)
    assert [round(np.nanmax(judge.verdict(run).comparison.gbps)) for run in (first, second)] == [100, 40]


def test_json_keeps_names_in_an_ascii_locale(tmp_path, monkeypatch):
    write_record(record := tmp_path / "run.jsonl", host="nœud→𝄞{}")
    monkeypatch.setenv("LC_ALL", "C")
    assert json.loads(printed(f"check {record} --json")[1])["suspects"][0]["hosts"] == ["nœud→𝄞1"]


def test_the_help_names_every_format():
    assert {suffix[1:] for suffix in FORMATS} <= set(re.findall(r"\w+", command.commands["export"].help))


@pytest.mark.parametrize("key", ["e", "question_mark"])
def test_a_dialog_opens_in_the_middle(record, key):
    async def drive():
        async with Monitor(svg.Still(load(record))).run_test(size=(200, 50)) as pilot:
            await pilot.press(key)
            await pilot.pause()
            return pilot.app.screen.query_one(".dialog").region.center

    assert asyncio.run(drive()) == pytest.approx((100, 25), abs=1)
