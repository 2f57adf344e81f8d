"""The logs of collectives, HPCG and sparse routines: real ones, cut ones, and several at once."""

import json
import re

import pytest
from harness import corpus
from hypothesis import given, settings
from hypothesis import strategies as st
from imported import MADE_UP, runs_of
from printed import benchmarks, by_node, hpcg, metrics, results, sparse, table, write

from tbtui.cli.subject import Subject
from tbtui.errors import UsageError
from tbtui.record.logs.hints import Hints
from tbtui.report.verdict_files import worst
from tbtui.rules.sources import read_results

A100 = ("allreduce", "alltoall", "allgather", "broadcast", "reduce", "reducescatter")
REAL = {f"nccl_{operation}_a100_old": f"nccl-bw:{operation}-r8" for operation in A100} | {
    "nccl_allreduce_gh200_2nodes": "nccl-bw:allreduce-r8",
    "nccl_allreduce_gh200_v2.18": "nccl-bw:allreduce-r2",
    "nccl_alltoall_gb300": "nccl-bw:alltoall-r4",
    "rccl_allreduce_mi350x": "rccl-bw:allreduce-r8",
    "rccl_allreduce_mi355x": "rccl-bw:allreduce-r8",
    "rccl_alltoall_mi355x": "rccl-bw:alltoall-r8",
    "rccl_alltoall_mi355x_no_banner": "rccl-bw:alltoall-r16",
    "rochpcg_32ranks_plain": "gpu-hpcg:r32",
    "rochpcg_32ranks_mpi_tagged": "gpu-hpcg:r32",
}
LOGS = st.sampled_from(
    [table(), table("alltoall", 16, ("n1", "n2")), hpcg(), hpcg(True), sparse() + sparse("gemvi", 3)]
)
PREFIXES = st.sampled_from(
    ["", " 0: ", "[1,0]<stdout>:", "[0] ", "[rank0]:", "2026-01-02 10:11:12 ", "\x1b[32m", "[10:11:12] 0: "]
)
FINAL = "gpu-hpcg:r8/final_p2x2x2_n560x280x280_flops"


def figures(found):
    return {name: value for name, value in found.items() if not name.endswith(("return_code", "invalid_run"))}


def real(name, **hints):
    return by_node(read_results([corpus(f"logs/{name}.log")], Hints(**hints)))


@pytest.mark.parametrize("name", REAL)
def test_a_real_log_gives_what_superbench_makes_of_it(name):
    expected = json.loads(corpus(f"logs/{name}.expected.json").read_text())
    for key in expected.keys() & {"metrics", "metrics_in_place"}:
        nodes = real(name, in_place=key != "metrics")
        assert len(nodes) == 1 + ("gh200" in name)
        for found in nodes.values():
            assert figures(found) == {f"{REAL[name]}/{metric}": value for metric, value in expected[key].items()}


def test_real_fragments_give_the_lines_that_they_have():
    summary = figures(real("rochpcg_mi250_summary_only")["R0"])
    assert (len(summary), summary["gpu-hpcg:r8/waxpby_bandwidth"]) == (24, 9632.3)
    assert real("rocsparse_gemvi_cut_short") == {"R0": {"sparse/gemvi_gflops:0": 0.2}}


@settings(max_examples=25)
@given(LOGS, PREFIXES, st.sampled_from(["\n", "\r\n"]), st.integers(0, 30))
def test_what_launchers_and_libraries_add_changes_nothing(tmp_path_factory, log, prefix, end, stray):
    folder, lines = tmp_path_factory.mktemp("log"), log.splitlines()
    lines.insert(stray, "n1:700:731 [0] NCCL INFO 8 coll channels, 0 nvls channels")
    assert by_node(results(folder, "".join(prefix + line + end for line in lines))) == by_node(results(folder, log))


@given(LOGS, st.data())
def test_a_log_cut_anywhere_gives_no_other_figure_and_says_so(tmp_path_factory, log, data):
    folder = tmp_path_factory.mktemp("log")
    whole = by_node(results(folder, log))
    try:
        cut = results(folder, part := log[: len(log) - data.draw(st.integers(1, 700))])
    except UsageError:
        return
    for node, found in by_node(cut).items():
        assert figures(found).items() <= whole[node].items()
        # Nothing announces a further call of rocsparse-bench.
        if figures(found) != figures(whole[node]) and part.count("for rocSPARSE") != 1:
            assert any("cut short" in notice for notice in cut.notices)


def test_a_grid_that_is_cut_short_names_no_metric(tmp_path):
    with pytest.raises(UsageError, match=r"no figures.*cut short"):
        results(tmp_path, hpcg().partition(" x 2\n")[0] + " x 1")


