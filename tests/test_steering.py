"""Steering with real ranks: pauses, changes, refusals, and every way to end in the middle of them."""

import queue
import time

import psutil
import pytest
from harness import is_gone, wait_until

from tbtui.cli.pick import _request
from tbtui.cli.request import make_job
from tbtui.cli.steer import SessionHelm
from tbtui.launch.pool import Pool
from tbtui.launch.session import Session
from tbtui.plan.steering import Wish
from tbtui.record.reader import load

RINGS = "rings 64K --backend cpu --devices 2"


class Live:
    def __init__(self, words, record):
        request = _request(words.split())
        job, _ = make_job(request, on_screen=True)
        self.record, self.pool = record, Pool(request.placement, job.backend, job.ranks)
        self.pool.send_job(job)
        self.session = Session(self.pool, job.timeout)
        wait_until(self.session.has_plan, "the plan")
        self.helm = SessionHelm(self.session, request, job)
        self.ranks = [psutil.Process(rank.pid) for rank in self.session.run.header.ranks]
        self.session.start(record.open("wb"), [])
        self.await_ticks()

    def until(self, condition):
        wait_until(lambda: self.session.look(condition), lambda: f"the run, which has ended {self.session.run.end}")

    def await_ticks(self):
        before = self.session.look(ticks)
        self.until(lambda run: ticks(run) > before)

    def pause(self):
        self.helm.toggle_pause()
        self.until(lambda run: run.paused)

    def change(self, *wish):
        answers = queue.SimpleQueue()
        self.helm.change(Wish(*wish), answers.put)
        return answers.get(timeout=30)

    def ended(self):
        assert self.session.wait(30)
        self.pool.close(patient=True)
        wait_until(lambda: all(map(is_gone, self.ranks)), "the ranks' end")
        run = load(self.record)
        assert not any(phase.damaged_lines for phase in run.phases)
        return run


def ticks(run):
    return sum(state.ticks for state in run.rounds.values())


@pytest.fixture
def start(tmp_path):
    started = []
    yield lambda words: started.append(Live(words, tmp_path / "run.jsonl")) or started[-1]
    for live in started:
        live.pool.close(patient=False)


def test_one_pool_pauses_refuses_changes_and_outlasts_a_follow_up(start, tmp_path):
    live = start(RINGS)
    live.pause()
    paused = live.session.snapshot()
    assert paused.checks
    assert "RING_SIZE" in live.change("rings", "64K", ("RING_SIZE=3",))
    assert (live.session.snapshot().paused, live.session.look(ticks)) == (True, ticks(paused))
    live.helm.toggle_pause()
    live.await_ticks()
    assert "is free" in live.change("rings", "512G")
    assert "ranks of its own" in live.change("acceptance")
    live.await_ticks()

    # It is too long for one piece.
    (config := tmp_path / "long.cfg").write_text("# filler\n" * 9000 + "1 1 (R0C0->R0C0->R1C1)\n")
    for wish in (("rings", "1M", ("RING_SIZE=2", "STRIDE=2")), (str(config), "4K")):
        assert live.change(*wish) is None
        live.await_ticks()
    assert live.change("locate", "64K", ("SUSPECTS=R0:C1",)) is None
    live.until(lambda run: run.end)
    live.helm.toggle_pause()
    assert "RING_SIZE" in live.change("rings", "64K", ("RING_SIZE=3",))
    assert live.change("rings", "4K", ("NUM_ITERATIONS=2",)) is None
    live.until(lambda run: run.end)
    assert live.helm.is_live
    live.session.stop("stopped")

    run = live.ended()
    assert [(p.header.preset, p.header.size, p.end.how, p.validation) for p in run.phases] == [
        ("rings", 2**16, "stopped", "passed"),
        ("rings", 2**20, "stopped", "passed"),
        ("long", 2**12, "stopped", "passed"),
        ("locate", 2**16, "done", "passed"),
        ("rings", 2**12, "done", "passed"),
    ]
    assert {run.totals.rates().samples[flow.slot] for flow in run.index.flows} == {2}
    assert [{state.round.phase for state in p.rounds.values()} for p in run.phases] == [{0}, {1}, {2}, {3}, {4}]
    assert [len(p.index.rings) for p in run.earlier[:3]] == [1, 2, 0]
    assert [p.header.duration for p in run.phases] == [600, 600, 600, None, 600]
    assert {rank.pid for p in run.phases for rank in p.header.ranks} == {rank.pid for rank in live.ranks}
    assert " ".join(run.earlier[1].header.command).startswith("tbtui run rings 1M --set RING_SIZE=2 --set STRIDE=2")
    assert "has ended" in live.change("rings")


