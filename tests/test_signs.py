"""Nominal rates, recorded wiring and telemetry."""

import pytest
from machines import GEN5, cluster, found, host, nic_pairs, ran
from msgspec.structs import replace

from tbtui.plan.all_to_all import every_pair, is_one_hop
from tbtui.record.events import Pcie, Peer, Reading, Series, Spot
from tbtui.verdict.judge import Judge

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def judged(*arguments, readings=None, **fields):
    """`readings` has each gauge's values, ten seconds apart."""
    units = {"temperature": "C", "pcie": "", "nic": "", "throttle": "flag"}
    gauges = [Series(kind, units.get(kind.split("_")[0], "count"), device=name) for name, kind in readings or {}]
    run = ran(*arguments, gauges=gauges, **fields)
    for number, values in enumerate(zip(*(readings or {}).values(), strict=True)):
        run.apply(Reading(10 * number, list(values)))
    return Judge().verdict(run)


def host_links(executor="DMA", blocks=1, memory="pinned", together=False):
    def rounds(build):
        transfers = [
            build.direct([Spot(f"R{gpu.rank}:C0", memory)], gpu, [Spot(gpu.name, "default")], executor, blocks)
            for gpu in build.site.all_gpus
        ]
        return [build.round(transfers)] if together else [build.round([transfer]) for transfer in transfers]

    return rounds


def test_host_links_that_are_all_slow_are_one_finding():
    [suspect] = judged(cluster(2), 25, host_links()).suspects
    assert (suspect.name, suspect.problem, suspect.loss) == ("the fabric", "below nominal", 0.6033)
    assert suspect.evidence[0].endswith("of 8 transfers over host links, reads 25.0 GB/s of a nominal 63.0.")
    sound = judged(cluster(2), 41, host_links("GFX", 32))
    assert sound.outcome == "pass"
    assert sound.coverage[1] == "The faster of 8 transfers over host links reach 65% of their nominal rate."


@pytest.mark.parametrize(
    "setting",
    [
        {"rounds": host_links("GFX", 4)},
        {"rounds": host_links(memory="pageable")},
        {"rounds": host_links(together=True)},
        {"rounds": host_links(), "size": 2**20},
    ],
)
def test_a_setting_that_cannot_fill_the_link_is_no_evidence(setting):
    assert judged(cluster(2), 10, **setting).outcome == "pass"


@pytest.mark.parametrize(
    ("link", "gbps", "outcome"),
    [
        (Pcie(16, 16, 32, 16), 26, "pass"),
        (Pcie(32, 8, 32, 16), 26, "pass"),
        (Pcie(32, 4, 32, 16), 14, "fail"),
        (Pcie(2.5, 16, 32, 16), 3.3, "fail"),
        (Pcie(2.5, 16, 32, 16), 13, "pass"),
        (None, 1, "pass"),
    ],
)
def test_a_link_below_its_maximum_is_held_to_what_any_slot_gives(link, gbps, outcome):
    assert judged(cluster(1, pcie=link), gbps, host_links()).outcome == outcome


def test_the_speed_under_load_counts_and_not_that_of_an_idle_gpu():
    readings = {(f"R0:G{gpu}", "pcie_speed"): [2.5, 32, 2.5] for gpu in range(4)}
    [suspect] = judged(cluster(1, pcie=replace(GEN5, speed=2.5)), 13, host_links(), readings=readings).suspects
    assert (suspect.problem, [text for text in suspect.telemetry if ":G" in text]) == ("below nominal", [])


def test_nics_are_held_to_the_lower_of_port_and_pcie_and_share_it():
    def in_pairs(build):
        return [build.round(round_.transfers * 2) for round_ in nic_pairs(build)]

    assert found(judged(cluster(3), 31.3, nic_pairs)) == []
    assert found(judged(cluster(3), 15, nic_pairs)) == [("the fabric", "below nominal")]
    assert found(judged(cluster(3, pcie=Pcie(16, 16, 32, 16)), 15, nic_pairs)) == []
    assert found(judged(cluster(3), 15, in_pairs)) == []