def test_each_hpcg_run_has_its_own_mark(tmp_path):
    bare = hpcg(True)[hpcg(True).index("***") :]
    runs = runs_of(tmp_path, hpcg() + bare + hpcg() + "*** WARNING *** THIS IS NOT A VALID RUN ***\n" + hpcg())
    assert [run.header.imported.invalid for run in runs] == [False, True, True, False]


def test_sparse_calls_are_one_run_until_one_cannot_be_compared(tmp_path):
    log = sparse() + sparse(device=1, gflops=60.25) + sparse("spsv") + sparse(device=2, m=64) + sparse(gflops=1.25)
    assert [len(run.index.tasks) for run in runs_of(tmp_path, log)] == [3, 1, 1]
    assert runs_of(tmp_path, log)[0].index.tasks[0].operation.stated["time"] == 250
    assert figures(metrics(tmp_path, log)) == {
        "sparse/spmv_gflops:0": 123.45,
        "sparse/spmv_gflops:1": 60.25,
        "sparse/csrsv_gflops:0": 123.45,
        "sparse/spmv_gflops:2": 123.45,
        "sparse:run2/spmv_gflops:0": 1.25,
    }


def test_sparse_calls_join_their_peers_in_whatever_order_they_ran(tmp_path):
    log = "".join(sparse(device=device, m=m) for device in range(3) for m in (64, 128))
    for saved in (log, log.removesuffix("\n"), log.rstrip()):
        assert [len(run.index.tasks) for run in runs_of(tmp_path, saved)] == [3, 3]


def test_an_old_sparse_table_needs_its_routine_named(tmp_path):
    log = (
        "   M    nnz  alpha  operation analysis policy  GFlop/s   GB/s  analysis msec  solve msec  iter  verified\n"
        "1000   5000   1.00         NT           reuse     3.25  20.50           1.75        0.50    10       yes\n"
    )
    with pytest.raises(UsageError, match="which routine"):
        results(tmp_path, log)
    assert figures(metrics(tmp_path, log, names=("sparse:spsv",))) == {"sparse:spsv/csrsv_gflops:0": 3.25}


def test_a_failed_sparse_check_is_wrong_data(tmp_path):
    log = sparse().partition("transA")[0] + "ASSERT_NEAR(1.5, 2.5) failed: 1 exceeds permissive range [0.1,0.4 ]\n"
    assert [run.validation == "failed" for run in runs_of(tmp_path, sparse() + log)] == [False, True]
    assert metrics(tmp_path, sparse() + log) == {"sparse/spmv_gflops:0": 123.45, "sparse/return_code": 1}


@pytest.mark.parametrize(
    ("first", "second", "word"),
    [
        (table(), table(hosts=("n2",)), "#\n#    "),
        (sparse(), sparse(device=1), "transA"),
        (hpcg(), hpcg(), "Total Time"),
    ],
)
def test_runs_that_print_into_each_other_are_refused(tmp_path, first, second, word):
    (one, _, rest), (other, _, others_rest) = first.partition(word), second.partition(word)
    with pytest.raises(UsageError, match="went on at once"):
        results(tmp_path, one + other + word + rest + word + others_rest)
    assert figures(metrics(tmp_path, second)).items() <= by_node(results(tmp_path, one + second)).popitem()[1].items()


def test_a_jobs_output_is_one_node_whatever_tools_it_ran(tmp_path):
    found = by_node(results(tmp_path, table() + table("alltoall") + hpcg() + sparse()))
    assert benchmarks(found.pop("n1")) == {"rccl-bw:allreduce-r8", "rccl-bw:alltoall-r8", "gpu-hpcg:r8", "sparse"}
    assert not found
    runs = runs_of(tmp_path, hpcg() + MADE_UP["rings"] + table())
    assert [run.header.imported.tool for run in runs] == ["TransferBench", "rccl-tests", "rocHPCG"]


def test_a_log_without_a_host_joins_only_the_one_that_its_path_or_the_user_names(tmp_path):
    logs = {f"{host}/allreduce.log": table(hosts=(host,)) for host in ("gpu-1", "gpu-12")}
    paths = write(tmp_path, logs | {"gpu-1/hpcg.log": hpcg(), "hpcg.gpu-12.out": hpcg(), "gpu-123.log": hpcg()})
    found = read_results([tmp_path])
    assert {node for node, own in by_node(found).items() if FINAL in own} == {"gpu-1", "gpu-12", f"{paths[-1]}:R0"}
    assert sum("--host" in notice for notice in found.notices) == 1
    assert {FINAL, "rccl-bw:allreduce-r8/return_code"} <= metrics(tmp_path, table(), hpcg(), hosts=("n1",)).keys()


