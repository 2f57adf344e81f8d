import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from synthetic import SIZE, as_json, measured, planned, tick, write_record

from tbtui.errors import UsageError
from tbtui.record import reader
from tbtui.record.codec import decode, encode
from tbtui.record.events import End, Mismatch, Notice, Progress
from tbtui.record.playback import Playback
from tbtui.record.reader import load
from tbtui.record.state import HISTORY_TICKS
from tbtui.record.writer import RecordWriter
from tbtui.report import data, text


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.jsonl"


@pytest.fixture(scope="module")
def long_record(tmp_path_factory):
    """Several checkpoints, with a notice and a mismatch far from either end."""
    path = tmp_path_factory.mktemp("long") / "run.jsonl"
    run = planned(ranks=8, devices=8, GROUP_SIZE=32)
    with path.open("wb") as file:
        writer = RecordWriter(file, run)
        for number in range(4000):
            writer.write(tick(run, number % 2, np.arange(32) + 1 + number, t=number / 10))
            if number == 500:
                writer.write(Notice(50, "launcher", "hello"))
                writer.write(Mismatch(50.0, 1, 3, 8, 1, 2, 3, True))
        writer.write(End(400, "done"))
    return path, run


def test_durations_are_averaged_and_then_inverted():
    run = planned(ranks=1, devices=1)
    for gbps in (128, 32):
        run.apply(tick(run, 0, [gbps]))
    assert [figures[run.index.flows[0].slot] for figures in run.totals.rates()[:5]] == [32, 51.2, 32, 128, 2]


def test_progress_shows_at_once_and_never_counts():
    run = planned(ranks=1, devices=2)
    run.apply(tick(run, 0, [64, 64]))
    run.apply(Progress(2, 0, series=[1], bytes=[0], ns=[10**8]))
    rates, slots = run.totals.rates(), run.index.direct_slots
    assert (list(rates.now[slots]), list(rates.avg[slots]), list(rates.samples[slots])) == (
        [64, 0],
        [64, 64],
        [1, 1],
    )


def test_the_rounds_of_a_sweep_share_equal_transfers():
    run = planned(ranks=1, devices=2)
    run.header = replace(run.header, endless=True)
    rounds = [decode(encode(replace(run.rounds[0].round, id=number))) for number in (1, 2)]
    for round_ in rounds:
        run.apply(round_)
    assert [run.rounds[1].round, run.rounds[2].round] == rounds
    assert run.rounds[1].round.transfers[1] is run.rounds[2].round.transfers[1]


def test_history_is_bounded_and_a_snapshot_stands_still():
    run = measured(ticks=HISTORY_TICKS + 50)
    frozen = run.snapshot()
    before = as_json(frozen)
    run.apply(tick(run, 0, [1] * 8, t=99))
    flow = run.index.flows[0]
    assert (len(run.history(flow)), run.history(flow)[-1]) == (HISTORY_TICKS, 1)
    assert as_json(frozen) == before != as_json(run)
    assert frozen.history(flow)[-1] > 90


def test_a_long_record_opens_from_a_checkpoint_with_nothing_lost(long_record, monkeypatch):
    path, written = long_record
    decoded = []
    monkeypatch.setattr(reader, "decode", lambda line, real=reader.decode: decoded.append(1) or real(line))
    run = load(path)
    assert len(decoded) < 2000
    assert as_json(run) == as_json(written)
    assert [notice.text for notice in run.notices] == ["hello"]
    assert list(run.mismatches) == [(1, 3)]


@pytest.mark.parametrize(
    "resave",
    [
        lambda raw: raw.replace(b"\n", b"\r\n"),
        lambda raw: b"\xef\xbb\xbf" + raw,
        lambda raw: b"\n" + raw.replace(b"\n", b"\n\n"),
        lambda raw: raw.rstrip(),
        lambda raw: b"".join(json.dumps(json.loads(line)).encode() + b"\n" for line in raw.splitlines()),
    ],
    ids=["crlf", "bom", "blank-lines", "no-last-newline", "reformatted"],
)
def test_a_resaved_record_gives_the_same_result(long_record, path, resave):
    path.write_bytes(resave(long_record[0].read_bytes()))
    assert as_json(load(path)) == as_json(long_record[1])


@pytest.mark.parametrize(
    "line",
    [
        b"\xff\xfe junk",
        b'{"type":"tick","t":1,"round":0,"n":[1],"sum":[1],"min":[1],"max":[1]}',
        b'{"type":"tick","t":1,"round":7,"n":[],"sum":[],"min":[],"max":[]}',
    ],
)
def test_a_damaged_line_is_skipped_and_reported(path, line):
    written = write_record(path)
    lines = path.read_bytes().splitlines()
    path.write_bytes(b"\n".join([*lines[:9], line, *lines[9:]]))
    assert data.render_csv(load(path)) == data.render_csv(written)
    assert "1 damaged line" in text.render(load(path))


@given(st.data())
def test_a_mangled_record_opens_or_is_refused(tmp_path_factory, draws):
    path = tmp_path_factory.getbasetemp() / "mangled.jsonl"
    write_record(path, ticks=3, ranks=1, devices=2)
    raw = bytearray(path.read_bytes())
    for _ in range(3):
        raw[draws.draw(st.integers(0, len(raw) - 1))] = draws.draw(st.sampled_from(b'019-"x\n\xff'))
    path.write_bytes(raw)
    try:
        run = load(path)
    except UsageError as error:
        assert "mangled.jsonl" in str(error)
    else:
        assert text.render(run) and data.render_csv(run) and as_json(run)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda raw: b"", "is empty"),
        (lambda raw: b"Test 1:\n", "neither a record nor results"),
        (lambda raw: raw + raw, "more than one run"),
        (lambda raw: b'{"type":"header","format":3,"versions":{"tbtui":"3.1"}}', "format 3.*tbtui 3.1"),
    ],
)
def test_what_is_not_one_record_is_refused(path, change, cause):
    write_record(path)
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(UsageError, match=cause):
        load(path)


def test_playback_keeps_the_recorded_pace_and_stands_while_paused(path):
    write_record(path, ticks=50)
    now = [100.0]
    playback = Playback(path, clock=lambda: now[0])
    playback.play()

    def after(seconds):
        now[0] += seconds
        return playback.snapshot()

    assert [after(seconds).t for seconds in (7, 1, 1.25)] == [0.1, 1.1, 2.3]
    playback.toggle_pause()
    assert (after(60).t, playback.state) == (2.3, "REPLAY")
    playback.toggle_pause()
    assert after(60).t == 2.3
    assert after(3).end.how == "done"


def test_a_growing_record_is_followed_through_a_half_written_line(path):
    run = write_record(path, ticks=2, end=False)
    playback, line = Playback(path), encode(tick(run, 0, [SIZE / 2**20] * 8, t=9))
    with path.open("ab", buffering=0) as file:
        file.write(line[:30])
        assert playback.snapshot().t == 0.2
        file.write(line[30:])
    followed = playback.snapshot()
    assert (followed.t, followed.damaged_lines, playback.state) == (9, 0, "FOLLOWING")
