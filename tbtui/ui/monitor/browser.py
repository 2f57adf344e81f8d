"""The part of the app that finds its way: among tabs and pages, with one selection and one filter."""

from typing import ClassVar

import numpy as np
from textual.binding import Binding, BindingType
from textual.widgets import Input

from tbtui.report.operations.sheets import sheets_of
from tbtui.ui.bars.tabs import TabBar
from tbtui.ui.drawing.filtering import FilteredTab, filter_input, hint
from tbtui.ui.drawing.pane import SelectingPane
from tbtui.ui.shell import Shell
from tbtui.ui.state.frame import Frame
from tbtui.ui.state.selection import Selection, of_suspect
from tbtui.ui.suspects import SuspectsPage
from tbtui.ui.tabs import KEYS, TABS, TWINS, Tabs

_OF_LINKS = "link, host, suspect or size=1M; & joins"


class Browser(Shell):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("v", "suspects", "verdict", tooltip="the verdict's suspects", priority=True),
        Binding("O", "switch_load", "links/operations", tooltip="links or operations", priority=True),
        Binding("escape", "back", "go back, or clear the filter", show=False),
        *(
            Binding(key, f"open_tab('{tab}')", f"{tab.title()} tab", show=False, priority=True)
            for tab, key in KEYS.items()
        ),
    ]

    def __init__(self, frame: Frame, first_tab: str) -> None:
        super().__init__()
        self.frame = frame
        self.selection = Selection(lambda: self.tabs.hand(self.frame))
        self.tab_bar = TabBar(frame, list(TABS))
        self._shows_operations = False
        self.choose_tab(first_tab, frame)
        self._filter: Input | None = None

    def choose_tab(self, name: str, frame: Frame) -> None:
        """That one, or what stands for it in the frame's phase."""
        index = frame.recorded.phases[frame.phase].index
        if index.has_only_tasks != self._shows_operations and name in (*TWINS, *TWINS.values()):
            name = "rings"
        self._shows_operations = index.has_only_tasks
        self._name_tabs(name if name != "rings" or index.rings or index.has_only_tasks else "links")

    def _name_tabs(self, current: str) -> None:
        twins = TWINS if self._shows_operations else {twin: tab for tab, twin in TWINS.items()}
        self.tab_bar.tabs = [twins.get(tab, tab) for tab in TABS]
        self.tab_bar.current = twins.get(current, current)

    def build_tabs(self) -> Tabs:
        """For `compose`, since a tab may ask for its app."""
        self.tabs = Tabs(self.tab_bar.current, self.frame)
        return self.tabs

    def place_bars(self) -> None:
        """Another tab is in sight."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("suspects", "back") and len(self.screen_stack) > 1:
            return False
        index = self.frame.run.index
        if action == "switch_load" and not (index.links and (index.tasks or self._shows_operations)):
            return False
        return super().check_action("open_tab" if action in ("suspects", "switch_load") else action, parameters)

    async def action_open_tab(self, name: str) -> None:
        self._name_tabs(name)
        await self.tabs.open(self.tab_bar.current, self.frame)
        self.tab_bar.redraw()
        self._close_filter()
        self.place_bars()

    async def action_switch_load(self) -> None:
        self._shows_operations = not self._shows_operations
        await self.action_open_tab("rings" if self._shows_operations or self.frame.run.index.rings else "links")

    async def action_suspects(self) -> None:
        """Opens their page, or goes back from it."""
        await (self.action_back() if self.tabs.current == "suspects" else self.action_open_tab("suspects"))

    async def action_back(self) -> None:
        if len(self.tabs.trail) > 1:
            await self.action_open_tab(self.tabs.trail[-2])
        else:
            self.selection.set_query("")
            self._close_filter()

    async def action_filter(self) -> None:
        if isinstance(tab := self.tabs.in_sight, FilteredTab):
            tab.edit_filter()
            return
        if len(self.tabs.trail) > 1 or not tab.walk_children(SelectingPane, with_self=True):
            await self.action_open_tab("links")
        if not self._filter:
            self._filter = filter_input(_OF_LINKS)
            # Over the footer, so that nothing moves.
            self._filter.styles.dock = "bottom"
            await self.mount(self._filter)
        self._filter.placeholder = hint("device, host or suspect" if self._shows_operations else _OF_LINKS)
        self._filter.value, self._filter.display = self.selection.query, True
        self.screen.set_focus(self._filter)

    def on_input_changed(self, message: Input.Changed) -> None:
        if message.input is self._filter and self._filter.display:
            self.selection.set_query(self._filter.value)

    def on_input_submitted(self, message: Input.Submitted) -> None:
        if message.input is self._filter:
            self._close_filter()

    async def on_tab_bar_chosen(self, message: TabBar.Chosen) -> None:
        await self.action_open_tab(message.tab)

    async def on_link_pane_opened(self) -> None:
        await self.action_open_tab("detail")

    async def on_suspects_page_chosen(self, message: SuspectsPage.Chosen) -> None:
        self.selection.set_query(f"suspect={message.suspect.name}")
        sheets = sheets_of(self.frame.run.index)
        blamed = [at for at, sheet in enumerate(sheets) if np.isin(sheet.slots, message.suspect.slots).any()]
        self._shows_operations = bool(blamed) and not of_suspect(self.frame, message.suspect.name).any()
        self.selection.operation = min(blamed, default=0), None, None
        await self.action_open_tab("links")

    def _close_filter(self) -> None:
        if self._filter and self._filter.display:
            self.tabs.in_sight.focus_first()
            self._filter.display = False
