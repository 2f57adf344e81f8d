import numpy as np
import pytest
from made_operations import MIB, allreduce, collective_rounds, groups_of, round_of, sparse, timed
from made_runs import Maker, sampled
from msgspec.structs import replace

from tbtui.record.events import End, Operation, Reading, Series, WrongResult
from tbtui.report import verdict_words
from tbtui.report.verdict_files import document_of
from tbtui.verdict.judge import Judge


def named(verdict):
    return [(suspect.name, suspect.kind, suspect.problem) for suspect in verdict.suspects]


def sparse_run(ms, make=None, ends=True, size=10**9, **header):
    """`ms` has a row for each routine and a column for each device."""
    make = make or Maker(1, len(ms[0]))
    [names] = groups_of(make, len(ms[0]))
    rounds = [
        round_of(at, [Operation("sparse", f"r{at}", (name,), "hipSPARSE", "sparse", size, 10**8) for name in names])
        for at in range(len(ms))
    ]
    run = make.run(rounds, header=header)
    for at, row in enumerate(ms):
        run.apply(timed(at, *(1e6 * float(one) for one in row)))
    if ends:
        run.apply(End(run.t, "done"))
    return run


def test_sound_devices_and_groups_pass():
    verdict = Judge().verdict(run := sparse())
    assert verdict_words.headline(run, verdict).endswith("Judged 24 of 24 operations against their peers (8 devices).")
    assert (verdict.outcome, Judge().verdict(allreduce()).outcome) == ("pass", "pass")


def test_a_throttled_gpu_is_named_with_its_telemetry():
    gauges = [Series("throttle_thermal", "flag", device=f"R0:G{index}") for index in range(4)]
    run = sparse_run([[1, 1, 1.25, 1]] * 3, ends=False, gauges=gauges)
    run.apply(Reading(4, [0, 0, 1, 0]))
    [suspect] = document_of(run, Judge().verdict(run))["suspects"]
    assert (suspect["summary"], suspect["follow_up"]) == ("GPU R0:G2 (node01) is 20% slow", None)
    assert suspect["evidence"] == ("It is slow in 3 of 3 rounds; r1 reads 80.0 GFLOP/s against 100.0 for its peers.",)
    assert suspect["telemetry"] == ("R0:G2 was throttled for heat in 1 of 1 readings.",)


def test_a_lower_clock_shows_though_few_routines_depend_on_it():
    assert named(Judge().verdict(sparse_run([[1] * 4] * 11 + [[1, 1.4, 1, 1]] * 2))) == [("R0:G1", "gpu", "slow")]


def test_one_slow_round_among_many_is_a_doubt():
    verdict = Judge().verdict(sparse_run([[1] * 4] * 3 + [[1, 2, 1, 1]]))
    assert (verdict.outcome, verdict.doubts) == (
        "unknown",
        ["R0:G1 was 50% slow in r3, but in no other round. Run it again."],
    )
    assert Judge().verdict(sparse_run([[1, 2, 1, 1]])).outcome == "fail"


def test_a_small_loss_beside_one_peer_is_a_doubt():
    [doubt] = Judge().verdict(sparse_run([[1, 1.15]] * 3)).doubts
    assert doubt == "R0:G1 was 13% slow, but its peers are too few or too noisy to be sure."


def test_a_small_matrix_says_nothing_of_a_gpu():
    assert Judge().verdict(sparse_run([[1, 1, 2]] * 3, size=MIB)).outcome == "unknown"


def test_models_are_judged_apart():
    make = Maker(3, 2)
    make.ranks[2] = replace(make.ranks[2], devices=[replace(d, model="older") for d in make.ranks[2].devices])
    assert Judge().verdict(sparse_run([[1, 1, 1, 1, 2, 2]] * 2, make)).outcome == "pass"
    assert named(Judge().verdict(sparse_run([[1, 1, 1, 1, 2, 3]] * 2, make))) == [("R2:G1", "gpu", "slow")]