def test_a_run_that_needs_a_name_does_not_cost_a_folder_or_transfers(tmp_path):
    nameless = table("alltoall", checked=False)
    write(tmp_path, {"a.log": nameless})
    with pytest.raises(UsageError, match="--name"):
        read_results([tmp_path])
    write(tmp_path, {"b.log": MADE_UP["rings"] + nameless})
    assert sum("--name" in notice for notice in read_results([tmp_path]).notices) == 2


def test_a_name_goes_to_the_runs_that_it_fits(tmp_path):
    logs = (table(), table(ranks=4) + table("alltoall", 4), hpcg())
    found = metrics(tmp_path, *logs, names=("rccl-bw:allreduce-r4-pcie",), hosts=("n1",))
    assert benchmarks(found) == {
        "rccl-bw:allreduce-r8",
        "rccl-bw:allreduce-r4-pcie",
        "rccl-bw:alltoall-r4",
        "gpu-hpcg:r8",
    }
    found = metrics(tmp_path, table(), table(gbps=20), names=("", "rccl-bw:allreduce-r8-pcie"))
    assert found["rccl-bw:allreduce-r8-pcie/allreduce_8388608_algbw"] == 20
    assert "log has 8" in results(tmp_path, table(), names=("rccl-bw:allreduce-r4",)).notices[0]


@pytest.mark.parametrize(
    ("log", "hints", "message"),
    [
        (table(), {"names": ("rccl-bw:alltoall-r8",)}, "is not what ran: rccl-bw:allreduce-r8"),
        (hpcg(), {"names": ("rccl-bw:r8",)}, "is not what ran"),
        (table(), {"names": ("a/b",)}, "before the slash"),
        (table(), {"names": ("a", "b")}, "once for each"),
        (table(), {"hosts": ("n9",)}, "names no host"),
        (hpcg(), {"in_place": True}, "Leave it out"),
        ('{"node": "a"}', {"names": ("a",)}, "Leave it out"),
        (re.sub(r"Process domain.*", "Process domain: 999 x 999 x 999", hpcg()), {}, "the limit"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_flag_that_does_not_fit_is_refused(tmp_path, log, hints, message):
    with pytest.raises(UsageError, match=message):
        results(tmp_path, log, **hints)


def checked(folder, log):
    judged = Subject(*write(folder, {"job.out": log}), None, None).judged
    return worst(judged).verdict


def test_check_fails_wrong_data_and_doubts_an_invalid_run(tmp_path):
    assert [(one.problem, one.hosts) for one in checked(tmp_path, table(wrong="4")).suspects] == [
        ("wrong data", ("n1",))
    ]
    assert checked(tmp_path, hpcg(invalid=True)).doubts[0] == "The run is invalid, as rocHPCG itself says."
    assert "did not run" not in str(checked(tmp_path, hpcg()).doubts)


def test_sparse_devices_are_compared_by_their_rates_and_not_by_rounded_times(tmp_path):
    calls = [sparse(device=n).replace("0.25", "0.04" if n == 1 else "0.03") for n in range(7)]
    [slow] = checked(tmp_path, "".join(calls) + sparse(device=7, gflops=60.75).replace("0.25", "0.07")).suspects
    assert slow.name == "R0:G7"
    assert "60.8 GFLOP/s against 123." in slow.evidence[0]


def test_operations_without_peers_leave_the_verdict_to_the_transfers_beside_them(tmp_path):
    sound = corpus("transferbench/rings_2x4.log").read_text(encoding="utf-8")
    assert checked(tmp_path, sound + table() + hpcg()).outcome == checked(tmp_path, sound).outcome == "pass"
    assert checked(tmp_path, sound + hpcg(invalid=True)).outcome == "unknown"
    assert checked(tmp_path, sound + table(wrong="1")).outcome == "fail"


def test_the_hygon_rules_are_filled_straight_from_logs(tbtui, tmp_path):
    write(tmp_path, {"a.log": table(), "b.log": table(hosts=("n2",), gbps=60), "c.log": hpcg(invalid=True)})
    done = tbtui("result summary -d a.log -d b.log -d c.log --host n1 -r hygon_bw --output-dir out")
    assert (done.returncode, "INVALID RUN" in done.stderr) == (0, True)
    written = (tmp_path / "out/results-summary.md").read_text()
    assert "| rccl-bw:allreduce-r8/allreduce_8388608_busbw | mean | 140.0 |" in written
    assert f"| {FINAL} | mean | 1668.0 |" in written
    assert "| gpu-hpcg:r8/invalid_run | count | 1.0 |" in written
