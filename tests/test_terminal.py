"""The whole command on a real pseudo-terminal."""

import os
import re
import signal
import time

import psutil
import pytest
from harness import is_gone, wait_until
from synthetic import write_record

from tbtui.ui.tabs import KEYS

LIVE = "run podring 1M --backend cpu --record run.jsonl"
LEAVE_ALTERNATE_SCREEN = b"\x1b[?1049l"


@pytest.fixture
def live(tbtui):
    terminal = tbtui.on_terminal(LIVE, STRIDE=4, GROUP_SIZE=4)
    terminal.wait_for("● LIVE", "Ring 0 ●")
    terminal.pool = tbtui.pool_of(terminal.child.pid)
    return terminal


def test_a_live_run_shows_every_hop_at_80x24(tbtui, live):
    live.wait_for("Ring 1 ●", "✓ data")
    wait_until(lambda: "N/A" not in live.text, "every figure", idle=live.read)
    assert len(re.findall(r"R\d:C\d > R\d:C\d", live.text)) == 8
    assert len(re.findall(r"│ +R\d:C\d +│", live.text)) == 8

    live.press(" ")
    live.wait_for("PAUSED")
    live.read(0.3)
    frozen, t = live.text, tbtui.recorded().t
    tbtui.wait_for_record(lambda run: run.t > t + 1.5, idle=live.read)
    assert live.text == frozen
    live.press("p")
    live.wait_for("● LIVE")

    for key, shown in (
        ("2", "avg▴"),
        (KEYS["summary"], "0 of 1 node flagged"),
        (KEYS["hosts"], "no RDMA NICs"),
        (KEYS["log"], "mpi4py"),
        ("?", "stop the run and quit"),
    ):
        live.press(key)
        live.wait_for(shown)


@pytest.mark.parametrize(
    ("leave", "status", "ending"),
    [
        (lambda terminal: terminal.press("q"), 0, "stopped"),
        (lambda terminal: terminal.press("\x03"), 130, "interrupted"),
        (lambda terminal: terminal.child.kill(signal.SIGTERM), 130, "interrupted"),
    ],
    ids=["q", "ctrl-c", "sigterm"],
)
def test_leaving_restores_the_terminal_and_ends_the_ranks(tbtui, live, leave, status, ending):
    live.wait_for("Ring 1 ●")
    leave(live)
    assert live.status() == status
    assert b"Recorded to run.jsonl" in live.output.rpartition(LEAVE_ALTERNATE_SCREEN)[2]
    assert LEAVE_ALTERNATE_SCREEN in live.output
    assert all(map(is_gone, live.pool))
    assert (tbtui.recorded().end.how, tbtui.recorded().validation) == (ending, "passed")


@pytest.mark.parametrize("ignore_hangup", [False, True])
def test_a_closed_terminal_ends_everything(tbtui, ignore_hangup):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN if ignore_hangup else signal.SIG_DFL)
    try:
        terminal = tbtui.on_terminal(LIVE)
    finally:
        signal.signal(signal.SIGHUP, before)
    terminal.wait_for("● LIVE", "Ring 0 ●")
    # With repaints queued, so that the closing meets a write.
    terminal.press("123" * 40)
    time.sleep(0.5)
    everything = [psutil.Process(terminal.child.pid), *tbtui.pool_of(terminal.child.pid)]
    terminal.child.ptyproc.fileobj.close()
    wait_until(lambda: all(map(is_gone, everything)), "all to end", seconds=10)
    assert tbtui.recorded().end.how == "interrupted"


def test_sigterm_stops_the_load_behind_a_terminal_that_nobody_reads(tbtui, live):
    live.press("123" * 100)
    time.sleep(2)
    live.child.kill(signal.SIGTERM)
    wait_until(lambda: all(map(is_gone, live.pool)), "the ranks to end", seconds=8)
    assert tbtui.recorded().end.how == "interrupted"


def test_a_filter_typed_in_one_burst(tbtui):
    write_record(tbtui.record)
    terminal = tbtui.on_terminal("--replay run.jsonl")
    terminal.wait_for("REPLAY")
    terminal.press("/ipc")
    terminal.wait_for("2 of 8 links")


def test_a_second_run_appended_to_a_followed_record(tbtui):
    write_record(tbtui.record, end=False)
    terminal = tbtui.on_terminal("--replay run.jsonl")
    terminal.wait_for("FOLLOWING")
    with tbtui.record.open("ab") as file:
        file.write(tbtui.record.read_bytes())
    assert terminal.status() == 2
    assert b"more than one run" in terminal.output


def test_a_killed_front_end_takes_the_ranks_with_it(tbtui, live):
    live.child.kill(signal.SIGKILL)
    wait_until(lambda: all(map(is_gone, live.pool)), "the ranks to end", seconds=10)
    assert tbtui.recorded().active is not None


def test_the_data_stays_up_when_a_rank_is_lost(tbtui, live):
    os.kill(tbtui.recorded().header.ranks[1].pid, signal.SIGKILL)
    live.wait_for("BROKE OFF", "died", "R0:C0 > R0:C2")
    live.press("q")
    assert live.status() == 3


def test_a_run_with_a_set_length_ends_and_stays_on_screen(tbtui):
    terminal = tbtui.on_terminal(LIVE, size=(200, 50), NUM_ITERATIONS=5, COLUMNS=80, LINES=24)
    terminal.wait_for("■ DONE", "GB/s avg", "Aggregate")
    run = tbtui.recorded()
    assert run.validation == "passed"
    terminal.press("q")
    assert terminal.status() == 0


def test_a_refusal_comes_before_the_screen(tbtui):
    terminal = tbtui.on_terminal(LIVE, GROUP_SIZE=5)
    assert terminal.status() == 2
    assert b"does not divide" in terminal.output
    assert b"\x1b[?1049h" not in terminal.output


def test_a_replay_plays_and_can_skip_to_the_end(tbtui):
    run = write_record(tbtui.record, ticks=600)
    terminal = tbtui.on_terminal("--replay run.jsonl")
    terminal.wait_for("▶ REPLAY 00:01/01:00", "SYNTHETIC")
    terminal.press("f")
    terminal.wait_for("■ DONE 01:00", f"{run.totals.rates().avg[run.index.flows[1].slot]:.1f}↓")
    terminal.press("b")
    terminal.wait_for("▶ REPLAY 00:00")
    terminal.press("q")
    assert terminal.status() == 0


def test_a_replay_follows_a_run_that_is_still_going(tbtui):
    process = tbtui.start(f"{LIVE} --duration 10m")
    tbtui.wait_for_record()
    terminal = tbtui.on_terminal("--replay run.jsonl")
    terminal.wait_for("● FOLLOWING")
    process.terminate()
    terminal.wait_for("INTERRUPTED")


def test_a_record_that_was_never_finished_says_so(tbtui):
    write_record(tbtui.record, end=False)
    os.utime(tbtui.record, (time.time() - 60,) * 2)
    terminal = tbtui.on_terminal("--replay run.jsonl")
    terminal.wait_for("UNFINISHED")
