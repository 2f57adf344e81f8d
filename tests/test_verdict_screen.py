"""The verdict on the screen: its line, its marks, the page of suspects and the follow-up."""

import asyncio
import re
import threading

from test_check import DONE, SLOW, made
from test_screen import links, screens

from tbtui.ui.app import Monitor
from tbtui.ui.monitor.judging import Judging
from tbtui.ui.svg import Still, settle
from tbtui.ui.tabs import KEYS
from tbtui.verdict.judge import Judge

BAD_GPU = {"R0:G1>R0:G2": 60, "R0:G2>R0:G3": 60}


def test_every_tab_has_the_verdict_and_a_pass_awaits_the_end():
    *going, ended = screens(made({}, name="podring"), *KEYS.values(), "v", DONE)
    assert all("? UNKNOWN  nothing slow so far" in screen and "PASS" not in screen for screen in going)
    assert "✓ PASS  nothing slow." in ended


def test_rings_and_hosts_mark_a_suspect_gpu_and_its_hops():
    rings, hosts = screens(made(BAD_GPU, name="podring", ranks=4), KEYS["hosts"])
    assert (re.findall(r"✗(R\d:G\d)", rings), re.findall(r"(\d+)\.\d↓", rings)) == (["R0:G2"], ["60"] * 4)
    assert re.findall(r"│ ✗ (\w+)", hosts) == ["R0", "G2"]


def test_a_regular_tier_has_no_mark():
    tiers = {f"R{r}:G{a}>R{r}:G{a ^ 1}": 200 for r in range(4) for a in range(8)}
    [screen] = screens(made(tiers, DONE, ranks=4, devices=8))
    assert ("PASS" in screen, "↓" in screen) == (True, False)


def test_from_a_suspect_to_its_links_and_back():
    slow = {f"R0:G2>R0:G{n}": 50 for n in range(8)} | SLOW
    _, page, second, its_links, first, back = screens(
        made(slow, DONE, devices=8), "v", "down", "enter", "v up enter", "escape v escape"
    )
    assert "7 transfers over GPU links are slow" in page
    assert "R1:G1>R1:G2 reads 60.0 GB/s" in second
    assert (links(its_links), links(first)) == ([("1", "1")], [("0", "2")] * 7)
    assert "[2 Links]" in back


def test_the_page_of_suspects_fits_any_terminal():
    *_, last = screens(made(), "v", (20, 5), (3, 3), (1, 1), (80, 24))
    assert "▸ ✗ link R1:G1>R1:G2" in last


def test_links_are_sorted_by_their_change_from_a_baseline():
    [screen] = screens(made({}, DONE), judge=Judge(baseline=made({"R1:G3>R1:G0": 200}, DONE)))
    assert re.search(r"baseline +change▴.*\n.▸ R1:G3 > R1:G0 .* 200\.0 +-50%", screen)


def test_keys_work_while_the_judge_does():
    going_on = threading.Event()

    class Slow(Judge):
        def verdict(self, run):
            going_on.wait(30)
            return super().verdict(run)

    async def drive():
        app = Monitor(Still(made()), judge=Slow())
        async with app.run_test() as pilot:
            await pilot.press(KEYS["log"])
            before = app.focused.id, app.frame.verdict
            going_on.set()
            await settle(pilot)
            return before, app.frame.verdict.outcome

    assert asyncio.run(drive()) == (("log", None), "fail")


def test_a_moving_run_is_judged_after_a_rest_and_its_end_at_once():
    now = [0.0]
    judging = Judging(Judge(), lambda: now[0])
    assert [judging.begin(1, urgent=False), judging.begin(2, urgent=True)] == [True, False]
    judging.finish()
    assert [judging.begin(1, urgent=True), judging.begin(2, urgent=False)] == [False, False]
    assert judging.begin(2, urgent=True)
    judging.finish()
    now[0] = 1
    assert judging.begin(3, urgent=False)
