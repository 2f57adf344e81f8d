"""The Log tab: how the run was set up, and what has happened since."""

import shlex
import textwrap
from collections.abc import Iterator

from rich.style import Style

from tbtui.record.events import Header
from tbtui.record.run import Run
from tbtui.report import verdict_words, words
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.drawing.pane import RunPane, ScrollingPane
from tbtui.ui.state.frame import Frame
from tbtui.units import format_clock

_TEXT_COLUMN = 20

Entry = tuple[float, str, str, Style]
Line = tuple[str, str, Style]


def _set_up(header: Header) -> Iterator[Entry]:
    if not header.imported:
        yield 0, "command", shlex.join(header.command), palette.STRONG
        yield 0, "started", f"{header.started}, {header.backend} back end", palette.TEXT
    yield 0, "versions", ", ".join(f"{name} {version}" for name, version in header.versions.items()), palette.TEXT
    yield 0, "options", " ".join(f"{setting.name}={setting.value}" for setting in header.settings), palette.TEXT
    for rank in header.ranks:
        devices = ", ".join(f"{device.name} {device.pci or ''}".strip() for device in rank.devices)
        models = words.models(rank.devices)
        yield 0, f"rank {rank.rank}", f"{', '.join(filter(None, (rank.host, models)))}: {devices}", palette.TEXT
    if header.duration:
        yield 0, "limit", f"The run ends by itself at {format_clock(header.duration)}.", palette.TEXT


def _happenings(frame: Frame) -> Iterator[Entry]:
    run, header = frame.run, frame.run.header
    # Those of a log are among its cautions and problems.
    notices = () if header.imported else run.notices
    noticed = {notice.text for notice in notices}
    for caution in (*verdict_words.ring_misfit(frame.verdict), *frame.cautions):
        if caution not in noticed:
            yield 0, "caution", caution, palette.WARNING
    for notice in notices:
        yield notice.t, notice.level, notice.text, palette.WARNING if notice.level == "warning" else palette.DIM
    for start, end in run.pauses:
        yield start, "pause", f"The load rested for {end - start:,.1f} s.", palette.TEXT
    for number, phase in enumerate(run.earlier, 1):
        yield phase.began, f"phase {number}", f"{words.task(phase.header)}: {words.outcome(phase)}", palette.DIM
    for problem in words.all_problems(run):
        yield run.t, "error", problem, palette.BAD
    if run.end:
        yield run.end.t, "end", words.outcome(run), _ending_style(run)


def _ending_style(run: Run) -> Style:
    if (run.header.imported or words.is_unvalidated(run.header)) and not words.problems(run):
        return palette.WARNING
    return palette.GOOD if run.validation == "passed" else palette.BAD


def _wrapped(entries: Iterator[Entry], room: int, header: Header) -> list[Line]:
    return [
        (f"{format_clock(t) * (not header.imported):>7}  {kind[:9]}" if number == 0 else "", line, style)
        for t, kind, text, style in entries
        for number, line in enumerate(textwrap.wrap(text, room) if len(text) > room else [text])
    ]


class LogTab(RunPane, ScrollingPane, can_focus=True):
    _follows = True
    # The lines of a header at a width: there is one for each rank.
    _opening: tuple[Header, int, list[Line]] | None = None

    def move(self, lines: int) -> None:
        super().move(lines)
        self._follows = False

    def draw(self, canvas: Canvas) -> None:
        room, rows = max(canvas.width - _TEXT_COLUMN - 2, 10), max(canvas.height - 2, 0)
        header = self.frame.run.header
        if not self._opening or self._opening[0] is not header or self._opening[1] != room:
            self._opening = header, room, _wrapped(_set_up(header), room, header)
        lines = self._opening[2] + _wrapped(_happenings(self.frame), room, header)
        self._follows = self._follows or self.top >= len(lines) - rows
        if self._follows:
            self.top = len(lines)
        self.keep_in_range(len(lines), rows)
        for y, (lead, line, style) in enumerate(lines[self.top : self.top + rows], 1):
            canvas.put(1, y, (lead, palette.DIM))
            canvas.put(_TEXT_COLUMN, y, (line, style))
        canvas.border()
        canvas.put(2, 0, (" Log ", palette.STRONG))
        canvas.scrollbar(1, rows, self.top, len(lines))
