"""The Matrix tab and the overview of rings."""

import asyncio
import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from synthetic import measured, planned, tick
from test_screen import screens

from tbtui.record.events import Mismatch
from tbtui.report.heat.heat_layers import Layers
from tbtui.report.heat.heat_map import FAILED, NOTHING, UNMEASURED, Axis, Readings
from tbtui.report.heat.heat_scale import Scale
from tbtui.ui.app import Monitor
from tbtui.ui.svg import Still, settle

WIDE = planned("poda2a", ranks=5, devices=3)
[LAYER] = Layers(WIDE).follow(WIDE)
COUNT = len(LAYER.links)


def readings(shares):
    no = np.zeros(COUNT, dtype=bool)
    return Readings(100 * shares, shares, no.copy(), no, no.copy())


def cursor_line(screen):
    return re.findall(r"▸ (R\d+:\w+ > .*)", screen)[-1]


def rates(run, slow, noise=0.0, seed=0):
    gbps = 100 * np.random.default_rng(seed).normal(1, noise, len(run.rounds[0].round.transfers))
    for number, transfer in enumerate(run.rounds[0].round.transfers):
        gbps[number] = slow.get(transfer.link, gbps[number])
    return tick(run, 0, gbps, t=1 + seed / 10)


def with_slow(slow, name, **shape):
    run = planned(name, **shape)
    run.apply(rates(run, slow))
    return run


@given(st.integers(0, COUNT - 1), st.integers(1, 16))
def test_one_slow_link_shows_in_its_cell_however_the_map_is_folded(slow, most):
    shares = np.ones(COUNT)
    shares[slow] = 0.8
    axis, link = Axis.within(LAYER, most), WIDE.index.links[LAYER.links[slow]]
    cells = axis.cells(readings(shares), Scale())
    [place] = np.argwhere(cells.shades > 0).tolist()
    assert axis.count <= most
    assert cells.transfers[tuple(place)] == slow
    for group, end in zip(place, (link.src, link.dst), strict=True):
        assert end in LAYER.ends[axis.starts[group] : axis.starts[group + 1]]


def test_failed_unmeasured_and_absent_cells_are_not_slow_ones():
    shares = np.ones(COUNT)
    shares[:3] = np.nan, np.nan, 0.1
    found = readings(shares)
    found.failed[0] = True
    assert Axis(LAYER, 0).cells(found, Scale()).shades[0, :5].tolist() == [NOTHING, FAILED, UNMEASURED, 15, 0]
    assert Axis(LAYER, 1).cells(found, Scale()).shades[0, 0] == FAILED


def test_noise_at_the_edge_of_a_level_keeps_the_colour():
    first, near, far = (Axis(LAYER, 1).cells(readings(np.full(COUNT, s)), Scale()) for s in (0.925, 0.918, 0.85))
    assert (near.shades != first.shades).all()
    assert (near.steadied(first).shades == first.shades).all()
    assert (far.steadied(first).shades == far.shades).all()


def test_one_way_and_two_way_transfers_have_a_layer_each():
    run = planned("podp2p")
    assert [layer.title for layer in Layers(run).follow(run)] == ["GFX, one-way, 256M", "GFX, two-way, 256M"]


def test_from_the_folded_map_to_a_links_detail_and_back():
    run = with_slow({"R4:G3>R1:G6": 41, "R0:G1>R2:G0": 60}, "poda2a", ranks=6, devices=8)
    _, whole, close, detail, back, other, moved, links = screens(
        run, "3", "enter", "enter", "escape escape", "w w", "right", "2"
    )
    assert "worst by host" in whole
    assert re.search(r"node05 ▸ +100\.0 +▸ *41\.0↓", whole)
    assert cursor_line(whole).startswith("R4:G3 > R1:G6  41.0↓ GB/s  41% of peers  node05 > node02")
    assert re.search(r"R4:G3▸.*41\.0↓", close)
    assert "R4:G3 > R1:G6" in detail
    assert "src\\dst" not in detail
    # The top line says NO DATA once a slow machine has taken some seconds.
    assert back.splitlines()[1:] == whole.splitlines()[1:]
    assert cursor_line(other).startswith("R0:G1 > R2:G0")
    assert cursor_line(moved).startswith("R0:G1 > R2:G1")
    assert re.search(r"▸ *R0:G1 > R2:G1", links)


