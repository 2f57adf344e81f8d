"""The part of the app that steers a live run, and that starts afresh with each phase."""

from typing import ClassVar, Protocol

from textual.binding import Binding, BindingType

from tbtui.plan.steering import Answer, Wish
from tbtui.report import follow_up
from tbtui.ui.dialogs.follow_up import FollowUpDialog
from tbtui.ui.monitor.browser import Browser
from tbtui.ui.state.frame import Frame
from tbtui.ui.suspects import SuspectsPage


class Helm(Protocol):
    # What runs now.
    wish: Wish

    @property
    def is_live(self) -> bool: ...

    def toggle_pause(self) -> None: ...

    def change(self, wish: Wish, answer: Answer) -> None: ...


class Steering(Browser):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("s", "steer", "steer", tooltip="change the load, or start another preset"),
        Binding("P", "pause_load", "pause or resume the load", show=False),
    ]

    helm: Helm | None = None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("steer", "pause_load"):
            return bool(self.helm and self.helm.is_live) and len(self.screen_stack) == 1
        return super().check_action(action, parameters)

    def action_pause_load(self) -> None:
        assert self.helm
        self.helm.toggle_pause()

    def action_steer(self) -> None:
        self._ask(None)

    def on_suspects_page_follow_up(self, message: SuspectsPage.FollowUp) -> None:
        run = self.frame.run

        def start(confirmed: bool | None) -> None:
            if confirmed:
                self._ask(follow_up.wish(run, message.suspect))

        is_live = bool(self.helm and self.helm.is_live)
        self.push_screen(FollowUpDialog(follow_up.command(run, message.suspect), is_live), start)

    def show_phase(self, frame: Frame) -> None:
        """Its links are others, so no tab keeps anything of the phase before but the filter."""
        self.selection.link, self.selection.marked = None, []
        self.selection.operation, old = (0, None, None), self.tabs
        self.choose_tab(old.trail[0], frame)
        old.display = False
        self.screen_stack[0].mount(self.build_tabs(), after=old)
        old.remove()
        self.tabs.call_after_refresh(self._open_new_tab)

    async def _open_new_tab(self) -> None:
        await self.action_open_tab(self.tab_bar.current)

    def _ask(self, wish: Wish | None) -> None:
        # Imported only now, for the sake of the first frame.
        from tbtui.ui.dialogs.steer import SteerDialog

        assert self.helm
        self.push_screen(SteerDialog(wish or self.helm.wish, self.helm.change, at_once=wish is not None))
