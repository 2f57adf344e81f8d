"""The verdict in words, statuses and exports."""

import csv
import json
import re
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from click.testing import CliRunner
from harness import ROOT
from msgspec.structs import replace
from synthetic import planned, tick, write_record

from tbtui.cli import launch_options
from tbtui.cli.ending import status_of
from tbtui.cli.main import tbtui as main
from tbtui.errors import UsageError
from tbtui.record.events import End, LinkDown
from tbtui.record.writer import RecordWriter
from tbtui.report import follow_up, text, verdict_words
from tbtui.report.verdict_files import Judged
from tbtui.verdict.findings import Problem, Suspect
from tbtui.verdict.judge import Judge

SLOW = {"R1:G1>R1:G2": 60}
DONE = End(1, "done")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def events(run, slow, usual=100):
    for number, state in list(run.rounds.items()):
        yield tick(run, number, [slow.get(t.link, usual + n % 3 / 10) for n, t in enumerate(state.round.transfers)])


def made(slow=SLOW, *more, **shape):
    run = planned(**{"name": "a2a"} | shape)
    for event in (*events(run, slow), *more):
        run.apply(event)
    return run


def record(path, slow, *more, usual=100, **shape):
    run = planned(**{"name": "a2a"} | shape)
    with Path(path).open("wb") as file:
        writer = RecordWriter(file, run)
        for event in (*events(run, slow, usual), *more):
            writer.write(event)


def command(words):
    result = CliRunner().invoke(main, words.split(), standalone_mode=False, catch_exceptions=False)
    return result.return_value, result.stdout


@pytest.mark.parametrize(
    ("slow", "ending", "status", "line"),
    [
        ({}, [DONE], 0, "PASS: nothing slow. Judged 24 of 24"),
        (SLOW, [DONE], 1, "FAIL: link R1:G1>R1:G2 (node02) is 40% slow"),
        ({}, [], 3, "UNKNOWN: nothing slow so far"),
        (SLOW, [], 1, "FAIL: "),
        ({}, [End(1, "broken", "R1 was lost.")], 3, "UNKNOWN: The run broke off."),
    ],
)
def test_check_and_a_report_end_in_the_verdict(slow, ending, status, line):
    record("run", slow, *ending)
    found, printed = command("check run")
    assert (found, printed.splitlines()[-1].startswith(line)) == (status, True)
    assert command("--replay run")[1].splitlines()[-1] == printed.splitlines()[-1]
    found, printed = command("check run --json")
    document = json.loads(printed)
    assert (found, document["verdict"]) == (status, line.partition(":")[0].lower())
    suspects = [(one["name"], one["kind"], one["links"]) for one in document["suspects"]]
    assert suspects == [(link, "link", [link]) for link in slow]


def test_the_worst_run_of_a_log_counts(tmp_path):
    log = (ROOT / "tests/made_up_logs/rings.log").read_text(encoding="utf-8")
    sound = re.sub(r"\b\d0\.00\b", "50.00", log)
    (tmp_path / "log").write_text(sound + sound.replace("50.00", "20.00", 1), encoding="utf-8")
    status, printed = command("check log --json")
    assert (status, {suspect["run"] for suspect in json.loads(printed)["suspects"]}) == (1, {2})
    assert re.match(r"FAIL: of 2 runs 1 fail, 1 .* Run 2: ", command("check log")[1].splitlines()[-1])
    assert command("check log --run 1")[0] != 1


@pytest.mark.parametrize(
    ("slow", "more", "statuses"),
    [
        (SLOW, [DONE], (0, 1)),
        ({}, [End(1, "stopped")], (0, 0)),
        ({}, [LinkDown(1, 0, 0, "the port is down"), DONE], (3, 1)),
        (SLOW, [End(1, "broken", "R1 was lost.")], (3, 3)),
        (SLOW, [End(1, "interrupted")], (130, 130)),
    ],
)
def test_the_status_of_a_run_without_and_with_check(slow, more, statuses):
    run = made(slow, *more)
    assert tuple(status_of([Judged(run, Judge().verdict(run))], [checks]) for checks in (False, True)) == statuses


