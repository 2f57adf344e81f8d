"""The rounds of the sweeps, against TransferBench's counts and orders."""

import itertools
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from sweep_runs import CUS, plan_of, routes

from tbtui.plan.patterns import subsets
from tbtui.record.events import Peer, Tuning


def all_rounds(plan, most=None):
    return list(itertools.islice(itertools.chain(plan.rounds, plan.later), most))


def listed(plan, name):
    return next(setting.value for setting in plan.settings if setting.name == name)


def without_memory_on_node_1(rank):
    return replace(rank, cpus=[rank.cpus[0], replace(rank.cpus[1], memory_bytes=0)])


def test_scaling_goes_to_the_numa_nodes_and_then_the_gpus_for_each_count():
    rounds = plan_of("scaling", devices=8, LOCAL_IDX=2, CPU_MEM_TYPE=1).rounds
    assert len(rounds) == 32 * 10
    assert list(map(routes, rounds[10:20])) == [f"G2->G2->{to}" for to in ["B0", "B1", *(f"G{n}" for n in range(8))]]
    assert [r.transfers[0].sub_execs for r in rounds] == [count for count in range(1, 33) for _ in range(10)]
    assert (rounds[13].labels, rounds[13].tuning) == ({"target": "GPU01", "sub_execs": 2}, None)
    assert plan_of("scaling", SWEEP_MAX="all").rounds[-1].transfers[0].sub_execs == CUS


def test_scaling_tells_of_a_numa_node_without_memory():
    plan = plan_of("scaling", devices=1, SWEEP_MAX=1, change=without_memory_on_node_1)
    assert list(map(routes, plan.rounds)) == ["G0->G0->C0", "G0->G0->G0"]
    assert "R0:C1 is left out" in plan.notices[0]


def test_on_cpu_scaling_lists_the_stand_ins_once_and_is_short_unless_asked():
    plan = plan_of("scaling", backend="cpu", devices=2)
    assert [(routes(r), r.transfers[0].sub_execs) for r in plan.rounds] == [
        (f"C0->C0->C{to}", threads) for threads in (1, 2, 3, 4) for to in (0, 1)
    ]
    assert listed(plan, "SWEEP_MAX") == 4
    assert len(plan_of("scaling", backend="cpu", devices=2, SWEEP_MAX=9).rounds) == 18


def test_schmoo_has_six_rounds_a_count():
    rounds = plan_of("schmoo", LOCAL_IDX=1, REMOTE_IDX=3, USE_FINE_GRAIN=1, SWEEP_MIN=3).rounds
    assert " ".join(map(routes, rounds[:6])) == "F1->G1->N N->G1->F1 F1->G1->F1 F3->G1->N N->G1->F3 F1->G1->F3"
    assert [r.transfers[0].sub_execs for r in rounds] == [count for count in range(3, 33) for _ in range(6)]


@pytest.mark.parametrize(("backend", "memory"), [("hip", "uncached"), ("cuda", "default")])
def test_a2asweep_nests_block_size_count_and_unroll(backend, memory):
    rounds = plan_of("a2asweep", devices=8, backend=backend, BLOCKSIZES="256,512").rounds
    assert [(r.tuning.block_size, r.transfers[55].sub_execs, r.tuning.unroll) for r in rounds] == list(
        itertools.product([256, 512], [4, 8, 12, 16, 24, 32], [1, 2, 3, 4, 6, 8])
    )
    assert {(len(r.transfers), r.transfers[0].src_memory) for r in rounds} == {(56, memory)}


def test_spray_makes_one_transfer_of_each_executors():
    writing, reading = (
        plan_of("a2asweep", devices=3, MEM_TYPE=0, USE_SPRAY=1, USE_REMOTE_READ=remote).rounds[0] for remote in (0, 1)
    )
    assert routes(writing) == "G0G0->G0->G1G2 G1G1->G1->G0G2 G2G2->G2->G0G1"
    assert "G1G2->G0->G0G0" in routes(reading)
    assert {transfer.sub_execs for transfer in writing.transfers} == {2 * 4}


def test_gfxsweep_ends_with_the_default_for_each_count():
    rounds, counts = plan_of("gfxsweep").rounds, [4, 8, 16, 32, 64]
    tunings = [Tuning(block, unroll, 4, 0) for block in (256, 512, 768, 1024) for unroll in (1, 2, 4, 8, 16)]
    assert [(r.tuning, r.transfers[0].sub_execs) for r in rounds] == list(
        itertools.product([*tunings, Tuning()], counts)
    )
    several = plan_of("gfxsweep", NUM_TRANSFERS=2, GFX_TRANSFER="(G0->G0->G[1,2]) (G1 G1 N)").rounds[0]
    assert routes(several) == "G0->G0->G1 G0->G0->G2 G1->G1->N"


