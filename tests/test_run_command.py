"""What `tbtui run` is given: configs, cmdline, and TransferBench's variables."""

import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from configs import hosts, job_of, plan_of, requested
from harness import ROOT, corpus
from msgspec.structs import replace
from synthetic import make_job, write_record

from tbtui.cli import dump
from tbtui.cli.run_command import run
from tbtui.errors import UsageError
from tbtui.plan import foreign, preset, unheeded
from tbtui.plan.job import make_plan
from tbtui.plan.options import OPTIONS
from tbtui.report import text
from tbtui.report.notation import Notation

CONFIG = "## Grüße\n-2 (G0->G0->G1 4 1M) (G1->G1->G0 8 0)\n"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*words):
    return CliRunner().invoke(run, words, catch_exceptions=False)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_a_config_as_users_save_it(encoding, newline):
    Path("tests.txt").write_text(CONFIG, encoding, newline=newline)
    job, _ = requested("tests.txt")
    assert (job.preset, job.layout, make_plan(job, hosts()).rounds) == ("tests", "transfers", plan_of(CONFIG).rounds)


@pytest.mark.parametrize(
    ("name", "lines", "place"),
    [
        ("mine.yaml", "|\n    1 4 (G0 G0 G1)\n\n    1 4 (G0 X0 G1)", "7:13"),
        ("mine", "\n    - 1 4 (G0 G0 G1)\n    - '1 4 (G0 X0 G1)'", "6:16"),
    ],
)
def test_lines_in_a_preset_have_their_place_in_its_file(name, lines, place):
    Path(name).write_text(f"size: 0\npattern:\n  kind: lines\n  lines: {lines}\n")
    with pytest.raises(UsageError, match=f"^{name}:{place}: X is no executor"):
        requested(name)
    Path(name).write_text(Path(name).read_text().replace("X0", "D0"))
    assert len(make_plan(requested(name)[0], hosts()).rounds) == 40


@pytest.mark.parametrize(
    "words",
    [
        ["cmdline", "1M", "-2", "(G0->G0->G1", "4", "0)", "h0", "->", "g0", "->h1", "1", "0", "--dry-run"],
        ["--dry-run", "cmdline", "1M", "-2 (G0->G0->G1 4 0) (h0 g0 h1 1 0)"],
        ["dryrun", "--set", "NUM_ITERATIONS=-1", "1M", "2 4 G0 G0 G1 H0 G0 H1"],
    ],
)
def test_cmdline(words):
    result = command("--ranks", "1", *words, "--devices", "2")
    assert result.stdout == "Transfer     0: (R0G0->R0G0->R0G1)\nTransfer     1: (R0H0->R0G0->R0H1)\n"
    assert "assumes that each host has 2 NUMA nodes." in result.output


def test_a_dry_run_tells_rounds_apart_and_says_where_it_stops():
    assert text.dry_run(plan_of(f"{CONFIG}1 1 (N G0 G1)+9(N G1 G0)").rounds).splitlines() == [
        "## Grüße",
        "Round 1 of 2: 2 transfers of 1M, 256M; sub-executors 4, 8; test=1",
        "Transfer     0: (R0G0->R0G0->R0G1)",
        "Transfer     1: (R0G1->R0G1->R0G0)",
        "",
        "Round 2 of 2: 1 ping-pong; test=2",
        "Transfer     0: (N->R0G0->R0G1)+9(N->R0G1->R0G0)",
    ]
    rings = command("ring_latency", "--dry-run", "--ranks", "1", "--devices", "2").stdout
    assert rings.endswith("(N->R0G1->R0G0)+1000(N->R0G0->R0G1)\n")
    sweep = ["sweep", "--dry-run", "--ranks", "1", "--devices", "2"]
    assert "stops after 1,000 rounds" in command(*sweep).output
    assert "stops after" not in command(*sweep, "--set", "SWEEP_TEST_LIMIT=9").output


