"""What Tab offers. tests/system/test_shells.py presses it in real shells."""

import os

import pytest
from click.shell_completion import ShellComplete

from tbtui.cli.main import tbtui as command


def offered(line):
    *words, typed = line.split(" ")
    items = ShellComplete(command, {}, "tbtui", "").get_completions(words, typed)
    return [item.value if item.type == "plain" else item.type for item in items]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("run pod", ["poda2a", "podp2p", "podring"]),
        ("run --headless cmd", ["cmdline"]),
        ("run ./", ["file"]),
        ("run podring --set stri", ["STRIDE=", "STRIDE=VALUE"]),
        ("run podring 64M --set NUM_WARMUPS=1 --set STRI", ["STRIDE=", "STRIDE=VALUE"]),
        ("run hbm --set STRI", []),
        ("run podring --set STRIDE=", []),
        ("--rules tr", ["transfers"]),
        ("export run.jsonl --rules my", ["file"]),
        ("result summary -r hy", ["hygon_bw"]),
        ("result generate-baseline -dr d", ["diagnosis_example"]),
    ],
)
def test_names(line, expected):
    assert offered(line) == expected


@pytest.mark.parametrize("what", ["missing", "broken.yaml", "pipe"])
def test_every_variable_is_offered_for_what_cannot_be_read(tmp_path, monkeypatch, what):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.yaml").write_text("pattern: [")
    os.mkfifo("pipe")
    assert {"STRIDE=", "SWEEP_SEED="} <= set(offered(f"run {what} --set S"))


def test_a_press_loads_nothing_heavy(tbtui):
    press = {"_TBTUI_COMPLETE": "bash_complete", "COMP_WORDS": "tbtui run podring --set STRI", "COMP_CWORD": 4}
    result = tbtui("", PYTHONPROFILEIMPORTTIME=1, **press)
    assert "plain,STRIDE=\n" in result.stdout
    assert not {"textual", "scipy", "mpi4py"} & set(result.stderr.split())
