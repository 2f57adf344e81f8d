"""Links against their peers, and the causes that are named."""

import itertools

import numpy as np
import pytest
from fabrics import Fault, empty_run, made_up, measured
from harness import corpus
from hypothesis import given, settings
from hypothesis import strategies as st
from imported import runs_of
from machines import cluster, found, nic_pairs, ran
from msgspec.structs import replace
from synthetic import SIZE, planned

from tbtui.record.events import End, LinkDown, Mismatch, Peer, Tick
from tbtui.record.run import Run
from tbtui.rules.sources import logged_runs
from tbtui.verdict.judge import Judge

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def judged(run, gbps, noise=0.005, end=True, **judge):
    """`gbps` is a function of a transfer's source and destination, as devices."""
    figures = np.array([gbps(run.devices[f.transfer.src], run.devices[f.transfer.dst]) for f in run.index.flows])
    return Judge(**judge).verdict(measured(run, figures * np.random.default_rng(0).normal(1, noise, len(figures)), end))


def named(verdict):
    return {tuple(Fault.of(suspect)) for suspect in verdict.suspects}


def all_pairs(hosts=1, gpus=8, by_nic=False, verbs=True):
    run, build = empty_run(hosts, gpus, verbs)
    for a, b in itertools.permutations(build.site.all_gpus, 2):
        if by_nic == (a.rank != b.rank):
            run.apply(build.round([build.by_nearest_nics(a, b)] if by_nic else build.hop(a, b)))
    return run


def mi250(a, b):
    return 144 if a.index // 2 == b.index // 2 else 72 if {a.index, b.index} in ({0, 6}, {2, 4}) else 36


def with_link(gbps, sound, *names):
    return lambda a, b: gbps if f"{a.name}>{b.name}" in names else sound(a, b)


def test_the_slow_cells_of_a_real_host_and_no_others():
    [run] = logged_runs(corpus("transferbench/p2p_mi350x.log"))
    verdict, gbps = Judge().verdict(run), run.totals.rates().avg
    assert named(verdict) == {("R0:G3>R0:G6", "link", "both"), ("R0:G1>R0:G7", "link", "both")}
    assert sorted(gbps[verdict.blamed >= 0].round(2)) == [37.99, 38.96, 40.37, 46.66]


@pytest.mark.parametrize(
    "name",
    [
        "podring_stride1",
        "podring_stride4",
        "rings_2x4",
        "nicp2p_2x8",
        "nicrings_4x8",
        "a2a_mi300x_v1.60",
        "scaling_mi300x",
    ],
)
def test_sound_hardware_passes(name):
    [run] = logged_runs(corpus(f"transferbench/{name}.log"))
    assert Judge().verdict(run).outcome == "pass"


@pytest.mark.parametrize(("gpus", "tiered"), [(8, False), (8, True), (32, True), (128, True)])
def test_planted_faults_are_named_exactly(gpus, tiered):
    fabric, random = made_up(gpus, tiered), np.random.default_rng(gpus)
    judge = Judge(switches=fabric.switches)
    for count in [0, 1, 2, 3] * 4:
        run, planted = fabric.plant(random, count, 0.015)
        verdict = judge.verdict(run)
        assert (set(map(Fault.of, verdict.suspects)), verdict.outcome) == (planted, "fail" if count else "pass")


