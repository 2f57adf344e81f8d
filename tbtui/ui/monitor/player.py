"""The part of the app that plays: pause, step, speed, and jumps to a time or a finding."""

import copy
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.message import Message

from tbtui.errors import UsageError
from tbtui.record.playback import Playback
from tbtui.record.run import Run
from tbtui.report.landmarks import Finding, findings
from tbtui.ui.bars.player import FINDING, PlayerBar
from tbtui.ui.drawing.pane import ROOMY_LINES
from tbtui.ui.monitor.judging import Judging
from tbtui.ui.monitor.steering import Steering
from tbtui.ui.threads import on_a_thread
from tbtui.units import format_clock
from tbtui.verdict.findings import Verdict
from tbtui.verdict.judge import Judge

_NEEDING_A_RECORD = ("step_tick", "speed", "begin", "finish", "go_to_time", "next_finding")


class Player(Steering):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space,p", "pause", "pause", tooltip="pause the screen, or play"),
        Binding("left_square_bracket", "step_tick(-1)", "a tick back", show=False),
        Binding("right_square_bracket", "step_tick(1)", "a tick on", show=False),
        Binding("plus,equals_sign", "speed(1)", "play faster", show=False),
        Binding("minus", "speed(-1)", "play slower", show=False),
        Binding("b", "begin", "play from the beginning", show=False),
        Binding("f", "finish", "to the end, or back to live", show=False),
        Binding("g", "go_to_time", "go to", tooltip="go to a time"),
        Binding("N", "next_finding", "to the next finding", show=False),
    ]

    class Surveyed(Message):
        def __init__(self, found: dict[int, list[Finding]]) -> None:
            super().__init__()
            self.found = found

    def load(self, playback: Playback, judge: Judge) -> None:
        """Before the app runs."""
        self.playback = playback
        self.player_bar = PlayerBar(playback)
        # For the whole run, while the screen is elsewhere.
        self._surveying = Judging(copy.copy(judge))
        # By phase, and the time up to which each was judged.
        self._found: dict[int, list[Finding]] = {}
        self._judged_to: dict[int, tuple[float, bool]] = {}
        self._wants_finding = False

    def update(self) -> None:
        """Shows what the playback has now."""
        raise NotImplementedError

    def play_on(self) -> None:
        if not self.playback.paused:
            self.update()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in _NEEDING_A_RECORD:
            return self.playback.path is not None and len(self.screen_stack) == 1
        return super().check_action(action, parameters)

    def action_pause(self) -> None:
        self._steer_player(self.playback.toggle_pause)

    def action_step_tick(self, ticks: int) -> None:
        self._steer_player(partial(self.playback.step, ticks))

    def action_speed(self, steps: int) -> None:
        self._steer_player(partial(self.playback.change_speed, steps))

    def action_begin(self) -> None:
        self._steer_player(self.playback.play)

    def action_finish(self) -> None:
        self._steer_player(self.playback.skip_to_end)

    def action_go_to_time(self) -> None:
        from tbtui.ui.dialogs.go_to import TimeDialog

        def go(t: float | None) -> None:
            if t is not None:
                self._go(t)

        self.push_screen(TimeDialog(self.playback.position, self.playback.whole.t), go)

    def action_next_finding(self) -> None:
        """After the last comes the first."""
        known = self.player_bar.findings
        if len(self._found) < len(self.playback.whole.phases):
            self._wants_finding = True
            self.survey()
        elif known:
            self._go(next((finding for finding in known if finding.t > self.playback.position), known[0]))
        else:
            self._steer_player(lambda: None, "The run has no findings.")

    def on_player_bar_chosen(self, message: PlayerBar.Chosen) -> None:
        self._go(message.place)

    @property
    def player_is_in_the_way(self) -> bool:
        """Of the line of progress."""
        return self.player_bar.display and self.size.height < ROOMY_LINES

    def place_player(self) -> None:
        playback = self.playback
        is_live = playback.is_growing and playback.state != "REPLAY"
        # A pause must not move the lines that somebody is about to read.
        self.player_bar.display = playback.path is not None and (not is_live or self.size.height >= ROOMY_LINES)
        self.player_bar.redraw()

    def note_verdict(self, run: Run, verdict: Verdict) -> None:
        """One of the run's end spares a survey."""
        if self.playback.path and self.playback.state != "REPLAY" and run.t >= self._judged_until(run):
            self._judged_to[len(run.earlier)] = run.t, bool(run.end)
            self._take_in({len(run.earlier): findings(run, verdict)})

    def survey(self) -> None:
        """Finds the findings of the phases that the screen's own verdict does not cover."""
        phases = self.playback.whole.phases[: None if self.playback.state == "REPLAY" else -1]
        due = {n: run for n, run in enumerate(phases) if self._judged_to.get(n) != (run.t, bool(run.end))}
        version = {n: (run.t, bool(run.end)) for n, run in due.items()}

        def judge() -> None:
            self.post_message(self.Surveyed({n: findings(run, self._surveying.judge(run)) for n, run in due.items()}))

        if due and self.playback.path and self._surveying.begin(version, urgent=self._wants_finding):
            self._judged_to |= version
            on_a_thread(self, judge)

    def on_player_surveyed(self, message: Surveyed) -> None:
        self._surveying.finish()
        self._take_in(message.found)

    def _judged_until(self, run: Run) -> float:
        return self._judged_to.get(len(run.earlier), (0, False))[0]

    def _take_in(self, found: dict[int, list[Finding]]) -> None:
        self._found |= found
        self.player_bar.findings = sorted(finding for phase in self._found.values() for finding in phase)
        self.player_bar.redraw()
        if self._wants_finding:
            self._wants_finding = False
            self.action_next_finding()

    def _go(self, place: float | Finding) -> None:
        if not isinstance(place, Finding):
            self._steer_player(partial(self.playback.seek, place))
            return
        known = self.player_bar.findings
        count = f"{known.index(place) + 1} of {len(known)}" if place in known else "at"
        note = f"{FINDING} {count}, {format_clock(place.t)}: {place.text}"
        self._steer_player(partial(self.playback.stop_at, place.t), note)

    def _steer_player(self, act: Callable[[], None], note: str = "") -> None:
        try:
            act()
        except UsageError as error:
            # A live run goes on, even if its record has been moved away.
            note = str(error)
        self.player_bar.say(note)
        self.update()
