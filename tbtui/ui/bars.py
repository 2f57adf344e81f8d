"""The lines above and below every tab."""

import textwrap

from rich.style import Style
from textual import events
from textual.message import Message

from tbtui.report import verdict_words, words
from tbtui.report.sheets import sheets_of
from tbtui.ui import palette
from tbtui.ui.canvas import LOGO, Canvas, Span, length, shorten
from tbtui.ui.frame import Frame
from tbtui.ui.pane import ROOMY_LINES, RunPane
from tbtui.units import format_clock, plural

_STATES: dict[str, Span] = {
    "LIVE": ("● LIVE", palette.GOOD),
    "FOLLOWING": ("● FOLLOWING", palette.GOOD),
    "REPLAY": ("▶ REPLAY", palette.ACCENT),
    "DONE": ("■ DONE", palette.TEXT),
    "STOPPED": ("■ STOPPED", palette.TEXT),
    "MISMATCH": ("✗ WRONG DATA", palette.BAD),
    "BROKEN": ("✗ BROKE OFF", palette.BAD),
}
# The gap between tabs, the letters of their names, and whether the labels are brief.
_TAB_FORMS = ((" ", None, False), (" ", None, True), ("", None, True), ("", 4, True), ("", 0, True))


class TitleBar(RunPane):
    paused = ranks_wait = False
    silent_seconds = 0

    def draw(self, canvas: Canvas) -> None:
        run = self.frame.run
        state = self._state()
        room = canvas.width - length(state) - 1
        x = canvas.put(0, 0, LOGO, (f" {run.header.preset} ", palette.STRONG))
        x = canvas.put(x, 0, (f"phase {self.frame.phase + 1} " * bool(run.earlier), palette.ACCENT))
        load = _load(self.frame)
        hardware = shorten(self.frame.catalogue.hardware, max(room - x - len(load) - 3, 1))
        canvas.put(x, 0, (shorten(f" {hardware}  {load}", max(room - x, 0)), palette.TEXT))
        canvas.put_right(canvas.width, 0, (" ", palette.TEXT), *state)

    def _state(self) -> list[Span]:
        frame = self.frame
        label, style = _STATES.get(frame.state, (f"■ {frame.state}", palette.WARNING))
        clock = format_clock(frame.run.t)
        if frame.state == "REPLAY":
            clock += f"/{format_clock(frame.recorded.t)}"
        if frame.run.header.imported:
            return [(f"{label} ", style + Style(bold=True))]
        if self.paused:
            label, style = " PAUSED ", palette.badge(palette.FAIR)
        elif self.silent_seconds:
            label, style = f" NO DATA FOR {self.silent_seconds} s ", palette.badge(palette.WARNING)
        rest = " LOAD PAUSED " if frame.run.paused and not frame.run.end else " RANKS WAIT " * self.ranks_wait
        resting = [(rest, palette.badge(palette.WARNING)), (" ", palette.TEXT)] * bool(rest)
        return [*resting, (label, style + Style(bold=True)), (f" {clock} ", palette.TEXT)]


def _load(frame: Frame) -> str:
    """The size and the executor, or their range."""
    if (index := frame.run.index).has_only_tasks:
        sheets = sheets_of(index)
        swept = [int(size) for sheet in sheets if sheet.is_collective for size in sheet.points]
        return f"{words.size_range(swept)}  {sheets[0].first.library}" if swept else ""
    facets, executors = frame.catalogue.facets, frame.catalogue.executors
    sizes, blocks = (sorted(map(int, facets[name].values[1:])) for name in ("size", "SEs"))
    if not sizes:
        return "latency" * bool(frame.run.index.latencies)
    # A ring's NIC figures stand beside the others.
    executor = "+".join(sorted(executors - {"NIC"} or executors))
    return f"{words.size_range(sizes)}  {executor}" + (
        f":{blocks[0]}" if executor == "GFX" and len(blocks) == 1 else ""
    )


