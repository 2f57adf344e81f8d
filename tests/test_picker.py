"""tbtui alone."""

import asyncio
import gzip
import re
import shlex

import pytest
from synthetic import write_record

from tbtui.cli.pick import make_picker, preview
from tbtui.record.files import runs_folder
from tbtui.record.reader import load
from tbtui.ui.drawing.pane import Pane
from tbtui.ui.picker.plan_pane import PlanPane

RINGS = ["slash", "=rings", "enter enter"]


def drive(*steps):
    """The words that it ends with, and the screen after each step: keys, =text, (word to click,) or [a size]."""

    def lines(app):
        panes = [pane for pane in app.query(Pane) if pane.region]
        return [(pane, y, pane.render_line(y).text) for pane in panes for y in range(pane.size.height)]

    async def go():
        app, seen = make_picker(), []
        async with app.run_test(size=(80, 24)) as pilot:
            for step in steps:
                if isinstance(step, list):
                    await pilot.resize_terminal(*step)
                elif isinstance(step, tuple):
                    pane, y, text = next(line for line in lines(app) if step[0] in line[2])
                    await pilot.click(pane, (text.index(step[0]), y))
                else:
                    await pilot.press(*(step[1:] if step.startswith("=") else step.split()))
                await pilot.pause()
                while not app.words and (plan := app.query_one(PlanPane)).region and plan.is_stale:
                    await pilot.pause(0.01)
                seen.append("" if app.words else "\n".join(text for *_, text in lines(app)))
        return app.words and shlex.join(app.words), seen

    return asyncio.run(go())


def test_the_form_makes_the_command_and_shows_its_plan(monkeypatch):
    monkeypatch.setenv("NUM_SUB_EXEC", "4")
    words, [*_, opened, _, _, _, _, _, planned, _] = drive(
        *RINGS, "=1M", ("NUM_GPU_DEVICES",), "=2", "pagedown", "space", "down 3", "ctrl+r"
    )
    assert re.search(r"NUM_SUB_EXEC +4 +from environment", opened)
    assert "assuming 3 ranks of 8 GPUs in one pod" in planned
    assert "R0G0->R0G0->R0G1" in planned
    assert "$ NUM_SUB_EXEC=4 tbtui run rings 1M" in planned
    assert words == "run rings 1M --set NUM_GPU_DEVICES=2 --backend hip --ranks 3"


def test_a_wrong_value_is_explained_in_place_and_does_not_run(monkeypatch):
    monkeypatch.setenv("NUM_WARMUPS", "many")
    words, [*_, wrong, _, led_to] = drive(*RINGS, "down 9", "backspace", ("Run",))
    assert "MEM_TYPE is '9' here. Make it a whole number from 0 to 3" in wrong
    assert "NUM_WARMUPS is 'many' in the environment" in led_to
    assert words is None


def test_a_config_is_run_by_its_path_even_if_named_like_a_preset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p2p").write_text("1 1 (G0->G0->G1)\n")
    words, seen = drive(("a file",), "=p2", "right", "down 0", "ctrl+r")
    assert "Type the path" in seen[1]
    assert "20 rounds, 20 transfers of 1 KiB to 512 MiB" in seen[3]
    assert words == "run ./p2p 0"


def test_any_size_of_terminal_will_do():
    _, [*_, wide] = drive([5, 4], "down enter", [20, 5], [1, 1], "down", [200, 50])
    assert "SHOW_ITERATIONS" in wide


def test_recent_runs_are_listed_to_replay():
    runs_folder().mkdir(parents=True)
    write_record(runs_folder() / "1.jsonl")
    write_record(runs_folder() / "2.jsonl", end=False)
    (runs_folder() / "3.jsonl").write_text("no record")
    (runs_folder() / "0.jsonl.gz").write_bytes(packed := gzip.compress((runs_folder() / "1.jsonl").read_bytes()))
    (runs_folder() / "4.jsonl.gz").write_bytes(packed[:30])
    words, [listed, _] = drive("tab down", "enter")
    assert re.findall(r"2027-01-01 00:00 +podring +(.*?) │", listed) == ["no end", "done 00:04", "gzipped"]
    assert words == f"--replay {runs_folder() / '1.jsonl'}"


@pytest.mark.parametrize(
    ("words", "said", "may_run"),
    [
        ("rings --backend hip --set RING_SIZE=3", "does not divide the 8 devices", True),
        ("podp2p --backend hip --ranks 1000", "the limit is", True),
        ("rings --hosts a --nodes 2", "Give one of them", False),
        ("rings 0", "sweeps a config", False),
        ("p2p_latency --backend hip", "64 rounds, 64 ping-pongs", True),
        ("rsweep --backend hip --set SWEEP_TEST_LIMIT=50", "Up to 50 rounds", True),
        ("scaling --backend hip --set NUM_ITERATIONS=5", "320 rounds, 320 transfers of 256 MiB; run once", True),
    ],
)
def test_the_plan_or_its_refusal(words, said, may_run):
    found = preview(["run", *words.split()])
    assert said in found.summary + found.refusal
    assert bool(found.assumed) == may_run


def test_on_a_terminal_it_starts_nothing_until_asked_and_then_records_the_command(tbtui):
    assert "Usage: tbtui" in tbtui("").stdout
    terminal = tbtui.on_terminal("", NUM_ITERATIONS=2)
    terminal.wait_for("Presets", "None yet")
    for keys, shown in [("\x1b[B", "▸ cmdline"), ("\r", "Options"), ("\r4K", "1 transfer of 4 KiB")]:
        terminal.press(keys)
        terminal.wait_for(shown)
    assert not runs_folder().exists()
    terminal.press("\x12")
    terminal.wait_for("DONE", "[2 Links]")
    terminal.press("q")
    assert terminal.status() == 0
    [record] = runs_folder().iterdir()
    assert load(record).header.command == ["tbtui", "run", "cmdline", "4K", "1 4 (G0->G0->G1)"]
