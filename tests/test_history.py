"""History, a link's detail, and what tabs share: the selection, the marks and the filter."""

import asyncio
import re

import numpy as np
import soaks
import sweep_runs
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from synthetic import measured, planned, tick
from test_screen import four_links, screens, senders

from tbtui.record.events import End, Mismatch, Reading, Series
from tbtui.record.run import Run
from tbtui.ui.app import Monitor
from tbtui.ui.drawing.plot import by_column
from tbtui.ui.history.over_time import stretches
from tbtui.ui.links.steady import SteadyOrder
from tbtui.ui.svg import Still, settle
from tbtui.ui.tabs import KEYS

HISTORY = KEYS["history"]
DOTS = "[⠁-⣿]"


def legend(screen):
    return re.findall(r" [A-F] (R\d+:G\d+ > R\d+:G\d+)", screen)


def dotted_rows(screen):
    return [line for line in screen.splitlines() if re.search(DOTS, line)]


@given(st.lists(st.one_of(st.none(), st.integers(1, 99)), min_size=1, max_size=40), st.integers(1, 60))
def test_a_column_has_the_extremes_of_what_it_covers_and_nothing_else(ticks, count):
    values, ends = np.array(ticks, dtype=float), np.arange(1.0, len(ticks) + 1)
    edges = np.linspace(0, len(ticks) + 2, count + 1)
    for left, right, *found in zip(edges, edges[1:], *by_column(ends - 1, ends, values, edges), strict=False):
        covered = [value for at, value in enumerate(ticks) if value and at < right and at + 1 > left] or [np.nan]
        np.testing.assert_equal(found, [min(covered), max(covered)])


def test_a_silence_is_not_covered_by_the_tick_after_it():
    starts, ends = stretches(planned(), np.array([1.0, 2, 3, 60, 61]))
    assert (starts.tolist(), ends.tolist()) == ([0, 1, 2, 59, 60], [1, 2, 3, 60, 61])


def test_a_line_has_gaps_in_other_rounds_turns():
    run = soaks.soaked(soaks.all_to_all(rounds=2), 20, step=0.5, turn=10, noise=0, shares=[("G0>R0:G2", 0, 99, 0.4)])
    *_, screen = screens(run, HISTORY)
    assert legend(screen) == ["R0:G0 > R0:G2"]
    assert re.fullmatch(r".*[┤│][A⠁-⣿]{17,19} {16,18}[⠁-⣿]{17,19} {16,}│", dotted_rows(screen)[-1])


def test_hours_are_in_sight_with_their_dip_and_can_be_zoomed():
    run = soaks.soaked(soaks.all_to_all(), 7200, step=5, shares=[("G1>R0:G2", 2000, 2600, 0.5)])
    _, whole, latest, earlier = screens(run, HISTORY, "z", "left left")
    assert re.search(r"╰.{18,21}▲═+─.*\n.* 00:00 .* 2:00:00", whole)
    assert "30:00" in whole and " 30:00" not in latest
    assert ["▲═" in screen for screen in (latest, earlier)] == [False, True]


def test_marks_selection_and_filter_carry_across_tabs():
    steps = "2 down m down", HISTORY, "slash G 0 > enter", "2", f"escape {HISTORY} c"
    _, _, chosen, filtered, table, cleared = screens(four_links(), *steps)
    assert legend(chosen) == ["R0:G3 > R0:G0", "R0:G0 > R0:G1"]
    assert (legend(filtered), senders(table)) == (["R0:G0 > R0:G1"], "0")
    assert legend(cleared)[0] == "R0:G1 > R0:G2"


def test_a_sweep_is_drawn_over_its_blocks_and_then_over_time():
    run = sweep_runs.run_of("scaling", devices=1, SWEEP_MAX=4)
    for number, state in run.rounds.items():
        sweep_runs.timed(run, number, 40 / state.round.transfers[0].sub_execs)
    _, blocks, time = screens(run, HISTORY, "x")
    assert "GB/s over SEs" in blocks and re.search(r" 1 +2 +3 +4", blocks) and len(dotted_rows(blocks)) > 5
    assert "GB/s over time" in time


def test_a_detail_has_figures_verdict_distributions_and_telemetry_at_80_by_24():
    made = measured(nic=True)
    run = Run(replace(made.header, gauges=[Series("temperature", "C", device="R0:G2")]))
    for event in (made.rounds[0].round, Reading(0, [71])):
        run.apply(event)
    for t in range(1, 9):
        run.apply(tick(run, 0, [100, 50] + [100] * 6 + [40] * 8, t=t))
    _, detail, end, back = screens(run, "2 enter", "end", "escape")
    assert re.search(r"GFX GB/s +50\.0 +100\.0 +-50%.*\n.*NIC GB/s +40\.0 +40\.0 +0%", detail)
    assert "✗ link R0:G1>R0:G2" in detail and "NIC: means of latest 8 ticks" in detail and "00:00" in detail
    assert re.search(r"R0:G1 node01 +no telemetry.*\n.*R0:G2 node01 +71 °C", end)
    assert "[2 Links]" in back


def test_wrong_data_has_neither_a_rate_nor_a_line_at_any_size():
    wrong = Mismatch(1, 0, 2, offset=12, bad_words=1, expected=1, found=2, source_intact=True)
    sizes = (30, 9), (3, 3), "escape", (30, 9), (80, 24)
    _, _, _, detail, *_, history = screens(four_links(), wrong, f"2 m {HISTORY}", "enter", *sizes)
    for screen in (detail, history):
        assert "FAILED" in screen and "40.0" not in screen and not dotted_rows(screen)


def test_the_mouse_selects_sorts_and_opens_and_a_row_is_copied():
    async def drive():
        app = Monitor(Still(four_links()))
        async with app.run_test(size=(80, 24)) as pilot:
            await pilot.press("2")
            await settle(pilot)
            await pilot.click("#links", (5, 2))
            await pilot.press("y")
            await pilot.click("#links", (5, 0))
            order = app.tabs.in_sight.order.tolist()
            await pilot.double_click("#links", (5, 3))
            await settle(pilot)
            return app.clipboard, order, app.tabs.current, app.selection.link

    copied, *rest = asyncio.run(drive())
    assert re.fullmatch(r"R0:G3 > R0:G0  node01 > node01 .* GFX avg 20\.0 min 20\.0 max 20\.0 GB/s.*SYNTHETIC", copied)
    assert rest == [[0, 1, 2, 3], "detail", 2]


def test_noise_leaves_most_rows_alone_but_news_and_the_end_do_not():
    run = planned(ranks=4)
    run.apply(tick(run, 0, [100] * 16))
    steps = tick(run, 0, [103] * 9 + [88] + [103] * 6, t=1.1), End(1.2, "done")
    *_, moving, ended = screens(run, "2", *steps, size=(120, 30))
    assert " 88.0" in moving and len(re.findall(r" 103\.0.*\n", moving)) < 4
    assert len(re.findall(r" 103\.0.*\n", ended)) == 15


def test_the_order_waits_for_small_changes_only():
    order, links = SteadyOrder(), np.arange(3)
    keys = {0: [10, 11, 12], 1: [11, 10, 12], 11: [11, 10, 12], 12: [11, 10, 5]}
    found = [order.sort(links, np.array(row, dtype=float), t).tolist() for t, row in keys.items()]
    assert found == [[0, 1, 2], [0, 1, 2], [1, 0, 2], [2, 1, 0]]