@pytest.mark.system
def test_a_round_that_a_pause_cut_short_gets_exactly_its_iterations(start):
    live = start(f"{RINGS} --set NUM_ITERATIONS=3000")
    live.pause()
    live.helm.toggle_pause()
    run = live.ended()
    assert (run.end.how, len(run.pauses)) == ("done", 1)
    assert {run.totals.rates().samples[flow.slot] for flow in run.index.flows} == {3000}


@pytest.mark.system
def test_paused_ranks_idle_outlast_the_timeout_and_end_on_time(start):
    live = start(f"{RINGS} --timeout 4 --duration 9")
    live.pause()
    before, began = [sum(rank.cpu_times()[:2]) for rank in live.ranks], time.monotonic()
    time.sleep(5)
    used = [sum(rank.cpu_times()[:2]) - then for rank, then in zip(live.ranks, before, strict=True)]
    print([seconds / (time.monotonic() - began) for seconds in used])
    # A rank that spins would take all it can get.
    assert max(used) < 0.5
    run = live.ended()
    assert (run.end.how, run.validation, run.end.t >= 9) == ("done", "passed", True)


@pytest.mark.system
def test_memory_is_given_back(start):
    live = start("rings 32M --backend cpu --devices 2")
    large = sum(rank.memory_info().rss for rank in live.ranks)
    assert live.change("rings", "64K") is None
    assert large - sum(rank.memory_info().rss for rank in live.ranks) > 0.9 * 8 * 32 * 2**20


@pytest.mark.system
def test_the_old_phase_goes_on_after_one_rank_could_not_allocate(start):
    live = start(RINGS)
    limit = live.ranks[1].memory_info().vms + 200 * 2**20
    live.ranks[1].rlimit(psutil.RLIMIT_AS, (limit, limit))
    assert "R1 on" in live.change("cmdline", "256M", (), ("1 1 (R1C0->R1C0->R1C1)",))
    live.await_ticks()
    live.session.stop("stopped")
    run = live.ended()
    assert (run.earlier, run.validation) == ((), "passed")


@pytest.mark.system
@pytest.mark.parametrize("during", ["pause", "change"])
@pytest.mark.parametrize("how", ["stopped", "interrupted", "killed", "frozen"])
def test_any_end_leaves_no_process_and_a_record_that_opens(start, during, how):
    live = start(f"{RINGS} --timeout 6")
    live.pause()
    answers = queue.SimpleQueue()
    if how == "frozen":
        live.ranks[1].suspend()
    if during == "change":
        live.helm.change(Wish("a2a", "16M"), answers.put)
        wait_until(lambda: not live.session.orders._unsent, "the order to go out")
    if how == "killed":
        live.ranks[1].kill()
    elif how != "frozen":
        live.session.stop(how)
    run = live.ended()
    assert run.end.how == ("broken" if how in ("killed", "frozen") else how)
    assert run.phases[0].checks
    if during == "change":
        assert (answers.get(timeout=5) is None) == bool(run.earlier)


@pytest.mark.system
def test_a_run_is_steered_on_a_terminal(tbtui):
    terminal = tbtui.on_terminal(f"run {RINGS} --record run.jsonl")
    terminal.wait_for("● LIVE", "✓")
    pool = tbtui.pool_of(terminal.child.pid)
    for keys, *shown in (
        ("P", "LOAD PAUSED"),
        ("s", "RING_SIZE", "Next, on the same ranks: rings 64K"),
        ("128K\t\t3", "rings 128K --set RING_SIZE=3"),
        ("\x12", "Not changed", "RING_SIZE"),
        ("\x7f", "Next, on the same ranks: rings 128K  "),
        ("2", "RING_SIZE=2"),
        ("\x12", "phase 2", "s steer", "✓"),
        ("P", "LOAD PAUSED"),
    ):
        terminal.press(keys)
        terminal.wait_for(*shown)
    terminal.press("\x03")
    assert terminal.status() == 130
    assert b"Phase 2, rings 128K RING_SIZE=2: Interrupted after" in terminal.output
    assert [phase.validation for phase in tbtui.recorded().phases] == ["passed", "passed"]
    assert all(map(is_gone, pool))


@pytest.mark.system
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_finished_phase_stays_finished_however_its_waiting_ranks_end(start, is_killed):
    live = start(f"{RINGS} --duration {60 if is_killed else 6}")
    assert live.change("rings", "4K", ("NUM_ITERATIONS=2",)) is None
    live.until(lambda run: run.end)
    if is_killed:
        live.ranks[1].kill()
    run = live.ended()
    assert (run.end.how, run.validation, run.t) == ("done", "passed", run.end.t)
    assert any("had finished" in notice.text for notice in run.notices) == is_killed