@pytest.mark.parametrize(
    ("ms", "header", "reason"),
    [([1], {}, "with no peer"), ([1, 2], {"backend": "cpu"}, "on CPU stand-ins"), ([0.005, 0.01], {}, "too brief")],
)
def test_what_cannot_be_judged_does_not_pass(ms, header, reason):
    verdict = Judge().verdict(sparse_run([ms] * 2, **header))
    assert (verdict.outcome, reason in verdict.doubts[0]) == ("unknown", True)


@pytest.mark.parametrize("devices", [2, 4, 8, 64])
@pytest.mark.parametrize("noise", [0.005, 0.02])
def test_noise_is_no_finding_and_a_fault_is_one(devices, noise):
    """Each device has a speed of its own, and each figure noise on top."""
    rng = np.random.default_rng(devices)
    for _ in range(4):
        ms = np.exp(rng.normal(0, noise, (13, devices)) + rng.normal(0, noise / 2, devices))
        assert Judge().verdict(sparse_run(ms)).outcome == "pass"
        ms[:, 1] *= 1.3
        assert named(Judge().verdict(sparse_run(ms))) == [("R0:G1", "gpu", "slow")]


def test_half_of_the_devices_may_be_slow():
    assert len(Judge().verdict(sparse_run([[1, 1.3] * 4] * 3)).suspects) == 4


def test_a_slow_group_is_named_with_its_devices():
    run = allreduce(ranks=3, slow=1)
    [suspect] = document_of(run, Judge().verdict(run))["suspects"]
    assert suspect["summary"] == "group R1:G0..R1:G3 (node02) is 50% slow"
    assert suspect["members"] == ("R1:G0", "R1:G1", "R1:G2", "R1:G3")
    assert suspect["follow_up"].endswith("SUSPECTS=node02:G0,node02:G1,node02:G2,node02:G3")


def test_a_slow_group_is_put_down_to_its_slow_link():
    make = Maker(2, 4)
    groups = groups_of(make, 4)
    links = make.round([make.copy(src, dst) for own in groups for src in own for dst in own if src != dst])
    run = make.run([links, *collective_rounds(groups, [MIB], first=1)])
    run.apply(sampled(run, 0, 20, *[50] * 23))
    run.apply(timed(1, 2e5, 1e5))
    verdict = Judge().verdict(run)
    assert named(verdict) == [("R0:G0>R0:G1", "link", "slow")]
    assert verdict.suspects[0].evidence[-1].startswith("The group R0:G0..R0:G3 is slow in 1 of 1 round;")
    assert [verdict.blamed[task.slot] for task in run.index.tasks] == [0, -1]
    assert document_of(run, verdict)["suspects"][0]["links"] == ["R0:G0>R0:G1"]


def test_a_group_that_spans_hosts_is_no_peer_of_one_within_a_host():
    make = Maker(3, 6)
    run = make.run(collective_rounds([*groups_of(make, 2)[:2], ["R1:G0", "R2:G0"], ["R1:G1", "R2:G1"]], [MIB]))
    run.apply(timed(0, 1e5, 1e5, 9e5, 9e5))
    run.apply(End(2, "done"))
    assert Judge().verdict(run).outcome == "pass"


@pytest.mark.parametrize(("made", "name", "kind"), [(sparse, "R0:G1", "gpu"), (allreduce, "R1:G0..R1:G3", "group")])
def test_a_wrong_result_fails(made, name, kind):
    run = made(ends=False)
    run.apply(WrongResult(4, 1, 1, "3 values differ"))
    run.apply(End(4, "mismatch"))
    verdict = Judge().verdict(run)
    assert named(verdict) == [(name, kind, "wrong data")]
    assert "has a wrong result: 3 values differ." in verdict.suspects[0].evidence[0]


def test_a_lone_device_of_a_collective_is_told_by_its_algbw():
    run = allreduce(1, 3, 1, sizes=[64 * MIB], slow=1)
    assert "reads 43.5 GB/s of algbw against 87.0" in Judge().verdict(run).suspects[0].evidence[0]
