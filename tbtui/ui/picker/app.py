"""The picker's app. It starts nothing: it ends with the words of a command, for its caller to run."""

import threading
from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.message import Message
from textual.widgets import ContentSwitcher, Input

from tbtui import __version__
from tbtui.errors import Status
from tbtui.record.recent import Recent
from tbtui.ui.bars.keys import KeyBar
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import LOGO, Canvas, shorten
from tbtui.ui.drawing.filtering import FilteredTab
from tbtui.ui.drawing.pane import Pane
from tbtui.ui.picker.choosing import EntryList, preset_entries, run_entries
from tbtui.ui.picker.draft import Draft, Field
from tbtui.ui.picker.form import Form
from tbtui.ui.picker.plan_pane import CommandBar, PlanPane, Preview
from tbtui.ui.shell import Shell

_MOST_NARROW_RUNS = 4


class PickerTitle(Pane):
    draft: Draft | None = None

    def draw(self, canvas: Canvas) -> None:
        draft = self.draft
        name, about = (draft.what, draft.description) if draft else (__version__, "Choose what to run, or to replay")
        x = canvas.put(0, 0, LOGO, (f" {name}  ", palette.STRONG))
        canvas.put(x, 0, (shorten(about, max(canvas.width - x, 1)), palette.TEXT))


class Picker(Shell):
    CSS_PATH = "../app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (150, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab,shift+tab", "other_list", "presets / runs", priority=True),
        Binding("escape", "leave_form", "back"),
        Binding("ctrl+r", "run", "run"),
    ]

    class Planned(Message):
        def __init__(self, words: list[str], preview: Preview) -> None:
            super().__init__()
            self.words = words
            self.preview = preview

    def __init__(self, flags: list[Field], preview: Callable[[list[str]], Preview], runs: list[Recent]) -> None:
        super().__init__()
        # After `tbtui`, once the user has chosen.
        self.words: list[str] | None = None
        self._flags, self._preview = flags, preview
        self._title, self._plan, self._command = PickerTitle(), PlanPane(), CommandBar()
        self._presets = EntryList("Presets", preset_entries(), "", id="presets")
        self._filtered = FilteredTab(self._presets, "name or description", id="filtered")
        self._runs = EntryList("Recent runs", run_entries(runs), "None yet. Every run is recorded.", id="runs")
        self._runs.styles.min_height = min(max(len(runs), 1), _MOST_NARROW_RUNS) + 2
        self._form = Form(self._drafted)
        self._is_planning = False

    def compose(self) -> ComposeResult:
        yield self._title
        with ContentSwitcher(initial="choosing"):
            yield Container(self._filtered, self._runs, id="choosing")
            editing = Container(Container(self._form, self._form.input, id="form"), self._plan, id="editing")
            yield Container(editing, self._command, id="drafting")
        yield KeyBar()

    def on_mount(self) -> None:
        self._filtered.focus_first()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("run", "leave_form"):
            return self._title.draft is not None
        if action in ("filter", "other_list") and self._title.draft:
            return False
        return action != "help" and super().check_action(action, parameters)

    def action_filter(self) -> None:
        self._filtered.edit_filter()

    def action_other_list(self) -> None:
        self.screen.set_focus(self._presets if self.focused is self._runs else self._runs)

    def action_leave_form(self) -> None:
        self._turn_to(None)
        self._filtered.focus_first()

    def action_run(self) -> None:
        self._form.commit()
        draft = self._form.draft
        assert draft
        if draft.errors:
            self._form.go_to(next(iter(draft.errors)))
        elif self._command.can_run:
            self._leave_with(draft.words)

    def on_command_bar_pressed(self) -> None:
        self.action_run()

    def on_entry_list_chosen(self, message: EntryList.Chosen) -> None:
        if message.source is self._runs:
            self._leave_with(["--replay", message.key])
            return
        draft = self._form.draft
        if not draft or draft.what != message.key:
            # Where to run stays as it was.
            draft = Draft(message.key, self._flags, {f.name: draft.text(f.name) for f in self._flags} if draft else {})
            self._plan.preview = Preview()
        self._turn_to(draft)
        self._form.open(draft)
        self.screen.set_focus(self._form.input)
        self._drafted()

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input is self._form.input:
            self._form.commit()

    def on_picker_planned(self, message: Planned) -> None:
        self._is_planning, draft = False, self._form.draft
        if draft and not draft.errors and draft.words == message.words:
            self._show_plan(message.preview, is_stale=False)
        else:
            self._drafted()

    def _turn_to(self, draft: Draft | None) -> None:
        self._title.draft = draft
        self._title.redraw()
        self.query_one(ContentSwitcher).current = "drafting" if draft else "choosing"

    def _leave_with(self, words: list[str]) -> None:
        self.words = words
        self.exit(Status.DONE)

    def _drafted(self) -> None:
        draft = self._form.draft
        assert draft
        self._command.command = draft.command_line
        if draft.errors:
            self._show_plan(Preview(refusal=f"There is no plan without a valid {', '.join(draft.errors)}."), False)
            return
        self._show_plan(self._plan.preview, is_stale=True)
        if not self._is_planning:
            self._is_planning, words = True, draft.words
            # Not a worker, which the app would wait for as it quits.
            threading.Thread(
                target=lambda: self.post_message(self.Planned(words, self._preview(words))), daemon=True
            ).start()

    def _show_plan(self, preview: Preview, is_stale: bool) -> None:
        self._plan.preview, self._plan.is_stale = preview, is_stale
        # The real hardware may suit a plan that the assumed one does not.
        self._command.can_run = is_stale or bool(preview.assumed)
        self._plan.redraw()
        self._command.redraw()
