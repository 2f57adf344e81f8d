"""The logs of rccl-tests and nccl-tests."""

import re

import pytest
from imported import remarks, runs_of
from printed import SIZES, benchmarks, by_node, metrics, results, row, table

from tbtui.errors import UsageError

R8 = "rccl-bw:allreduce-r8"
BUSBW, CODE = f"{R8}/allreduce_8388608_busbw", f"{R8}/return_code"
ROW = row("allreduce", SIZES[1])
OLD = """\
# nThread: 1 nGpus: 2 minBytes: 1024 maxBytes: 2048 step: 2(factor) warmupIters: 5 iters: 20 validation: 1
#   Rank  0 Pid   4242 on      n1 device  0 [0x43] Vega 20
#   Rank  1 Pid   4242 on      n1 device  1 [0x63] Vega 20
#                                 out-of-place                       in-place
#  size  count    type   redop     time   algbw   busbw  error     time   algbw   busbw  error
   1024    256   float     sum    20.48    0.05    0.05  2e-07    20.48    0.05    0.05  1e-07
   2048    512   float     sum    20.48    0.10    0.10  0e+00    20.48    0.10    0.10  0e+00
# Out of bounds values : 0 OK
"""


@pytest.mark.parametrize("operation", ["allreduce", "reducescatter", "reduce", "broadcast", "allgather", "alltoall"])
@pytest.mark.parametrize("ranks", [2, 16])
def test_the_columns_tell_the_operation(tmp_path, operation, ranks):
    found = metrics(tmp_path, table(operation, ranks))
    assert found[f"rccl-bw:{operation}-r{ranks}/{operation}_8388608_algbw"] == 100


def test_sendrecv_is_not_taken_for_allreduce(tmp_path):
    assert benchmarks(metrics(tmp_path, table("sendrecv", 2))) == {"rccl-bw:sendrecv-r2"}


@pytest.mark.parametrize(
    ("log", "untold", "name"),
    [
        (table("alltoall", checked=False), "allgather or alltoall", "rccl-bw:alltoall-r8"),
        (table(ranks=2, checked=False), "allreduce or sendrecv", "rccl-bw:allreduce-r2"),
        (table("gather"), "gather or scatter", "rccl-bw:gather-r8"),
        (table(ranks=1), "which operation", "rccl-bw:all_reduce-r1"),
        (table(model="Device 1234"), "RCCL or NCCL", "nccl-bw:mine"),
        (table(ranks=512, hosts=()), "how many ranks", "rccl-bw:allreduce-r512"),
    ],
)
def test_a_name_is_asked_for_where_the_log_does_not_tell(tmp_path, log, untold, name):
    with pytest.raises(UsageError, match=f"{untold}.*line 1.*--name"):
        results(tmp_path, log)
    assert benchmarks(metrics(tmp_path, log, names=(name,))) == {name}


def test_the_program_tells_what_the_columns_do_not(tmp_path):
    log = "# Collective test starting: all_gather_perf_mpi\n" + table("allgather", checked=False)
    assert benchmarks(metrics(tmp_path, log)) == {"rccl-bw:allgather-r8"}


def test_graph_launches_and_groups_have_names_of_their_own(tmp_path):
    assert benchmarks(metrics(tmp_path, table(ranks=4, graph=20))) == {"rccl-bw:allreduce-r4-graph"}
    split = re.sub(r"(Rank +[4-7] Group +)0", r"\g<1>1", table().replace("175.00", "150.00"))
    assert benchmarks(metrics(tmp_path, split.replace("176.75", "151.50"))) == {"rccl-bw:allreduce-r4-groups2"}


@pytest.mark.parametrize("operation", ["allreduce", "alltoall"])
def test_a_shortened_list_of_devices_does_not_count(tmp_path, operation):
    log = re.sub(r".* on +n2 .*\n", "", table(operation, 16, ("n1", "n2")))
    [(node, found)] = by_node(results(tmp_path, log)).items()
    assert (node, benchmarks(found)) == ("R0", {f"rccl-bw:{operation}-r16"})


def test_masked_gpus_are_not_taken_for_one(tmp_path):
    assert BUSBW in metrics(tmp_path, re.sub(r"device +\d", "device  0", table()))


def test_every_table_type_and_cycle_is_read(tmp_path):
    more = (
        row("allreduce", SIZES[1], gbps=40, type_="half") + "# Testing 2 cycle.\n" + row("allreduce", SIZES[1], gbps=80)
    )
    found = metrics(tmp_path, table().replace("# Out", more + "# Out") + table("alltoall") + table(gbps=20))
    busbw = {name.partition("/")[0][8:]: value for name, value in found.items() if name.endswith("8388608_busbw")}
    assert busbw == {
        "allreduce-r8": 175,
        "allreduce-r8-half": 70,
        "allreduce-r8-run2": 140,
        "allreduce-r8-run3": 35,
        "alltoall-r8": 87.5,
    }