@pytest.mark.parametrize(("backend", "temporal"), [("hip", [0, 1]), ("cuda", [0])])
def test_hbm_reads_on_one_gpu_of_every_rank_at_a_time(backend, temporal):
    plan = plan_of("hbm", ranks=2, backend=backend, GPU_INDICES="3,1,3")
    tunings = [Tuning(*setting) for setting in itertools.product([256, 512], [16, 8, 4], [4, 2], temporal)]
    assert [(routes(r, with_ranks=True), r.tuning) for r in plan.rounds] == [
        (f"R0G{n}->R0G{n}->N R1G{n}->R1G{n}->N", tuning) for n in (3, 1) for tuning in tunings
    ]
    assert {(t.bytes, t.sub_execs) for r in plan.rounds for t in r.transfers} == {(2 * 2**28, CUS)}
    assert plan.values["NUM_ITERATIONS"] == 100


@settings(max_examples=20)
@given(st.integers(2, 8), st.integers(0, 7), st.integers(1, 7), st.integers(0, 8))
def test_one2all_goes_by_count_and_then_by_bit_mask(gpus, exe, fewest, more):
    exe, fewest = exe % gpus, min(fewest, gpus - 1)
    rounds = plan_of("one2all", devices=gpus, EXE_INDEX=exe, SWEEP_MIN=fewest, SWEEP_MAX=fewest + more).rounds
    masks = [m for n in range(fewest, fewest + more + 1) for m in range(2**gpus) if m.bit_count() == n]
    assert [sum(1 << int(t.dst[4:]) for t in r.transfers) for r in rounds] == [m for m in masks if not m >> exe & 1]


def test_one2all_repeats_for_the_letters_that_can_work():
    assert len(plan_of("one2all", devices=8).rounds) == 127
    rounds = plan_of("one2all", devices=2, SWEEP_DIR=1, SWEEP_SRC="PN", SWEEP_EXE="GD", SWEEP_DST="GN").rounds
    assert list(map(routes, rounds)) == ["C1->G0->G0", "C1->G0->N", "C1->D0->G0", "N->G0->G0"]


def test_sweep_takes_executor_by_source_by_destination_and_then_pairs():
    plan = plan_of("sweep", devices=8)
    rounds = all_rounds(plan, 1803)
    assert [routes(rounds[n]) for n in (0, 2, 10, 100, 200, 1000, 1799)] == [
        *("C0->C0->C0", "C0->C0->G0", "C1->C0->C0", "C0->C1->C0", "C0->D0->C0", "C0->G0->C0", "G7->G7->G7")
    ]
    assert list(map(routes, rounds[1800:])) == [f"C0->C0->C0 C0->C0->{to}" for to in ("C1", "G0", "G1")]
    assert (len(plan.rounds), plan.most_rounds) == (1, None)


def test_sweep_leaves_out_what_cannot_work_and_ends_when_it_is_exhausted():
    letters = {"SWEEP_SRC": "GN", "SWEEP_DST": "CN", "change": without_memory_on_node_1}
    plan = plan_of("sweep", devices=1, backend="cuda", NUM_CPU_DEVICES=2, SWEEP_MAX=0, **letters)
    rounds = all_rounds(plan)
    assert " ".join(map(routes, rounds[:6])) == "N->C0->C0 N->C1->C0 G0->D0->C0 G0->G0->C0 G0->G0->N N->G0->C0"
    assert len(rounds) == plan.most_rounds == 2**6 - 1


def test_on_cpu_sweep_lists_each_stand_in_once():
    rounds = all_rounds(plan_of("sweep", devices=2, backend="cpu", SWEEP_MAX=1))
    assert list(map(routes, rounds)) == [f"C{s}->C{e}->C{d}" for e, s, d in itertools.product((0, 1), repeat=3)]


@pytest.mark.parametrize(
    ("fewest", "most", "expected"),
    [
        (1, 1, "G0->G0->G1 G1->G0->G0"),
        (3, -1, "G1->G0->G2 G2->G0->G1 G2->G0->G2"),
        (0, 1, "G0->G0->G0 G0->G0->G1 G1->G0->G0"),
    ],
)
def test_sweep_counts_the_xgmi_hops_of_both_ends(fewest, most, expected):
    def linked(rank):
        peers = Peer(1, "XGMI", 1), Peer(2, "XGMI", 2), Peer(3, "PCIe", 1)
        return replace(rank, devices=[replace(rank.devices[0], peers=peers), *rank.devices[1:]])

    plan = plan_of("sweep", change=linked, SWEEP_EXE="CG", SWEEP_MAX=1, SWEEP_XGMI_MIN=fewest, SWEEP_XGMI_MAX=most)
    assert " ".join(routes(r) for r in all_rounds(plan) if r.transfers[0].exe in ("R0:G0", "R0:C0")) == expected


