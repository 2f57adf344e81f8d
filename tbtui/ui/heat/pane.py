"""The base of the panes that show links by their heat."""

import numpy as np

from tbtui.record.links import Slots
from tbtui.record.totals import Floats
from tbtui.report.heat.heat_map import TROUBLED, Flags
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Span, shorten
from tbtui.ui.heat.calm import Calm
from tbtui.ui.links.pane import LinkPane
from tbtui.ui.shell import Shell
from tbtui.ui.state.frame import Frame


class HeatPane(LinkPane):
    def __init__(self, frame: Frame, id: str | None = None) -> None:
        super().__init__(frame, id)
        self.calm = Calm(self.flows_on)
        self._visited: list[int] = []

    @property
    def is_plain(self) -> bool:
        """Whether glyphs must tell the levels apart."""
        return isinstance(self.app, Shell) and self.app.look.is_plain

    def on_hide(self) -> None:
        self.calm = Calm(self.flows_on)

    def filter_note(self, passes: Flags) -> list[Span]:
        if not (query := self.selection.query):
            return []
        return [(f" /{shorten(query, 12)} ", palette.WARNING), (f"{passes.sum():,} of {len(passes):,} ", palette.TEXT)]

    def next_worst(self, gravity: Floats, links: Slots) -> int | None:
        """A position in both. Asked again, it goes through the failed and blamed links, however noise orders them."""
        if self._visited[-1:] != [self.link_in_hand()]:
            self._visited = []
        left = np.where(np.isin(links, self._visited) | (gravity < TROUBLED), -np.inf, gravity)
        if not np.isfinite(left).any():
            self._visited, left = [], gravity
        if not np.isfinite(left).any():
            return None
        self._visited.append(int(links[left.argmax()]))
        return int(left.argmax())
