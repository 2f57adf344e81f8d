"""What the screen shows, and what its keys do."""

import asyncio
import re

import numpy as np
import pytest
from harness import ROOT
from hypothesis import given
from hypothesis import strategies as st
from synthetic import measured, planned, tick

from tbtui.record.events import Mismatch
from tbtui.record.reader import load
from tbtui.ui.app import Monitor
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.drawing.pane import Pane
from tbtui.ui.links.cells import condense
from tbtui.ui.rings.graph import resample
from tbtui.ui.rings.grid import arrange
from tbtui.ui.rings.layout import RingLayout
from tbtui.ui.rings.panel import SIDE_CELLS, draw_ring
from tbtui.ui.state.frame import Frame
from tbtui.ui.svg import Still, settle
from tbtui.ui.tabs import KEYS
from tbtui.verdict.judge import Judge


def screens(run, *steps, size=(80, 24), judge=None):
    """The screen at first and after each step: keys with spaces between them, a new size, or an event."""

    async def drive():
        source = Still(run.snapshot(), "LIVE")
        app, seen = Monitor(source, judge=judge), []
        async with app.run_test(size=size) as pilot:
            for step in ("", *steps):
                if isinstance(step, str):
                    await pilot.press(*step.split())
                elif isinstance(step, tuple):
                    await pilot.resize_terminal(*step)
                else:
                    run.apply(step)
                    source.run = run.snapshot()
                    app.update()
                await settle(pilot)
                panes = [pane for pane in app.query(Pane) if pane.region]
                seen.append("\n".join(pane.render_line(y).text for pane in panes for y in range(pane.size.height)))
        return seen

    return asyncio.run(drive())


def links(screen):
    return re.findall(r"R(\d+):G(\d+) +> R", screen)


def senders(screen):
    return "".join(index for _, index in links(screen))


def four_links():
    run = planned(ranks=1)
    run.apply(tick(run, 0, [30, 10, 40, 20]))
    return run


def diagram(run, width, height):
    grid = arrange(run, width, height)
    ring = run.index.rings[0]
    canvas = Canvas(width, grid.panel_height)
    layout = RingLayout(len(ring.members), grid.shape, grid.panel_width - 2 * SIDE_CELLS)
    draw_ring(canvas, Frame(run, "LIVE", verdict=Judge().verdict(run)), ring, layout, (0, 0), grid.panel_width)
    return [strip.text.rstrip() for strip in canvas.strips(palette.TEXT)]


def test_a_ring_of_four_over_two_hosts():
    run = planned(devices=2)
    run.apply(tick(run, 0, [110.7, 64.2, 110.0, 110.1]))
    assert diagram(run, 40, 20) == [
        "╭─ Ring 0 ● ───────────────────────────╮",
        "│ ╭node01─╮                  ╭node01─╮ │",
        "│ │ R0:G0 │━━━━━ 110.7 ━━━━━▶│ R0:G1 │ │",
        "│ ╰───────╯                  ╰───────╯ │",
        "│     ▲ 110.1              64.2↓ ║     │",
        "│     ║                          ▼     │",
        "│ ╭node02─╮                  ╭node02─╮ │",
        "│ │ R1:G1 │◀━━━━━ 110.0 ━━━━━│ R1:G0 │ │",
        "│ ╰───────╯                  ╰───────╯ │",
        "╰─── min 64.2 avg 98.8 max 110.7 GB/s ─╯",
    ]


@given(st.integers(1, 72), st.integers(40, 220), st.integers(5, 60), st.booleans(), st.booleans())
def test_every_node_figure_and_arrow_is_drawn_once(members, width, height, nic, long_hosts):
    host = "rack12-mi300x-node{:04}.example.org" if long_hosts else "n{}"
    run = planned(ranks=members, devices=1, nic=nic, host=host)
    direct = [100.5 + hop * 9 for hop in range(members)]
    by_nic = [100.2 + hop * 9 for hop in range(members)] * nic
    run.apply(tick(run, 0, direct + by_nic))
    lines = diagram(run, width, height)
    inside = re.sub(r"(?<=\d)✗", ":", "\n".join(lines[1:-1]))

    assert sorted(re.findall(r"R\d+:G0", inside)) == sorted(device.name for device in run.header.devices)
    assert sorted(map(float, re.findall(r"\d{3}\.\d", inside))) == sorted(direct + by_nic)
    assert len(re.findall("[▶◀▲▼⇓⇑]", inside)) == members
    assert all(line[0] == line[-1] == "│" for line in lines[1:-1])


