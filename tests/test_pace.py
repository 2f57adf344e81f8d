import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from synthetic import make_job, planned

from tbtui.engine.layout import Layout
from tbtui.plan.job import assumed_ranks, make_plan
from tbtui.record.codec import encode
from tbtui.record.writer import RecordWriter
from tbtui.worker.pace import Pace, Step
from tbtui.worker.samples import Samples, Summary, make_tick, overlap_ppm


def simulate(iteration_seconds, interval=None, on_tick=lambda t: 100, **options):
    """The time and the step of every iteration of a run."""
    job, now = make_job(**options), [0.0]
    pace = Pace(make_plan(job, assumed_ranks(job, 4)), interval, clock=lambda: now[0])
    steps = [(0, Step.LEAVE)]
    while Step.END not in steps[-1][1]:
        if Step.LEAVE in steps[-1][1]:
            pace.enter_round()
            pace.begin_timing()
        now[0] += iteration_seconds
        steps.append((pace.t, pace.after_iteration(round(iteration_seconds * 1e9))))
        if Step.TICK in steps[-1][1]:
            pace.note_tick(on_tick(pace.t))
    return steps[1:]


def times(steps, step):
    return [t for t, taken in steps if step in taken]


def test_each_round_runs_its_iterations_once():
    steps = simulate(0.001, GROUP_SIZE=4)
    assert times(steps, Step.LEAVE) == times(steps, Step.CHECK) == [0.01, 0.02]


def test_negative_iterations_are_seconds():
    assert times(simulate(0.25, GROUP_SIZE=4, NUM_ITERATIONS=-3), Step.LEAVE) == [3, 6]


def test_a_screen_cycles_and_ends_after_ten_minutes():
    leaves = times(simulate(0.125, GROUP_SIZE=4, job={"on_screen": True}), Step.LEAVE)
    assert (leaves[:3], leaves[-1]) == ([1, 2, 3], 600)


def test_data_is_checked_every_two_seconds_and_at_the_end():
    assert times(simulate(0.25, job={"duration": 7}), Step.CHECK) == [2, 4, 6, 7]
    assert len(times(simulate(0.25, ALWAYS_VALIDATE=1), Step.CHECK)) == 10


def test_every_round_is_measured_however_short_the_time():
    assert len(times(simulate(1, GROUP_SIZE=1, job={"duration": 0.5}), Step.LEAVE)) == 8


def test_interval_overrides_the_tick():
    assert times(simulate(0.25, 1.5, lambda t: 10**6, job={"duration": 5}), Step.TICK) == [1.5, 3, 4.5, 5]


def test_a_record_of_4096_links_stays_under_200_mb_an_hour(tmp_path):
    run = planned("rings", ranks=512, devices=8)
    round_ = run.rounds[0].round
    rows = np.repeat([[800], [2_000_000_000], [2_400_000], [2_600_000]], len(round_.series), axis=1)
    with (tmp_path / "run.jsonl").open("wb") as file:
        writer = RecordWriter(file, run)
        start = file.tell()

        def write(t):
            tick = make_tick(t, round_, [Summary(list(range(len(round_.series))), rows)], 0)
            writer.write(tick)
            return len(encode(tick))

        ticks = times(simulate(0.01, on_tick=write, job={"duration": 360}), Step.TICK)
        assert (file.tell() - start) * 10 < 200e6
    assert 2 < ticks[2] - ticks[1] < 3


@given(st.lists(st.lists(st.integers(1, 10**10), min_size=1, max_size=6), min_size=1, max_size=6))
def test_totals_are_exact_at_any_tick_length(ticks):
    run = planned(ranks=1, devices=1)
    round_ = run.rounds[0].round
    samples = Samples(round_, Layout([round_], run.devices, {0: "host"}).rounds[0], times_aggregate=True)
    for durations in ticks:
        for ns in durations:
            samples.add(np.array([[5, 5 + ns]]), ns + 1, set())
        run.apply(make_tick(0, round_, [samples.take()], 0))
    every = [ns for durations in ticks for ns in durations]
    [total] = map(run.round_total, run.rounds)
    assert (total.n[0], total.sum[0], total.min[0], total.max[0]) == (
        len(every),
        sum(every),
        min(every),
        max(every),
    )
    assert total.sum[1] == sum(every) + len(every)


def test_overlap():
    assert overlap_ppm(np.array([[0, 100], [10, 60]])) == 1_000_000
    assert overlap_ppm(np.array([[0, 100], [75, 300]])) == 250_000
    assert overlap_ppm(np.array([[0, 100], [150, 300]])) == 0
