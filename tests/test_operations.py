import pytest
from made_operations import MIB, allreduce, round_of, sparse, timed
from made_runs import Maker

from tbtui.record.codec import DamagedError
from tbtui.record.events import End, Round, Series, WrongResult
from tbtui.record.operations import Operation
from tbtui.record.reader import load
from tbtui.record.tasks import figures_of, group_name
from tbtui.record.writer import RecordWriter
from tbtui.rules.from_run import results_of


def metrics(run):
    results = results_of(run)
    return {node: dict(zip(results.metrics, results.row(at), strict=True)) for at, node in enumerate(results.nodes)}


def test_a_collective_has_the_figures_of_rccl_tests_under_superbenchs_names():
    found = metrics(allreduce(sizes=[10**7]))["node02"]
    name = "rccl-bw:allreduce-r4/"
    assert found == {
        f"{name}allreduce_10000000_time": 200,
        f"{name}allreduce_10000000_algbw": 50,
        f"{name}allreduce_10000000_busbw": 75,
        f"{name}return_code": 0,
    }


def test_a_host_in_two_groups_has_the_figures_of_the_slower():
    found = metrics(allreduce(group=2, sizes=[10**7], slow=1))
    names = [f"rccl-bw:allreduce-r2/allreduce_10000000_{figure}" for figure in ("busbw", "time")]
    assert [[found[host][name] for name in names] for host in found] == [[25, 400], [50, 200]]


def test_sparse_routines_are_named_by_the_device_within_its_host():
    found = metrics(sparse(slow="R1:G2"))["node02"]
    assert [found[f"sparse/spmv_gflops:{device}"] for device in range(4)] == [200, 200, 100, 200]


@pytest.mark.parametrize("name", ["R0:G9,R0:G11..R1:G3", "R0:G9..R1:G3", "R0:G9,R1:G9..R1:G3"])
def test_a_groups_name_shows_its_stride(name):
    second = name.partition(",")[2].partition("..")[0] or "R0:G10"
    assert group_name(("R0:G9", second, "R1:G3")) == name


def test_stated_figures_stand_as_they_are():
    stated = {"flops": 5473.9, "time": 7.55}
    total = Operation("hpcg", "total", ("R0:G0",), "rocHPCG", "gpu-hpcg:r1", stated=stated)
    run = Maker().run([round_of(0, [total], grid="p1x1x1_n8x8x8")], header={"synthetic": False})
    run.apply(timed(0, 1))
    found = metrics(run)["node01"]
    assert (found["gpu-hpcg:r1/total_p1x1x1_n8x8x8_flops"], found["gpu-hpcg:r1/total_time_p1x1x1_n8x8x8"]) == (
        5473.9,
        7.55,
    )


def test_a_wrong_result_has_no_figure_and_fails_its_hosts_alone():
    run = allreduce(ends=False)
    before = run.snapshot()
    run.apply(WrongResult(4, 0, 1, "3 of 8 values differ"))
    run.apply(End(4, "mismatch"))
    found, name = metrics(run), "rccl-bw:allreduce-r4/"
    assert (run.validation, before.wrong_results) == ("failed", {})
    assert [found[host][f"{name}return_code"] for host in found] == [0, 1]
    assert [found[host][f"{name}allreduce_{8 * MIB}_busbw"] is None for host in found] == [False, True]


@pytest.mark.parametrize(
    "event",
    [
        WrongResult(9, 0, 2, ""),
        WrongResult(9, 7, 0, ""),
        WrongResult(9, 0, 0, "", ["R1:G0"]),
        Round(9, 0, [], [Series("operation", "ns", operation=0)]),
        round_of(9, [Operation("sparse", "spmv", ("R9:G0",), "SciPy", "sparse")]),
    ],
)
def test_what_points_nowhere_is_damaged(event):
    with pytest.raises(DamagedError, match="no such"):
        allreduce().apply(event)


def test_checkpoints_keep_figures_history_and_wrong_results(tmp_path):
    run, path = allreduce(sizes=[MIB], ends=False), tmp_path / "run.jsonl"
    run = Maker(2).run([run.rounds[0].round])
    with path.open("wb") as file:
        writer = RecordWriter(file, run)
        writer.write(WrongResult(0, 0, 1, "differs"))
        for tick in range(1, 2000):
            writer.write(timed(0, tick, 5, t=tick))
    loaded = load(path)
    sound, wrong = loaded.index.tasks
    assert b'"checkpoint"' in path.read_bytes()
    assert (figures_of(loaded, sound)["time"], figures_of(loaded, wrong)) == (1, {})
    assert loaded.times.durations(sound.slot).mean[-1] == 1999