def wired(rank, degraded=None):
    """Neighbours have four xGMI links and all others one, but for G0 and G1 if they are `degraded`."""

    def peer(a, b):
        return Peer(b, "XGMI", 1, degraded if degraded and a + b == 1 else 200 if a // 2 == b // 2 else 50)

    plain = host(rank, f"node{rank:02}")
    devices = [replace(d, peers=tuple(peer(d.index, b) for b in range(4) if b != d.index)) for d in plain.devices]
    return replace(plain, devices=devices)


def as_wired(a, b):
    return 0.75 * next(peer.gbps for peer in a.peers if peer.ordinal == b.ordinal)


@pytest.mark.parametrize("hosts", [2, 3])
def test_a_lower_recorded_rate_does_not_excuse_a_link(hosts):
    assert judged([wired(rank) for rank in range(hosts)], as_wired).outcome == "pass"
    [suspect] = judged([wired(rank, 50 * (rank == 1)) for rank in range(hosts)], as_wired).suspects
    assert (suspect.name, suspect.problem, suspect.loss, len(suspect.slots)) == ("R1:G0>R1:G1", "missing", 0.75, 2)
    assert suspect.evidence[0] == (
        "The driver has a nominal 50 GB/s between these GPUs, and 200 GB/s on hosts of the same build."
    )


def test_a_suspect_has_its_own_telemetry_and_no_other_parts():
    readings = {(f"R0:G{gpu}", "temperature"): [60, 91 if gpu == 2 else 62, 60] for gpu in range(4)}
    readings |= {("R0:G2", "pcie_width"): [16, 16, 8], ("R0:G2", "throttle_power"): [0, 1, None]}
    readings |= {("R0:G2", "ecc_corrected"): [3, 3, 1203], ("R0:G2", "xgmi_errors"): [7, 7, 7]}
    readings |= {("R0:G1", "ecc_corrected"): [0, 1, 2]}
    [suspect] = judged(cluster(2), lambda a, b: 30 if "R0:G2" in (a.name, b.name) else 50, readings=readings).suspects
    assert suspect.telemetry == (
        "R0:G2's PCIe link ran at 32 GT/s x8 of 32 GT/s x16, first at 00:20.",
        "R0:G2 reached 91 C, and its peers 62 C.",
        "R0:G2 was throttled for power in 1 of 2 readings, first at 00:10.",
        "R0:G2's ecc_corrected rose by 1,200, first at 00:20.",
    )


def test_a_host_has_the_telemetry_of_its_nics():
    ranks = cluster(5)
    ranks[1].nics[0] = replace(ranks[1].nics[0], gbit=200)
    readings = {("R1:mlx5_1", "nic_state"): [4, 1, 4], ("R1:mlx5_2", "nic_rate"): [400, 400, 100]}
    [suspect] = judged(ranks, lambda a, b: 24 if 1 in (a.rank, b.rank) else 48, nic_pairs, readings=readings).suspects
    assert (suspect.name, *suspect.telemetry) == (
        "R1",
        "R1:mlx5_0's port runs at 200 Gbit/s, and that of other hosts at 400.",
        "R1:mlx5_1's port was not active, first at 00:10.",
        "R1:mlx5_2's port fell from 400 to 100 Gbit/s, first at 00:20.",
    )


def test_uncorrected_errors_are_a_finding_only_if_they_rise():
    readings = {("R0:G0", "ecc_uncorrected"): [None, 5, 5], ("R1:G3", "ecc_uncorrected"): [1, 1, 3]}
    [suspect] = judged(cluster(2), readings=readings).suspects
    assert (suspect.name, suspect.problem, suspect.since, suspect.hosts) == ("R1:G3", "errors", 20, ("node01",))
    assert suspect.evidence + suspect.telemetry == ("R1:G3's ecc_uncorrected rose by 2, first at 00:20.",)


@pytest.mark.parametrize(("far", "outcome"), [([], "pass"), ([{0, 2}], "unknown"), ([{0, 2}, {1, 3}], "pass")])
def test_a_lone_host_with_a_gap_in_its_full_mesh_does_not_pass(far, outcome):
    rank = wired(0)
    devices = [
        replace(d, peers=tuple(replace(peer, hops=1 + ({d.index, peer.ordinal} in far)) for peer in d.peers))
        for d in rank.devices
    ]

    def direct(build):
        pairs = every_pair(build.site.all_gpus, with_self=False)
        return [build.round(build.hop(*pair)) for pair in pairs if is_one_hop(*pair)]

    assert judged([replace(rank, devices=devices)], as_wired, direct).outcome == outcome
