import numpy as np
import pytest
from scipy import sparse

from tbtui.engine.sparse.on_cpu import CpuPlatform
from tbtui.engine.sparse.problems import PROBLEMS, Source
from tbtui.engine.sparse.runner import stencil_source
from tbtui.engine.sparse.task import Task
from tbtui.plan.sparse.routines import IN_LIBRARY, ROUTINES
from tbtui.record.events import Device


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def task_of(request):
    platform = CpuPlatform()
    if request.param == "gpu":
        from tbtui.engine.sparse.on_gpu import GpuPlatform

        platform = GpuPlatform()
    return lambda name, source: Task(name, PROBLEMS[name](source), platform, Device("R0:G0", 0, 0, "", ordinal=0))


def result_of(task, name):
    result = getattr(task.operands, "dot" if name == "doti" else "c" if hasattr(task.operands, "c") else "y")
    return (result.data if hasattr(result, "indptr") else result).reshape(-1)


def ragged(rows, columns):
    """With empty rows, a full one, and sides that no block divides."""
    rng = np.random.default_rng(rows)
    dense = rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < 0.05)
    dense[1::7], dense[0] = 0, 1
    a = sparse.csr_array(dense + 30 * np.eye(rows, columns) * (rows == columns))
    return Source(rows, a.nnz, lambda: a, lambda: sparse.tril(a, format="csr"))


@pytest.mark.parametrize("name", ROUTINES)
@pytest.mark.parametrize("shape", [(1, 1), (301, 301), (37, 403), (403, 37)])
def test_a_routine_agrees_with_scipy_after_many_calls(task_of, name, shape):
    if name != "csrsv" or shape[0] == shape[1]:
        task = task_of(name, ragged(*shape))
        for _ in range(2):
            task.wipe()
            for _ in range(3):
                task.call()
            assert task.check() is None


@pytest.mark.parametrize("name", ROUTINES)
@pytest.mark.parametrize("factor", [1 + 1e-4, np.nan])
def test_one_wrong_entry_is_found(task_of, name, factor):
    task = task_of(name, stencil_source(8))
    sound = task.call

    def faulty():
        sound()
        result_of(task, name)[-1] *= factor

    task.call = faulty
    task.call()
    assert "differs from SciPy's in 1 of" in task.check()


@pytest.mark.parametrize("name", ROUTINES)
def test_an_earlier_result_does_not_pass_for_a_call_that_did_nothing(task_of, name):
    task = task_of(name, stencil_source(4))
    task.call()
    task.wipe()
    task.call = lambda: None
    assert "differs" in task.check()


def test_an_entry_in_the_wrong_column_is_found(task_of):
    task = task_of("csrgeam", stencil_source(4))
    task.call()
    task.operands.c.indices[-1] = 0
    assert "in 1 of 64 rows, first at 63" in task.check()


@pytest.mark.gpu
def test_the_record_names_what_runs():
    from tbtui.engine.sparse import launches, library

    assert (set(library.ROUTINES), set(launches.ROUTINES)) == (set(IN_LIBRARY), ROUTINES.keys() - IN_LIBRARY)
