"""The manual against the product."""

import re
import runpy

import click
import made_runs
import manual
import msgspec
import pytest
import searches
from harness import ROOT
from msgspec.structs import replace

from tbtui.cli import main
from tbtui.cli.result_commands import result
from tbtui.record import events
from tbtui.record.reader import load
from tbtui.report import text, words
from tbtui.rules import rulefile
from tbtui.verdict.judge import Judge


def read(name):
    return (ROOT / name).read_text()


def test_the_tables_of_presets_and_variables_are_made_from_their_declarations():
    for path, remade in runpy.run_path(ROOT / "docs/make.py")["remade"]():
        assert path.read_text() == remade, "Run: python docs/make.py"


def test_every_link_leads_to_a_file_and_a_heading():
    anchors = {page: manual.anchors(page) for page in manual.PAGES}
    reached = set()
    for page in manual.PAGES:
        for link in (link for link in manual.links(page) if "://" not in link):
            path, _, anchor = link.partition("#")
            reached.add(target := (page.parent / path).resolve() if path else page)
            assert target.exists(), f"{page.name} links to {link}"
            assert not anchor or anchor in anchors[target], f"{page.name} links to {link}"
    assert set(manual.PAGES[1:]) <= reached


def parse(command, typed):
    context = click.Context(command)
    _, rest, _ = command.make_parser(context).parse_args(typed)
    if isinstance(command, click.Group) and rest:
        parse(command.resolve_command(context, rest)[1], rest[1:])


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.stem)
def test_every_command_has_only_flags_that_exist(page):
    for command in manual.commands(page):
        # A sentence may name this one without its value.
        parse(main.tbtui, command.words + ["RUN"] * (command.words == ["--replay"]))


def test_every_script_that_is_named_exists():
    lines = [line for page in manual.PAGES for line, _ in manual.shell_lines(page)]
    scripts = re.findall(r"(?m)^python (\S+\.py)", "\n".join(lines))
    assert scripts and not [script for script in scripts if not (ROOT / script).exists()]


def test_the_walk_through_a_fault_shows_what_is_printed():
    slow = searches.through("R6:nic2", "sending", 0.5)
    ring = made_runs.of_preset("nicrings", 16, 8)
    [round_] = [state.round for state in ring.rounds.values()]
    made_runs.finished(ring, tuple(48 * slow(round_, transfer) for transfer in round_.transfers))
    located = searches.search([replace(rank, host=f"node{rank.rank + 1:02}") for rank in searches.cluster(16)], slow)
    for run, shown in zip((ring, located), manual.blocks(ROOT / "docs/faults.md", "text"), strict=True):
        printed = text.render(run, Judge().verdict(run)).splitlines()
        assert [line for line in shown.splitlines() if line not in printed] == []


def test_every_flag_is_described():
    flags = {flag for parameter in main.run.params for flag in parameter.opts if flag.startswith("--")}
    assert flags <= set(re.findall(r"--[a-z-]+", read("docs/usage.md") + read("docs/cluster.md")))


def test_every_field_of_the_record_is_described():
    structs = [value for value in vars(events).values() if isinstance(value, type(msgspec.Struct))]
    fields = {field for struct in structs for field in struct.__struct_fields__}
    assert fields <= set(re.findall(r"`(\w+)`", read("docs/record-format.md")))


def test_the_example_preset_runs(tbtui):
    (tbtui.folder / "pairs.yaml").write_text(manual.blocks(ROOT / "docs/presets.md", "yaml")[0])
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
    (tmp_path / "rules.yaml").write_text(manual.blocks(ROOT / "docs/rules.md", "yaml")[0])
    rules = rulefile.load(tmp_path / "rules.yaml")
    assert (len(rules.summary), len(rules.diagnosis)) == (1, 1)
