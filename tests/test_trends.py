"""Links against their own past: dips, flapping and decline."""

import base64
import json
import zlib

import numpy as np
import pytest
from fabrics import empty_run
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from soaks import all_to_all, soaked, ticks

from tbtui.record import timeline, writer
from tbtui.record.course import KEPT_DIPS
from tbtui.record.events import End, Reading, Series, Tick
from tbtui.record.opening import open_record
from tbtui.record.reader import RecordReader, load
from tbtui.record.run import Run
from tbtui.verdict.judge import Judge

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

HOST, LINK, EVER = all_to_all(), "R0:G1>R0:G2", 1e9


def found(run):
    return [(s.name, s.problem, s.since) for s in Judge().verdict(run).suspects]


def test_a_link_that_has_just_slowed_is_found_while_its_mean_is_fine():
    verdict = Judge().verdict(soaked(HOST, 1220, step=2, shares=[(LINK, 1200, EVER, 0.6)], noise=0))
    [suspect] = verdict.suspects
    assert (suspect.name, suspect.problem, suspect.since, suspect.loss) == (LINK, "slowed", 1200, 0.4)
    assert suspect.evidence == (
        "R0:G1>R0:G2 reads 30.0 GB/s against 50.0 for its first ticks.",
        "It has been slower since 20:00.",
    )


@pytest.mark.parametrize("step", [0.2, 2.5, 3])
@pytest.mark.parametrize("offset", [0, 0.5, 2])
def test_a_dip_of_five_seconds_is_found_wherever_the_ticks_fall(step, offset):
    start = max(30 * step, 40) + offset
    run = soaked(HOST, start + 15, step=step, shares=[(LINK, start, start + 5, 0.6)], noise=0.02)
    [suspect] = Judge().verdict(run).suspects
    assert (suspect.name, suspect.problem) == (LINK, "dipped")
    assert suspect.dips[0] == pytest.approx((start, start + 5), abs=step)


def test_all_links_of_a_gpu_dip_as_one_finding():
    [suspect] = Judge().verdict(soaked(HOST, 90, shares=[("R0:G3", 60, 65, 0.5)], noise=0)).suspects
    assert (suspect.name, suspect.direction, suspect.loss, suspect.dips) == ("R0:G3", "both", 0.5, ((60, 65),))
    assert suspect.evidence[0] == "It had 1 dip: from 01:00 to 01:05."
    assert len(suspect.slots) == 14


def test_a_dip_that_lowers_some_means_more_than_others_is_still_one_finding():
    shares = [("R0:G3", 60, 72, 0.6), ("R0:G3>R0:G5", 60, 72, 0.3)]
    assert found(soaked(HOST, 120, shares=shares)) == [("R0:G3", "dipped", 60)]


def test_rounds_that_were_not_running_do_not_clear_a_gpu():
    run = soaked(all_to_all(rounds=3), 200, turn=10, shares=[("R0:G3", 122, 127, 0.5)])
    assert found(run) == [("R0:G3", "dipped", 122)]


def test_flapping_is_counted_beyond_the_dips_that_are_kept():
    run = soaked(HOST, 400, shares=[(LINK, start, start + 3, 0.5) for start in range(30, 390, 40)])
    [suspect] = Judge().verdict(run).suspects
    assert (suspect.problem, suspect.since, len(run.course.dips.slot)) == ("flapping", 30, KEPT_DIPS)
    assert suspect.evidence[0] == "It had 9 dips: first from 00:30 to 00:33, last from 05:50 to 05:53."


def test_a_slow_decline_is_dated_from_where_it_left_the_sound_range():
    run = soaked(HOST, 1000, shares=[(LINK, 0, EVER, lambda t: 1 - 0.15 * t / 1000)], noise=0)
    [suspect] = Judge().verdict(run).suspects
    # 5% below its first ticks, and the level lags 48 ticks.
    assert (suspect.name, suspect.problem, suspect.since, round(suspect.loss, 2)) == (LINK, "slowed", 334, 0.14)


