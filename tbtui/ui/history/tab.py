"""The History tab: the chosen links as lines over time, or over what a sweep varies."""

from string import ascii_uppercase
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, clamp

from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas, length, shorten
from tbtui.ui.history import legend as history_legend
from tbtui.ui.history import over_sweep as history_sweep
from tbtui.ui.history.choice import WorstLinks
from tbtui.ui.history.over_time import Line
from tbtui.ui.history.pane import ChartPane
from tbtui.ui.links import words as link_words
from tbtui.ui.state.frame import Frame

_STYLES = [palette.GOOD, palette.WARNING, *palette.RANK_LINES[:2], palette.FAIR, palette.RANK_LINES[3]]
_LEAST_WINDOW_SECONDS = 2
_LEAST_PLOT_LINES = 5


class HistoryTab(ChartPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x", "next_axis", "axis", tooltip="over time, or what is swept"),
        Binding("c", "clear", "clear marks and selection", show=False),
        Binding("z", "zoom(0.5)", "zoom", tooltip="zoom in on the time"),
        Binding("Z", "zoom(2)", "zoom out", show=False),
        Binding("left", "pan(-0.5)", "earlier", show=False),
        Binding("right", "pan(0.5)", "later", show=False),
    ]

    def __init__(self, frame: Frame, id: str) -> None:
        super().__init__(frame, id)
        self._worst = WorstLinks()
        self._worst_for: object = None
        self._links: list[int] = []
        # Those in the legend, by line of the screen.
        self._listed: dict[int, int] = {}
        self._axis = 0
        # Of a zoomed axis of time. Without an end it keeps up with the run.
        self._seconds: float | None = None
        self._end: float | None = None

    @property
    def over(self) -> str | None:
        """The facet along the axis, or None for the time."""
        axes = [*history_sweep.swept(self.frame.catalogue), None]
        return axes[self._axis % len(axes)]

    def link_in_hand(self) -> int | None:
        return self.selection.link if self.selection.link in self._links else next(iter(self._links), None)

    def link_at(self, x: int, y: int) -> int | None:
        return self._listed.get(y)

    def move(self, lines: int) -> None:
        if (link := self.link_in_hand()) is not None:
            self.selection.link = self._links[clamp(self._links.index(link) + lines, 0, len(self._links) - 1)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "next_axis":
            return bool(history_sweep.swept(self.frame.catalogue))
        return action not in ("zoom", "pan") or self.over is None

    def on_hide(self) -> None:
        self._worst_for = None

    def action_next_axis(self) -> None:
        self._axis += 1
        self.refresh_bindings()
        self.redraw()

    def action_clear(self) -> None:
        self.selection.link, self.selection.marked = None, []
        self.redraw()

    def action_zoom(self, factor: float) -> None:
        whole = self.frame.run.t - self.frame.run.began
        seconds = max((self._seconds or whole) * factor, _LEAST_WINDOW_SECONDS)
        self._seconds, self._end = (seconds, self._end) if seconds < whole else (None, None)
        self.redraw()

    def action_pan(self, share: float) -> None:
        if self._seconds:
            end = max((self._end or self.frame.run.t) + share * self._seconds, self.frame.run.began + self._seconds)
            self._end = end if end < self.frame.run.t else None
            self.redraw()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.prevent_default()
        self.action_zoom(0.5)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.prevent_default()
        self.action_zoom(2)

    def draw(self, canvas: Canvas) -> None:
        frame, over = self.chart.frame, self.over
        what, in_hand, self._listed = self._choose(frame, over), self.link_in_hand(), {}
        canvas.border()
        x = canvas.put(2, 0, (" History ", palette.STRONG))
        if in_hand is None:
            canvas.centre((self.why_empty, palette.DIM))
            return
        unit = frame.direct.unit(in_hand)
        canvas.put(x, 0, (f"{unit} over {over or 'time'}{' (log)' * (over == 'size')} ", palette.TEXT))
        canvas.put_right(canvas.width - 2, 0, (f" {what} " * (canvas.width > 40 + len(what)), palette.DIM))
        lines = [
            Line(link, side, flow, letter if side is frame.direct else letter.lower(), style)
            for link, letter, style in zip(self._links, ascii_uppercase, _STYLES, strict=False)
            for side, flow in link_words.sides(frame, link)
        ]
        listed = self._links if canvas.height - 2 - len(self._links) >= _LEAST_PLOT_LINES else [in_hand]
        self._listed = dict(enumerate(listed, canvas.height - 1 - len(listed)))
        area = Region(1, 1, canvas.width - 3, canvas.height - 2 - len(listed))
        drawn = sorted((one for one in lines if one.side.unit(one.link) == unit), key=lambda one: one.link == in_hand)
        if area.height > 2 and over and drawn:
            history_sweep.draw(canvas, area, frame, drawn, over)
        elif area.height > 2:
            self.chart.draw(canvas, area, drawn, self._window(frame))
        history_legend.draw(canvas, frame, self._listed, lines, in_hand, self.selection.marked)
        signs = history_legend.signs(frame, drawn, over)
        canvas.put(2, canvas.height - 1, *(signs if length(signs) + 4 <= canvas.width else []))

    def _window(self, frame: Frame) -> tuple[float, float] | None:
        if not self._seconds:
            return None
        # It moves on in steps, so that the picture stands still between them.
        step = self._seconds / 4
        latest = -(-frame.run.t // step) * step if frame.moving else frame.run.t
        end = max(min(self._end or latest, latest), frame.run.began + self._seconds)
        return end - self._seconds, end

    def _choose(self, frame: Frame, over: str | None) -> str:
        """Returns what they are."""
        selection, passes = self.selection, self.selection.passes(frame)
        if self._worst_for != (frame, selection.query, over):
            self._worst_for = frame, selection.query, over
            self._worst.follow(frame, selection.passing(frame), over)
        wanted = [link for link in (*selection.marked, selection.link) if link is not None and link < len(passes)]
        chosen = [link for link in dict.fromkeys(wanted) if passes[link]]
        filtered = f" /{shorten(selection.query, 16)}" * bool(selection.query)
        if set(chosen) & set(selection.marked) or set(chosen) - set(self._worst.links):
            self._links = chosen
            return f"chosen links{filtered}"
        self._links = self._worst.links
        return self._worst.title + filtered
