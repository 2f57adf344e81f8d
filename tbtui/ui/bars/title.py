"""The first line: what runs, on what, and in which state."""

from rich.style import Style

from tbtui.report import words
from tbtui.report.operations.sheets import sheets_of
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import LOGO, Canvas, Span, length, shorten
from tbtui.ui.drawing.pane import RunPane
from tbtui.ui.state.frame import Frame
from tbtui.units import format_clock

_STATES: dict[str, Span] = {
    "LIVE": ("● LIVE", palette.GOOD),
    "FOLLOWING": ("● FOLLOWING", palette.GOOD),
    "REPLAY": ("▶ REPLAY", palette.ACCENT),
    "DONE": ("■ DONE", palette.TEXT),
    "STOPPED": ("■ STOPPED", palette.TEXT),
    "MISMATCH": ("✗ WRONG DATA", palette.BAD),
    "BROKEN": ("✗ BROKE OFF", palette.BAD),
}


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
