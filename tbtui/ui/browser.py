"""The part of the app that finds its way: among tabs and pages, with one selection and one filter."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input

from tbtui.ui.bars import TabBar
from tbtui.ui.filtering import FilteredTab, filter_input
from tbtui.ui.frame import Frame
from tbtui.ui.link_pane import LinkPane
from tbtui.ui.selection import Selection
from tbtui.ui.shell import Shell
from tbtui.ui.suspects import SuspectsPage
from tbtui.ui.tabs import KEYS, TABS, Tabs


class Browser(Shell):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("v", "suspects", "verdict", tooltip="the verdict's suspects", priority=True),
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
        self.tab_bar.current = first_tab
        self._filter: Input | None = None

    def build_tabs(self) -> Tabs:
        """For `compose`, since a tab may ask for its app."""
        self.tabs = Tabs(self.tab_bar.current, self.frame)
        return self.tabs

    def place_bars(self) -> None:
        """Another tab is in sight."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("suspects", "back") and len(self.screen_stack) > 1:
            return False
        return super().check_action("open_tab" if action == "suspects" else action, parameters)

    async def action_open_tab(self, name: str) -> None:
        await self.tabs.open(name, self.frame)
        self.tab_bar.current = name
        self.tab_bar.redraw()
        self._close_filter()
        self.place_bars()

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
        if len(self.tabs.trail) > 1 or not (tab.id == "hosts" or tab.walk_children(LinkPane, with_self=True)):
            await self.action_open_tab("links")
        if not self._filter:
            self._filter = filter_input("link, host, suspect or size=1M; & joins")
            # Over the footer, so that nothing moves.
            self._filter.styles.dock = "bottom"
            await self.mount(self._filter)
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
        await self.action_open_tab("links")

    def _close_filter(self) -> None:
        if self._filter and self._filter.display:
            self.tabs.in_sight.focus_first()
            self._filter.display = False
