"""Collectives and sparse routines against an earlier run."""

import json

import numpy as np
import printed
import pytest
from made_operations import MIB, allreduce, collective_rounds, groups_of, mixed, ring_run, timed
from made_runs import Maker
from msgspec.structs import replace
from test_verdict_operations import named, sparse_run

from tbtui.record.events import End, WrongResult
from tbtui.report import comparison
from tbtui.report.operations import operation_tables
from tbtui.rules.sources import logged_runs
from tbtui.verdict.judge import Judge


def against(baseline, run):
    return Judge(None, baseline).verdict(run)


def test_a_lone_group_passes_or_fails_by_its_baseline():
    assert against(allreduce(1), allreduce(1)).outcome == "pass"
    verdict = against(allreduce(1), run := allreduce(1, slow=0))
    assert named(verdict) == [("R0:G0..R0:G3", "group", "fallen")]
    # 64 MiB in 771 us, times 2 * 3 / 4.
    assert (
        "allreduce of 64 MiB reads 65.3 GB/s of busbw against 130.5 in the baseline" in verdict.suspects[0].evidence[0]
    )
    rows = [" ".join(line.split()) for line in comparison.lines(run, verdict)]
    assert "R0:G0..R0:G3 node01 allreduce of 64 MiB busbw GB/s 130.55 65.27 -50.0%!" in rows
    [(_, [table], _)] = operation_tables.sections(run, verdict)
    assert (table.header[-1], table.rows[0][-1]) == ("vs baseline", "-50%")


@pytest.mark.parametrize(("ms", "outcome"), [(0.5, "pass"), (1.05, "pass"), (1.15, "unknown"), (1.25, "fail")])
def test_a_lone_gpu(ms, outcome):
    assert against(sparse_run([[1]] * 13), sparse_run([[ms]] * 13)).outcome == outcome


def test_what_all_devices_lack_is_found():
    assert len(against(sparse_run([[1] * 4] * 3), sparse_run([[1.3] * 4] * 3)).suspects) == 4


@pytest.mark.parametrize("devices", [1, 8, 64])
def test_noise_between_runs_is_no_finding(devices):
    rng = np.random.default_rng(devices)
    old, new = (sparse_run(np.exp(rng.normal(0, 0.02, (13, devices)))) for _ in range(2))
    assert against(old, new).outcome == "pass"


def test_a_host_is_found_among_others_and_under_another_rank():
    make = Maker(1, 4)
    make.ranks[0] = replace(make.ranks[0], host="node02")
    run = make.run(collective_rounds(groups_of(make, 4), [1024 * MIB]))
    run.apply(timed(0, 2 * (1e5 + 1024 * MIB / 100)))
    run.apply(End(1, "done"))
    assert [against(allreduce(3, slow=slow), run).outcome for slow in (0, 1)] == ["fail", "pass"]


@pytest.mark.parametrize("other", [{"sizes": [MIB]}, {"group": 2}, {"devices": 8}])
def test_other_work_or_another_load_is_not_compared(other):
    verdict = against(allreduce(), allreduce(**other))
    assert (verdict.outcome, verdict.doubts[0][:33]) == ("unknown", "No operation could be compared wi")


def test_a_wrong_result_has_no_figure_on_either_side():
    run = allreduce(1, ends=False)
    run.apply(WrongResult(4, 1, 0, "3 values differ"))
    assert len(against(run, allreduce(1)).comparison.operations) == 2
    assert "FAILED" in list(comparison.lines(run, against(allreduce(1), run)))[2]


def test_a_baseline_without_the_allreduce_of_a_check_leaves_no_doubt():
    make = Maker(2, 4)
    assert not against(ring_run(make, groups_of(make, 4), *[180] * 8), mixed()).doubts


def test_sparse_logs_are_compared_by_their_rates_and_only_on_one_matrix(tmp_path):
    def read(**call):
        (tmp_path / "log").write_text(printed.sparse(**call))
        return logged_runs(tmp_path / "log")[0]

    assert [against(read(), read(gflops=60.25, m=m)).outcome for m in (4096, 64)] == ["fail", "unknown"]


@pytest.mark.parametrize(("before", "now", "outcome"), [(100, 0.1, "fail"), (0.015, 0.014, "unknown")])
def test_only_a_baseline_may_have_too_few_digits(tmp_path, before, now, outcome):
    for gbps in (before, now):
        (tmp_path / str(gbps)).write_text(printed.table(gbps=gbps, sizes=[2**23]))
    assert against(*(logged_runs(tmp_path / str(gbps))[0] for gbps in (before, now))).outcome == outcome


def test_the_commands_take_a_log_of_a_collective_as_their_baseline(tbtui):
    (tbtui.folder / "old.log").write_text(printed.table(ranks=4, gbps=20) + printed.table(gbps=100))
    (tbtui.folder / "new.log").write_text(printed.table(gbps=60))
    result = tbtui("check new.log --baseline old.log --json")
    worst = json.loads(result.stdout)["comparison"]["operations"][0]
    assert (result.returncode, worst["baseline"], worst["now"]) == (1, 175, 105)
    tbtui("export new.log --baseline old.log -o page.html")
    assert "Against the baseline, worst first: 3 operations" in (tbtui.folder / "page.html").read_text()
