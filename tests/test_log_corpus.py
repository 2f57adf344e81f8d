"""Real logs of TransferBench, against the figures that they print."""

import csv
import io
import re
from collections import Counter

import pytest
from harness import corpus
from imported import aggregates, figures, remarks, runs_of

from tbtui.report import data, text, words
from tbtui.rules.from_run import results_of
from tbtui.rules.sources import logged_runs

# Rounds, transfers, and some (round, route, GB/s).
LOGS = {
    "a2a_dma_warnings": (1, 0, []),
    "a2a_mi300x_v1.60": (1, 56, [(0, "R0F0->R0G0->R0F1", 47.056), (0, "R0F7->R0G7->R0F0", 45.095)]),
    "a2asweep_mi300x": (36, 36, [(31, "R0Umin->R0Gmin->R0Umin", 325.88)]),
    "config_csv_h100_v1.60": (3, 4, [(1, "R0G0->R0G0->R0C0", 41.721), (2, "R0C0->R0D0->R0G0", 45.513)]),
    "config_example_mi300x_64M": (6, 7, [(1, "R0G0->R0D0->R0G1", 48.349), (3, "N->R0G0->R0G0", 1274.598)]),
    "config_example_mi350x_v1.62": (6, 7, [(4, "R0C0->R0C0->N", 37.756), (5, "R0G0->R0G0->R0G0R0G1", 58.327)]),
    "config_iterations_h100_v1.60": (1, 2, [(0, "R0G0->R0G0->R0C0", 40.031), (0, "R0C0->R0G0->R0G0", 19.582)]),
    "config_show_iterations_v1.26": (1, 1, [(0, "R0G0->R0G0->R0G1", 33.52)]),
    "nica2a_2planes": (1, 2, [(0, "R0G1->R0N1->R1G1", 48.95), (0, "R1G1->R1N1->R0G1", 48.94)]),
    "nicp2p_2x8": (24, 256, [(8, "R1U0->R1N0->R0U0", 31.33), (16, "R0U0->R0N0->R0U0", 31.36)]),
    "nicrings_4x8": (1, 32, [(0, "R3G1->R3N1->R0G1", 31.34), (0, "R0G2->R0N2->R1G2", 31.33)]),
    "p2p_mi350x": (190, 280, [(93, "R0g7->R0G7->R0g1", 46.66), (184, "R0g1->R0G1->R0g7", 37.99)]),
    "poda2a_2groups": (1, 24, [(0, "R0G3->R0G3->R1G3", 108.86), (0, "R1G2->R1G2->R0G2", 105.3)]),
    "podp2p_2x4": (64, 64, [(29, "R0G3->R0G3->R1G1", 601.2), (63, "R1G3->R1G3->R1G3", 1621.71)]),
    "podring_stride1": (2, 8, [(0, "R0G3->R0G3->R0G0", 110), (1, "R1G1->R1G1->R1G2", 104.57)]),
    "podring_stride4": (2, 8, [(0, "R0G2->R0G2->R1G0", 111.23), (1, "R1G3->R1G3->R0G1", 103.47)]),
    "rings_2x4": (1, 8, [(0, "R0G3->R0G3->R1G0", 186.18), (0, "R1G3->R1G3->R0G0", 192.68)]),
    "scaling_mi300x": (320, 320, [(1, "R0G0->R0G0->R0C1", 20.41), (312, "R0G0->R0G0->R0G0", 493.17)]),
    "size_sweep_h100_v1.60": (20, 20, [(0, "R0C0->R0G0->R0G0", 0.006), (19, "R0C0->R0G0->R0G0", 43.418)]),
    "sweep_boxed": (1, 14, [(0, "R0C1->R0C0->R0G6", 30.847), (0, "R0G7->R0D1->R0C1", 22.105)]),
}


def content(name):
    return corpus(f"transferbench/{name}.log").read_text(encoding="utf-8")


def run_of(name):
    [run] = logged_runs(corpus(f"transferbench/{name}.log"))
    return run


def rows_of(name):
    return list(csv.DictReader(io.StringIO(data.render_csv(run_of(name)))))


def test_every_log_is_listed():
    assert {path.stem for path in corpus("transferbench").glob("*.log")} == set(LOGS)


@pytest.mark.parametrize("name", LOGS)
def test_figures(name):
    run, (rounds, transfers, some) = run_of(name), LOGS[name]
    found = figures(run)
    assert (len(found), sum(map(len, found))) == (rounds, transfers)
    assert [(number, route, gbps) for number, route, gbps in some if (route, gbps) not in found[number]] == []
    printed = Counter(map(float, re.findall(r"[0-9]+\.[0-9]+", content(name))))
    assert not Counter(gbps for round_ in found for _, gbps in round_) - printed
    assert not [remark for remark in remarks(run) if "not understood" in remark or "are used" in remark]
    assert results_of(run).nodes
    for aggregate in re.findall(r"Aggregate[a-z ]*\(CPU(?: Timed)?\)\D*([0-9.]+)", content(name)):
        assert float(aggregate) in aggregates(run)
        assert aggregate in text.render(run)


def test_all_logs_in_one_labelled_file_stay_what_they_are(tmp_path):
    lines = (line for name in LOGS for line in content(name).splitlines())
    runs = runs_of(tmp_path, "".join(f"0: {line}\r\n" for line in lines))
    assert list(map(figures, runs)) == [figures(run_of(name)) for name in LOGS]


def test_only_what_a_log_states_is_shown():
    def cells(name, *columns):
        return [rows_of(name)[0][column] for column in columns]

    columns = ("bytes", "gbps_min", "gbps_max", "samples")
    assert cells("nicp2p_2x8", *columns) == ["N/A"] * 4
    assert cells("a2a_mi300x_v1.60", *columns) == ["67108864", "N/A", "N/A", "10"]
    assert cells("config_show_iterations_v1.26", *columns) == ["67108864", "33.307", "33.616", "10"]
    assert "Bytes" not in text.render(run_of("nicp2p_2x8"))
    assert cells("nicrings_4x8", "dst_host", "src_nic") == ["example-rack1-node01", "R0:bnxt_re0"]


def test_what_is_amiss_in_a_log_is_said():
    assert "Unable to parse memory type token N" in words.problems(run_of("config_csv_h100_v1.60"))[0]
    assert sum("GPU_MAX_HW_QUEUES" in caution for caution in words.cautions(run_of("a2a_dma_warnings"))) == 8
    assert "3413.290" in text.render(run_of("a2a_dma_warnings"))
    assert "2 of the run's 8 transfers" in text.render(run_of("nica2a_2planes"))
    assert run_of("podp2p_2x4").end is None
