"""Phases and pauses in a record, in all that is made from it, and on the screen."""

import asyncio
import csv
import json

import pytest
from msgspec.structs import replace
from synthetic import planned, tick
from test_check import command, made
from test_screen import screens

from tbtui.cli.ending import status_of
from tbtui.errors import Status
from tbtui.plan.steering import Wish
from tbtui.record import writer as writing
from tbtui.record.events import End, Mismatch, Pause, Phase, Reading, Series
from tbtui.record.playback import Playback
from tbtui.record.reader import load
from tbtui.record.run import Run
from tbtui.report.verdict_files import Judged
from tbtui.ui.app import Monitor
from tbtui.ui.dialogs.steer_draft import SteerDraft, can_follow
from tbtui.ui.svg import Still, settle
from tbtui.verdict.judge import Judge


def opening(t, number=1, **shape):
    plan = planned(**shape)
    return [Phase(t, plan.header), *(replace(state.round, phase=number) for state in plan.rounds.values())]


def write_two_phases(path, *in_first):
    """The same rings, at 100 GB/s and then at 40."""
    run = planned("rings")
    with path.open("wb") as file:
        writer = writing.RecordWriter(file, run)
        for gbps, began in ((100, 0), (40, 10)):
            for event in opening(10, name="rings", STRIDE=2) if began else in_first:
                writer.write(event)
            for number in range(1, 61):
                writer.write(tick(run, 0, [gbps] * 8, began + number / 10))
        writer.write(End(16, "stopped"))
    return run


def means(run):
    return [{round(phase.totals.rates().avg[flow.slot]) for flow in phase.index.flows} for phase in run.phases]


@pytest.mark.parametrize("checkpoint_gap", [1, 2**30])
def test_a_record_gives_each_phase_back_as_a_run_of_its_own(tmp_path, monkeypatch, checkpoint_gap):
    monkeypatch.setattr(writing, "_CHECKPOINT_GAP_BYTES", checkpoint_gap)
    monkeypatch.setattr(writing, "_CHECKPOINT_SHARE", 1)
    write_two_phases(path := tmp_path / "run.jsonl")
    run = load(path)
    assert means(run) == [{100}, {40}]
    assert [(p.began, p.end.t, p.checks, p.validation, p.damaged_lines) for p in run.phases] == [
        (0, 10, 60, "passed", 0),
        (10, 16, 60, "passed", 0),
    ]


def test_a_replay_goes_through_the_phases_in_both_directions(tmp_path):
    write_two_phases(path := tmp_path / "run.jsonl")
    playback, seen = Playback(path), []
    for t in (3, 12, 5):
        playback.seek(t)
        seen.append(means(playback.snapshot()))
    assert seen == [[{100}], [{100}, {40}], [{100}]]


def test_a_phase_whose_line_is_damaged_does_not_join_the_one_before(tmp_path):
    write_two_phases(path := tmp_path / "run.jsonl")
    path.write_bytes(path.read_bytes().replace(b'{"type":"phase"', b'{"type":"phas'))
    run = load(path)
    assert (means(run), run.validation) == ([{100}], "incomplete")
    assert run.damaged_lines > 60


def test_reports_keep_phases_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_two_phases(tmp_path / "run.jsonl")
    first, second = command("--replay run.jsonl --headless")[1].split("Phase 2, from 00:10 on: rings 256M STRIDE=2")
    assert ("100.00" in first, "40.00" in first, "100.00" in second, "40.00" in second) == (True, False, False, True)
    assert second.splitlines()[-1].startswith("PASS: of 2 phases 2 pass")
    assert "100.00" not in command("--replay run.jsonl --headless --run 2")[1]
    for suffix in ("csv", "jsonl"):
        command(f"export run.jsonl -o out.{suffix}")
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert {(row["phase"], round(float(row["gbps_avg"]))) for row in rows} == {("0", 100), ("1", 40)}
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    figures = {("-phase2/" in name, round(value)) for line in lines for name, value in line.items() if "_bw" in name}
    assert (len(lines), figures) == (2, {(False, 100), (True, 40)})


