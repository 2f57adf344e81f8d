"""Operations in the tables, the exports and on the screen."""

import csv
import json
import re
from pathlib import Path

from made_operations import MIB, allreduce, mixed, sparse, timed
from msgspec.structs import replace
from test_screen import screens

from tbtui.record.events import End, Phase, WrongResult
from tbtui.rules.analysis import analyse, choose_rules
from tbtui.rules.from_run import results_of
from tbtui.ui.dialogs.export import Shown
from tbtui.verdict.judge import Judge


def exported(run, suffix):
    return Shown(run, Judge(), None, "", is_cut=False).renderer(Path(f"out.{suffix}"))()


def with_wrong_result():
    run = allreduce(sizes=[10**7, 64 * MIB], ends=False)
    run.apply(WrongResult(2, 0, 1, "<b>3 values differ", ["R1:G2"]))
    run.apply(End(2, "mismatch"))
    return run


def test_a_wrong_result_shows_failed_and_no_figure_in_every_format():
    run = with_wrong_result()
    assert re.search(r"10000000 │ +75.00 │ +FAILED │ +N/A", exported(run, "txt"))
    assert "| 10000000 | 75.00 | FAILED | N/A |" in exported(run, "md")
    page = exported(run, "html")
    assert "<td>75.00</td><td>FAILED</td>" in page
    assert "on R1:G2 (node02): &lt;b&gt;3 values differ." in page
    assert ("busbw GB/s over size" in page, "Slowest links" in page) == (True, False)
    rows = list(csv.DictReader(exported(run, "csv").splitlines()))
    assert [(row["hosts"], row["busbw"], row["gbps_avg"], row["validation"]) for row in rows[:2]] == [
        ("node01", "75", "50", "passed"),
        ("node02", "N/A", "N/A", "failed"),
    ]
    assert [row["time_us"] for row in json.loads(exported(run, "json"))["operations"][:2]] == [200, None]


def test_sparse_tables_name_the_library_with_few_devices_or_many():
    assert re.search(r"spmv +│ rocSPARSE │ +11 │ +200.00 │ +100.00", exported(sparse(1, 4, slow="R0:G1"), "txt"))
    many = exported(sparse(4, 4), "txt")
    assert re.search(r"library +│ +│ +kernel │ rocSPARSE", many)
    assert re.search(r"R3:G3 +│ node04 │ +100.00 │ +200.00", many)


def test_the_device_that_the_verdict_blames_is_marked_and_comes_first():
    run = sparse(slow="R1:G2")
    assert re.search(r"spmv .* 200.00 │ +100.00! │ 200.00", exported(run, "txt"))
    assert re.search(r"(?s)✗R1:G2 +R0:G0.*spmv +rocSPARSE +›?100.0↓ +200.0", screens(run)[0])


def test_transfers_and_operations_share_one_csv_and_one_summary():
    lines = exported(mixed(), "csv").splitlines()
    assert lines[0].startswith("round,src,dst,executor,bytes,gbps_avg,gbps_min,gbps_max,samples,ring,")
    rows = list(csv.DictReader(lines))
    assert [(row["executor"], row["ring_bound_gbps"]) for row in rows[7:10]] == [
        ("GFX", ""),
        ("RCCL", "180"),
        ("RCCL", "160"),
    ]
    analysis = analyse(results_of(mixed()), choose_rules(None, None, for_run=True))
    assert {row.name.partition(":")[0] for rows in analysis.summary.values() for row in rows} == {
        "transfers",
        "rccl-bw",
    }
    assert not analysis.notices


def test_the_default_rules_flag_the_host_with_a_wrong_result():
    analysis = analyse(results_of(with_wrong_result()), choose_rules(None, None, for_run=True))
    assert [(finding.node, finding.categories) for finding in analysis.findings] == [(1, "FailedTest")]


def test_a_collective_opens_on_bandwidth_against_size_with_the_odd_group_first():
    first, table, peers, filtered = screens(with_wrong_result(), "2", "3", "slash 0 1 enter")
    assert "[1 Overview]" in first
    assert re.search(r"▸ A ✗R1:G0..R1:G3 +node02 +›FAILED +130.5.*\n.*B R0:G0..R0:G3 +node01 +75.0 +130.5", first)
    assert re.search(r"R0:G0..R0:G3 +10000000 +200.00 +50.00 +75.00", table)
    assert re.search(r"R0:G0..R0:G3 +node01 +N/A +0%", peers)
    assert ("1 of 2 groups" in filtered, "✗R1:G0.." in filtered) == (True, False)


def test_a_live_sparse_run_shows_the_latest_tick_of_each_device():
    before, after = screens(sparse(1, 2, ends=False), timed(1, 1e6, 4e6, t=9))
    assert re.search(r"spmv +rocSPARSE +200.0 +200.0", before)
    assert re.search(r"spmv +rocSPARSE +200.0 +›?50.0", after)


def test_a_mixed_run_switches_between_links_and_operations_and_a_phase_brings_its_own_tabs():
    run, later = mixed(ends=False), sparse(ends=False)
    steps = "O", "O", Phase(4, later.header), replace(later.rounds[0].round, phase=1)
    rings, operations, back, _, steered = screens(run, *steps)
    assert "[1 Rings]" in rings
    assert "[1 Rings]" in back
    assert "Ring bound: 180.00 GB/s, set by R0:G1>R0:G2" in operations
    assert re.search(r"(?s)\[1 Overview\].*axpyi +kernel", steered)