@pytest.mark.parametrize(
    ("words", "given", "cause"),
    [
        (["rings", "0"], {}, "not the preset rings"),
        (["rings", "1M", "2"], {}, "one word too many"),
        (["cmdline", "1", "4", "G0 G0 G1"], {}, "the size comes first"),
        (["cmdline", "1 4 G0 G0 G1"], {}, "a size and then a test"),
        (["odd.yaml"], {}, "unknown layout 'podrings'. Did you mean podring?"),
        (["old.jsonl"], {}, "record of a run"),
        (["/dev/null"], {}, "holds no test"),
        (["tdmsweep"], {}, "no preset tdmsweep"),
        (["rings"], {"sets": ["CU_MASK=0"]}, "no CU masks"),
        (["rings"], {"sets": ["use_tdm_exec=1"]}, "no tensor data mover"),
        (["rings"], {"sets": ["P2P_MODE=1"]}, "no option of rings. It belongs to p2p, podp2p."),
        (["a2asweep"], {"sets": ["NUM_CUS=4"]}, "Did you mean NUM_SUB_EXECS?"),
        (["rings"], {"sets": ["RINGSIZE=2"]}, "Did you mean RING_SIZE?"),
        (["cmdline", "1M", "1 4 G0 G0 F1"], {"backend": "cuda"}, "cmdline:1:5: The cuda back end has no fine-grained"),
        (["p2p"], {"backend": "cuda", "sets": ["CPU_MEM_TYPE=1"]}, "no coherent memory"),
        (["p2p"], {"backend": "cuda", "sets": ["GPU_MEM_TYPE=2"]}, "no uncached memory"),
        (["sweep"], {"backend": "cpu", "sets": ["SWEEP_SRC=GM"]}, "no managed memory"),
    ],
)
def test_refused_before_anything_starts(words, given, cause):
    Path("odd.yaml").write_text("layout: podrings\npattern: {kind: rails}")
    write_record(Path("old.jsonl"), ticks=1)
    with pytest.raises(UsageError, match=re.escape(cause)):
        requested(*words, **given)


@pytest.mark.parametrize(
    ("what", "assignment", "reason"),
    [
        ("rings", "GROUP_SIZE=2", "on rings. It takes RING_SIZE."),
        ("poda2a", "STRIDE=2", "It takes GROUP_STRIDE."),
        ("a2a", "USE_FINE_GRAIN=1", "It takes MEM_TYPE (1 is fine-grained)."),
        ("a2asweep", "NUM_CUS=4", "It takes NUM_SUB_EXECS."),
        ("rings", "P2P_MODE=1", "It belongs to p2p, podp2p."),
        ("rings", "SAMPLING_FACTOR=2", "It belongs to configs."),
        ("rings", "USE_SINGLE_STREAM=0", "share one launch."),
        ("smoketest", "USE_BDMA=0", "no batched DMA."),
    ],
)
def test_a_variable_without_effect_is_reported(monkeypatch, what, assignment, reason):
    monkeypatch.setenv(*assignment.split("="))
    [notice] = requested(what)[1]
    assert notice.startswith(f"{assignment.partition('=')[0]} is set, but has no effect")
    assert notice.endswith(reason)


def test_other_programs_variables_and_a_presets_own_defaults_draw_no_notice(monkeypatch):
    for name, value in {"VERBOSE": "1", "BLOCK_SIZE": "1024", "OUTPUT_FORMAT": "json", "CU_MASK": ""}.items():
        monkeypatch.setenv(name, value)
    assert requested("a2a", backend="cpu")[1] == []
    assert len(requested("a2a", sets=["VERBOSE=1"])[1]) == 1


def test_variables_about_transfers_that_the_plan_lacks_are_reported():
    given = {"GFX_UNROLL": 2, "IB_GID_INDEX": 3}
    for executor, unheeded_names in (("G0", ["IB_GID_INDEX"]), ("N", ["GFX_UNROLL"])):
        job = job_of(f"1 1 G0 {executor} G1", **given)
        assert [notice.split()[0] for notice in unheeded.by_plan(job, make_plan(job, hosts()).rounds)] == unheeded_names
    assert "SAMPLING_FACTOR is set" in plan_of(CONFIG, SAMPLING_FACTOR=2).notices[0]


