"""What every tbtui app has: its theme, and the keys that quit, filter and help."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.widgets import Input

from tbtui.errors import Status, UsageError
from tbtui.ui.dialogs.help import HelpScreen
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.look import Look, choose_theme, chosen_theme, filters_for


class Shell(App[Status | UsageError]):
    TITLE = "tbtui"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    # Keys that move the focus have priority, so that those typed right behind them find it moved.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "quit", "quit", tooltip="stop the run and quit"),
        Binding("ctrl+c", "interrupt", "the same, status 130", show=False, priority=True),
        Binding("slash", "filter", "filter", tooltip="filter; ! negates", priority=True),
        Binding("question_mark,f1", "help", "help"),
        Binding("t", "switch_theme", "light or dark", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        for theme in palette.THEMES.values():
            self.register_theme(theme)
        self.theme = chosen_theme()
        self.look = Look.of_picture()

    def on_compose(self) -> None:
        """Only now is there a driver, which says whether there is a terminal."""
        if not self.is_headless:
            self.look = Look.of_terminal(self.console.color_system)
        if self.look.colours <= 16:
            # The terminal's own colours are used, and stand in for those of the dark theme.
            self.add_class("few-colours", update=False)
            self.theme = "dark"

    def get_line_filters(self) -> Sequence[LineFilter]:
        return filters_for(self.look, self.theme)

    def get_key_display(self, binding: Binding) -> str:
        return "enter" if self.look.ascii and binding.key == "enter" else super().get_key_display(binding)

    def action_switch_theme(self) -> None:
        if self.look.colours > 16:
            self.theme = choose_theme("light" if self.theme == "dark" else "dark")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        typing = isinstance(self.focused, Input) or len(self.screen_stack) > 1
        return not (typing and action in ("filter", "open_tab"))

    async def action_quit(self) -> None:
        self.exit(Status.DONE)

    def action_interrupt(self) -> None:
        self.exit(Status.INTERRUPTED)

    def action_help(self) -> None:
        """The app's keys, and those of the tab in sight."""
        owners = self.focused.ancestors_with_self[::-1] if self.focused else [self]
        classes = [cls for owner in owners for cls in type(owner).__mro__[::-1] if cls.__module__.startswith("tbtui")]
        self.push_screen(HelpScreen(binding for cls in classes for binding in vars(cls).get("BINDINGS", [])))
