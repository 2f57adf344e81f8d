"""The picker's form and list, for the next phase of a live run."""

import shlex
from collections.abc import Callable
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.message import Message
from textual.screen import ModalScreen
from textual.widgets import ContentSwitcher, Input, Static

from tbtui.plan.steering import Answer, Wish
from tbtui.report.plain import printable
from tbtui.ui.bars.keys import KeyBar
from tbtui.ui.dialogs.steer_draft import SteerDraft, can_follow
from tbtui.ui.drawing import palette
from tbtui.ui.picker.choosing import EntryList, preset_entries
from tbtui.ui.picker.form import Form


class SteerDialog(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "apply", "start the new phase", priority=True),
        Binding("ctrl+p", "presets", "another preset", priority=True),
        Binding("escape", "back", "back", priority=True),
    ]

    class Answered(Message):
        def __init__(self, refusal: str | None) -> None:
            super().__init__()
            self.refusal = refusal

    def __init__(self, wish: Wish, change: Callable[[Wish, Answer], None], at_once: bool = False) -> None:
        """`at_once` asks for the wish as it stands."""
        super().__init__()
        self._draft = SteerDraft.of(wish)
        self._change, self._at_once = change, at_once
        self._form = Form(self._drafted)
        self._presets = EntryList("Presets", [e for e in preset_entries() if can_follow(e.key)], "", id="presets")
        self._status = Static(id="status")
        self._pages = ContentSwitcher(Container(self._form, self._form.input, id="form"), self._presets, initial="form")
        self._is_waiting = False

    def compose(self) -> ComposeResult:
        yield Container(self._pages, self._status, id="steering")
        yield KeyBar()

    def on_mount(self) -> None:
        self._open_form()
        if self._at_once:
            self.action_apply()

    def on_key(self, event: events.Key) -> None:
        """A letter in the list goes to the next preset that begins with it."""
        names = [entry.name for entry in self._presets.shown]
        found = [at for at, name in enumerate(names) if event.is_printable and name.startswith(event.character or "")]
        if found and self._pages.current == "presets":
            self._presets.action_step(
                next((at for at in found if at > self._presets.cursor), found[0]) - self._presets.cursor
            )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("apply", "presets") or self._pages.current == "form"

    def action_presets(self) -> None:
        self._form.commit()
        self._pages.current = "presets"
        self.set_focus(self._presets)

    def action_back(self) -> None:
        if self._pages.current == "presets":
            self._open_form()
        else:
            self.dismiss()

    def action_apply(self) -> None:
        self._form.commit()
        if self._is_waiting:
            return
        if self._draft.errors:
            self._form.go_to(next(iter(self._draft.errors)))
            return
        self._is_waiting = True
        self._say("Waiting for the ranks, which first check their data…", palette.WARNING)
        self._change(self._draft.wish, lambda refusal: self.post_message(self.Answered(refusal)))

    def on_steer_dialog_answered(self, message: Answered) -> None:
        self._is_waiting = False
        if message.refusal:
            self._say(f"✗ Not changed. {message.refusal}", palette.BAD)
        elif self.is_current:
            self.dismiss()

    def on_entry_list_chosen(self, message: EntryList.Chosen) -> None:
        if message.key != self._draft.what:
            self._draft = SteerDraft(message.key)
        self._open_form()

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._form.commit()

    def _open_form(self) -> None:
        self._pages.current = "form"
        self._form.open(self._draft)
        self.set_focus(self._form.input)
        self._drafted()

    def _drafted(self) -> None:
        if not self._is_waiting:
            self._say(f"Next, on the same ranks: {shlex.join(self._draft.words[1:])}", palette.STRONG)

    def _say(self, text: str, style: Style) -> None:
        self._status.update(Text(printable(text), style))
