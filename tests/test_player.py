import asyncio
import gzip
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from synthetic import SIZE, as_json, noisy_ticks, planned, tick, write_record

from tbtui.errors import UsageError
from tbtui.record import opening, timeline, writer
from tbtui.record.events import End, Mismatch, Notice, Pause, Phase, Progress, Reading, Series
from tbtui.record.opening import open_record
from tbtui.record.playback import Playback
from tbtui.record.reader import RecordReader, load
from tbtui.record.run import Run
from tbtui.ui.app import Monitor
from tbtui.ui.svg import Still, settle


@pytest.fixture(scope="module")
def small_limits():
    """A few hundred ticks then meet all that a day's would."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (("_RECENT_TICKS", 12), ("_BATCH_TICKS", 4), ("_TICKS_A_SPAN", 3), ("_MOST_SPANS", 12)):
            patch.setattr(timeline, name, value)
        patch.setattr(writer, "_CHECKPOINT_SHARE", 1)
        patch.setattr(writer, "_CHECKPOINT_GAP_BYTES", 4000)
        yield


@pytest.fixture(scope="module")
def eventful(small_limits, tmp_path_factory):
    """Two phases of two rounds, with every kind of line. Also the run after each time, as it was written."""
    path, plan, dice = tmp_path_factory.mktemp("player") / "run.jsonl", planned(GROUP_SIZE=4), random.Random(0)
    header = replace(plan.header, rounds=2, gauges=[Series("temperature", "C", device="R0:G0")])
    run, written = Run(header), {}
    with path.open("wb") as file:
        out = writer.RecordWriter(file, run)
        for phase, start in enumerate((0, 30)):
            if phase:
                out.write(Phase(start, header))
            for state in plan.rounds.values():
                out.write(replace(state.round, phase=phase))
            for number in range(1, 300):
                t = start + number / 10
                rates = [dice.choice([None, 50, 99, 100, 101]) for _ in range(3)]
                out.write(tick(run, number // 7 % 2, [*rates, 100], t))
                others = [Reading(t, [number]), Progress(t, 0, [1], [number], [9]), Notice(t, "warning", "hot")]
                others += [Pause(t, resumes=True), Mismatch(t, 1, 2, 0, 1, 2, 3, True)]
                for event, every in zip(others, (3, 11, 90, 70, 200), strict=True):
                    if number % every == 0:
                        out.write(event)
                written[t] = run.snapshot()
        out.write(End(60, "done"))
    return path, written


def all_of(run):
    def of_phase(phase):
        curves = [phase.aggregate_timeline(), *map(phase.timeline, phase.index.flows[::3])]
        arrays = [*curves, *map(phase.history, phase.index.flows), phase.totals.rates()[:8]]
        lists = [list(part) for part in (phase.readings, phase.notices, phase.aggregates)]
        return as_json(phase), phase.past(), phase.t, phase.active, lists, [np.array(a).tobytes() for a in arrays]

    return list(map(of_phase, run.phases))


@settings(max_examples=8)
@given(st.lists(st.floats(0.1, 59.9), min_size=1, max_size=4))
def test_a_seek_shows_what_playing_up_to_it_shows(eventful, times):
    path, written = eventful
    playback = Playback(path)
    playback.toggle_pause()
    for t in times:
        playback.seek(t)
        if not 30 <= t < 30.1:
            assert all_of(playback.snapshot()) == all_of(written[max(at for at in written if at <= t)])


def test_a_seek_reads_little(eventful, monkeypatch):
    playback, applied = Playback(eventful[0]), []
    monkeypatch.setattr(Run, "apply", lambda run, event, real=Run.apply: applied.append(1) or real(run, event))
    playback.seek(58)
    assert len(applied) < 120


@pytest.mark.parametrize(
    "resave", [gzip.compress, lambda raw: raw.replace(b"\n", b"\r\n"), lambda raw: raw], ids=["gzip", "crlf", "same"]
)
def test_a_resaved_record_is_the_same_at_any_time(eventful, tmp_path, resave):
    path, written = eventful
    (copy := tmp_path / "copy").write_bytes(resave(path.read_bytes()))
    playback = Playback(copy)
    for t in (45.0, 12.0):
        playback.seek(t)
        assert all_of(playback.snapshot()) == all_of(load(copy, t)) == all_of(written[t])


def test_a_timeline_covers_the_whole_run_and_keeps_its_lows(small_limits):
    run = planned(GROUP_SIZE=4)
    for number in range(1, 601):
        run.apply(tick(run, int(number > 400), [10 if number == 50 else 100] * 4, t=number))
    first, second = (run.timeline(flow) for flow in run.index.flows[::4])
    assert len(first.times) < 30 and first.times[0] < 100 and list(first.times[-3:]) == [598, 599, 600]
    assert (np.nanmin(first.low), np.nanmax(first.high)) == pytest.approx((10, 100), rel=1e-3)
    assert 70 < np.nanmin(first.mean) < 99
    assert np.isnan(first.mean[first.times > 450]).all() and np.isnan(second.mean[second.times < 350]).all()
    assert run.aggregate_timeline().high == pytest.approx(400, rel=1e-3)


def test_steps_go_tick_by_tick_and_speed_scales_the_clock(tmp_path):
    write_record(path := tmp_path / "run.jsonl", ticks=50)
    now = [0.0]
    playback = Playback(path, clock=lambda: now[0])
    playback.seek(1.05)
    shown = [playback.step(ticks) or playback.snapshot().t for ticks in (1, 1, -1, -1, -1)]
    assert (shown, playback.paused) == ([1.1, 1.2, 1.1, 1.0, 0.9], True)
    playback.change_speed(2)
    playback.toggle_pause()
    playback.snapshot()
    now[0] += 0.51
    assert playback.snapshot().t == 2.9


def test_a_line_damaged_in_place_is_counted_though_checkpoints_pass_it(eventful, tmp_path):
    raw = bytearray(eventful[0].read_bytes())
    raw[raw.index(b'"tick","t":35.0,"round":1,"n"') + 1] = ord("?")
    (path := tmp_path / "run.jsonl").write_bytes(raw)
    assert load(path).damaged_lines == Playback(path).whole.damaged_lines == 1
    assert np.array_equal(load(path).totals.rates().samples, load(eventful[0]).totals.rates().samples)


@settings(max_examples=15)
@given(st.data())
def test_a_mangled_checkpoint_is_passed_over(eventful, draws):
    raw = bytearray(eventful[0].read_bytes())
    start = raw.rindex(draws.draw(st.sampled_from([b'"resume"', b'"kept"', b'"stretch"', b'"visits"'])))
    raw[start + draws.draw(st.integers(0, 80))] = draws.draw(st.sampled_from(b"019A"))
    (path := eventful[0].with_name("mangled.jsonl")).write_bytes(raw)
    with open_record(path) as file:
        (reader := RecordReader(file)).jump()
        reader.advance()
    assert reader.run.end and all_of(reader.run)


def test_a_cut_gzip_gives_what_it_has(tmp_path):
    write_record(path := tmp_path / "run.jsonl", ticks=300)
    packed = gzip.compress(path.read_bytes())
    path.write_bytes(packed[: len(packed) * 2 // 3])
    run, playback = load(path), Playback(path)
    assert (10 < run.t < 25, run.end, run.damaged_lines) == (True, None, 1)
    assert (playback.state, playback.whole.damaged_lines) == ("UNFINISHED", 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda packed: packed[:-8] + bytes(8), "damaged gzip"),
        (lambda packed: packed[:5], "damaged gzip"),
        (lambda packed: packed + gzip.compress(bytes(2**20)), "unpacks to more than 512 KiB"),
    ],
)
def test_a_gzip_that_is_wrong_or_too_large_is_refused(tmp_path, monkeypatch, change, cause):
    monkeypatch.setattr(opening, "MOST_UNPACKED_BYTES", 2**19)
    write_record(path := tmp_path / "run.jsonl")
    path.write_bytes(change(gzip.compress(path.read_bytes())))
    with pytest.raises(UsageError, match=cause):
        load(path)


def test_a_record_that_takes_its_name_is_never_shown_as_this_run(tmp_path):
    run = write_record(path := tmp_path / "run.jsonl")
    replay, live = Playback(path), Playback(path, live=Still(run, "LIVE"))
    other = path.read_bytes().replace(b"2027-01-01", b"2028-01-01").replace(b'"n":[1', b'"n":[7')
    path.unlink()
    path.write_bytes(other)
    replay.seek(1)
    assert replay.snapshot().totals.rates().samples.max() == 10
    with pytest.raises(UsageError, match="another run"):
        live.seek(1)


def drive(playback, script):
    async def main():
        app = Monitor(playback)
        async with app.run_test(size=(80, 24)) as pilot:

            async def press(*keys):
                await pilot.press(*keys)
                for _ in range(2):
                    await settle(pilot)
                return "\n".join(app.player_bar.render_line(y).text for y in range(2))

            await script(pilot, press)

    asyncio.run(main())


def test_keys_and_mouse_find_times_and_findings(tmp_path):
    run = planned()
    with (path := tmp_path / "run.jsonl").open("wb") as file:
        out = writer.RecordWriter(file, run)
        for t in range(1, 101):
            out.write(tick(run, 0, [50 if 40 < t <= 50 else 100] + [100] * 7, t))
            if t == 70:
                out.write(Mismatch(70, 0, 3, 0, 1, 2, 3, True))
        out.write(End(100, "mismatch"))
    playback = Playback(path)

    async def script(pilot, press):
        assert (await press()).count("✗") == 2
        assert "1 of 2, 00:40: link R0:G0>R0:G1" in await press("N")
        assert pilot.app.frame.direct.shown[0] == pytest.approx(50)
        assert "2 of 2, 01:10: link R0:G3>R1:G0 delivered wrong data" in await press("N")
        assert "║ 2x   01:09.0" in await press("[", "+")
        # The verdict is of the time that is shown.
        assert [suspect.problem for suspect in pilot.app.frame.verdict.suspects] == ["dipped"]
        assert "00:39.0" in await press("g", "x", "enter", "backspace", *"-30", "enter")
        await pilot.click(pilot.app.player_bar, (16, 0))
        assert "00:00.0" in await press()

    drive(playback, script)


def test_a_live_run_is_scrolled_back_while_it_goes_on(tmp_path):
    run = planned()
    with (path := tmp_path / "run.jsonl").open("wb") as file:
        out, live = writer.RecordWriter(file, run), Still(run, "LIVE")
        for event in noisy_ticks(run, 50):
            out.write(event)
        live.run = run.snapshot()

        async def script(pilot, press):
            assert "00:04.9" in (bar := await press("[")) and "BEHIND" in bar
            out.write(tick(run, 0, [SIZE / 2**22] * 8, t=9))
            live.run = run.snapshot()
            await press("]")
            assert pilot.app.frame.run.t == 5
            await press("f")
            assert (pilot.app.frame.state, pilot.app.frame.run.t, pilot.app.player_bar.display) == ("LIVE", 9, False)

        drive(Playback(path, live=live), script)
