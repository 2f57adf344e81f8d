"""The Summary tab on a real pseudo-terminal."""

import json
import re

import pytest
from harness import wait_until

from tbtui.ui.tabs import KEYS

RULES = """\
superbench:
  rules:
    speed: {categories: "[b]Speed", statistics: mean, aggregate: true, metrics: b/bw}
    delay: {categories: Delay, statistics: max, metrics: b/us, function: value, criteria: 'lambda x: x > 5'}
"""
ESCAPE, DOWN = "\x1b", "\x1b[B"


def line(node, low, high, us):
    return json.dumps({"b/bw:0": low, "b/bw:1": high, "b/us": us, "node": node}) + "\n"


@pytest.fixture
def tab(tbtui):
    (tbtui.folder / "results.jsonl").write_text(line("fast", 30.0, 50.0, 1.5) + line("slow", 10.0, 20.0, 7.5))
    (tbtui.folder / "rules.yaml").write_text(RULES)
    terminal = tbtui.on_terminal("--replay results.jsonl --rules rules.yaml", EDITOR="sed -i s/mean/p90/")
    terminal.wait_for("1 of 2 nodes flagged", "[b]Speed", "27.5")
    return terminal


def test_from_a_node_to_its_reasons_and_from_a_row_to_its_nodes(tab):
    tab.press(f"{DOWN}\r")
    tab.wait_for("slow: Delay", "b/us(VAL: 7.5000 Rule:lambda x: x > 5)", "Esc goes back")
    tab.press(ESCAPE)
    tab.wait_for("▸ slow", "Speed")
    tab.press(f"]{DOWN}\r")
    tab.wait_for("2 metrics a node")
    assert re.search(r"slow +10.0 +15.0 +20.0.*\n.*fast +30.0 +40.0 +50.0", tab.text)
    tab.press("q")
    assert tab.status() == 0


def test_filter(tab):
    tab.press("/b/bw\r")
    wait_until(lambda: "Delay" not in tab.text and "27.5" in tab.text, lambda: tab.text, idle=tab.read)
    tab.press(ESCAPE)
    tab.wait_for("Delay")


def test_a_broken_rule_shows_its_line_and_the_last_result_stays(tbtui, tab):
    (tbtui.folder / "rules.yaml").write_text(RULES.replace("max", "most"))
    tab.wait_for("rules.yaml:4: rule delay has the unknown statistic", "last good result", "27.5")
    (tbtui.folder / "rules.yaml").write_text(RULES.replace("x > 5", "x > 9"))
    tab.wait_for("0 of 2 nodes flagged")
    assert "rules.yaml:4" not in tab.text


def test_it_reruns_as_the_results_grow(tbtui, tab):
    with (tbtui.folder / "results.jsonl").open("a") as file:
        file.write(line("late", 1.0, 1.0, 99.5))
    tab.wait_for("2 of 3 nodes flagged", "99.5")


def test_editing_and_switching_rule_files(tbtui, tab):
    tab.press("e")
    tab.wait_for("p90", "44.0")
    tab.press("o")
    tab.wait_for("Rule file", "hygon_bw")
    tab.press("hygon\r")
    tab.wait_for("Rules hygon_bw", "RCCL rccl-bw:allreduce-r16", "no metric matches")
    tab.press("e")
    tab.wait_for("Rules hygon_bw.yaml")
    assert "statistics: p90" in (tbtui.folder / "hygon_bw.yaml").read_text()


def test_a_missing_editor_is_reported(tbtui):
    (tbtui.folder / "results.jsonl").write_text(line("only", 1.0, 2.0, 3.0))
    terminal = tbtui.on_terminal("--replay results.jsonl --rules transfers", EDITOR="no-such-editor")
    terminal.wait_for("1 node")
    terminal.press("e")
    terminal.wait_for("Cannot edit with no-such-editor")


def test_the_summary_stands_without_its_diagnosis_and_drops_whole_columns(tbtui):
    (tbtui.folder / "results.jsonl").write_text(line("only", 11111.25, 11111.25, 3.0))
    statistics = "[mean, min, max, p1, p2, p3, p4, p5, p6, p7, p8, p9]"
    (tbtui.folder / "rules.yaml").write_text(RULES.replace("mean", statistics).replace("value", "variance"))
    terminal = tbtui.on_terminal("--replay results.jsonl --rules rules.yaml")
    terminal.wait_for("needs a baseline", "11111.25", "p3 +6")
    assert set(re.findall(r"111\S*", terminal.text)) == {"11111.25"}


def test_results_without_rules_show_every_benchmark(tbtui):
    (tbtui.folder / "results.jsonl").write_text(line("only", 1.0, 2.0, 3.0))
    tbtui.on_terminal("--replay results.jsonl").wait_for("every benchmark", "b/bw", "1.5", "b/us")


def test_a_live_run_updates_its_summary(tbtui):
    terminal = tbtui.on_terminal("run podring 1M --backend cpu", size=(120, 40))
    terminal.wait_for("● LIVE", "Ring 0 ●")
    terminal.press(KEYS["summary"])
    terminal.wait_for("transfers:podring-1M/cpu_cpu3_to_cpu4_bw")

    def figures():
        return re.findall(r"_bw +([\d.]+)", terminal.text)

    first = figures()
    wait_until(lambda: figures() not in (first, []), "new figures", idle=terminal.read)
