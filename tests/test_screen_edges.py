"""The screen where it is narrow, plain or filtered, and with links that are not the usual ones."""

import asyncio
import re

import numpy as np
import pytest
from made_runs import of_preset, plausible
from msgspec.structs import replace
from synthetic import measured
from test_phases import write_two_phases
from test_screen import screens

from tbtui.record.events import End, LinkDown
from tbtui.record.reader import load
from tbtui.report import overview
from tbtui.report.standing import Standing
from tbtui.ui.app import Monitor
from tbtui.ui.drawing import palette, plot_axes, recolouring
from tbtui.ui.svg import Still, picture_of, settle
from tbtui.units import exact_size
from tbtui.verdict.judge import Judge


@pytest.mark.system
def test_the_footer_has_whole_keys_and_always_quit_and_help(monkeypatch):
    monkeypatch.setenv("TBTUI_ASCII", "1")

    async def drive():
        async with (app := Monitor(Still(measured()))).run_test(size=(120, 24)) as pilot:
            await pilot.press("3")
            await pilot.resize_terminal(50, 24)
            for _ in range(2):
                await settle(pilot)
            keys = app.query_one("KeyBar").render_line(0).text
            assert keys.startswith(" enter detail ")
            assert keys.rstrip().endswith(" q quit  ? help")
            await pilot.resize_terminal(120, 50)
            await pilot.click("KeyBar", (app.query_one("KeyBar").render_line(0).text.index("help"), 0))
            await settle(pilot)
            assert re.search(r">enter.*\n?.*open&#160;the&#160;link", picture_of(app))

    asyncio.run(drive())


def test_the_tabs_make_way_for_the_cautions():
    run = measured()
    run.header = replace(
        run.header, ranks=[replace(r, devices=[replace(d, ordinal=0) for d in r.devices]) for r in run.header.ranks]
    )
    [screen] = screens(run, size=(36, 12))
    assert re.fullmatch(r"\[1 Rings\] +SYNTHETIC  FOLDED  ✓ data *", screen.splitlines()[1])


@pytest.mark.system
def test_the_hosts_tab_has_the_hosts_of_the_filter():
    steps = "6", "/ e 0 2 enter", "escape / R 0 : G 3 > enter", "/ x x enter"
    seen = screens(measured(ranks=3), *steps, size=(80, 70))[1:]
    assert [re.findall(r"R\d (node\d+)", screen) for screen in seen] == [
        ["node01", "node02", "node03"],
        ["node02"],
        ["node01", "node02"],
        [],
    ]
    assert "No host matches" in seen[-1]


def test_links_without_a_path_are_told_apart_and_not_drawn_as_the_slowest():
    run = of_preset("nicp2p", 2, 4)
    for number, state in run.rounds.items():
        transfers = state.round.transfers
        if transfers[0].src[:2] != transfers[0].dst[:2] and transfers[0].src_nic[-1] != transfers[0].dst_nic[-1]:
            for place in range(len(transfers)):
                run.apply(LinkDown(0, number, place, "no route", no_path=True))
        else:
            run.apply(plausible(run, number))
    _, matrix, history = screens(run, "3", "4")
    assert "PATHNO" not in matrix
    assert "- no path" in matrix
    assert "NO PATH" not in history


def test_a_ticket_and_the_screen_agree_on_a_slow_latency():
    run = of_preset("a2a_latency")
    run.apply(plausible(run, 0, slow="R0:G1>R0:G2"))
    run.apply(End(1, "done"))
    assert "+100%" in overview.slowest_links(Standing(run, Judge().verdict(run)), 1).rows[0]
    assert "+100%" in screens(run, "4")[1]


def test_the_labels_of_sizes_are_evenly_spaced():
    axis = plot_axes.of_sizes([2**power for power in range(10, 30)], exact_size, 70)
    assert list(axis.labels.values())[:4] == ["1K", "4K", "16K", "64K"]


@pytest.mark.parametrize("fitted", [lambda style: style, recolouring.in_256_colours], ids=["true", "256"])
def test_a_worse_level_is_never_darker_to_any_eye(fitted):
    # The luminance of linear red, green and blue to usual sight, and without L, M or S cones (Machado et al. 2009).
    eyes = np.array([[0.213, 0.715, 0.072], [0.114, 0.783, 0.103], [0.278, 0.667, 0.055], [0.211, 0.699, 0.090]])
    colours = np.array([fitted(style).bgcolor.get_truecolor() for style in palette.HEAT]) / 255
    assert (np.diff(colours**2.2 @ eyes.T, axis=0) >= 0).all()


def test_damage_in_an_earlier_phase_stays_in_sight(tmp_path):
    write_two_phases(path := tmp_path / "run.jsonl")
    path.write_bytes(path.read_bytes().replace(b'{"type":"tick"', b'#"type":"tick"', 1))
    assert "1 DAMAGED" in screens(load(path))[0]