@pytest.mark.parametrize("share", [0.87, 0.84, 0.8])
def test_a_small_step_that_lasts_is_found(share):
    assert found(soaked(HOST, 700, shares=[(LINK, 500, EVER, share)])) == [(LINK, "slowed", pytest.approx(500, abs=1))]


def test_a_slow_suspect_says_since_when():
    assert found(soaked(HOST, 100, shares=[(LINK, 0, EVER, 0.6)])) == [(LINK, "slow", 0)]
    assert found(soaked(HOST, 100, shares=[(LINK, 40, EVER, 0.5)])) == [(LINK, "slow", 40)]


@pytest.mark.parametrize("seconds", [130, 150, 300, 3000])
def test_the_loss_since_a_fall_is_not_watered_down_by_the_time_before(seconds):
    [suspect] = Judge().verdict(soaked(HOST, seconds, shares=[(LINK, 120, EVER, 0.5)])).suspects
    assert (suspect.name, suspect.since, suspect.loss) == (LINK, 120, pytest.approx(0.5, abs=0.02))


@pytest.mark.parametrize("seconds", [70, 100, 300])
@pytest.mark.parametrize("part", [LINK, "R0:G3"])
def test_a_part_that_has_recovered_has_dipped_however_low_its_mean(part, seconds):
    [suspect] = Judge().verdict(soaked(HOST, seconds, shares=[(part, 40, 60, 0.3)])).suspects
    assert (suspect.name, suspect.problem, suspect.loss) == (part, "dipped", pytest.approx(0.7, abs=0.02))


def test_a_slow_link_is_still_slow_after_a_dip():
    run = soaked(HOST, 100, shares=[(LINK, 0, 40, 0.8), (LINK, 40, 80, 0.1), (LINK, 80, EVER, 0.8)])
    [suspect] = Judge().verdict(run).suspects
    assert (suspect.problem, suspect.loss, suspect.dips) == ("slow", pytest.approx(0.2, abs=0.02), ((40, 80),))


def test_a_fabric_that_slows_as_a_whole_is_one_finding():
    run = soaked(all_to_all(hosts=3, gpus=4), 135, shares=[("R", 100, EVER, 0.6)])
    assert found(run) == [("the fabric", "slowed", 100)]


def test_a_lull_of_the_whole_job_is_only_mentioned():
    run, judge = HOST.snapshot(), Judge()
    for tick in ticks(run, 120, shares=[("R", 60, 70, 0.3)], noise=0.02):
        run.apply(tick)
        if tick.t % 5 == 0:
            verdict = judge.verdict(run)
            assert not verdict.suspects
    assert verdict.coverage[1:] == [
        "Watched 56 transfers for dips and decline over 02:00.",
        "All links of a round were slow together for 10 s in all, first at 01:00. That is held against no part.",
    ]


def test_a_long_lull_that_is_over_is_no_finding_and_no_pass():
    def after(lull):
        run = soaked(HOST, 105 + lull, step=2.5, shares=[("R", 100, 100 + lull, 0.3)])
        run.apply(End(run.t, "done"))
        return Judge().verdict(run)

    assert after(25).outcome == "pass"
    assert after(200)[:2] == ([], ["All links of a round were slow together for 200 s in all, first at 01:40."])


@pytest.mark.parametrize("caught", [7, 56])
def test_a_pause_is_neither_a_finding_nor_a_lull(caught):
    run = soaked(HOST, 30)
    tick = next(ticks(run, 1, iterations=1))
    pause = [300 * 10**9] * caught + tick.sum[caught:]
    run.apply(Tick(330, 0, tick.n, pause, pause, pause))
    assert (found(run), run.course.lull) == ([], (0, 0))


@pytest.mark.parametrize("iterations", [1, 3, 200])
def test_slow_iterations_are_no_dips(iterations):
    run = soaked(HOST, 300, step=3, outliers=0.02, iterations=iterations)
    assert not len(run.course.dips.slot)


def test_a_noisy_link_is_no_finding():
    assert found(soaked(HOST, 600, noise=np.r_[0.15, np.full(55, 0.01)])) == []