def test_the_listed_seed_repeats_an_rsweep():
    options = {"SWEEP_TEST_LIMIT": 60, "SWEEP_RAND_BYTES": 1, "SWEEP_MIN": 2, "SWEEP_MAX": 4}
    first = plan_of("rsweep", **options)
    again, other, fixed = (
        all_rounds(plan_of("rsweep", SWEEP_SEED=seed, **options)) for seed in (listed(first, "SWEEP_SEED"), 1, 2)
    )
    assert all_rounds(first) == again and other != fixed
    assert len(fixed) == first.most_rounds == 60
    assert {len(set(routes(r).split())) for r in fixed} == {2, 3, 4}
    sizes = [t.bytes for r in fixed for t in r.transfers]
    assert len(set(sizes)) > 100 and all(size % 4 == 0 and 0 < size <= 2**28 for size in sizes)


def test_a_sweep_ends_at_its_time_limit(monkeypatch):
    monkeypatch.setattr(subsets.time, "monotonic", itertools.count(0, 4).__next__)
    assert len(all_rounds(plan_of("rsweep", SWEEP_TIME_LIMIT=10), 100)) == 3


@pytest.mark.parametrize("name", ["sweep", "rsweep"])
def test_a_sweep_with_no_end_in_sight_repeats_its_rounds(name, monkeypatch):
    monkeypatch.setattr(subsets, "MOST_IN_ENDLESS_SWEEP", 10)
    options = {"SWEEP_MIN": 3, "SWEEP_MAX": 3, "SWEEP_RAND_BYTES": 1, "SWEEP_SEED": 1}
    rounds = all_rounds(plan_of(name, **options), 10)
    counted = all_rounds(plan_of(name, SWEEP_TEST_LIMIT=10, **options))
    assert [round_.id for round_ in counted] == list(range(10))
    assert rounds == (counted[:4] * 3)[:10]


def test_a_sweep_of_few_sets_runs_each_once(monkeypatch):
    monkeypatch.setattr(subsets, "MOST_IN_ENDLESS_SWEEP", 10)
    rounds = all_rounds(plan_of("sweep", devices=2, backend="cpu"), 300)
    assert [round_.id for round_ in rounds] == list(range(2**8 - 1))


def test_smoketest_skips_shares_that_are_too_small_or_too_large():
    plan = plan_of("smoketest", devices=8)
    # Three sizes by DMA. By GFX one SE lacks 256M and all lack 1K. Broadcast and gather have a round a GPU.
    by_dma = {test: 3 * (8 if test in (5, 6) else 1) for test in range(1, 9)}
    assert Counter(r.labels["test"] for r in plan.rounds) == by_dma | {t + 8: n // 3 * 4 for t, n in by_dma.items()}
    assert {(t.sub_execs, t.bytes) for r in plan.rounds if r.labels["test"] == 15 for t in r.transfers} == {
        *((1, 2**10), (1, 2**24), (CUS // 8, 2**24), (CUS // 8, 2**28))
    }
    names = "ALWAYS_VALIDATE", "CONTINUE_ON_ERROR", "NUM_ITERATIONS", "NUM_WARMUPS"
    assert [plan.values[name] for name in names] == [1, 1, 2, 0]


def test_smoketests_eight_kinds():
    rounds = plan_of("smoketest", devices=2, TEST_LIST="dma", job={"size_is_given": True}).rounds
    assert list(map(routes, rounds)) == [
        "C0->D0->G0 C1->D1->G1",
        "G0->D0->C0 G1->D1->C1",
        "G0->D0->G1 G1->D1->G0",
        "G0->D1->G1 G1->D0->G0",
        *("G0->D0->G0 G0->D0->G1", "G1->D1->G0 G1->D1->G1"),
        *("G0->D0->G0 G1->D0->G0", "G0->D1->G1 G1->D1->G1"),
        "G0->D0->G0 G0->D0->G1 G1->D1->G0 G1->D1->G1",
        "G0->D0->G0 G1->D0->G0 G0->D1->G1 G1->D1->G1",
    ]


@pytest.mark.parametrize(
    ("shape", "tests", "told"),
    [
        ({"ranks": 2}, {1, 2, 3, 4, 9, 10, 11, 12}, "only if TEST_LIST"),
        (
            {"ranks": 2, "TEST_LIST": "fast", "change": lambda r: replace(r, host=str(r.rank))},
            {1, 2, 9, 10},
            "7 and 15",
        ),
        ({"backend": "cpu"}, set(range(9, 17)), "no DMA engine"),
    ],
)
def test_smoketest_tells_what_it_skips(shape, tests, told):
    plan = plan_of("smoketest", **shape)
    assert {r.labels["test"] for r in plan.rounds} == tests
    assert told in plan.notices[0]
