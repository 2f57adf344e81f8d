"""The player's line: what it does, at what speed, and where it is among the run's rounds, phases and findings."""

from collections.abc import Sequence
from fractions import Fraction

from rich.style import Style
from textual import events
from textual.message import Message

from tbtui.record.playback import Playback
from tbtui.report.landmarks import Finding, round_starts
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, length, shorten
from tbtui.ui.drawing.pane import Pane
from tbtui.units import format_clock

ROUND, PHASE, FINDING, HEAD = "┼", "┃", "✗", "●"
# More marks of rounds than one in so many cells would hide the bar.
_CELLS_A_ROUND = 2


class PlayerBar(Pane):
    DEFAULT_CSS = "PlayerBar { height: 1; }"

    class Chosen(Message):
        def __init__(self, place: float | Finding) -> None:
            super().__init__()
            self.place = place

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._playback = playback
        self.findings: Sequence[Finding] = ()
        # A second line, until the player moves on.
        self._note = ""
        self._track = range(0)
        self._rounds: tuple[object, list[float]] = (None, [])

    def say(self, note: str) -> None:
        if note != self._note:
            self._note, self.styles.height = note, 1 + bool(note)

    def draw(self, canvas: Canvas) -> None:
        left, right = self._left(), self._right()
        self._track = range(canvas.put(0, 0, *left), canvas.width - length(right))
        canvas.put(self._track.start, 0, *self._cells())
        canvas.put(max(self._track.stop, self._track.start), 0, *right)
        canvas.put(1, 1, (shorten(self._note, canvas.width - 2), palette.STRONG))

    def on_click(self, event: events.Click) -> None:
        if event.y == 0 and event.x in self._track:
            cell = event.x - self._track.start
            marked = (finding for finding in self.findings if self._cell(finding.t) == cell)
            self.post_message(self.Chosen(next(marked, self._playback.whole.t * cell / max(len(self._track) - 1, 1))))

    def _left(self) -> list[Span]:
        playback = self._playback
        stands = playback.paused or not (playback.state == "REPLAY" or playback.is_growing)
        speed = f"{Fraction(playback.speed if playback.state == 'REPLAY' or stands else 1)}x"
        clock = format_clock(playback.position).rjust(len(format_clock(playback.whole.t)))
        # Tenths tell one step from the next, but would keep a slow line busy.
        tenths = f".{int(playback.position * 10 + 1e-6) % 10}" if playback.paused else ""
        sign = "║" if playback.paused else "■" if stands else "▶"
        return [(f" {sign} {speed:4} ", palette.ACCENT), (f"{clock + tenths:{len(clock) + 2}} ", palette.STRONG)]

    def _right(self) -> list[Span]:
        playback = self._playback
        spans = [(f" {format_clock(playback.whole.t)} ", palette.DIM)]
        if playback.is_behind:
            lag = "" if playback.paused else f"{format_clock(playback.whole.t - playback.position)} "
            spans += [
                (f" {lag}BEHIND ", palette.badge(palette.WARNING)),
                (" f", palette.ACCENT),
                (" live ", palette.DIM),
            ]
        return spans

    def _cells(self) -> list[tuple[str, Style]]:
        if not self._track:
            return []
        whole, head = self._playback.whole, self._cell(self._playback.position)
        cells = [("━", palette.ACCENT)] * head + [("─", palette.BORDER)] * (len(self._track) - head)
        rounds = set(map(self._cell, self._round_starts()))
        for cell in rounds if len(rounds) * _CELLS_A_ROUND <= len(cells) else ():
            cells[cell] = ROUND, cells[cell][1]
        for phase in whole.phases[1:]:
            cells[self._cell(phase.began)] = PHASE, palette.FAIR
        for finding in self.findings:
            cells[self._cell(finding.t)] = FINDING, palette.BAD
        cells[head] = HEAD, palette.BAD if cells[head][0] == FINDING else palette.STRONG
        return cells

    def _round_starts(self) -> list[float]:
        whole = self._playback.whole
        if self._rounds[0] != (version := (whole.began, whole.active, len(whole.rounds))):
            self._rounds = version, round_starts(whole)
        return self._rounds[1]

    def _cell(self, t: float) -> int:
        end = self._playback.whole.t
        return round(min(t / end, 1) * (len(self._track) - 1)) if end else 0
