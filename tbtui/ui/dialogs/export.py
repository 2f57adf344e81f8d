"""Asks for a name, and exports the run as it stood when the key was pressed."""

import os
import time
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from tbtui.errors import UsageError
from tbtui.record.reader import is_record
from tbtui.record.run import Run
from tbtui.report.exportable import FORMATS, Exportable
from tbtui.report.output import write_whole
from tbtui.report.plain import printable
from tbtui.report.verdict_files import Judged
from tbtui.rules.analysis import RuleChoice, choose_rules
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import Span
from tbtui.verdict.judge import Judge

_CHOICES = ", ".join(f"{suffix[1:]} {format_.purpose}".rstrip() for suffix, format_ in FORMATS.items())
_HINT = f"The suffix names the format: {_CHOICES}."


class Shown(Exportable):
    """A run on the screen. It is judged anew, since the screen's verdict may trail it."""

    is_run = True

    def __init__(self, run: Run, judge: Judge, rules: RuleChoice | None, picture: str, is_cut: bool) -> None:
        self.run, self._judge, self._picture, self.is_cut = run, judge, picture, is_cut
        self.wants_rules, self.choice = bool(rules), rules or choose_rules(None, None, for_run=True)

    @cached_property
    def runs(self) -> list[Run]:
        return self.run.phases

    @cached_property
    def judged(self) -> list[Judged]:
        return [Judged(run, self._judge.fresh().verdict(run)) for run in self.runs]

    def as_svg(self) -> str:
        return self._picture


class ExportDialog(ModalScreen[None]):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss", "close")]

    class Ended(Message):
        def __init__(self, path: Path, error: str | None) -> None:
            super().__init__()
            self.path, self.error = path, error

    def __init__(self, shown: Shown) -> None:
        super().__init__()
        self._shown = shown
        self._input = Input(f"tbtui-{time.strftime('%Y%m%d-%H%M%S')}.html", compact=True)
        self._status = Static(id="legend")
        # The existing file that the user has been asked about.
        self._asked: Path | None = None
        self._is_writing = False
        self._written: str | None = None

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as panel:
            panel.border_title, panel.border_subtitle = "Export", "Enter writes, Esc closes"
            yield from (self._input, self._status)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._asked = self._written = None
        self._say((_HINT, palette.DIM))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if event.value == self._written:
            self.dismiss()
        elif not self._is_writing:
            try:
                self._submit(Path(os.path.expanduser(event.value.strip())))  # noqa: PTH111
            except (UsageError, OSError, ValueError) as error:
                self._say((str(error), palette.BAD))

    def on_export_dialog_ended(self, message: Ended) -> None:
        self._is_writing, self._asked = False, None
        if message.error:
            self._say((message.error, palette.BAD))
        else:
            self._written = self._input.value
            self._say((f"Wrote {message.path.absolute()}. Enter or Esc closes.", palette.GOOD))

    def _submit(self, path: Path) -> None:
        self._shown.renderer(path)
        if path.is_file() and is_record(path):
            raise UsageError(f"{path} is the record of a run. Give another name.")
        if path.exists() and path != self._asked:
            self._asked = path
            self._say((f"{path} exists. Enter again replaces it.", palette.WARNING))
            return
        self._is_writing = True
        self._say((f"Writing {path}…", palette.DIM))
        self.app.run_worker(partial(self._write, path), thread=True)

    def _write(self, path: Path) -> None:
        try:
            write_whole(path, self._shown.renderer(path)())
        except UsageError as error:
            self.post_message(self.Ended(path, str(error)))
        else:
            self.post_message(self.Ended(path, None))

    def _say(self, span: Span) -> None:
        self._status.update(Text(printable(span[0]), span[1]))
