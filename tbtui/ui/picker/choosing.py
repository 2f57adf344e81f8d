"""The first page: the presets, and the recent runs."""

import shlex
from typing import ClassVar, NamedTuple

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import clamp
from textual.message import Message

from tbtui.plan import preset as presets
from tbtui.plan.sources import CMDLINE
from tbtui.record.recent import Recent
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, Span, shorten
from tbtui.ui.drawing.filtering import matcher
from tbtui.ui.drawing.pane import ScrollingPane
from tbtui.ui.picker.draft import FILE
from tbtui.units import format_clock

_ENDINGS = {
    None: ("no end", palette.WARNING),
    "mismatch": ("✗ wrong data", palette.BAD),
    "broken": ("✗ broke off", palette.BAD),
}


class Entry(NamedTuple):
    key: str
    name: str
    text: str
    remark: Span = ("", palette.DIM)


def preset_entries() -> list[Entry]:
    bundled = [Entry(name, name, presets.load(path).description or "") for name, path in presets.bundled().items()]
    return [
        Entry(FILE, "a file…", "A TransferBench config, or a preset of your own"),
        Entry(CMDLINE, "cmdline…", "One line of a config, typed in"),
        *bundled,
    ]


def run_entries(runs: list[Recent]) -> list[Entry]:
    def entry(run: Recent) -> Entry:
        how = run.end.how if run.end else None
        ending = _ENDINGS.get(how) or (f"{how} {format_clock(run.end.t if run.end else 0)}", palette.DIM)
        ending = ("gzipped", palette.DIM) if run.is_gzipped else ending
        command = shlex.join(run.header.command[2:]) or run.header.preset
        return Entry(str(run.path), run.header.started[:16].replace("T", " "), command, ending)

    return list(map(entry, runs))


class EntryList(ScrollingPane, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "choose", "open")]

    class Chosen(Message):
        def __init__(self, source: "EntryList", key: str) -> None:
            super().__init__()
            self.source = source
            self.key = key

    def __init__(self, title: str, entries: list[Entry], when_empty: str, id: str) -> None:
        super().__init__(id)
        self._title, self._entries, self._when_empty = title, entries, when_empty
        self.cursor = 0

    @property
    def shown(self) -> list[Entry]:
        keep = matcher(self.query_text)
        found = (entry for entry in self._entries if keep(f"{entry.name}\n{entry.text}"))
        return sorted(found, key=lambda entry: (entry.name != self.query_text, not keep(entry.name)))

    def move(self, lines: int) -> None:
        self.cursor += lines

    def action_choose(self) -> None:
        if shown := self.shown:
            self.post_message(self.Chosen(self, shown[clamp(self.cursor, 0, len(shown) - 1)].key))

    def on_click(self, event: events.Click) -> None:
        if 0 < event.y < self.size.height - 1 and self.top + event.y <= len(self.shown):
            self.cursor = self.top + event.y - 1
            self.action_choose()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.redraw()

    def draw(self, canvas: Canvas) -> None:
        shown, rows = self.shown, max(canvas.height - 2, 0)
        self.cursor = clamp(self.cursor, 0, max(len(shown) - 1, 0))
        self.top = clamp(self.top, self.cursor - rows + 1, self.cursor)
        self.keep_in_range(len(shown), rows)
        lit = self.has_focus or bool(self.query_text)
        x = max((len(entry.name) for entry in self._entries), default=0) + 5
        cut = ""
        for y, entry in enumerate(shown[self.top : self.top + rows], 1):
            current, room = lit and self.top + y - 1 == self.cursor, canvas.width - x - len(entry.remark[0]) - 2
            canvas.put(3, y, (entry.name, palette.STRONG if current else palette.ACCENT))
            canvas.put(
                x, y, (shorten(entry.text, room - bool(entry.remark[0])), palette.TEXT if current else palette.DIM)
            )
            canvas.put_right(canvas.width - 2, y, entry.remark)
            if current:
                canvas.cursor(y)
                cut = entry.text * (len(entry.text) >= room)
        if not shown:
            canvas.put(
                3, 1, ("Nothing matches. Esc clears the filter." if self._entries else self._when_empty, palette.DIM)
            )
        canvas.border(palette.ACCENT if lit else palette.BORDER)
        canvas.put(2, 0, (f" {self._title} ", palette.STRONG))
        if cut:
            canvas.put(1, canvas.height - 1, (f" {shorten(cut, canvas.width - 4)} ", palette.TEXT))
        canvas.scrollbar(1, rows, self.top, len(shown))
