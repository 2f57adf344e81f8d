"""Collectives through the real cupy-rocm wheel, on four fake GPUs with a fake RCCL."""

import shutil

import fake_hip
import pytest

pytestmark = pytest.mark.system


@pytest.fixture
def rocm(tmp_path_factory):
    return fake_hip.build(tmp_path_factory.getbasetemp(), ())


@pytest.fixture
def on_hip(tbtui, rocm):
    def run(words, folder=rocm, **variables):
        quick = {"NUM_ITERATIONS": 2, "NUM_WARMUPS": 0, "FAKE_HIP_LOG": tbtui.folder / "log"}
        return tbtui(
            f"run {words} --backend hip --record run.jsonl", **fake_hip.environment(folder) | quick | variables
        )

    return run


@pytest.mark.parametrize(
    ("words", "benchmark", "seen"),
    [
        ("allreduce --set USE_GRAPH=1 --set PCIE_ONLY=1", "allreduce-r4-graph-pcie", {"graph", "no-P2P"}),
        ("alltoall --ranks 2", "alltoall-r4", set()),
        ("allgather --ranks 2 --set GROUP_SIZE=2 --set STRIDE=2", "allgather-r2", set()),
        ("reducescatter --set NUM_GPU_DEVICES=3", "reducescatter-r3", set()),
        ("broadcast --set GROUP_SIZE=2", "broadcast-r2", set()),
        ("reduce", "reduce-r4", set()),
    ],
)
def test_each_collective(tbtui, on_hip, words, benchmark, seen):
    result = on_hip(words, MIN_BYTES="20K", MAX_BYTES="40K")
    run = tbtui.recorded()
    assert (result.returncode, run.validation) == (0, "passed"), result.stderr
    assert {task.operation.benchmark for task in run.index.tasks} == {f"rccl-bw:{benchmark}"}
    assert set((tbtui.folder / "log").read_text().split()) == {"default", *seen}


def test_only_the_group_with_wrong_data_fails(tbtui, on_hip):
    assert on_hip("allreduce 20K", GROUP_SIZE=2, FAKE_RCCL="corrupts").returncode == 1
    [wrong] = tbtui.recorded().wrong_results.values()
    assert (wrong.operation, wrong.devices) == (1, ["R0:G2"])


@pytest.mark.parametrize(("fault", "words"), [("hangs", "did not end within 5 s"), ("refuses", "start failed")])
def test_a_library_that_fails_ends_the_run(on_hip, fault, words):
    result = on_hip("allreduce 20K" + " --timeout 5" * (fault == "hangs"), FAKE_RCCL=fault)
    assert (result.returncode, words in result.stderr, "Traceback" in result.stderr) == (3, True, False), result.stderr


def test_without_rccl(tbtui, on_hip, rocm):
    folder = shutil.copytree(rocm, rocm.with_name("without-rccl"), symlinks=True)
    (folder / "librccl.so.1").unlink()
    refused = on_hip("allreduce", folder)
    assert (refused.returncode, "CuPy cannot load RCCL" in refused.stderr) == (2, True), refused.stderr
    planned = on_hip("acceptance 68K --dry-run", folder)
    assert (planned.returncode, "allreduce step is left out" in planned.stderr) == (0, True), planned.stderr


def test_acceptance_outlasts_an_rccl_that_cannot_start(tbtui, on_hip):
    result = on_hip("acceptance 68K --devices 2 --duration 1", FAKE_RCCL="refuses")
    assert tbtui.recorded().end.how == "done"
    assert "allreduce of 68 KiB is skipped" in result.stdout


def test_the_hygon_rules_select_it(tbtui, on_hip):
    on_hip("allreduce 8M", USE_GRAPH=1, PCIE_ONLY=1, MIN_SAMPLE_MS=0, NUM_ITERATIONS=1)
    summary = tbtui("result summary -d run.jsonl -r hygon_bw")
    assert "rccl-bw:allreduce-r4-graph-pcie/allreduce_8388608_busbw" in summary.stdout, summary.stderr