def test_copies_between_stand_ins_are_not_watched():
    run = soaked(HOST, 60, shares=[(LINK, 30, 40, 0.5)])
    run.header = replace(run.header, backend="cpu")
    assert found(run) == []


@settings(max_examples=30)
@given(st.lists(st.lists(st.sampled_from([0, 1, 3, 1e-300, 1e300, -1, 2**62]), min_size=4, max_size=4), max_size=5))
def test_no_tick_spoils_a_checkpoint(rows):
    run, build = empty_run(1, 2)
    run.apply(build.round(build.hop(*build.site.gpus(0))))
    run = soaked(run, 20)
    with np.errstate(all="ignore"):
        for count, *others in rows:
            run.apply(Tick(21, 0, [int(min(abs(count), 9)), 0], *([value, 0] for value in others)))
    past = run.past()
    assert run.course.unpacked(21, past.tracks, past.dips, past.lull).packed() == (past.tracks, past.dips)


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    """A dip and a hot spell early on, and a link that slows at the end."""
    path, gauges = tmp_path_factory.mktemp("soak") / "run.jsonl", [Series("throttle_thermal", "flag", device="R0:G3")]
    run = Run(replace(HOST.header, gauges=gauges))
    run.apply(HOST.rounds[0].round)
    with path.open("wb") as file, pytest.MonkeyPatch.context() as patch:
        patch.setattr(timeline, "_RECENT_TICKS", 10)
        patch.setattr(writer, "_CHECKPOINT_SHARE", 1)
        patch.setattr(writer, "_CHECKPOINT_GAP_BYTES", 30_000)
        out = writer.RecordWriter(file, run)
        for tick in ticks(run, 300, shares=[("R0:G3", 40, 45, 0.5), (LINK, 280, EVER, 0.6)], noise=0.02):
            out.write(tick)
            out.write(Reading(tick.t, [int(40 < tick.t <= 45)]))
        out.write(End(300, "done"))
    return path, Judge().verdict(run).suspects


def test_live_replayed_and_freshly_opened_records_agree(record):
    path, live = record
    assert [(s.name, s.problem, s.since) for s in live] == [(LINK, "slowed", 280), ("R0:G3", "dipped", 40)]
    assert live[1].telemetry == ("R0:G3 was throttled for heat in 5 of 300 readings, first at 00:41.",)
    opened = load(path)
    with open_record(path) as file:
        (reader := RecordReader(file)).jump()
        file.seek(0)
        (replay := RecordReader(file)).advance()
    assert reader.offset > path.stat().st_size * 0.8
    assert Judge().verdict(opened).suspects == Judge().verdict(replay.run).suspects == live


@pytest.mark.parametrize("packed", [b"junk", zlib.compress(bytes(48)), zlib.compress(bytes(10**7))], ids=len)
def test_a_damaged_checkpoint_costs_that_line_alone(record, tmp_path, packed):
    lines = [json.loads(line) for line in record[0].read_bytes().splitlines()]
    next(line for line in lines if "past" in line)["past"]["tracks"] = base64.b64encode(packed).decode()
    (tmp_path / "run.jsonl").write_text("\n".join(map(json.dumps, lines)))
    run = load(tmp_path / "run.jsonl")
    assert (run.damaged_lines, Judge().verdict(run).suspects) == (1, record[1])


def test_a_snapshot_keeps_its_past():
    run = soaked(HOST, 30)
    frozen, before = run.snapshot(), run.past()
    run.apply(next(ticks(run, 1)))
    assert frozen.past() == before != run.past()


def test_a_few_stalls_do_not_make_a_link_slow_but_many_do():
    def stalling(every):
        run = HOST.snapshot()
        for tick in ticks(run, 100, iterations=1):
            tick.sum[0] = tick.min[0] = tick.max[0] = tick.sum[0] * (30 if tick.t % every == 0 else 1)
            run.apply(tick)
        return [(name, problem) for name, problem, _ in found(run)]

    assert (stalling(33), stalling(8)) == ([], [("R0:G0>R0:G1", "slow")])