def test_a_sweep_logged_a_size_at_a_time_is_one_node_with_its_worst_code(tmp_path):
    found = metrics(tmp_path, table(sizes=[4096], wrong="3") + table(sizes=SIZES[1:2]), table(sizes=SIZES[2:]))
    assert (found[BUSBW], found[f"{R8}/allreduce_67108864_busbw"], found[CODE]) == (175, 175, 1)


@pytest.mark.parametrize("cells", [0, 5, 9, 13])
def test_debug_lines_may_break_a_row(tmp_path, cells):
    at = re.match(rf"( +\S+){{{cells}}}", ROW).end()
    debug = "n1:700:731 [0] NCCL INFO Channel 00 : 0[0] -> 1[1] via P2P\n12 more lines 3.5\n"
    assert metrics(tmp_path, table().replace(ROW, ROW[:at] + debug + ROW[at:])) == metrics(tmp_path, table())


@pytest.mark.parametrize(
    ("names", "cells"), [("algo proto nchannels", "RING SIMPLE 56"), ("timestamp", "2026-01-02 10:11:12")]
)
def test_further_columns_are_passed_over(tmp_path, names, cells):
    log = re.sub(r"(float.*)", rf"\1  {cells}", table().replace("#wrong\n", f"#wrong {names}\n"))
    assert metrics(tmp_path, log) == metrics(tmp_path, table())


def test_per_iteration_columns_are_passed_over(tmp_path):
    log = re.sub(r"(\.\d\d +0)\b(?!\.)", r"\1 1.00 2.00 3.00 4.00", table())
    assert metrics(tmp_path, log.replace("#wrong", "#wrong i_min i_max i_p99 i_cv%")) == metrics(tmp_path, table())


def test_in_place_figures_on_request_or_where_there_are_no_others(tmp_path):
    assert metrics(tmp_path, table(), in_place=True)[BUSBW] == 176.75
    log = table().replace("out-of-place", "").replace("   time   algbw   busbw #wrong", "", 1)
    [run] = runs_of(tmp_path, log := re.sub(r"(float +sum +-1)( +\S+){4}", r"\1", log))
    assert remarks(run) == ["The figures are those of the in-place columns."]
    assert metrics(tmp_path, log)[BUSBW] == 176.75


def test_cputime_is_not_the_time(tmp_path):
    found = metrics(tmp_path, table().replace(" time", " cputime"))
    assert BUSBW in found
    assert not any(name.endswith("_time") for name in found)


@pytest.mark.parametrize("wrong", ["12", "1.04858e+06"])
def test_wrong_data_costs_its_row_and_fails_the_run(tmp_path, wrong):
    log = table().replace(ROW, row("allreduce", SIZES[1], wrong=wrong)).replace("0 OK", "1 FAILED")
    found = metrics(tmp_path, log)
    assert (found.get(BUSBW), found[f"{R8}/allreduce_1048576_busbw"], found[CODE]) == (None, 175, 1)
    cut = log[: log.index(f" {wrong}  ") + len(wrong) + 6]
    assert metrics(tmp_path, cut)[CODE] == 1


def test_a_failure_that_names_no_row_costs_all(tmp_path):
    assert metrics(tmp_path, table().replace("0 OK", "2 FAILED")) == {CODE: 1}


def test_the_old_error_column_is_wrong_only_with_an_asterisk(tmp_path):
    assert metrics(tmp_path, OLD)["rccl-bw:allreduce-r2/return_code"] == 0
    found = metrics(tmp_path, OLD.replace("1e-07", "3e+00*"))
    assert found["rccl-bw:allreduce-r2/return_code"] == 1
    assert {name.split("_")[1] for name in found} == {"2048", "code"}


def test_an_error_of_any_rank_breaks_the_run_off(tmp_path):
    head = "".join(f"0: {line}\n" for line in table().partition(ROW)[0].splitlines())
    found = metrics(tmp_path, head + "5: n1: Test NCCL failure common.cu:1005 'internal error'\n")
    assert (found[f"{R8}/allreduce_1048576_busbw"], found[CODE]) == (175, 3)


def test_a_damaged_row_is_named_and_costs_no_other(tmp_path):
    [run] = runs_of(tmp_path, table().replace(ROW, ROW.replace("100.00", "")))
    assert [task.operation.bytes for task in run.index.tasks] == [SIZES[0], SIZES[2]]
    assert remarks(run) == ["Rows that are cut short or damaged are left out: line 17."]


def test_hosts_that_print_side_by_side_are_nodes(tmp_path):
    logs = {host: table(hosts=("localhost",), gbps=gbps).splitlines() for host, gbps in (("a1", 100), ("a2", 60))}
    mixed = "".join(f"{host}: {lines[at]}\n" for at in range(len(logs["a1"])) for host, lines in logs.items())
    assert {node: found[BUSBW] for node, found in by_node(results(tmp_path, mixed)).items()} == {"a1": 175, "a2": 105}