def test_wrong_data_in_an_earlier_phase_fails_the_run_and_stays_on_the_screen(tmp_path):
    run = write_two_phases(path := tmp_path / "run.jsonl", Mismatch(0, 0, 0, 0, 1, 1, 2, True))
    assert status_of([Judged(p, Judge().verdict(p)) for p in run.phases], [False] * 2) == Status.FAILED
    assert command(f"check {path}")[0] == Status.FAILED
    assert "Phase 1: " in screens(run)[0]


@pytest.mark.parametrize("pauses", [True, False])
def test_a_pause_does_not_draw_a_few_slow_ticks_out_into_a_dip(pauses):
    run = planned("rings")
    for number in range(1, 120):
        if number == 55 and pauses:
            run.apply(Pause(5.4))
            run.apply(Pause(65.4, resumes=True))
        run.apply(tick(run, 0, [50 if 50 < number < 60 else 100] + [100] * 7, number / 10 + 60 * (number >= 55)))
    assert len(run.course.dips.slot) == (not pauses)
    assert run.seconds_under_load() == pytest.approx(11.9 if pauses else 71.9)


def test_readings_of_idle_hardware_are_no_extremes():
    run = Run(replace(planned().header, gauges=[Series("clock", "MHz")]))
    for event in (Reading(1, [1900]), Pause(1), Reading(2, [300]), Pause(3, resumes=True), Reading(4, [1800])):
        run.apply(event)
    assert run.extremes.low.tolist() == [1800]


def test_the_screen_says_when_the_load_is_paused_and_starts_afresh_with_a_phase():
    run = made(name="podring")
    second = opening(21, name="a2a", ranks=1, devices=2)
    before, paused, *_, after = screens(run, Pause(20), *second)
    assert ["LOAD PAUSED" in screen for screen in (before, paused, after)] == [False, True, False]
    assert ("node02" in before, "node02" in after, "a2a phase 2" in after) == (True, False, True)


def test_the_form_begins_with_the_load_and_leaves_out_what_is_fixed():
    wish = Wish("podring", "64M", ("GROUP_SIZE=4",))
    draft = SteerDraft.of(wish)
    names = [field.name for field in draft.fields]
    assert names[:4] == ["size", "STRIDE", "GROUP_SIZE", "USE_DMA_EXEC"]
    assert {"NUM_WARMUPS", "TB_NIC_FILTER", "IB_GID_INDEX", "--ranks"} & set(names) == {"NUM_WARMUPS"}
    assert draft.wish == wish
    assert SteerDraft.of(typed := Wish("cmdline", "1M", (), ("1 4 (G0->G0->G1)",))).wish == typed
    assert list(filter(can_follow, ["locate", "acceptance", "healthcheck", "cmdline"])) == ["locate", "cmdline"]


class Helm:
    wish, is_live = Wish("a2a"), True

    def __init__(self):
        self.asked = []

    def change(self, wish, answer):
        self.asked.append(wish)
        answer("There is [b]no room." if wish.size == "9G" else None)


def steered(keys, helm):
    async def drive():
        app = Monitor(Still(made(), "LIVE"))
        app.helm = helm
        async with app.run_test() as pilot:
            await settle(pilot)
            await pilot.press(*keys.split())
            await settle(pilot)
            return "".join(str(status.content) for status in app.screen.query("#status")), app.clipboard

    return asyncio.run(drive())


def test_the_dialog_shows_a_refusal_and_starts_another_preset():
    assert steered("s 9 G ctrl+r", Helm())[0] == "✗ Not changed. There is [b]no room."
    assert steered("s x ctrl+r ctrl+p r r r enter 1 M ctrl+r", helm := Helm())[0] == ""
    assert helm.asked == [Wish("ring_latency", "1M")]


def test_a_confirmed_follow_up_is_the_next_phase_and_else_only_a_command():
    suspects = "SUSPECTS=node02:G1>node02:G2"
    steered("v l escape l y", helm := Helm())
    assert helm.asked == [Wish("locate", assignments=(suspects,))]
    assert steered("v l y c", None)[1] == f"tbtui run locate --set '{suspects}'"
