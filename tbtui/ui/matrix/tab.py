"""The Matrix tab: a heat map of source by destination."""

from typing import ClassVar

import numpy as np
from textual import events
from textual.binding import Binding, BindingType

from tbtui.report.heat.heat_map import Cells
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Canvas
from tbtui.ui.heat.pane import HeatPane
from tbtui.ui.matrix.atlas import Atlas
from tbtui.ui.matrix.picture import Picture
from tbtui.ui.matrix.view import View
from tbtui.ui.state.frame import Frame

_FAR = 1_000_000


class MatrixTab(HeatPane):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "step(-1, 0)", "up", show=False),
        Binding("down,j", "step(1, 0)", "down", show=False),
        Binding("left", "step(0, -1)", "left", show=False),
        Binding("right", "step(0, 1)", "right", show=False),
        Binding("pageup", "page(-1)", "page up", show=False),
        Binding("pagedown", "page(1)", "page down", show=False),
        Binding("home", f"step(0, -{_FAR})", "to the first column", show=False),
        Binding("end", f"step(0, {_FAR})", "to the last column", show=False),
        Binding("z", "zoom(1)", "zoom", tooltip="zoom in"),
        Binding("Z", "zoom(-1)", "zoom out", show=False),
        Binding("escape", "whole", "zoom out to the whole", show=False),
        Binding("w", "worst", "worst", tooltip="to the worst link; again: next"),
        Binding("greater_than_sign", "layer(1)", "layer", tooltip="the next layer"),
        Binding("less_than_sign", "layer(-1)", "the previous layer", show=False),
        Binding("a", "scale", "scale", tooltip="colour by GB/s, or by peers"),
    ]

    def __init__(self, frame: Frame, id: str) -> None:
        super().__init__(frame, id)
        self._atlas = Atlas()
        self._view: View | None = None
        self._shown: tuple[Picture, Cells] | None = None
        self._absolute = False
        # Until the user takes it, the cursor goes to the worst link.
        self._is_steered = False
        # The link under the cursor, and the selection as this tab last knew it.
        self._link: int | None = None
        self._selected: int | None = None

    def link_in_hand(self) -> int | None:
        return self._link

    def draw(self, canvas: Canvas) -> None:
        if not (view := self._follow()):
            self._shown = self._link = None
            canvas.border()
            canvas.centre((self.why_empty, palette.DIM))
            return
        view.fit(canvas.width, canvas.height, has_halves=not self.is_plain)
        picture = Picture(self.frame, view, self.selection.passes(self.frame), self._absolute)
        found = self._atlas.find(self._link, view.layer) if self._link is not None else None
        transfer = found[1] if found and found[0] is view.layer else None
        if not self._is_steered:
            transfer = picture.worst_of(np.arange(len(view.layer.links)), transfer)
            view.point_at(transfer or 0)
        view.scroll()
        transfer = picture.worst_of(picture.under_cursor(), transfer)
        self._link = None if transfer is None else int(view.layer.links[transfer])
        if transfer is not None:
            view.point_at(transfer)
        canvas.put(2, canvas.height - 2, *picture.about_cursor(transfer, canvas.width - 4))
        self._shown = picture, picture.draw(canvas, self.calm, self.is_plain, self.filter_note(picture.passes))
        picture.draw_title(canvas, self._atlas.layers)

    def on_hide(self) -> None:
        self._shown = None

    def _follow(self) -> View | None:
        """Catches up with the run, and with a link that was selected on another tab."""
        atlas = self._atlas
        atlas.follow(self.frame)
        if not atlas.layers:
            return None
        view = self._view = self._view or View(atlas.first(self.frame))
        layer = (self._is_steered and atlas.like(view.layer)) or atlas.first(self.frame)
        if layer is not view.layer:
            view.change_layer(layer)
        selected = self.selection.selected(self.frame)
        if selected is not None and selected != self._selected and (found := atlas.find(selected, layer)):
            view.change_layer(found[0])
            view.point_at(found[1])
            self._link, self._is_steered = selected, True
        self._selected = selected
        return view

    def _steer(self) -> None:
        """After the user has moved the cursor."""
        self._is_steered = True
        self.redraw()
        if self._link is not None:
            self.selection.link = self._selected = self._link

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Esc is left to the app, which clears the filter.
        return action != "whole" or bool(self._view and self._view.depth)

    def action_step(self, rows: int, columns: int) -> None:
        if self._shown and (view := self._view):
            view.go_to(view.cell[0] + rows, view.cell[1] + columns)
            self._steer()

    def action_page(self, pages: int) -> None:
        self.action_step(pages * len(self._view.rows if self._view else ()), 0)

    def action_zoom(self, steps: int) -> None:
        if self._shown and self._view:
            self._view.zoom_to(self._view.depth + steps)
            self._steer()

    def action_whole(self) -> None:
        self.action_zoom(-_FAR)

    def action_open_link(self) -> None:
        if self._shown and self._view and self._view.zoom.axis.fold:
            self.action_zoom(_FAR)
        else:
            super().action_open_link()

    def action_worst(self) -> None:
        if self._shown:
            picture, _ = self._shown
            if (transfer := self.next_worst(picture.gravity, picture.layer.links)) is not None:
                # A folded cell would show only its worst.
                if picture.view.zoom.axis.fold:
                    picture.view.zoom_to(_FAR)
                picture.view.point_at(transfer)
                self._link = int(picture.layer.links[transfer])
                self._steer()

    def action_layer(self, step: int) -> None:
        if self._shown and self._view:
            layers = self._atlas.layers
            self._view.change_layer(layers[(layers.index(self._view.layer) + step) % len(layers)])
            self._steer()

    def action_scale(self) -> None:
        self._absolute = not self._absolute
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if self._shown and (view := self._view) and (under := view.cells_at(event.x, event.y)):
            cells = self._shown[1]
            row, column = max(under, key=lambda cell: (cells.blamed[cell], cells.shades[cell]))
            view.go_to(view.rows[row], view.columns[column])
            self._steer()
            if event.chain > 1:
                self.action_open_link()

    def on_mouse_scroll_down(self) -> None:
        self.action_zoom(-1)

    def on_mouse_scroll_up(self) -> None:
        self.action_zoom(1)
