"""The screen, the exports and the metrics of runs that are no rings."""

import csv
import io
import json
import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_runs import Maker, finished, of_preset, plausible, sampled
from msgspec.structs import replace
from synthetic import as_json
from test_screen import screens

from tbtui.record.events import End, Mismatch, Tuning
from tbtui.record.links import LinkIndex
from tbtui.report import data, words
from tbtui.rules.analysis import analyse, choose_rules
from tbtui.rules.from_run import results_of
from tbtui.ui.state.frame import Frame
from tbtui.ui.tabs import KEYS
from tbtui.verdict.judge import Judge

SLOW = "R0:G0>R0:G2"


def whole(name, slow=None, **shape):
    run = of_preset(name, **shape)
    for number in list(run.rounds):
        run.apply(plausible(run, number, t=number + 1, slow=slow))
    return run


def marked(run):
    frame = Frame(run, "LIVE", verdict=Judge().verdict(run))
    return [link.name for n, link in enumerate(run.index.links) if frame.direct.label(n)[0].endswith("↓")]


def metrics(run):
    results = results_of(run)
    names = (name.removeprefix("transfers:").replace("-synthetic", "") for name in results.metrics)
    return {name: round(value, 2) for name, value in zip(names, results.values[:, 0].tolist(), strict=True)}


def rows(run):
    return list(csv.DictReader(io.StringIO(data.render_csv(run))))


def unlike_copies(make):
    """Rounds with the same first link, no two of them alike."""
    return [
        make.round([make.copy("G0", "G1")]),
        make.round([make.copy("G0", "G1", size=1024)]),
        make.round([make.copy("G0", "G1", sub_execs=1)]),
        make.round([make.copy("G0", "G1", executor="DMA")]),
        make.round([make.copy("G0", "G1", memory=2)]),
        make.round([make.copy("G0", "G1", exe="G1")]),
        make.round([make.copy("G0", "G1", exe="G2")]),
        make.round([make.copy("G0", "G1")], tuning=Tuning(unroll=2)),
        make.round([make.copy("G0 G2", "G1")]),
        make.round([make.copy("", "G1", exe="G0")]),
        make.round([make.copy("G0", "G1"), make.copy("G1", "G0")]),
        make.round([make.copy("G0", "G1"), make.copy("G0", "G2")]),
    ]


def with_unlike_copies():
    make = Maker()
    rounds = unlike_copies(make)
    return finished(make.run(rounds), *((2**r.id,) * len(r.transfers) for r in rounds))


def test_unlike_transfers_are_neither_compared_nor_pooled():
    run = with_unlike_copies()
    assert marked(run) == []
    assert {name: value for name, value in metrics(run).items() if "_to_gpu1" in name} == {
        "made-256M-GtoG-se8/gfx_gpu0_to_gpu1_bw": 1,
        "made-1K-GtoG-se8/gfx_gpu0_to_gpu1_bw": 2,
        "made-256M-GtoG-se1/gfx_gpu0_to_gpu1_bw": 4,
        "made-256M-GtoG/dma_gpu0_to_gpu1_bw": 8,
        "made-256M-UtoU-se8/gfx_gpu0_to_gpu1_bw": 16,
        "made-256M-GtoG-se8-pull/gfx_gpu0_to_gpu1_bw": 32,
        "made-256M-GtoG-se8-third/gfx_gpu0_to_gpu1_by_gpu2_bw": 64,
        "made-256M-GtoG-se8-unroll2/gfx_gpu0_to_gpu1_bw": 128,
        "made-256M-GGtoG-se8/gfx_gpu0_gpu2_to_gpu1_bw": 256,
        "made-256M-NtoG-se8/gfx_none_to_gpu1_bw": 512,
        "made-256M-GtoG-se8-twoway/gfx_gpu0_to_gpu1_bw": 1024,
        "made-256M-GtoG-se8-out2/gfx_gpu0_to_gpu1_bw": 2048,
    }


def test_the_csv_keeps_its_first_columns_and_tells_its_rows_apart():
    found = rows(with_unlike_copies())
    assert ",".join(found[0]).startswith("round,src,dst,executor,bytes,gbps_avg,gbps_min,gbps_max,samples,")
    assert [row["route"] for row in found[8:10]] == ["R0G0R0G2->R0G0->R0G1", "N->R0G0->R0G1"]
    assert [row["unroll"] for row in found[6:9]] == ["", "2", ""]