def test_stand_ins_cannot_pass_a_check(tbtui):
    result = tbtui("run podring 4K --backend cpu --check", OUTPUT_TO_CSV=1)
    assert (result.returncode, result.stdout.splitlines()[-1][:11]) == (3, "# UNKNOWN: ")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run podring --backend cpu --record new --baseline rules.json", "rules.json is no run"),
        ("run podring --backend cpu --record new --baseline empty", "no measured bandwidth"),
        ("run podring --backend cpu --record new --switches absent", "absent"),
        ("check run --baseline absent", "No such file"),
        ("check results", "has no links"),
        ("export results -o out.md --baseline run", "has no links"),
        ("export run -o out.md --baseline notes", "no record and no log"),
        ("export run -o notes.txt --switches notes.txt", "an input itself"),
    ],
)
def test_bad_input_is_refused(tmp_path, words, cause):
    record("run", {}, DONE)
    write_record(tmp_path / "empty", ticks=0)
    files = {"rules.json": '{"a/b": 1}', "results": '{"node": "n", "a/b": 1}', "notes": "?", "notes.txt": "node01 a"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    with pytest.raises(UsageError, match=cause):
        command(words)
    assert not (tmp_path / "new").exists()


def test_the_baseline_of_rules_is_told_by_its_content(tmp_path):
    rule = {"function": "variance", "criteria": "lambda x: x < -0.1", "categories": "B", "metrics": ["a/b"]}
    (tmp_path / "rules.yaml").write_text(json.dumps({"superbench": {"rules": {"low": rule}}}))
    (tmp_path / "results").write_text('{"node": "n", "a/b": 1, "a/return_code": 0}')
    (tmp_path / "before").write_text('{"a/b": 2}')
    assert "-50.00%" in command("--replay results --rules rules.yaml --baseline before")[1]


def exported(tmp_path, suffix, flags=""):
    assert command(f"export run -o out.{suffix} {flags}")[0] == 0
    return (tmp_path / f"out.{suffix}").read_text()


def test_every_export_has_the_verdict_at_its_head(tmp_path):
    record("run", SLOW, DONE)
    line = command("check run")[1].splitlines()[-1]
    assert [exported(tmp_path, suffix).splitlines()[0] for suffix in ("txt", "md")] == [line, line]
    assert f">{line.replace('>', '&gt;')}</p>" in exported(tmp_path, "html")
    assert re.search(r'-title"[^>]*>FAIL:&#160;link', exported(tmp_path, "svg"))
    assert exported(tmp_path, "json").split()[1:3] == ['"verdict":', '"fail",']
    rows = list(csv.DictReader(exported(tmp_path, "csv").splitlines()))
    assert [(row["src"], row["suspect"], row["verdict"]) for row in rows if row["suspect"]] == [
        ("R1:G1", *SLOW, "fail")
    ]
    nodes = map(json.loads, exported(tmp_path, "jsonl").splitlines())
    assert [(node["verdict/status"], node["verdict/suspects"]) for node in nodes] == [(1, 0), (1, 1)]
    with pytest.raises(UsageError, match="text report of tbtui"):
        command("check out.txt")


@pytest.mark.parametrize(
    ("shape", "marks"),
    [
        ({"name": "a2a", "NUM_RESULTS": 0}, 1),
        ({"name": "a2a", "NUM_RESULTS": 0, "SHOW_DETAILS": 1}, 2),
        ({"name": "podring"}, 1),
        ({"name": "rings"}, 1),
        ({"name": "podp2p", "P2P_MODE": 1}, 2),
        ({"name": "podring", "OUTPUT_TO_CSV": 1}, 0),
    ],
)
def test_tables_mark_the_blamed_cells_and_stay_square(shape, marks):
    report = text.render(made(SLOW, DONE, **shape))
    assert list(map(float, re.findall(r"([\d.]+)(?: GB/s)?!", report))) == [60] * marks
    assert report.count("! marks") == bool(marks)
    for table in re.findall(r"(?ms)^┌.*?┘", report):
        assert len(set(map(len, table.splitlines()))) == 1


def test_thousands_of_suspects_stay_legible():
    run = made({}, DONE)
    problems = get_args(Problem)
    suspects = [
        Suspect(f"R{n}:G0", "gpu", problems[n % len(problems)], (f"n{n}",), "sending", 0.2, ("Why.",), ("Hot.",), 75)
        for n in range(5000)
    ]
    verdict = Judge().verdict(run)._replace(suspects=suspects)
    lines = list(verdict_words.body(run, verdict))
    assert len(lines) < 150
    assert lines[:3] == ["1. GPU R0:G0 (n0) has wrong data sending, since 01:15.", "   Why.", "   Telemetry: Hot."]
    assert "And 4,900 more (GPU 4,900). tbtui check --json lists them all." in lines
    assert verdict_words.headline(run, verdict).startswith("FAIL: 5,000 suspects, worst: GPU R0:G0")


@pytest.mark.parametrize(
    ("name", "kind", "hosts", "parts"),
    [
        ("R0:G2>R1:G0", "link", [1, 2], "node01:G2>node02:G0"),
        ("R1", "host", [2], "node02"),
        ("rail 3", "rail", [1, 2], "node01:nic3,node02:nic3"),
        ("leaf", "switch", [1, 2], "node01,node02"),
    ],
)
def test_a_follow_up_names_parts_by_host_and_keeps_the_launch(name, kind, hosts, parts):
    run = planned()
    typed = "run a2a 1M --nodes 2 --share --duration 1m --time=5 --set IB_GID_INDEX=3 --set A2A_MODE=1 --record x"
    run.header = replace(run.header, command=typed.split())
    words = follow_up.command(run, Suspect(name, kind, "slow", tuple(f"node{n:02}" for n in hosts)))
    kept = "--set IB_GID_INDEX=3 --nodes 2 --share --time=5 --nodelist node01,node02"
    assert " ".join(words) == f"run locate --set SUSPECTS={parts} {kept}"


def test_a_follow_up_knows_every_launch_flag():
    assert {f"--{name.replace('_', '-')}" for name in launch_options._OPTIONS} < set(follow_up.LAUNCH_FLAGS)


def test_a_baseline_is_compared_link_by_link(tmp_path):
    record("before", {}, DONE, usual=150, ranks=3)
    record("run", SLOW, DONE)
    status, printed = command("check run --baseline before")
    assert status == 1
    assert re.search(r"change *\n +R1:G1>R1:G2 +node02 +GFX 256M round 1 +150\.\d0 +60\.00 +-60\.0%!", printed)
    assert "Only in the baseline: 12 transfers" in printed
    comparison = json.loads(command("check run --baseline before --json")[1])["comparison"]
    changes = [link["change"] for link in comparison["links"]]
    assert changes == sorted(changes)
    assert np.allclose(changes, [-0.6] + [-1 / 3] * 23, atol=0.01)
    assert {part["host"] for part in comparison["parts"]} == {"node03"}
    for suffix in ("txt", "md", "html"):
        assert len(re.findall(r"-33\.\d%", exported(tmp_path, suffix, "--baseline before"))) == 23
    rows = csv.DictReader(exported(tmp_path, "csv", "--baseline before").splitlines())
    assert sorted(float(row["change"]) for row in rows) == pytest.approx(changes)
