"""The preset, from its plan to its verdict."""

import json
import sys
import textwrap

import pytest
from made_runs import Maker
from msgspec.structs import replace
from synthetic import make_job

from tbtui.errors import UsageError
from tbtui.plan.job import make_plan
from tbtui.plan.sparse.routines import ROUTINES
from tbtui.rules.from_run import results_of

WIDE = "%%MatrixMarket matrix coordinate pattern general\n2 3 3\n1 1\n2 2\n2 3\n"
QUICK = "--backend cpu --devices 2 --set NUM_ITERATIONS=2 --set NUM_WARMUPS=0 --set MIN_SAMPLE_MS=0 --record run.jsonl"


def planned(memories, **options):
    ranks = Maker(len(memories), 2).ranks
    for at, gib in enumerate(memories):
        ranks[at] = replace(ranks[at], devices=[replace(d, memory_bytes=gib * 2**30) for d in ranks[at].devices])
    return make_plan(make_job("sparse", len(ranks), **options), ranks)


def with_patch(tbtui, code):
    """The flag for ranks that run the code first. They are given -m and the module before their own arguments."""
    (tbtui.folder / "worker.py").write_text(
        f"{textwrap.dedent(code)}\nimport sys\ndel sys.argv[1:3]\nimport tbtui.worker.__main__\n"
    )
    return f"--worker-command '{sys.executable} {tbtui.folder}/worker.py'"


@pytest.mark.parametrize(("memories", "size"), [([192, 192], 2**30), ([192, 24], 2**29)])
def test_the_stencil_is_sized_for_the_smallest_gpu(memories, size):
    for round_ in planned(memories).rounds:
        [moved] = {operation.bytes for operation in round_.operations}
        assert 0.8 * size < moved <= size


def test_routines_are_chosen_by_name_or_alias():
    rounds = planned([64], SPARSE_ROUTINES="SpMM, spsv,csrmm,roti").rounds
    chosen = [(round_.operations[0].name, round_.operations[0].library) for round_ in rounds]
    assert chosen == [("csrmm", "hipSPARSE"), ("csrsv", "hipSPARSE"), ("roti", "tbtui kernel")]
    with pytest.raises(UsageError, match="axpyi, axpby"):
        planned([64], SPARSE_ROUTINES="gemm")


def test_a_matrix_runs_all_routines_that_it_suits(tbtui):
    (tbtui.folder / "wide.mtx").write_text(WIDE)
    result = tbtui(f"run sparse {QUICK}", SPARSE_MATRIX="wide.mtx")
    assert result.returncode == 0, result.stderr
    assert "csrsv is skipped for this matrix: it is not square, but 2 x 3." in result.stderr
    run = tbtui.recorded()
    names = {f"sparse/{name}_gflops:{device}" for name in ROUTINES if name != "csrsv" for device in range(4)}
    assert (run.validation, {name for name in results_of(run).metrics if "gflops" in name}) == ("passed", names)
    assert next(task.operation.flops for task in run.index.tasks if task.operation.name == "spmv") == 8


@pytest.mark.system
def test_a_device_that_computes_wrongly_fails_the_run_and_the_check(tbtui):
    flag = with_patch(
        tbtui,
        """
        from tbtui.engine.sparse.task import Task

        def make(self, *arguments, sound=Task.__init__):
            sound(self, *arguments)
            if self.device.name == "R1:C0":
                self.operands.a.data[5] *= 2

        Task.__init__ = make
        """,
    )
    assert tbtui(f"run sparse {QUICK} {flag}", SPARSE_ROUTINES="spmv").returncode == 1
    checked = tbtui("check run.jsonl --json")
    [suspect] = json.loads(checked.stdout)["suspects"]
    assert (checked.returncode, suspect["name"], suspect["problem"]) == (1, "R1:C0", "wrong data")


@pytest.mark.system
@pytest.mark.parametrize(
    ("code", "cause"),
    [("unlink(missing_ok=True)", "is not on this host"), (f"write_text({WIDE[:-2] + '1'!r})", "not the same here")],
)
def test_ranks_that_lack_the_matrix_say_so(tbtui, code, cause):
    (tbtui.folder / "a.mtx").write_text(WIDE)
    flag = with_patch(tbtui, f"import pathlib\npathlib.Path({str(tbtui.folder / 'a.mtx')!r}).{code}")
    result = tbtui(f"run sparse {QUICK} --ranks 1 {flag}", SPARSE_MATRIX="a.mtx")
    assert (result.returncode, cause in result.stderr, "R0 on" in result.stderr) == (2, True, True), result.stderr


@pytest.mark.system
def test_a_routine_that_does_not_fit_is_skipped_by_name(tbtui):
    code = "import psutil\nfew = psutil.virtual_memory()._replace(available=10**8)\npsutil.virtual_memory = lambda: few"
    (tbtui.folder / "tall.mtx").write_text(WIDE.replace("2 3 3", "100000 3 3"))
    flags = f"{QUICK} {with_patch(tbtui, code)}"
    result = tbtui(f"run sparse {flags}", SPARSE_MATRIX="tall.mtx", SPARSE_ROUTINES="gemvi,spmv")
    assert "gemvi is skipped" in result.stdout + result.stderr
    run = tbtui.recorded()
    assert [bool(state.ticks) for state in run.rounds.values()] == [False, True]


@pytest.mark.gpu
def test_a_matrix_on_a_gpu_that_two_ranks_share(tbtui):
    (tbtui.folder / "wide.mtx").write_text(WIDE)
    result = tbtui(
        "run sparse --share --ranks 2 --devices 2 --fold --duration 2 --record run.jsonl", SPARSE_MATRIX="wide.mtx"
    )
    assert (result.returncode, tbtui.recorded().validation) == (0, "passed"), result.stderr