@pytest.mark.parametrize(
    ("name", "count"),
    [("p2p", 3), ("a2a", 1), ("one2all", 4), ("p2p_latency", 0), ("a2a_latency", 0), ("schmoo", 0), ("gfxsweep", 0)],
)
def test_only_the_slow_link_of_a_preset_is_marked_and_its_rules_have_no_complaint(name, count):
    run = whole(name, SLOW)
    assert marked(run) == [SLOW] * count
    run.apply(End(run.t, "done"))
    analysis = analyse(results_of(run), choose_rules(None, None, for_run=True))
    assert (analysis.notices, analysis.findings) == ([], [])


def test_numa_nodes_have_their_own_names_and_far_memory_is_no_peer_of_near():
    make = Maker()
    rounds = [make.round([make.copy("G0", node)]) for node in ("C0", "C1")]
    run = finished(make.run(rounds), 50, 25)
    assert marked(run) == []
    assert metrics(run)["made-256M-GtoC-se8-far/gfx_gpu0_to_numa1_bw"] == 25
    assert re.search(r"C1 +1 .* G2 G3", screens(run, KEYS["hosts"])[1])


def test_two_nics_of_one_gpu_stay_apart():
    make = Maker(ranks=2)
    rounds = [make.round([make.by_nic("G0", "R1:G0", (f"R0:nic{n}", f"R1:nic{n}"))]) for n in (0, 1)]
    run = finished(make.run(rounds), 48, 12)
    assert [metrics(run)[f"made-256M-GtoG-qp1/nic_nic{n}_to_remote_bw"] for n in (0, 1)] == [48, 12]
    assert re.search(r"R0:nic1 > R1:nic1 .* 12\.0 ", screens(run)[0])


def test_latency_is_microseconds_a_lap_and_less_is_better():
    make = Maker()
    run = finished(make.run([make.round(make.ping_pong("G0", f"G{n}")) for n in (1, 2, 3)]), 2, 5, 1.5)
    assert [(row["dst"], row["gbps_avg"], row["latency_us_avg"]) for row in rows(run)][1] == ("R0:G2", "N/A", "5")
    assert metrics(run)["made-laps1000-G/gfx_gpu0_to_gpu2_lat"] == metrics(run)["made-laps1000-G/gfx_max_lat"] == 5
    assert json.loads(as_json(run))["rounds"][0]["aggregate_gbps"] is None
    [screen] = screens(run)
    assert "round trip µs" in screen
    assert re.search(r"R0:G0 ↔ R0:G2 .* 5.00 +\+150%", screen)
    assert "GB/s" not in screen


def size_sweep(**settings):
    make = Maker(cache=2**13)
    rounds = [make.round([make.copy("G0", "G1", size=2**p)], labels={"side": "ab"[p % 2]}) for p in range(8, 20)]
    return finished(make.run(rounds, size=0, **settings), *range(1, 13))


def test_a_size_sweep_opens_on_links_which_sort_and_filter_by_size_and_label():
    def sizes(screen):
        return " ".join(re.findall(r"R0:G1 +\d+ +(\d+K?) ", screen))

    first, by_size, _, filtered, rings = screens(
        size_sweep(), "right right r", "r", "slash s i d e = a & ! K enter", "1", size=(100, 24)
    )
    assert "256 B to 512 KiB" in first
    assert sizes(first).startswith("256 512 1K 2K")
    assert sizes(by_size).startswith("512K 256K 128K 64K")
    assert sizes(filtered) == "256"
    assert "form no rings" in rings


def test_a_size_sweep_is_summarised_in_order_and_warned_of_the_cache_where_it_fits():
    run = size_sweep()
    summary = analyse(results_of(run), choose_rules(None, None, for_run=True), "natural").summary
    assert [row.values[0] for row in next(iter(summary.values()))] == list(range(1, 13))
    assert metrics(run)["made-sweep/return_code"] == 0
    assert "In 5 of 12 rounds the buffers fit the GPU's 8 KiB cache" in words.cautions(run)[-1]


@pytest.mark.parametrize(("executor", "gpu", "warned"), [("DMA", "R1:G0", 1), ("DMA", "R0:G0", 0), ("GFX", "R1:G0", 0)])
def test_dma_without_copy_engines_is_warned_of(executor, gpu, warned):
    make = Maker(2)
    make.ranks[1] = replace(make.ranks[1], sdma_off=True)
    run = make.run([make.round([make.copy(gpu, gpu, executor=executor)])])
    assert " ".join(words.cautions(run)).count("HSA_ENABLE_SDMA=0 on R1:") == warned


