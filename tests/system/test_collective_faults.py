"""Collectives by MPI on four real ranks, where something goes wrong or changes."""

import os
import signal

import pytest
from harness import ROOT, is_gone, wait_until
from test_steering import start  # noqa: F401

from tbtui.record.tasks import figures_of

pytestmark = pytest.mark.system

# After its first calls, rank 2 receives into another buffer, and so keeps the right data of earlier calls.
_LOSES_DATA = """
import ctypes, itertools
from tbtui.worker import team
from tbtui.engine.collective.by_mpi import Mpi
right, samples, elsewhere = Mpi.time, itertools.count(), ctypes.create_string_buffer(2**16)
def time(self, members, calls, crew):
    if crew.comm.rank == 2 and next(samples) >= 3:
        members = [m._replace(received=m.received._replace(address=ctypes.addressof(elsewhere))) for m in members]
    return right(self, members, calls, crew)
Mpi.time = time
"""
_CANNOT_ALLOCATE = """
from tbtui.worker import team
from tbtui.engine.cpu import CpuBackend
right = CpuBackend._take
CpuBackend._take = lambda self, size: right(self, 2**60 if size > 2**21 + 2**16 and self._host.rank == 1 else size)
"""


def with_fault(tbtui, fault):
    (tbtui.folder / "sitecustomize.py").write_text(f"import sys\nif 'tbtui.worker' in sys.orig_argv: exec({fault!r})")
    return {"PYTHONPATH": f"{ROOT}:{tbtui.folder}", "MIN_SAMPLE_MS": 0}


def test_data_that_stops_arriving_fails_its_group(tbtui):
    result = tbtui("run alltoall 64K --backend cpu --record run.jsonl", GROUP_SIZE=2, **with_fault(tbtui, _LOSES_DATA))
    run = tbtui.recorded()
    [wrong] = run.wrong_results.values()
    assert (result.returncode, wrong.devices, "FAILED" in result.stdout) == (1, ["R2:C0"], True), result.stderr
    assert [bool(figures_of(run, task)) for task in run.index.tasks] == [True, False]


def test_a_size_that_one_rank_cannot_allocate_is_skipped_by_all(tbtui):
    sizes = {"MIN_BYTES": "64K", "MAX_BYTES": "128K"}
    result = tbtui("run reduce --backend cpu --record run.jsonl", **sizes, **with_fault(tbtui, _CANNOT_ALLOCATE))
    assert (result.returncode, "reduce of 128 KiB is skipped: R1 on" in result.stdout) == (0, True), result.stderr
    assert [bool(figures_of(tbtui.recorded(), task)) for task in tbtui.recorded().index.tasks] == [True, False]


def test_a_frozen_peer_is_named(tbtui):
    process = tbtui.start("run allreduce 1M --backend cpu --duration 60 --timeout 4 --record run.jsonl")
    pid = tbtui.wait_for_record().header.ranks[2].pid
    pool = tbtui.pool_of(process.pid)
    os.kill(pid, signal.SIGSTOP)
    _, stderr = process.communicate(timeout=40)
    assert (process.returncode, "R2 on" in stderr, "did not answer" in stderr) == (3, True, True), stderr
    wait_until(lambda: all(map(is_gone, pool)), "the ranks to end")


def test_one_pool_goes_through_collectives_and_rings(start):  # noqa: F811
    live = start("broadcast 64K --backend cpu")
    live.pause()
    live.helm.toggle_pause()
    live.await_ticks()
    assert "cannot run" in live.change("allreduce", "512G")
    for wish in (("rings", "64K"), ("allgather", "1000", ("GROUP_SIZE=2", "STRIDE=2")), ("reducescatter", "1000")):
        assert live.change(*wish) is None
        live.await_ticks()
    live.session.stop("stopped")
    assert [phase.validation for phase in live.ended().phases] == ["passed"] * 4