def test_small_nodes_have_their_hosts_beside_them():
    text = "\n".join(diagram(measured(ranks=9, devices=8), 80, 20))
    assert {f"node{number:02}" for number in range(1, 10)} <= set(re.findall(r"node\d\d", text))


def test_many_rings_can_all_be_reached():
    seen = "".join(screens(measured(ranks=18, GROUP_SIZE=4), "pagedown", "end"))
    assert set(re.findall(r"Ring (\d+)", seen)) == {str(ring) for ring in range(18)}


def test_links_sort_worst_first_and_by_any_column():
    _, worst_first, reversed_, by_name = screens(four_links(), "2", "r", "r left left left left")
    assert list(map(senders, (worst_first, reversed_, by_name))) == ["1302", "2031", "0123"]


def test_the_cursor_follows_its_link_through_a_new_sort():
    run = four_links()
    *_, before, after = screens(run, "2 down", tick(run, 0, [1, 1, 1, 900], t=2))
    assert "▸ R0:G3" in before
    assert "▸ R0:G3" in after
    assert (senders(before), senders(after)[-1]) == ("1302", "3")


@pytest.mark.parametrize(
    ("typed", "count"),
    [("r 1 :", 5), ("! r 1 :", 3), ("n o d e 0 1", 5), ("i p c", 2), ("3 > R 1", 1), ("(", 0)],
)
def test_filter(typed, count):
    _, filtered, cleared = screens(measured(), f"slash {typed} enter", "escape")
    assert (len(links(filtered)), len(links(cleared))) == (count, 8)
    assert f"{count} of 8 links" in filtered


def test_thousands_of_links_scroll():
    *_, last = screens(measured(ticks=2, name="rings", ranks=512, devices=8, RING_SIZE=8), "2 left left left left end")
    assert re.search(r"▸ R511:G7 > R511:G0", last)


def test_progress_shows_once_on_any_tab_and_costs_small_rings_no_line():
    run = measured(ticks=41, GROUP_SIZE=4, NUM_ITERATIONS=1000)
    seen = screens(run, "2", "1", (200, 50), (80, 24))
    assert [len(re.findall(r"Round 1 of 2.*━+ +\d+%", screen)) for screen in seen] == [1] * 5
    assert list(map(len, map(links, seen))) == [8] * 5


def test_the_nic_figure_has_room_at_80_columns():
    run = planned(nic=True)
    run.apply(tick(run, 0, [None] + [100] * 7 + [48.9] * 8))
    [screen] = screens(run)
    assert screen.count("NIC 48.9") == 8
    assert re.search(r"R0:G0 > R0:G1 .* N/A .*48\.9", screen)


def test_wrong_data_shows_on_the_hop_the_row_and_the_log():
    wrong = Mismatch(2, 0, 2, offset=12, bad_words=1, expected=1, found=2, source_intact=True)
    _, rings, table, log = screens(four_links(), wrong, "2", KEYS["log"])
    assert rings.count("FAILED") == 2
    assert "40.0" not in rings
    assert senders(table)[0] == "2"
    assert log.count("Wrong data on R0:G2>R0:G3") == 2


def test_the_labels_of_a_folded_run_leave_the_tabs_in_sight():
    [screen] = screens(load(ROOT / "docs/h100.jsonl"))
    assert re.search(r"\d Log +FOLDED +✓ data", screen)


def test_any_size_of_terminal_will_do():
    squeezed = (20, 5), "2", (3, 3), *KEYS.values(), (1, 1), "1", (2, 24), (1, 24), *KEYS.values(), "1"
    *_, last = screens(measured(nic=True), *squeezed, (250, 70))
    assert len(links(last)) == 8
    assert "Aggregate" in last


def test_a_dip_survives_in_the_sparkline_and_the_graph():
    history = np.full(300, 100, dtype=np.float32)
    history[200] = 5
    assert sorted(condense(history, 1234, 20))[:2] == [5, 100]
    assert sorted(resample(np.arange(300.0), history, 0, 299, 40))[:2] == [5, 100]
