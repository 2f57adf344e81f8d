"""The app: takes a snapshot of its source a few times a second, and hands it to the panes."""

import time
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message

from tbtui.errors import UsageError
from tbtui.record.playback import Playback, Source
from tbtui.record.run import Run
from tbtui.report import words
from tbtui.ui import terminal
from tbtui.ui.bars.keys import KeyBar
from tbtui.ui.bars.messages import MessageBar
from tbtui.ui.bars.progress import ProgressBar
from tbtui.ui.bars.title import TitleBar
from tbtui.ui.drawing.pane import RunPane
from tbtui.ui.monitor.judging import Judging
from tbtui.ui.monitor.player import Player
from tbtui.ui.state.catalogue import Catalogue
from tbtui.ui.state.frame import Frame
from tbtui.ui.suspects import VerdictBar
from tbtui.ui.threads import on_a_thread
from tbtui.verdict.findings import Verdict
from tbtui.verdict.judge import Judge

if TYPE_CHECKING:
    from tbtui.rules.analysis import RuleChoice

_PAINT_SECONDS = 0.25
# A run with more links is painted half as often.
_MANY_LINKS = 512


class Monitor(Player):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("e", "export", "export the run as it stands", show=False)]

    class Judged(Message):
        def __init__(self, run: Run, verdict: Verdict, jumps: int) -> None:
            super().__init__()
            self.run, self.verdict, self.jumps = run, verdict, jumps

    def __init__(self, source: Source, rules: "RuleChoice | None" = None, judge: Judge | None = None) -> None:
        """Given rules, it opens on their summary."""
        self.rules = rules
        self._judge = judge = judge or Judge()
        self.load(source if isinstance(source, Playback) else Playback(None, live=source), judge)
        self._jumps = self.playback.jumps
        self._judging = Judging(judge)
        self._verdict: Verdict | None = None
        frame = self._take_frame(None)
        super().__init__(frame, "summary" if rules else "rings")
        self._title = TitleBar(frame)
        self._progress = ProgressBar(frame)
        self._message = MessageBar(frame)
        self._changed_at = time.monotonic()
        self._rests = False

    def compose(self) -> ComposeResult:
        yield from (self._title, self.tab_bar, self.build_tabs(), self._progress, self._message)
        yield from (VerdictBar(self.frame), self.player_bar, KeyBar())

    def on_mount(self) -> None:
        self._bars = list(self.screen.query_children(RunPane))
        self.tabs.in_sight.focus_first()
        self.place_bars()
        # On a terminal the verdict would hold up the first frame.
        if self.is_headless:
            self._ask_for_verdict()
        else:
            self.set_timer(_PAINT_SECONDS / 2, self._ask_for_verdict)
        self.set_interval(_PAINT_SECONDS, self._paint)

    def _paint(self) -> None:
        self._rests = not self._rests and len(self.frame.run.index.links) > _MANY_LINKS
        if not (self._rests or terminal.is_backed_up()):
            self.play_on()

    def update(self) -> None:
        try:
            frame = self._take_frame(self.frame.catalogue)
        except UsageError as error:
            self.exit(error)
            return
        if marks(frame) != marks(self.frame):
            self._changed_at = time.monotonic()
        self._title.ranks_wait = bool(self.helm and self.helm.is_live and self.playback.whole.end)
        silence = time.monotonic() - self._changed_at
        overdue = frame.state == "LIVE" and silence > frame.run.overdue_after
        self._title.paused, self._title.silent_seconds = self.playback.paused, int(silence) * overdue
        if marks(frame) != marks(self.frame) or frame.verdict is not self.frame.verdict:
            self._show(frame)
        else:
            self.place_player()
            self._title.redraw()
        self._ask_for_verdict()

    def action_export(self) -> None:
        from tbtui.ui.dialogs.export import ExportDialog, Shown
        from tbtui.ui.svg import picture_of

        run, is_cut = self.frame.run, self.frame.run.t < self.frame.recorded.t
        self.push_screen(ExportDialog(Shown(run, self._judge, self.rules, picture_of(self), is_cut)))

    def on_monitor_judged(self, message: Judged) -> None:
        self._judging.finish()
        frame = self.frame
        # The player may have gone elsewhere meanwhile.
        if message.run.header is frame.run.header and message.jumps == self._jumps:
            self.note_verdict(message.run, message.verdict)
            before, self._verdict = self._verdict, message.verdict
            # In a run that flows, the next frame is soon enough for a verdict that names the same parts.
            if not (before and self._flows and _suspect_names(before) == _suspect_names(message.verdict)):
                self._show(Frame(frame.run, frame.state, frame.recorded, frame.catalogue, message.verdict))
        self._ask_for_verdict()
        self.survey()

    @property
    def _flows(self) -> bool:
        return self.frame.moving and not self.playback.paused

    def _ask_for_verdict(self) -> None:
        run, jumps = self.frame.run, self._jumps

        def judge() -> None:
            self.post_message(self.Judged(run, self._judging.judge(run), jumps))

        urgent = not ((self.frame.moving or (run.paused and not run.end)) and self._verdict)
        if self._judging.begin((id(run.header), jumps, marks(self.frame)), urgent):
            on_a_thread(self, judge)

    def on_rings_tab_arranged(self) -> None:
        self.place_bars()

    def _take_frame(self, known: Catalogue | None) -> Frame:
        run, state = self.playback.snapshot(), self.playback.state
        if known and (len(run.earlier) != self.frame.phase or self._jumps != self.playback.jumps):
            self._verdict, self._jumps = None, self.playback.jumps
        elif known and run is self.frame.run and (run.end or state == self.frame.state or self.playback.paused):
            shown = self.frame
            if shown.verdict is self._verdict:
                return shown
            return Frame(run, shown.state, shown.recorded, known, self._verdict)
        return Frame(run, state, self.playback.whole, known, self._verdict)

    def _show(self, frame: Frame) -> None:
        # In a growing record a phase's rounds may come after its start.
        if (frame.phase, frame.run.index.has_only_tasks) != (self.frame.phase, self.frame.run.index.has_only_tasks):
            self.show_phase(frame)
        keys_change = _decides_keys(frame) != _decides_keys(self.frame)
        self.frame = frame
        for pane in self._bars:
            pane.frame = frame
            pane.redraw()
        if keys_change:
            self.refresh_bindings()
        self.tabs.hand(frame)
        self.place_bars()

    def place_bars(self) -> None:
        """Where moving rings need every line, the progress is in their table, and cautions are on the other tabs."""
        is_tight = self.frame.moving and getattr(self.tabs.in_sight, "shows_progress", False)
        self.place_player()
        self._progress.display = self.frame.moving and not (is_tight or self.player_is_in_the_way)
        problems = words.all_problems(self.frame.recorded)
        self._message.display = bool(problems or (self._message.cautions and not is_tight))


def _decides_keys(frame: Frame) -> tuple[bool, bool]:
    return frame.moving, bool(frame.run.index.tasks)


def _suspect_names(verdict: Verdict) -> list[str]:
    return [suspect.name for suspect in verdict.suspects]


def marks(frame: Frame) -> tuple[object, ...]:
    """What changes whenever there is something new to show."""
    run = frame.run
    return (
        frame.state,
        frame.phase,
        run.paused,
        run.t,
        run.active,
        len(run.rounds),
        len(run.notices),
        len(run.mismatches),
        len(run.wrong_results),
        len(run.links_down),
        run.end,
        frame.recorded.damaged_lines,
    )