@given(st.lists(st.floats(94, 106), min_size=8, max_size=8), st.sampled_from([1, 2, 4]))
def test_a_ring_within_six_percent_of_its_mean_passes(gbps, ranks):
    assert Judge().verdict(measured(planned("rings", ranks, 8 // ranks, host="h"), gbps)).outcome == "pass"


@settings(max_examples=40)
@given(st.lists(st.floats(1e-3, 1e4), min_size=12, max_size=12))
def test_any_figures_get_a_verdict_that_blames_only_slow_links(gbps):
    run = measured(all_pairs(gpus=4), gbps)
    verdict = Judge().verdict(run)
    assert all(0 < suspect.loss <= 1 for suspect in verdict.suspects)
    blamed = verdict.blamed >= 0
    assert (run.totals.rates().avg[blamed] < verdict.expected[blamed]).all()


def test_one_bad_gpu_is_one_finding_with_its_size():
    verdict = judged(all_pairs(), lambda a, b: 30 if 3 in (a.index, b.index) else 50, noise=0)
    [gpu] = verdict.suspects
    assert (gpu.name, gpu.direction, gpu.loss, len(gpu.slots), gpu.alternatives) == ("R0:G3", "both", 0.4, 14, ())
    assert "30.0 GB/s against 50.0" in gpu.evidence[0]
    assert verdict.coverage == ["Judged 56 of 56 transfers against their peers (8 GPUs, 1 host)."]


def test_a_far_slower_link_of_a_slow_gpu_is_named_beside_it():
    gbps = with_link(5, lambda a, b: 40 if a.index == 3 else 50, "R0:G3>R0:G1")
    assert named(judged(all_pairs(), gbps)) == {("R0:G3", "gpu", "sending"), ("R0:G3>R0:G1", "link", "one way")}


def test_one_ring_cannot_tell_sender_receiver_and_cable_apart():
    ring = planned("rings", 1, 8)
    [link] = judged(ring, with_link(85, lambda a, b: 100, "R0:G1>R0:G2")).suspects
    assert (link.name, link.direction, link.alternatives) == ("R0:G1>R0:G2", "one way", ("R0:G1", "R0:G2"))
    assert link.evidence[-1] == "These figures cannot tell it from R0:G1 or R0:G2."
    both = judged(ring, with_link(60, lambda a, b: 100, "R0:G1>R0:G2", "R0:G2>R0:G3"))
    assert named(both) == {("R0:G2", "gpu", "both")}


@pytest.mark.parametrize("hosts", [1, 2, 5])
def test_tiers_are_no_fault_and_a_link_that_drops_to_a_slower_one_is(hosts):
    run = all_pairs(hosts)
    assert judged(run, mi250).outcome == "pass"
    dropped = judged(run, with_link(36, mi250, "R0:G2>R0:G3", "R0:G3>R0:G2"))
    assert named(dropped) == {("R0:G2>R0:G3", "link", "both")}
    assert named(judged(run, with_link(36, mi250, "R0:G0>R0:G6"))) == {("R0:G0>R0:G6", "link", "one way")}


def test_a_rare_fast_link_is_missed_on_one_host_unless_the_topology_is_recorded():
    gbps, lost = with_link(36, mi250, "R0:G0>R0:G6", "R0:G6>R0:G0"), {("R0:G0>R0:G6", "link", "both")}
    assert named(judged(all_pairs(2), gbps)) == lost
    bare = all_pairs()
    [rank] = bare.header.ranks
    wired = [
        replace(a, peers=tuple(Peer(b.ordinal, "XGMI", 1, mi250(a, b) / 0.72) for b in rank.devices if b != a))
        for a in rank.devices
    ]
    run = Run(replace(bare.header, ranks=[replace(rank, devices=wired)]))
    for state in bare.rounds.values():
        run.apply(state.round)
    assert (named(judged(bare, gbps)), named(judged(run, gbps))) == (set(), lost)


@pytest.mark.parametrize(
    "tiers",
    [
        lambda a, b: 100 if a.index // 4 == b.index // 4 else 80,
        # A cube mesh, where the pairs without a link go by PCIe.
        lambda a, b: 48 if a.index // 4 == b.index // 4 or a.index % 4 == b.index % 4 else 10,
        lambda a, b: 40 if (a.index - b.index) % 8 in (3, 5) else 50,
    ],
)
def test_other_regular_tiers_pass_and_hide_no_gpu(tiers):
    assert judged(all_pairs(), tiers).outcome == "pass"
    assert named(judged(all_pairs(), lambda a, b: tiers(a, b) * (0.7 if b.index == 5 else 1))) == {
        ("R0:G5", "gpu", "receiving")
    }


def test_a_position_that_is_slow_on_every_host_is_a_tier_and_a_rail_is_not():
    assert judged(all_pairs(3), lambda a, b: 30 if {a.index, b.index} == {1, 6} else 50).outcome == "pass"
    verdict = judged(all_pairs(4, 4, by_nic=True), lambda a, b: 30 if 2 in (a.index, b.index) else 50)
    assert [(suspect.name, len(suspect.hosts)) for suspect in verdict.suspects] == [("rail 2", 4)]


def test_slow_uplinks_name_the_switch_where_it_is_known():
    run, switches = all_pairs(12, 1, by_nic=True), {f"node{n:03}": f"leaf{n // 3}" for n in range(12)}
    oversubscribed = lambda a, b: 50 if a.rank // 3 == b.rank // 3 else 35  # noqa: E731
    assert judged(run, oversubscribed).outcome == judged(run, oversubscribed, switches=switches).outcome == "pass"
    broken = judged(run, lambda a, b: 20 if (a.rank < 3) != (b.rank < 3) else oversubscribed(a, b), switches=switches)
    assert [(s.name, s.kind, s.hosts) for s in broken.suspects] == [
        ("leaf0", "switch", ("node000", "node001", "node002"))
    ]


def test_a_hop_by_mpi_blames_hosts_only():
    run = all_pairs(5, 2, by_nic=True, verbs=False)
    assert named(judged(run, lambda a, b: 2 if a.rank == 3 else 10)) == {("R3", "host", "sending")}
    assert named(judged(run, lambda a, b: 2 if (a.rank, b.rank) == (3, 1) else 10)) == {("R3>R1", "link", "one way")}


def test_a_noisy_fabric_needs_a_greater_loss():
    run = all_pairs(6, 1, by_nic=True, verbs=False)
    assert judged(run, lambda a, b: 10, noise=0.1).outcome == "pass"
    assert named(judged(run, lambda a, b: 2 if b.rank == 4 else 10, noise=0.1)) == {("R4", "host", "receiving")}


def test_one_stalled_iteration_is_no_slow_link():
    run, ns = planned("rings", 1, 8), [SIZE // 100] * 9
    longest = [10 * ns[0], *ns[1:]]
    run.apply(Tick(1, 0, [10] * 9, [9 * ns[0] + worst for worst in longest], ns, longest, checks=1))
    run.apply(End(1, "done"))
    assert (run.totals.rates().avg[1] < 60, Judge().verdict(run).outcome) == (True, "pass")


@pytest.mark.parametrize(
    ("run", "gbps", "event", "doubt"),
    [
        (planned("rings", 1, 2), 100, End(1, "done"), "No link could be judged: 2 with too few peers."),
        (planned("rings", 1, 8), 100, End(1, "broken", "R1 died."), "The run broke off."),
        (planned("rings", 1, 8), 10**5, End(1, "done"), "No link could be judged: 8 too brief to judge."),
        (
            planned("rings", 2, 8),
            100,
            End(1, "done"),
            "2 transfers between GPUs or NICs had too few peers to be judged.",
        ),
    ],
)
def test_what_cannot_be_judged_is_unknown(run, gbps, event, doubt):
    run = measured(run, [gbps if flow.transfer.path == "peer" else gbps / 2 for flow in run.index.flows], end=False)
    run.apply(event)
    verdict = Judge().verdict(run)
    assert (verdict.outcome, verdict.doubts) == ("unknown", [doubt])


def test_a_run_without_an_end_or_with_rounds_left_does_not_pass():
    growing = judged(planned("rings", 1, 8), lambda a, b: 100, end=False)
    assert (growing.outcome, growing.so_far, growing.doubts) == ("unknown", True, [])
    run = planned("podring", 1, 8, GROUP_SIZE=4)
    run.apply(measured(run, [100] * 8).round_total(0))
    run.apply(End(1, "stopped"))
    assert Judge().verdict(run).doubts == ["4 transfers of the plan did not run."]


def test_dead_links_and_wrong_data_are_findings_with_their_causes():
    run = measured(made_up(32, False).run, made_up(32, False).sound, end=False)
    flows = run.index.flows
    for flow in flows:
        if "R2:nic5" in (flow.transfer.src_nic, flow.transfer.dst_nic):
            run.apply(LinkDown(3 + flow.round, flow.round, flow.number, "no answer"))
    run.apply(LinkDown(0, flows[-1].round, flows[-1].number, "no route", no_path=True))
    run.apply(Mismatch(9, 0, 0, 64, 1, 5, 6, source_intact=True))
    run.apply(Mismatch(9, 0, 30, 0, 1, 5, 6, source_intact=False))
    verdict = Judge().verdict(run)
    assert {(s.name, s.problem, s.since, len(s.slots)) for s in verdict.suspects} == {
        ("R0:G0>R0:G1", "wrong data", 9, 1),
        ("R0:G4", "wrong data", 9, 1),
        ("R2:nic5", "down", 4, 6),
    }
    assert verdict.coverage[1] == "Not judged: 1 without a path."


def test_a_judge_follows_a_run_that_grows_or_starts_again():
    whole, judge = all_pairs(), Judge()
    short = Run(whole.header)
    for state in list(whole.rounds.values())[:7]:
        short.apply(state.round)
    for run, outcome in ((short, "pass"), (whole, "fail"), (short, "pass")):
        assert judge.verdict(measured(run, [50] * 55 + [20])).outcome == outcome


@pytest.mark.parametrize("leaf", [{"node004": "leaf1"}, {}])
def test_a_slow_host_that_is_alone_on_its_switch_is_no_tier(leaf):
    run, switches = all_pairs(5, 2, by_nic=True), {f"node{n:03}": "leaf0" for n in range(4)} | leaf
    assert judged(run, lambda a, b: 50, switches=switches).outcome == "pass"
    verdict = judged(run, lambda a, b: 10 if 4 in (a.rank, b.rank) else 50, switches=switches)
    assert named(verdict) == {("R4", "host", "both")}


@pytest.mark.parametrize(("size", "down"), [("268435456", ["R0:G0>R0:G1"]), ("4", [])])
def test_a_cell_of_zero_is_a_dead_link_unless_so_little_data_rounds_to_it(tmp_path, size, down):
    log = corpus("transferbench/p2p_mi350x.log").read_text().replace("268435456", size)
    [run] = runs_of(tmp_path, log.replace("57.39     57.69", " 0.00     57.69"))
    for verdict in (Judge().verdict(run), Judge(baseline=run).verdict(run)):
        assert [suspect.name for suspect in verdict.suspects if suspect.problem == "down"] == down
        assert "not measured" not in verdict.coverage[1]


def test_host_links_do_not_pass_for_gpu_links_that_were_too_brief():
    verdict = judged(planned("p2p", 1, 4), lambda a, b: 10**5 if None not in (a.ordinal, b.ordinal) else 50)
    assert verdict.doubts == ["R0:G0 and 3 more had only transfers that were too brief to judge or had no path."]


def test_a_nic_without_any_path_does_not_pass_and_a_fabric_of_rails_does():
    def doubts(has_no_path):
        run = measured(plan := all_pairs(3, 4, by_nic=True), [50] * len(plan.index.flows), end=False)
        for flow in filter(lambda flow: has_no_path(flow.transfer), run.index.flows):
            run.apply(LinkDown(0, flow.round, flow.number, "no route", no_path=True))
        return Judge().verdict(run).doubts

    assert doubts(lambda t: t.src_nic[-1] != t.dst_nic[-1]) == []
    assert doubts(lambda t: t.dst_nic == "R1:nic2")[0].startswith("R1:nic2 had only")


def test_hosts_with_other_gpus_are_no_peers():
    ranks = cluster(4)
    ranks[3] = replace(ranks[3], devices=[replace(device, model="MI210") for device in ranks[3].devices])
    assert Judge().verdict(ran(ranks, lambda a, b: 30 if a.rank == 3 else 50)).outcome == "pass"
    assert found(Judge().verdict(ran(ranks, lambda a, b: 30 if a.rank >= 2 else 50))) == [("R2", "slow")]


@pytest.mark.parametrize(("layer", "suspects"), [("Ethernet", []), (None, [("rail 3", "slow")])])
def test_slower_ports_are_a_tier_only_on_cards_of_another_sort(layer, suspects):
    ranks = [replace(r, nics=[*r.nics[:3], replace(r.nics[3], gbit=100, link_layer=layer)]) for r in cluster(4)]
    assert found(Judge().verdict(ran(ranks, lambda a, b: 12 if a.index == 3 else 48, nic_pairs))) == suspects


def test_a_fabric_in_which_few_links_are_sound_does_not_pass():
    verdict = judged(all_pairs(8, 2, by_nic=True), lambda a, b: 50 if min(a.rank, b.rank) >= 6 else 25, noise=0)
    assert verdict.outcome == "unknown"
    assert verdict.doubts[0].endswith("faster than most of its peers, like 7 more transfers, so those may all be slow.")
