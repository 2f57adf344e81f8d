"""Collectives and sparse routines on the screen."""

import asyncio

import pytest
from made_operations import MIB, allreduce, sparse
from test_operation_reports import with_wrong_result
from test_screen import screens

from tbtui.ui.app import Monitor
from tbtui.ui.svg import Still, settle

pytestmark = pytest.mark.system


def test_a_live_allreduce_shows_the_bound_of_a_ring_run_and_plays_again(tbtui):
    ranks = "--backend cpu --ranks 2 --devices 1"
    assert tbtui(f"run podring 64K {ranks} --record ring.jsonl").returncode == 0
    sizes = "--set MIN_BYTES=64K --set MAX_BYTES=256K"
    live = tbtui.on_terminal(f"run allreduce {ranks} {sizes} --ring ring.jsonl --record run.jsonl")
    live.wait_for("● LIVE", "[1 Overview]", "allreduce by MPI on 2 devices", "Ring bound", "256K  time")
    live.press("4")
    live.wait_for("busbw GB/s of 256K over time")
    live.press("q")
    assert live.status() == 0
    replay = tbtui.on_terminal("--replay run.jsonl")
    replay.wait_for("[1 Overview]", "256K  time")
    assert "Ring bound" not in replay.text
    replay.press("q")
    assert replay.status() == 0


@pytest.mark.parametrize(
    "make",
    [with_wrong_result, lambda: sparse(slow="R1:G2"), lambda: allreduce(1, 1, 1, sizes=[MIB])],
)
def test_every_tab_takes_its_keys_on_a_tiny_screen_and_a_large_one(make):
    tabs = [f"{tab} end right home left" for tab in "1234"]
    seen = screens(make(), "O", *tabs, (200, 50), *"1234")
    seen += screens(make(), "O", *"1234", size=(20, 6))
    for screen, name in zip(seen[7:11], ("1 Overview", "2 Table", "3 Peers", "4 Timeline"), strict=True):
        assert f"[{name}]" in screen


def test_a_click_takes_a_cell_a_row_or_a_column_in_hand():
    async def drive():
        async with (app := Monitor(Still(sparse(1, slow="R0:G2")))).run_test(size=(80, 24)) as pilot:
            for key, text, place in [("1", "150.0", (2, 2)), ("1", "R0:G1", (1, 2)), ("2", "spmv", (2, 1))]:
                await pilot.press(key)
                await settle(pilot)
                lines = [app.focused.render_line(y).text for y in range(app.focused.size.height)]
                y = next(y for y, line in enumerate(lines) if text in line)
                await pilot.click(app.focused, (lines[y].index(text), y))
                assert app.selection.operation[1:] == place

    asyncio.run(drive())
