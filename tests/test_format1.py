"""A synthetic record and its CSV, both written by the release of format 1, with checkpoints 8 kB apart."""

import csv
import gzip
import math

import numpy as np
import pytest
from harness import ROOT
from synthetic import as_json

from tbtui.record import format1
from tbtui.record.opening import open_record
from tbtui.record.playback import Playback
from tbtui.record.reader import RecordReader, load
from tbtui.report import data

RECORD = ROOT / "tests/records/format1.jsonl.gz"


@pytest.fixture(autouse=True)
def short_jumps(monkeypatch):
    monkeypatch.setattr(format1, "_LEAST_JUMP_BYTES", 0)


def read_through(until=math.inf):
    with open_record(RECORD) as file:
        reader = RecordReader(file)
        reader.advance(until)
        return reader.run


def test_the_figures_are_those_that_the_release_gave():
    then = list(csv.DictReader(RECORD.with_name("format1.csv").read_text().splitlines()))
    now = csv.DictReader(data.render_csv(load(RECORD)).splitlines())
    assert [{name: row[name] for name in then[0]} for row in now] == then


def test_a_seek_either_way_gives_what_reading_through_gives():
    playback = Playback(RECORD)
    playback.toggle_pause()
    for t in (15, 4, 19.5, 0.3, 11, math.inf):
        playback.seek(t)
        assert as_json(playback.snapshot()) == as_json(read_through(t))


def test_the_history_before_a_jump_is_the_means_between_checkpoints():
    run, whole = load(RECORD), read_through()
    spans, flow = run.times.spans, run.index.flows[1]
    assert (spans[0].start, len(spans) > 3) == (0, True)
    for curve, ticks in (
        (run.timeline(flow), whole.timeline(flow)),
        (run.aggregate_timeline(), whole.aggregate_timeline()),
    ):
        inside = [ticks.mean[(span.start < ticks.times) & (ticks.times <= span.end)] for span in spans]
        assert curve.mean[: len(spans)] == pytest.approx([1 / np.nanmean(1 / rates) for rates in inside], 1e-5)
        assert np.isnan(curve.low[: len(spans)]).all()


def test_a_damaged_checkpoint_costs_no_figure(tmp_path):
    raw = gzip.decompress(RECORD.read_bytes())
    (path := tmp_path / "run.jsonl").write_bytes(raw.replace(b'"totals":[{', b'"totals":[?', 1))
    assert np.array_equal(load(path).totals.rates().avg, read_through().totals.rates().avg, equal_nan=True)
