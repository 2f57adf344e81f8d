"""A collective's busbw beside the slowest link of a ring."""

import pytest
from made_operations import MIB, collective_rounds, groups_of, mixed, ring_rounds, ring_run, timed
from made_runs import Maker, sampled
from msgspec.structs import replace

from tbtui.cli.terms import Terms
from tbtui.errors import UsageError
from tbtui.record.events import Mismatch, Phase
from tbtui.record.writer import RecordWriter
from tbtui.report import text
from tbtui.verdict.judge import Judge
from tbtui.verdict.ring_bounds import RingRun

RATES = 50, 40, 51, 52, 53, 54, 30, 55


def cluster():
    make = Maker(2, 4)
    make.ranks = [
        replace(rank, devices=[replace(d, uuid=f"{rank.host}-{d.index}") for d in rank.devices]) for rank in make.ranks
    ]
    return make


def collective(make, size=4, name="allreduce", suffix=""):
    (round_,) = collective_rounds(groups_of(make, size), [MIB], name)
    round_ = replace(round_, operations=[replace(one, benchmark=one.benchmark + suffix) for one in round_.operations])
    run = make.run([round_], header={"synthetic": False})
    run.apply(timed(0, *[1e5] * (8 // size)))
    return run


def rings(make, **header):
    return ring_run(make, groups_of(make, 4), *RATES, **header)


def bounds(run, ring=None):
    verdict = Judge(rings=[RingRun(ring, "ring.jsonl")] if ring else []).verdict(run)
    return {group[0]: (round(bound.gbps), bound.source) for group, bound in verdict.bounds.items()}


def test_each_group_gets_the_slowest_link_of_its_own_ring():
    assert bounds(mixed()) == {"R0:G0": (180, "this run"), "R1:G0": (160, "this run")}
    report = text.render(mixed())
    assert "Ring bound of R1:G0..R1:G3: 160.00 GB/s, set by R1:G2>R1:G3 (node02, GFX, 256 MiB) in this run." in report
    assert "│   1G │ 10000.00 │     107.37 │     161.06 │        0% │     180.00 │      89% │" in report


def test_devices_are_matched_by_host_and_identity_and_not_by_rank():
    make, other = cluster(), cluster()
    swapped = zip(other.ranks, make.ranks[::-1], strict=True)
    other.ranks = [
        replace(rank, host=twin.host, devices=[replace(d, uuid=f"{twin.host}-{d.index}") for d in rank.devices])
        for rank, twin in swapped
    ]
    assert bounds(collective(make), rings(other)) == {"R0:G0": (30, "ring.jsonl"), "R1:G0": (40, "ring.jsonl")}


def test_a_replaced_gpu_or_a_wrong_hop_takes_the_bound_of_its_group_alone():
    make, other = cluster(), cluster()
    other.ranks[0].devices[1] = replace(other.ranks[0].devices[1], uuid="another")
    wrong = rings(make)
    wrong.apply(Mismatch(1, 0, 2, 0, 1, 1, 0, True))
    assert bounds(collective(make), rings(other)) == bounds(collective(make), wrong) == {"R1:G0": (30, "ring.jsonl")}


@pytest.mark.parametrize(
    ("own", "header"),
    [
        ({"size": 8}, {}),
        ({"size": 2}, {}),
        ({"name": "alltoall"}, {}),
        ({"suffix": "-pcie"}, {}),
        ({}, {"backend": "cpu"}),
        ({}, {"synthetic": True}),
    ],
)
def test_a_ring_that_does_not_apply_is_reported_and_not_shown(own, header):
    run, ring = collective(cluster(), **own), rings(cluster(), **header)
    report = text.render(run, Judge(rings=[RingRun(ring, "ring.jsonl")]).verdict(run))
    assert "[WARN] ring.jsonl sets no bound here." in report
    assert "ring bound" not in report.lower()


def test_an_earlier_phase_sets_the_bound():
    make = cluster()
    run = make.run(ring_rounds(make, groups_of(make, 4)), header={"synthetic": False})
    run.apply(sampled(run, 0, *RATES))
    run.apply(Phase(2, replace(run.header, preset="allreduce")))
    run.apply(replace(collective_rounds(groups_of(make, 4), [MIB])[0], phase=1))
    assert bounds(run) == {"R0:G0": (40, "phase 1"), "R1:G0": (30, "phase 1")}


def test_a_run_without_rings_is_refused_as_one(tmp_path):
    with (path := tmp_path / "run.jsonl").open("wb") as file:
        RecordWriter(file, collective(cluster()))
    with pytest.raises(UsageError, match="has no measured ring"):
        Terms(ring=path)
