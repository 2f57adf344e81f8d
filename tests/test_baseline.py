"""A run against an earlier one of the same hardware."""

import numpy as np
import pytest
from fabrics import made_up
from harness import corpus
from hypothesis import given, settings
from hypothesis import strategies as st
from machines import cluster, found, gpu_pairs, host, nic_pairs, ran
from msgspec.structs import replace

from tbtui.record.events import Setting
from tbtui.rules.sources import logged_runs
from tbtui.verdict.judge import Judge

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

BEFORE = ran(cluster(3))


def against(run, baseline=BEFORE):
    return Judge(baseline=baseline).verdict(run)


def changes(verdict):
    return [(change.what, change.text) for change in verdict.comparison.changes]


def own_rate(a, b):
    return 50 + int(a.uuid[5]) + int(a.uuid[-1]) / 10 + int(b.uuid[-1]) / 100


@settings(max_examples=10)
@given(st.permutations(range(3)), st.permutations(range(4)))
def test_hardware_is_matched_whatever_its_rank_and_number(order, slots):
    run = ran([host(rank, f"NODE{n:02}.site".lower(), slots) for rank, n in enumerate(order)], own_rate)
    verdict = against(run, ran(cluster(3), own_rate))
    np.testing.assert_array_equal(
        verdict.comparison.gbps[run.index.direct_slots], run.totals.rates().avg[run.index.direct_slots]
    )
    assert (verdict.outcome, *verdict.comparison[1:]) == ("pass", [], [], [], {})


def test_a_fabric_that_fell_as_a_whole_is_one_finding():
    run = ran(cluster(3), 40)
    assert Judge().verdict(run).outcome == "pass"
    [suspect] = against(run).suspects
    assert (suspect.name, suspect.problem, suspect.loss, len(suspect.slots)) == ("the fabric", "fallen", 0.2, 36)
    assert suspect.evidence[0].endswith("reads 40.0 GB/s against 50.0 for the baseline.")
    assert found(against(ran(cluster(3), 46))) == found(against(ran(cluster(3), 80))) == []


def test_a_part_that_fell_further_than_the_fabric_is_named_too():
    run = ran(cluster(3), lambda a, b: 20 if "R1:G2" in (a.name, b.name) else 40)
    assert found(against(run)) == [("R1:G2", "slow"), ("the fabric", "fallen")]


def test_a_part_that_peers_and_baseline_both_blame_is_one_suspect():
    [suspect] = against(ran(cluster(3), lambda a, b: 30 if a.name == "R1:G2" else 50)).suspects
    assert (suspect.name, suspect.problem, suspect.direction) == ("R1:G2", "slow", "sending")
    assert [text.rpartition(" for ")[2] for text in suspect.evidence] == ["its peers.", "the baseline."]


def test_links_without_peers_are_judged_by_the_baseline():
    pair = cluster(1, slots=(0, 1))
    assert Judge().verdict(ran(pair)).outcome == "unknown"
    verdict = against(ran(pair), ran(pair))
    assert (verdict.outcome, verdict.coverage[-1]) == (
        "pass",
        "Compared 2 transfers with the baseline, 2 of them with too few peers.",
    )
    assert found(against(ran(pair, lambda a, b: 40 if a.index else 50), ran(pair))) == [("R0:G1>R0:G0", "fallen")]


def test_a_lost_gpu_and_nic_are_findings():
    verdict = against(ran([*cluster(2), host(2, "node02", (0, 2, 3))]))
    assert found(verdict) == [("node02:G1", "missing"), ("node02:mlx5_1", "missing")]
    assert verdict.suspects[0].evidence == ("node02 no longer has its GPU G1 (0000:13:00.0, node02-gpu1).",)
    assert len(verdict.comparison.only_there) == 6
    assert verdict.comparison.only_there[0] == ("node02:G0>node02:G1", pytest.approx(50))


def test_a_host_that_has_lost_all_gpus_is_one_finding():
    verdict = against(ran([*cluster(2), replace(host(2, "node02", left_out="No GPU."), devices=[])]))
    assert found(verdict) == [("R2", "missing")]


