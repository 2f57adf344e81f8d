"""Collectives: their plans and their data, and runs by MPI on four real ranks."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from synthetic import make_job

from tbtui.cli.pick import preview
from tbtui.engine.backend import Buffer
from tbtui.engine.collective import contents
from tbtui.engine.collective.library import Member
from tbtui.errors import UsageError
from tbtui.plan.collectives import counts_of
from tbtui.plan.job import assumed_ranks, make_plan
from tbtui.record.operations import COLLECTIVES, Operation
from tbtui.record.tasks import figures_of

MIB, GIB = 2**20, 2**30


def plan(name="allreduce", ranks=1, devices=8, backend="hip", free=None, size=0, hosts=False, **options):
    job = replace(make_job(name, ranks, backend, {"dry_run": True}, **options), size=size)
    pod = [
        replace(rank, devices=[replace(device, free_bytes=free) for device in rank.devices])
        for rank in assumed_ranks(job, devices)
    ]
    return make_plan(job, [replace(rank, host=f"node{rank.rank}") for rank in pod] if hosts else pod)


def operations(made):
    return [operation for round_ in made.rounds for operation in round_.operations]


@pytest.mark.parametrize(
    ("name", "counts", "size"),
    [
        # 1000 bytes are 250 floats. A third is 83, or 80 in steps of 4.
        ("allreduce", (250, 250, 250), 1000),
        ("broadcast", (250, 250, 250), 1000),
        ("reduce", (250, 250, 250), 1000),
        ("alltoall", (80, 240, 240), 960),
        ("allgather", (80, 80, 240), 960),
        ("reducescatter", (80, 240, 80), 960),
    ],
)
def test_counts_are_those_of_rccl_tests(name, counts, size):
    assert counts_of(name, 1000, 3) == counts
    assert [operation.bytes for operation in operations(plan(name, devices=3, size=1000))] == [size]


@pytest.mark.parametrize(
    ("arguments", "benchmark"),
    [
        ({"ranks": 2}, "rccl-bw:allreduce-r16"),
        ({"GROUP_SIZE": 4, "USE_GRAPH": 1, "PCIE_ONLY": 1}, "rccl-bw:allreduce-r4-graph-pcie"),
        ({"name": "alltoall", "backend": "cuda", "PCIE_ONLY": 1}, "nccl-bw:alltoall-r8-pcie"),
        ({"backend": "cpu", "ranks": 4, "USE_GRAPH": 1}, "mpi-bw:allreduce-r4"),
    ],
)
def test_names(arguments, benchmark):
    assert {operation.benchmark for operation in operations(plan(**arguments))} == {benchmark}


def test_the_sweep_has_the_rules_sizes_as_far_as_they_fit():
    assert {8 * MIB, 64 * MIB, GIB, 4 * GIB, 8 * GIB, 16 * GIB} <= {one.bytes for one in operations(plan())}
    made = plan(free=32 * GIB)
    assert operations(made)[-1].bytes == 8 * GIB
    assert made.notices == ("allreduce of 16 GiB is skipped: it needs 36 GiB on R0:G0, where 32 GiB is free.",)
    assert operations(plan("allgather", free=32 * GIB))[-1].bytes == 16 * GIB


def test_groups_are_cut_as_rings_are():
    rings = plan("rings", size=MIB, STRIDE=2, RING_SIZE=4).rounds[0].rings
    groups = operations(plan(size=MIB, STRIDE=2, GROUP_SIZE=4))
    assert [list(group.devices) for group in groups] == [ring.members for ring in rings]
    assert "uses no link" in plan(GROUP_SIZE=1).notices[0]


@pytest.mark.parametrize(
    ("words", "refusal"),
    [
        ("allreduce --fold", "cannot run with --fold"),
        ("allreduce --set GROUP_SIZE=3", "does not divide the 8 devices"),
        ("allgather 64", "too small to share among 8"),
        ("reduce --set MIN_BYTES=2G --set MAX_BYTES=1G", "is more than MAX_BYTES"),
    ],
)
def test_refusals(words, refusal):
    assert refusal in preview(["run", *words.split(), "--backend", "hip"]).refusal


def test_no_size_fits():
    with pytest.raises(UsageError, match="8 MiB cannot run: it needs"):
        plan(free=MIB)


def test_the_name_follows_nccls_own_variable(monkeypatch, tbtui):
    monkeypatch.setenv("NCCL_P2P_DISABLE", "1")
    printed = tbtui("run allreduce 8M --dry-run --ranks 1 --devices 2").stdout
    assert "rccl-bw:allreduce-r2-pcie" in printed
    assert "allreduce of 8 MiB by RCCL on R0:G0 R0:G1" in printed


def test_acceptance_compares_hosts_and_then_joins_them():
    assert [len(one.devices) for one in operations(plan("acceptance", 3, 2, size=MIB))] == [2, 2, 2, 6]
    assert not operations(plan("acceptance", 3, 2, size=MIB, RUN_ALLREDUCE=0))
    for made, why in (
        (plan("acceptance", 1, 1, size=MIB), "two GPUs"),
        (plan("acceptance", 2, 2, size=MIB, hosts=True), "on node0, CuPy cannot load RCCL"),
    ):
        assert (operations(made), why in " ".join(made.notices)) == ([], True)


@pytest.mark.parametrize(("hosts", "groups", "left_out"), [("aabb", [2, 2, 4], []), ("aabcc", [2, 2, 5], ["b"])])
def test_acceptance_names_the_hosts_that_it_cannot_compare(hosts, groups, left_out):
    job = make_job("acceptance", len(hosts), "cpu", {"dry_run": True})
    made = make_plan(job, [replace(rank, host=hosts[rank.rank]) for rank in assumed_ranks(job, 2)])
    assert [len(one.devices) for one in operations(made)] == groups
    assert re.findall(r"within each host leaves out (\S+):", " ".join(made.notices)) == left_out


def words_of(pieces):
    return np.concatenate([data.words(0, buffer.size // 4) for buffer, data in pieces] or [[]]).astype(np.uint32)


@given(st.sampled_from(COLLECTIVES), st.integers(1, 5), st.integers(20, 10_000))
def test_what_is_expected_is_what_the_collective_makes_of_what_is_sent(name, count, floats):
    counts, operation = counts_of(name, 4 * floats, count), Operation("collective", name, ("d",) * count, "", "")
    buffers = Buffer(None, 0, 4 * counts.sent), Buffer(None, 0, 4 * counts.received)
    members = [Member(0, operation, place, counts.given, *buffers) for place in range(count)]
    sent = np.array([words_of(contents.sent(member)) for member in members])
    assert len(set(map(bytes, sent))) == count
    for place, member in enumerate(members):
        share = slice(place * counts.given, (place + 1) * counts.given)
        if "reduce" in name:
            total = sent.view(np.float32)[::-1].sum(axis=0).view(np.uint32)
            right = {"allreduce": total, "reducescatter": total[share], "reduce": total[: 0 if place else None]}[name]
        else:
            right = {"allgather": sent, "alltoall": sent[:, share], "broadcast": sent[0]}[name].ravel()
        assert np.array_equal(words_of(contents.expected(member)), right)


def test_four_ranks_from_the_command_to_the_figures(tbtui):
    result = tbtui(
        "run allreduce --backend cpu --record run.jsonl", MIN_BYTES="64K", MAX_BYTES="128K", NUM_ITERATIONS=2
    )
    run = tbtui.recorded()
    assert (result.returncode, run.validation, len({rank.pid for rank in run.header.ranks})) == (0, "passed", 4)
    assert [(task.operation.benchmark, task.operation.bytes) for task in run.index.tasks] == [
        ("mpi-bw:allreduce-r4", size) for size in (65536, 131072)
    ]
    for task in run.index.tasks:
        figures = figures_of(run, task)
        assert figures["busbw"] == pytest.approx(1.5 * task.operation.bytes / figures["time"] / 1000)
