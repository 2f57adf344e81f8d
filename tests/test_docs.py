"""The manual against the product."""

import re
import runpy

import msgspec
from harness import ROOT

from tbtui.cli.main import run
from tbtui.cli.result_commands import result
from tbtui.record import events
from tbtui.record.reader import load
from tbtui.report import words
from tbtui.rules import rulefile


def read(name):
    return (ROOT / name).read_text()


def test_the_tables_of_presets_and_variables_are_made_from_their_declarations():
    for path, text in runpy.run_path(ROOT / "docs/make.py")["remade"]():
        assert path.read_text() == text, "Run: python docs/make.py"


def test_every_flag_is_described():
    flags = {flag for parameter in run.params for flag in parameter.opts if flag.startswith("--")}
    assert flags <= set(re.findall(r"--[a-z-]+", read("docs/usage.md") + read("docs/cluster.md")))


def test_every_field_of_the_record_is_described():
    structs = [value for value in vars(events).values() if isinstance(value, type(msgspec.Struct))]
    fields = {field for struct in structs for field in struct.__struct_fields__}
    assert fields <= set(re.findall(r"`(\w+)`", read("docs/record-format.md")))


def test_the_example_preset_runs(tbtui):
    (tbtui.folder / "pairs.yaml").write_text(re.search(r"```yaml\n(.*?)```", read("docs/presets.md"), re.DOTALL)[1])
    assert "4 ring(s) of 2 devices" in tbtui("run pairs.yaml --dry-run --ranks 1 --devices 8").stdout


def test_ci_runs_the_readmes_test_command():
    [command] = re.findall(r"(?m)^python3 -m venv .*pytest.*", read("README.md"))
    assert command in read(".ci/run")


def test_the_record_from_a_real_gpu_opens_whole():
    recorded = load(ROOT / "docs/h100.jsonl")
    assert (recorded.header.format, recorded.damaged_lines, recorded.validation) == (1, 0, "passed")
    assert words.folding(recorded.header) == "8 devices on 1 GPU"
    assert all(share > 0.95 for state in recorded.rounds.values() for share in recorded.overlaps(state).values())


def test_every_flag_of_result_is_described():
    flags = {flag for command in result.commands.values() for parameter in command.params for flag in parameter.opts}
    assert flags <= set(re.findall(r"-[a-z_-]+", read("docs/rules.md")))


def test_the_example_rules_load(tmp_path):
    (tmp_path / "rules.yaml").write_text(re.search(r"```yaml\n(.*?)```", read("docs/rules.md"), re.DOTALL)[1])
    rules = rulefile.load(tmp_path / "rules.yaml")
    assert (len(rules.summary), len(rules.diagnosis)) == (1, 1)