class TabBar(RunPane):
    class Chosen(Message):
        def __init__(self, tab: str) -> None:
            super().__init__()
            self.tab = tab

    def __init__(self, frame: Frame, tabs: list[str]) -> None:
        super().__init__(frame)
        self.current = tabs[0]
        self.tabs = tabs
        self._ends: dict[str, int] = {}

    def draw(self, canvas: Canvas) -> None:
        # A narrow screen gives up the gaps first, then the names of the other tabs, and then their numbers.
        for gap, letters, briefly in _TAB_FORMS:
            tabs, labels = [self._tab(tab, gap, letters) for tab in self.tabs], self._labels(briefly)
            if sum(map(length, tabs)) + length(labels) < canvas.width:
                break
        else:
            tabs = [spans * (tab == self.current) for tab, spans in zip(self.tabs, tabs, strict=True)]
            while labels and sum(map(length, tabs)) + length(labels) >= canvas.width:
                labels.pop()
        canvas.put_right(canvas.width, 0, *labels)
        x, self._ends = 0, {}
        for tab, spans in zip(self.tabs, tabs, strict=True):
            x = self._ends[tab] = canvas.put(x, 0, *spans)

    def _tab(self, tab: str, gap: str, letters: int | None) -> list[Span]:
        number = self.tabs.index(tab) + 1
        if tab == self.current:
            return [
                (" " * (not gap and number > 1), palette.DIM),
                (f"[{number} {tab.title()}]", palette.STRONG + palette.CURSOR),
            ]
        return [(f" {number}", palette.ACCENT), (f" {tab.title()[:letters]}".rstrip() + gap, palette.DIM)]

    def on_click(self, event: events.Click) -> None:
        if tab := next((tab for tab, end in self._ends.items() if event.x < end), None):
            self.post_message(self.Chosen(tab))

    def _labels(self, briefly: bool) -> list[Span]:
        run = self.frame.run
        folded = words.folding(run.header)
        marks = ["SYNTHETIC"] * run.header.synthetic + ["FOLDED" if briefly else f"FOLDED {folded}"] * bool(folded)
        marks += ["IMPORTED"] * bool(run.header.imported) + ["NIC BY MPI"] * ("mpi" in run.index.paths)
        marks += ["INVALID RUN"] * words.is_invalid(run.header)
        # The line of messages may be taken by errors, or be about another phase.
        if damaged := sum(phase.damaged_lines for phase in self.frame.recorded.phases):
            marks.append(f"{damaged:,} DAMAGED" if briefly else plural(damaged, "damaged line").upper())
        if run.has_wrong_data or self.frame.state == "MISMATCH":
            checked = ("✗ data wrong ", palette.BAD)
        elif words.is_unvalidated(run.header):
            checked = ("not validated ", palette.WARNING)
        elif run.header.imported or words.leaves_no_data(run):
            checked = ("", palette.DIM)
        elif checks := run.checks:
            checked = ("✓ data " if briefly else f"✓ {plural(checks, 'data check')} ", palette.GOOD)
        else:
            checked = ("unchecked " if briefly else "data unchecked ", palette.DIM)
        return [*((f"{mark}  ", palette.WARNING) for mark in marks), checked]


class MessageBar(RunPane):
    """What went wrong, even before a replay gets there, or else why the figures need care."""

    def draw(self, canvas: Canvas) -> None:
        lines = self._lines(canvas.width)
        self.styles.height = max(len(lines), 1)
        for y, span in enumerate(lines):
            canvas.put(1, y, span)

    @property
    def cautions(self) -> list[str]:
        run = self.frame.run
        notices = [notice.text for notice in run.notices if notice.level == "warning" and not run.header.imported]
        notices += verdict_words.ring_misfit(self.frame.verdict)
        resumes = run.paused and self.frame.state == "LIVE"
        return ["The load is paused. P resumes it."] * resumes + list(dict.fromkeys(notices + self.frame.cautions))

    def _lines(self, width: int) -> list[Span]:
        if messages := words.all_problems(self.frame.recorded):
            style, most = palette.BAD, 3
        else:
            messages = self.cautions
            style, most = palette.DIM, 1 if self.screen.size.height < ROOMY_LINES else 2
        lines = textwrap.wrap(" ".join(messages[:8]), max(width - 2, 20), max_lines=most, placeholder=" … (see Log)")
        return [(line, style) for line in lines]
