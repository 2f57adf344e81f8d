"""What MPI, verbs, Slurm and threads have only so much of."""

import errno
import os
import threading
from unittest.mock import Mock

import pytest
from bench import Bench
from msgspec.structs import replace
from searches import cluster, search
from synthetic import make_job

from tbtui.engine.backend import Buffer
from tbtui.engine.wire import End
from tbtui.errors import UsageError
from tbtui.launch import placement
from tbtui.plan.fitness import sort_out


@pytest.fixture
def mpi():
    from tbtui.worker.team import MPI

    if not MPI.Is_initialized():
        MPI.Init()
    return MPI


def test_a_sweep_can_have_more_crews_than_mpi_has_communicators(mpi):
    from tbtui.worker.team import Team

    world = Team(mpi.COMM_SELF)
    for _ in range(2100):
        [crew] = world.divide([(0,), (1, 2), (0,)]).values()
        assert world.divide([(0,)]) == {(0,): crew}
        assert world.divide([(1,)]) == {}


@pytest.mark.parametrize("number", [16383, 16384, 10**6])
def test_tags_stay_within_what_the_library_has(mpi, monkeypatch, number):
    from tbtui.engine.mpi_wire import MpiTransport

    monkeypatch.setattr(mpi, "COMM_WORLD", Mock(Get_attr={mpi.TAG_UB: 32767}.get))
    comm, data = Mock(), bytearray(4)
    wire = MpiTransport(comm).open(End(Buffer(None, mpi.Get_address(data), 4), None, 1, True, True, 1, number))
    wire.post(4)
    assert wire.poll() == 4
    assert 0 <= comm.Isend.call_args.args[2] < comm.Irecv.call_args.args[2] <= 32767


@pytest.mark.parametrize(("error", "cure"), [(errno.EOPNOTSUPP, "TB_NIC_FILTER"), (errno.EINVAL, "NUM_QUEUE_PAIRS")])
def test_a_nic_without_reliable_connections_is_told_from_one_with_too_few(monkeypatch, error, cure):
    verbs = pytest.importorskip("tbtui.engine.verbs", exc_type=ImportError)
    monkeypatch.setattr(verbs, "Port", Mock())
    monkeypatch.setattr(verbs, "VerbsWire", Mock(side_effect=OSError(error, os.strerror(error))))
    with pytest.raises(UsageError, match=cure):
        verbs.VerbsTransport({"NIC_RELAX_ORDER": 0}, lambda _: None).open(End(Mock(), "efa_0", 1, True, True, 1, 0))


def test_a_round_takes_over_the_threads_of_the_one_before():
    benches = [Bench("CPU", 4096), Bench("CPU", 4096)]
    benches[0].run()
    threads = set(threading.enumerate())
    benches[1].run()
    assert set(threading.enumerate()) <= threads


@pytest.mark.parametrize("preset", ["locate", "acceptance"])
def test_a_host_with_a_nic_less_never_reaches_a_search(preset):
    ranks = cluster(3, gpus=2)
    ranks[1] = replace(ranks[1], nics=ranks[1].nics[:1])
    job = make_job(preset, 3)
    with pytest.raises(UsageError, match="R1 on node001: It has 1 NIC"):
        sort_out(job, ranks)
    run = search(sort_out(replace(job, keep_going=True), ranks), preset=preset)
    nics = {transfer.src_nic for state in run.rounds.values() for transfer in state.round.transfers}
    assert {nic[:2] for nic in nics if nic} == {"R0", "R2"}


def test_the_shape_of_a_jobs_own_tasks_is_kept_from_srun(monkeypatch):
    monkeypatch.setattr(placement.shutil, "which", lambda name, **_: f"/usr/bin/{name}")
    inherited = {"SLURM_GPUS_PER_TASK": "1", "SLURM_TRES_PER_TASK": "cpu=1,gres/gpu=1", "SLURM_LABELIO": "1"}
    for name, value in (inherited | {"SLURM_JOB_ID": "7", "SLURM_JOB_NUM_NODES": "2"}).items():
        monkeypatch.setenv(name, value)
    environment = placement.Placement().command([], 2, needs_mpi=False).environment
    assert (environment["SLURM_JOB_ID"], inherited.keys() & environment) == ("7", set())