def test_flags_and_absent_ends_fill_no_cache():
    make = Maker(cache=2**20)
    rounds = [make.round(make.ping_pong("G0", "G1")), make.round([make.copy("C0", "", exe="G0", size=4096)])]
    assert not any("cache" in caution for caution in words.cautions(make.run(rounds)))


def test_data_that_nobody_checked_is_said_to_be_so():
    make = Maker()
    run = make.run([make.round([make.copy("G0", "G1")])], ALWAYS_VALIDATE=-1)
    run.apply(sampled(run, 0, 50, checks=0))
    run.apply(End(1, "done"))
    assert "not validated" in words.outcome(run)
    assert "not validated" in screens(run)[0]
    assert rows(run)[0]["validation"] == json.loads(as_json(run))["validation"] == "not validated"
    assert math.isnan(metrics(run)["made-256M/return_code"])
    assert rows(finished(make.run([Maker().round([make.copy("G0", "")])]), 50))[0]["validation"] == "not validated"


@pytest.mark.parametrize(
    ("destination", "sources_too", "validation"), [("", 0, "not validated"), ("", 1, "passed"), ("G1", 0, "passed")]
)
def test_reads_alone_do_not_pass_a_validation(destination, sources_too, validation):
    make = Maker()
    rounds = [make.round([make.copy("G0", "")]), make.round([make.copy("G0", destination)])]
    run = finished(make.run(rounds, VALIDATE_SOURCE=sources_too), 50, 50)
    assert json.loads(as_json(run))["validation"] == validation
    assert ("Validation passed" in words.outcome(run)) == (validation == "passed")


def test_wrong_data_names_its_round_and_counts_against_every_host():
    make = Maker(ranks=2)
    run = finished(make.run([make.round([make.copy("G0", "G1 R1:G0")])]), 50)
    run.apply(Mismatch(1, 0, 0, offset=0, bad_words=1, expected=1, found=2, source_intact=True))
    assert "R0G0->R0G0->R0G1R1G0 of 256 MiB in round 1" in words.problems(run)[0]
    results = results_of(run)
    assert results.values[results.metrics.index("transfers:made-256M-synthetic/return_code")].tolist() == [1, 1]


def test_the_running_round_of_an_endless_sweep_is_marked_and_followed_through_a_filter():
    make = Maker()
    rounds = [make.round([make.copy("G0", "G1", sub_execs=n)]) for n in range(1, 62)]
    run = make.run(rounds[:60], header={"endless": True, "most_rounds": 100})
    run.apply(sampled(run, 49, 50, t=5))
    last = sampled(make.run(rounds), 60, 50, t=6.1)
    first, _, followed, _, grown = screens(run, "slash G 1 enter", "n", rounds[60], last)
    assert "●R0" not in first
    assert re.search(r"▸●R0:G0 > R0:G1 +50 ", followed)
    assert re.search(r"▸●R0:G0 > R0:G1 +61 ", grown)
    assert re.search(r"Round 61 of 100, about 00:04 left +━+ +6\d%", grown)
    assert "61 of 61 links" in grown


@given(st.lists(st.tuples(st.sampled_from(["copy", "nic", "both", "game"]), st.booleans()), min_size=1, max_size=6))
def test_a_run_that_grows_is_shown_like_one_that_is_read_whole(steps):
    make = Maker(ranks=2)
    copy, nic = make.copy("G0", "R1:G0"), make.by_nic("G0", "R1:G0", ("R0:nic0", "R1:nic0"))
    kinds = {"copy": [copy], "nic": [nic], "both": [copy, nic], "game": make.ping_pong("G0", "G1")}
    run, known = make.run([]), None
    for number, (kind, is_looked_at) in enumerate(steps):
        run.apply(make.round(kinds[kind], labels={kind: number}))
        if is_looked_at:
            known = Frame(run.snapshot(), "LIVE", known=known).catalogue
    grown, fresh = Frame(run, "LIVE", known=known).catalogue, Frame(run, "LIVE").catalogue
    index = LinkIndex((state.round, state.slots) for state in run.rounds.values())
    assert (run.index.links, run.index.nic_slots.tolist()) == (index.links, index.nic_slots.tolist())
    assert grown.search_texts(run) == fresh.search_texts(run)
