"""The Rings tab: diagrams of a few rings or an overview of many, and in the room left, the links and the aggregate."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.message import Message

from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.drawing.pane import ROOMY_LINES
from tbtui.ui.links.table import LinkTable
from tbtui.ui.rings.diagrams import RingDiagrams
from tbtui.ui.rings.graph import AggregateGraph
from tbtui.ui.rings.grid import arrange
from tbtui.ui.rings.overview import OTHER_LINES, RingOverview
from tbtui.ui.state.frame import Frame

_LEAST_TABLE_LINES = 5
_LEAST_GRAPH_LINES = 6


class HopTable(LinkTable):
    """The diagrams follow its cursor."""

    def __init__(self, frame: Frame, on_move: Callable[[], None]) -> None:
        super().__init__(frame)
        self._on_move = on_move

    def draw(self, canvas: Canvas) -> None:
        before = self.link_in_hand()
        super().draw(canvas)
        if self.link_in_hand() != before:
            self._on_move()

    def select(self, link: int) -> None:
        super().select(link)
        self._on_move()

    def action_step(self, lines: int) -> None:
        super().action_step(lines)
        self._on_move()

    def _draw_count(self, canvas: Canvas) -> None:
        if self.only is None or self.selection.query:
            super()._draw_count(canvas)


class RingsTab(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "overview", "all rings", tooltip="back to all rings"),
        Binding("w", "worst", "worst", tooltip="to the worst hop; again: next"),
    ]

    class Arranged(Message):
        pass

    def __init__(self, frame: Frame, id: str) -> None:
        super().__init__(id=id)
        self._overview = RingOverview(frame)
        self._diagrams = RingDiagrams(frame, self._link_in_table, self._redraw)
        self._table = HopTable(frame, self._diagrams.redraw)
        self._graph = AggregateGraph(frame)
        # Until the height is shared out.
        self._overview.display = self._table.display = self._graph.display = False
        # The position of the ring that was opened from the overview.
        self._opened: int | None = None
        self._arranged_for: object = None

    def compose(self) -> ComposeResult:
        yield from (self._overview, self._diagrams, self._table, self._graph)

    def on_resize(self) -> None:
        self.share_height()

    def on_frame(self) -> None:
        # A link may have been selected on another tab, and a replay may have gone back to before the ring.
        frame = self._overview.frame
        if self._opened is not None:
            rings, link = frame.run.index.rings, self._overview.selection.selected(frame)
            if self._opened >= len(rings):
                self._opened = None
            elif link is not None and link not in rings[self._opened].hops:
                self._opened = next((n for n, ring in enumerate(rings) if link in ring.hops), None)
        self.share_height()

    def on_ring_overview_chosen(self, message: RingOverview.Chosen) -> None:
        self._open(message.ring)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Esc is left to the app, which clears the filter.
        return self._opened is not None if action == "overview" else bool(self._overview.frame.run.index.rings)

    def action_overview(self) -> None:
        self._open(None)

    def action_worst(self) -> None:
        (self._overview if self._overview.display else self._diagrams).go_to_worst()

    def share_height(self) -> None:
        run, (width, height) = self._diagrams.frame.run, self.size
        rings, state = run.index.rings, (self.size, self._diagrams.frame.catalogue, self._opened)
        if not width or self._arranged_for == (state, len(rings)):
            return
        self._arranged_for = (state, len(rings))
        grid = self._diagrams.grid = arrange(run, width, height - _LEAST_TABLE_LINES, self._opened)
        self._table.only = None if self._opened is None else rings[self._opened].hops
        is_overview = len(grid.rings) > 1 and grid.height > height
        top_lines = len(rings) + OTHER_LINES if is_overview else grid.height
        top_lines = top_lines if rings and top_lines <= height - _LEAST_TABLE_LINES else height
        rest, wanted = height - top_lines, len(self._table.only or run.index.links) + 2
        table_lines = 0 if is_overview else max(min(wanted, rest - _LEAST_GRAPH_LINES), 0)
        if not is_overview and (table_lines < min(wanted, 10) or not run.index.flows):
            table_lines = rest
        if is_overview and (rest < _LEAST_GRAPH_LINES or not run.index.flows):
            top_lines, rest = height, 0
        heights = (top_lines * is_overview, top_lines * (not is_overview), table_lines, rest - table_lines)
        had_focus = self.has_focus_within
        for pane, lines in zip((self._overview, self._diagrams, self._table, self._graph), heights, strict=True):
            pane.display = lines > 0
            pane.styles.height = lines
        self._table.holds_progress = self.screen.size.height < ROOMY_LINES
        self.post_message(self.Arranged())
        self._redraw()
        if had_focus:
            self.focus_first()

    @property
    def shows_progress(self) -> bool:
        return self.display and self._table.display and self._table.holds_progress

    def focus_first(self) -> None:
        """The arrow keys go to the table if there is one."""
        self.screen.set_focus(next(pane for pane in (self._overview, self._table, self._diagrams) if pane.display))

    def _open(self, ring: int | None) -> None:
        self._opened = ring
        self.share_height()
        self.refresh_bindings()

    def _link_in_table(self) -> int | None:
        return self._table.link_in_hand() if self._table.display else None

    def _redraw(self) -> None:
        for pane in (self._table, self._diagrams):
            if pane.display:
                pane.redraw()
