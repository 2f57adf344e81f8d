"""The base of the tabs of operations. They share the operation in hand, and the filter."""

from typing import ClassVar, NamedTuple

import numpy as np
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, clamp

from tbtui.report.operations.operation_cells import FAILED, cells, leading_title
from tbtui.report.operations.scores import Scores
from tbtui.report.operations.sheets import Sheet, sheets_of
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, shorten
from tbtui.ui.drawing.pane import ScrollingPane, SelectingPane
from tbtui.ui.state.frame import BLAMED, Frame
from tbtui.ui.state.selection import matching, slots_of_suspect
from tbtui.units import plural

_UNITS = ("us", "s", "GB/s", "GFLOP/s")


class View(NamedTuple):
    scores: Scores
    # Those that pass the filter, the odd ones first.
    groups: list[int]
    # In hand.
    group: int
    point: int
    # What is drawn adds where a click selects which group and point.
    spots: list[tuple[Region, int, int]]


class OperationPane(SelectingPane, ScrollingPane, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "across(-1)", "left", show=False),
        Binding("right", "across(1)", "right", show=False),
        Binding("x", "next_sheet", "next", tooltip="the next benchmark"),
    ]

    _scored: tuple[Frame, Scores] | None = None
    _sheets = 0
    _drawn: View | None = None

    def draw_view(self, canvas: Canvas, area: Region, view: View) -> None:
        raise NotImplementedError

    def rows_are_groups(self, view: View) -> bool:
        return len(view.scores.sheet.groups) > 1

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "next_sheet" or len(sheets_of(self.frame.run.index)) > 1

    def action_next_sheet(self) -> None:
        self.selection.operation = self.selection.operation[0] + 1, None, None
        self.redraw()

    def action_across(self, columns: int) -> None:
        if view := self.view():
            by_group = not self.rows_are_groups(view) and len(view.groups) > 1
            self.go(view, columns * by_group, columns * (not by_group))
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        for region, group, point in self._drawn.spots if self._drawn else ():
            if region.contains(event.x, event.y):
                self.selection.operation = self.selection.operation[0], group, point
        self.redraw()

    def move(self, lines: int) -> None:
        if view := self.view():
            by_group = self.rows_are_groups(view)
            self.go(view, lines * by_group, lines * (not by_group))

    def go(self, view: View, groups: int, points: int) -> None:
        group = view.groups[clamp(view.groups.index(view.group) + groups, 0, len(view.groups) - 1)]
        point = clamp(view.point + points, 0, len(view.scores.sheet.points) - 1)
        self.selection.operation = self.selection.operation[0], group, point

    def view(self) -> View | None:
        """Until a key is pressed, the worst of what the verdict blames is in hand."""
        if not (sheets := sheets_of(self.frame.run.index)):
            return None
        number, group, point = self.selection.operation
        scores = self._scores(sheet := sheets[number % len(sheets)])
        if not (groups := self._passing(scores)):
            return None
        group = group if group is not None and group in groups else groups[0]
        if point is None and scores.is_odd[group]:
            shares = np.where(scores.blamed[group], np.nan_to_num(scores.shares[group], nan=1), np.inf)
            point = int(np.where(scores.failed[group], -1, shares).argmin())
        last = len(sheet.points) - 1
        return View(scores, groups, group, last * sheet.is_collective if point is None else min(point, last), [])

    def draw(self, canvas: Canvas) -> None:
        view = self._drawn = self.view()
        if view:
            self.draw_view(canvas, Region(2, 1, canvas.width - 4, canvas.height - 2), view)
        else:
            why = "Nothing matches. Esc clears the filter." if self.selection.query else "No operation has run yet."
            canvas.centre((why, palette.DIM))
        canvas.border()
        if view:
            self._draw_titles(canvas, view)
        if self._sheets != (count := len(sheets_of(self.frame.run.index))):
            self._sheets = count
            self.refresh_bindings()

    def _draw_titles(self, canvas: Canvas, view: View) -> None:
        sheet, count = view.scores.sheet, len(sheets_of(self.frame.run.index))
        shown = f"{len(view.groups):,} of " * bool(self.selection.query) + plural(len(sheet.groups), sheet.group_noun)
        notes = [shown] * (len(sheet.groups) > 1)
        notes += [f"x: {self.selection.operation[0] % count + 1} of {count}"] * (count > 1)
        note = f" {', '.join(notes)} " * bool(notes)
        canvas.put_right(canvas.width - 2, 0, (note, palette.DIM))
        title = shorten(f" {sheet.title}: {self.measure(view)} ", canvas.width - len(note) - 5)
        canvas.put(2, 0, (title, palette.STRONG))
        if (view.group, view.point) in sheet.tasks:
            (_, label), *others = cells(view.scores, view.group, view.point, BLAMED).items()
            facts = [_fact(title, text) for title, text in others if text != "N/A"] or ["not measured yet"]
            facts = ["wrong result"] if view.scores.failed[view.group, view.point] else facts
            while len(facts) > 1 and len("  ".join([label, *facts])) > canvas.width - 6:
                facts.pop()
            canvas.put(2, canvas.height - 1, (f" {label}  ", palette.STRONG), (f"{'  '.join(facts)} ", palette.TEXT))

    def measure(self, view: View) -> str:
        """What the figures are."""
        return leading_title(view.scores.sheet)

    def _scores(self, sheet: Sheet) -> Scores:
        frame = self.frame
        if not (self._scored and self._scored[0] is frame and self._scored[1].sheet is sheet):
            self._scored = frame, Scores(sheet, frame.run, frame.verdict, latest=frame.moving)
        return self._scored[1]

    def _passing(self, scores: Scores) -> list[int]:
        if not self.selection.query:
            return scores.odd_first
        hosts = self.frame.run.hosts
        texts = [" ".join(f"{name} {hosts[name]}" for name in group) for group in scores.sheet.groups]
        passes = np.isin(np.arange(len(texts)), matching(texts, self.selection.words))
        for negates, name in self.selection.suspects:
            passes &= np.isin(scores.sheet.slots, slots_of_suspect(self.frame, name)).any(axis=1) != negates
        return [group for group in scores.odd_first if passes[group]]


def _fact(title: str, text: str) -> str:
    """The figure goes before its unit."""
    words = title.split()
    words.insert(next((at for at, word in enumerate(words) if word in _UNITS), len(words)), text)
    return " ".join(words)


def graded(scores: Scores, group: int, point: int, text: str) -> Span:
    """A figure, with room for its mark."""
    if scores.failed[group, point]:
        return f"{FAILED} ", palette.BAD
    if scores.blamed[group, point]:
        return text + BLAMED, palette.BAD
    return f"{text} ", palette.DIM if text == "N/A" else palette.TEXT


def page(at: int, room: int, total: int) -> range:
    """The part of a list that is in sight."""
    room = max(room, 1)
    start = max(min(at // room * room, total - room), 0)
    return range(start, min(start + room, total))
