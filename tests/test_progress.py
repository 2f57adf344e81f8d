"""How far a run has come."""

import pytest
from made_operations import collective_rounds, groups_of, timed
from made_runs import Maker, sampled

from tbtui.record.events import End
from tbtui.report import words
from tbtui.report.outlook import outlook

ENDLESS = {"endless": True, "rounds": 1}


def after(visits, rounds=320, seconds=0.5, n=10, header=None, **settings):
    make = Maker()
    run = make.run([make.round([make.copy("G0", "G1")]) for _ in range(rounds)], header=header, **settings)
    for visit in range(visits):
        run.apply(sampled(run, visit % rounds, 50, t=(visit + 1) * seconds, n=n))
    return run


@pytest.mark.parametrize(
    ("shape", "said"),
    [
        ({"visits": 0}, None),
        ({"visits": 1}, "Round 1 of 320"),
        ({"visits": 20}, "Round 20 of 320, about 02:30 left"),
        ({"visits": 20, "header": {"duration": 30}}, "Round 20 of 320, 00:20 left"),
        ({"visits": 1, "rounds": 1, "seconds": 4, "n": 2}, "About 00:16 left"),
        ({"visits": 20, "NUM_ITERATIONS": 0}, "Round 20 of 320"),
        ({"visits": 1, "rounds": 1, "NUM_ITERATIONS": 0}, None),
        ({"visits": 20, "NUM_ITERATIONS": 0, "header": {"duration": 600}}, "Round 20 of 320, 09:50 left"),
        ({"visits": 20, "NUM_ITERATIONS": 0, "header": {"duration": 5}}, "Round 20 of 320, about 02:30 left"),
        ({"visits": 332, "NUM_ITERATIONS": 0, "header": {"duration": 600}}, "Round 12 of 320, repeating, 07:14 left"),
        ({"visits": 640, "NUM_ITERATIONS": 0}, "Round 320 of 320, repeating"),
        ({"visits": 20, "rounds": 20, "header": ENDLESS}, "Round 20"),
        ({"visits": 20, "rounds": 20, "header": ENDLESS, "SWEEP_TIME_LIMIT": 25}, "Round 20, 00:15 left"),
        ({"visits": 20, "rounds": 21, "header": ENDLESS | {"most_rounds": 40}}, "Round 20 of 40, about 00:10 left"),
        (
            {"visits": 20, "rounds": 20, "header": ENDLESS | {"most_rounds": 10**6}},
            "Round 20 of 1,000,000, over a day left",
        ),
        (
            {"visits": 20, "rounds": 20, "header": ENDLESS | {"most_rounds": 900, "duration": 60}},
            "Round 20 of 900, 00:50 left",
        ),
    ],
)
def test_what_is_said(shape, said):
    assert words.progress(after(**shape)) == said


def test_the_share_is_that_of_the_time_and_an_end_has_none():
    run = after(80)
    assert outlook(run).share == 0.25
    run.apply(End(run.t, "stopped"))
    assert words.progress(run) is None


def test_a_size_sweep_reckons_with_its_large_rounds():
    make = Maker()
    run = make.run([make.round([make.copy("G0", "G1", size=2**power)]) for power in range(20, 32)], size=0)
    for number in range(8):
        run.apply(sampled(run, number, 1, t=run.t + 10 * 2 ** (20 + number) / 1e9))
    assert outlook(run).seconds_left == pytest.approx(10 * (2**32 - 2**28) / 1e9)


def test_so_does_that_of_a_collective():
    make = Maker()
    run = make.run(collective_rounds(groups_of(make, 2), [2**power for power in range(23, 35)]), size=0)
    for number in range(8):
        ns = 2 ** (23 + number)
        run.apply(timed(number, ns, ns, t=run.t + 10 * ns / 1e9))
    assert outlook(run).seconds_left == pytest.approx(10 * (2**35 - 2**31) / 1e9)
