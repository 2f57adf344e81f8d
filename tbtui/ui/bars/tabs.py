"""The line of tabs, with the labels that say how far the figures can be trusted."""

from textual import events
from textual.message import Message

from tbtui.report import words
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, length
from tbtui.ui.drawing.pane import RunPane
from tbtui.ui.state.frame import Frame
from tbtui.units import plural

# The gap between tabs, the letters of their names, and whether the labels are brief.
_TAB_FORMS = ((" ", None, False), (" ", None, True), ("", None, True), ("", 4, True), ("", 0, True))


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