@pytest.mark.parametrize(
    ("name", "given", "idle"),
    [
        ("p2p_latency", {"FILL_PATTERN": "AB", "GFX_UNROLL": 2}, ["FILL_PATTERN", "GFX_UNROLL"]),
        ("a2a", {"FILL_PATTERN": "AB", "FILL_COMPRESS": "20,20,20,20,20"}, ["FILL_COMPRESS"]),
        ("a2a", {"FILL_COMPRESS": "20,20,20,20,20", "TB_FORCE_SINGLE_POD": 1}, []),
        ("rings", {"TB_FORCE_SINGLE_POD": 0}, ["TB_FORCE_SINGLE_POD"]),
        ("sweep", {"IB_GID_INDEX": 3, "GFX_UNROLL": 2}, ["IB_GID_INDEX"]),
    ],
)
def test_common_variables_that_a_preset_cannot_heed_are_reported(name, given, idle):
    job = make_job(name, 1, **given)
    assert sorted(notice.split()[0] for notice in unheeded.by_plan(job, make_plan(job, hosts()).rounds)) == idle


def test_no_variable_of_the_reference_passes_in_silence():
    reference = corpus("../reference/transferbench.md").read_text()
    parts = re.findall(r"(?s)## [139]\..*?(?=\n## )", reference)
    names = set(re.findall(r"`([A-Z][A-Z0-9_]{4,})\b", "".join(parts))) - {"R0G0", "STotal"}
    assert len(names) > 120
    for name in names:
        try:
            assert unheeded.sort_out("rings", [], {}, [f"{name}=1"])[1], name
        except UsageError as error:
            assert name in str(error)


def test_more_laps_than_the_kernel_counts_are_refused():
    with pytest.raises(UsageError, match="laps at most"):
        plan_of("1 1 (N G0 G1)+65536(N G1 G0)", NUM_SUBITERATIONS=65536)


def test_the_listings():
    assert len(plan_of(command("help").stdout).rounds) == 3
    assert set(OPTIONS) <= set(re.findall(r"(\w+)=", command("envvars").stdout))
    assert set(preset.bundled()) <= set(command("presets").stdout.split()) & set(command("--help").stdout.split())
    assert "RING_SIZE=all" in command("rings", "--help").stdout
    assert "RING_SIZE" not in command("--help").stdout


def test_the_manual_names_all_that_tbtui_lacks():
    lacking = {*foreign.LACKING_PRESETS, *foreign.LACKING_PARTS, *foreign.LACKING_SWITCHES, *foreign.WITHOUT_EFFECT}
    assert lacking - set(re.findall(r"`(\w+)", (ROOT / "docs/transferbench.md").read_text())) == set()


@pytest.mark.parametrize("name", preset.bundled())
def test_every_presets_rounds_can_be_written_as_a_config(name):
    on = hosts(1, 2, compute_units=2)
    rounds = make_plan(make_job(name, 1, job={"dry_run": True}), on).rounds[:20]
    if not (rounds := [round_ for round_ in rounds if round_.transfers]):
        pytest.skip("a config has no operations")
    again = plan_of("\n".join(map(Notation(on).line, rounds)), on).rounds
    assert [r.transfers for r in again] == [[replace(t, ring=None) for t in r.transfers] for r in rounds]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("link.cfg", "being run"),
        ("old.jsonl", "record of a run"),
        ("./new.jsonl", "this run's record"),
        (".", "no plain file"),
        ("none/x.cfg", "not in a folder"),
    ],
)
def test_a_dump_overwrites_nothing_of_value(target, cause):
    Path("my.cfg").write_text(CONFIG)
    Path("link.cfg").symlink_to("my.cfg")
    write_record(Path("old.jsonl"), ticks=1)
    with pytest.raises(UsageError, match=cause):
        dump.targets(job_of(CONFIG, TB_DUMP_CFG_FILE=target), Path("my.cfg"), Path("new.jsonl"))


def test_a_large_config_runs_and_its_dump_holds_the_same_transfers(tbtui):
    comments = f"# {'ü' * 100}\n" * 5000
    Path("my.cfg").write_text(f"{CONFIG}{comments}2 2 (R0G0R0G1 R0G1 R1G[0,1]) (R0G2 N R1G3)\n")
    result = tbtui("run my.cfg 64K --backend cpu --record run.jsonl", TB_DUMP_CFG_FILE="ran.cfg")
    recorded = tbtui.recorded()
    assert (result.returncode, result.stdout) == (0, text.render(recorded))
    assert (result.stderr.count("G0 runs as C0"), len(recorded.notices)) == (1, 1)
    ran = [state.round for state in recorded.rounds.values()]
    assert [len(round_.transfers) for round_ in ran] == [4, 3]
    assert make_plan(requested("ran.cfg", backend="cpu")[0], recorded.header.ranks).rounds == ran