def test_layers_scale_filter_and_failure():
    wrong = Mismatch(2, 0, 2, offset=12, bad_words=1, expected=1, found=2, source_intact=True)
    _, _, gfx, nic, absolute, filtered = screens(
        measured(ticks=3, ranks=1, nic=True), wrong, "3", ">", "a", "slash R 0 : G 0 > enter"
    )
    assert "GFX, rings" in gfx
    assert cursor_line(gfx).startswith("R0:G2 > R0:G3  FAILED")
    assert cursor_line(nic).startswith("R0:G2 > R0:G3  NIC")
    assert re.search(r"60 +0 GB/s", absolute)
    assert "1 of 4" in filtered
    assert "no link that passes" in cursor_line(filtered)


def test_a_click_selects_a_cell_and_a_hop():
    async def drive():
        app = Monitor(Still(measured(ticks=2, ranks=1), "LIVE"))
        async with app.run_test(size=(80, 24)) as pilot:
            for key, pane, text in (("1", "RingDiagrams", "◀"), ("3", "MatrixTab", r"(?<=R0:G3 ) +\d")):
                await pilot.press(key)
                await settle(pilot)
                lines = [app.query_one(pane).render_line(y).text for y in range(18)]
                y, found = next((y, found) for y, line in enumerate(lines) if (found := re.search(text, line)))
                await pilot.click(pane, offset=(found.end() + 2, y))
                yield app.frame.run.index.links[app.selection.link].name

    async def collect():
        return [name async for name in drive()]

    assert asyncio.run(collect()) == ["R0:G2>R0:G3", "R0:G3>R0:G0"]


def test_many_rings_are_listed_worst_first_and_open_into_one():
    slow = {"R30:G2>R30:G3": 40, "R7:G0>R7:G1": 70}
    run = with_slow(slow, "rings", ranks=40, devices=8, RING_SIZE=8)
    first, noisy, opened, back, last = screens(run, rates(run, slow, 0.02, 1), "down enter", "escape", "end")
    order = re.findall(r"Ring (\d+)", first)
    assert order[:4] == ["30", "7", "0", "1"]
    assert re.search(r"Ring 30↓ +node31 +40\.0 +92\.5", first)
    assert re.findall(r"Ring (\d+)", noisy) == order
    assert re.findall(r"Ring (\d+)", opened) == ["7"]
    assert set(re.findall(r"R(\d+):G", opened.rpartition("FAIL")[0])) == {"7"}
    assert re.search(r"▸ *R7:G0 +> R7:G1", opened)
    assert "▸ Ring 7↓" in back
    assert "▸ Ring 39" in last


def test_a_long_ring_has_a_way_to_its_worst_hop():
    run = with_slow({"R50:G2>R50:G3": 40}, "podring", ranks=64, devices=8)
    first, worst, next_hop, end = screens(run, "w", "right", "end")
    assert "40.0↓" not in first
    assert re.search(r"R50:G2.*40\.0↓|40\.0↓.*R50:G2", worst.partition("▸")[0])
    assert cursor_line(next_hop).startswith("R50:G3 > R50:G4")
    assert "hop 512 of 512" in end


def test_any_size_will_do():
    run = measured(ticks=2, name="rings", ranks=20, devices=4, RING_SIZE=4)
    steps = (30, 9), "enter", (3, 6), "w down escape 3 z w", (12, 8), "Z right enter", (1, 1), (200, 50), "escape 3"
    assert "src\\dst" in screens(run, *steps)[-1]