@pytest.mark.parametrize("why", [{"masks": {"HIP_VISIBLE_DEVICES": "0,1,2"}}, {"command": ["tbtui", "--devices=3"]}])
def test_a_gpu_that_the_job_was_not_given_is_only_reported(why):
    rank = host(0, "node00", masks=why.get("masks", {}))
    verdict = against(ran([replace(rank, devices=rank.devices[:3])], command=why.get("command", [])), ran(cluster(1)))
    assert verdict.outcome == "pass"
    assert changes(verdict) == [("absent", "GPU G3 (0000:33:00.0, node00-gpu3) of node00 is not in this job.")]


def test_other_hosts_and_a_replaced_gpu_are_only_reported():
    first = host(0, "node00")
    first.devices[1] = replace(first.devices[1], uuid="spare")
    verdict = against(ran([first, host(1, "node01"), host(2, "node07")]))
    assert (verdict.outcome, len(verdict.comparison.only_here), len(verdict.comparison.only_there)) == ("pass", 18, 18)
    assert changes(verdict) == [
        (
            "replaced",
            "On node00, GPU G1 (0000:13:00.0, spare) has taken the place of GPU G1 (0000:13:00.0, node00-gpu1).",
        ),
        ("new", "node07 is not in the baseline."),
        ("absent", "node02 is in the baseline, and not in this job."),
    ]


def test_a_port_that_is_no_longer_active_is_a_finding():
    ranks = cluster(3)
    ranks[1].nics[2] = replace(ranks[1].nics[2], state="DOWN")
    assert found(against(ran(ranks))) == [("R1:mlx5_2", "down")]
    assert found(against(ran(ranks), ran(ranks))) == []


def all_at_once(build):
    yield build.round([transfer for round_ in gpu_pairs(build) for transfer in round_.transfers])


@pytest.mark.parametrize(
    "unlike",
    [{"size": 2**26}, {"rounds": nic_pairs}, {"rounds": all_at_once}, {"settings": [Setting("GFX_UNROLL", 1, "", "")]}],
)
def test_unlike_transfers_are_not_compared_and_that_is_no_pass(unlike):
    verdict = against(ran(cluster(3), 30, **unlike), ran(cluster(3), settings=[Setting("GFX_UNROLL", "auto", "", "")]))
    assert (verdict.outcome, verdict.doubts[0][:48]) == ("unknown", "No transfer could be compared with the baseline.")


def test_a_baseline_of_other_hosts_is_no_pass():
    verdict = against(ran([host(0, "other0")]))
    assert verdict.doubts == ["The baseline has none of this run's hardware. Give a run of the same hosts."]


def test_a_plan_that_grows_is_compared_as_it_goes():
    judge = Judge(baseline=BEFORE)
    early = ran(cluster(3), rounds=lambda build: list(gpu_pairs(build))[:5])
    assert [len(judge.verdict(run).comparison.only_there) for run in (early, BEFORE, early)] == [31, 0, 31]


def test_noise_alone_does_not_make_a_link_fall():
    fabric, random = made_up(32, True), np.random.default_rng(6)
    runs = [fabric.plant(random, 0, 0.03)[0] for _ in range(6)]
    assert not [
        text for run in runs[1:] for s in against(run, runs[0]).suspects for text in s.evidence if "baseline" in text
    ]


def test_a_log_is_matched_by_what_it_has():
    [run] = logged_runs(corpus("transferbench/nicp2p_2x8.log"))
    verdict = against(run, run)
    assert (verdict.outcome, *verdict.comparison[1:]) == ("pass", [], [], [], {})


def test_a_run_has_not_fallen_from_itself_where_a_pair_is_measured_twice():
    [run] = logged_runs(corpus("transferbench/p2p_mi350x.log"))
    slots = [flow.slot for flow in run.index.flows]
    np.testing.assert_array_equal(against(run, run).comparison.gbps[slots], run.totals.rates().avg[slots])
