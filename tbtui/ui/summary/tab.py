"""The Summary tab: runs the rules off the screen's thread, whenever the data or a file changes."""

import contextlib
import os
import shlex
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

from textual.app import SuspendNotSupported
from textual.binding import Binding, BindingType
from textual.message import Message

from tbtui.errors import UsageError
from tbtui.report.plain import printable
from tbtui.rules import rulefile
from tbtui.rules.analysis import Analysis, RuleChoice, analyse
from tbtui.rules.results import Results
from tbtui.ui.dialogs.rules import RulePicker
from tbtui.ui.drawing.filtering import FilteredTab
from tbtui.ui.summary.table import SummaryTable
from tbtui.ui.threads import on_a_thread

_POLL_SECONDS = 0.05
# New data reruns the rules at most this often, and for at most a hundredth of a core.
_DATA_SECONDS = 1.0
_REST_FACTOR = 100


class Data(NamedTuple):
    """Results that can be read on another thread. The version changes whenever they do."""

    version: object
    read: Callable[[], Results]
    # Whether they gain metrics without end. Then they are let go while the tab is hidden.
    is_growing: bool = False


def file_version(path: Path | None) -> object:
    try:
        found = path and path.stat()
    except OSError:
        return None
    return found and (path, found.st_ino, found.st_mtime_ns, found.st_size)


class SummaryTab(FilteredTab):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open_row", "details", tooltip="values by node, or reasons"),
        Binding("o", "choose", "rules", tooltip="choose the rule file"),
        Binding("e", "edit", "edit", tooltip="open it in $EDITOR"),
        Binding("r", "rerun", "rerun", tooltip="run the rules again"),
    ]

    class Analysed(Message):
        def __init__(self, outcome: Analysis | str, rules: Path | None, cost: float) -> None:
            super().__init__()
            self.outcome = outcome
            self.rules = rules
            self.cost = cost

    def __init__(self, data: Callable[[], Data], choice: RuleChoice) -> None:
        self._table = SummaryTable()
        super().__init__(self._table, "metric, category or node", id="summary")
        self._data = data
        self._choice = choice
        self._read: tuple[object, Results] | None = None
        self._data_version: object = None
        self._files_version: object = None
        self._busy = self._is_hidden = False
        self._began = self._rest_until = 0.0
        self._overview_query = ""

    def on_mount(self) -> None:
        self._timer = self.set_interval(_POLL_SECONDS, self.poll, pause=True)

    def on_show(self) -> None:
        self._is_hidden = False
        self._timer.resume()
        self.poll()

    def on_hide(self) -> None:
        self._is_hidden = True
        self._timer.pause()
        self._let_go()

    def _let_go(self) -> None:
        if self._is_hidden and self._data().is_growing:
            self._files_version = self._read = None
            self._table.forget()

    def poll(self) -> None:
        files, data = (self._choice, *map(file_version, self._choice)), self._data()
        new_data = data.version != self._data_version and time.monotonic() >= self._rest_until
        if not self._busy and (new_data or files != self._files_version):
            self._busy, self._began = True, time.monotonic()
            self._files_version, self._data_version = files, data.version
            on_a_thread(self, partial(self._analyse, data, self._choice))

    def on_summary_tab_analysed(self, message: Analysed) -> None:
        self._busy = False
        self._rest_until = self._began + max(_DATA_SECONDS, _REST_FACTOR * message.cost)
        table, path = self._table, message.rules
        if isinstance(message.outcome, str):
            table.error = message.outcome
        else:
            table.analysis, table.error = message.outcome, message.outcome.error
            bundled = {file: name for name, file in rulefile.bundled().items()}
            table.rules_name = bundled.get(path, str(path)) if path else "none: every benchmark"
        self._let_go()
        table.redraw()

    def pick(self, choice: RuleChoice) -> None:
        self._choice = choice

    def action_rerun(self) -> None:
        self._files_version = self._read = None
        self.poll()

    def action_open_row(self) -> None:
        table = self._table
        if table.target:
            table.opened, table.cursor, self._overview_query = table.target, 0, table.query_text
            self.set_filter("")

    def action_back(self) -> None:
        table, target = self._table, self._table.opened
        if target is None or table.query_text or not table.has_focus:
            super().action_back()
            return
        table.opened = None
        self.set_filter(self._overview_query)
        table.go_to(target)
        table.redraw()

    def action_choose(self) -> None:
        self.app.push_screen(RulePicker(self._choice.rules), self._use)

    def action_edit(self) -> None:
        path = self._choice.rules
        if path is None:
            self.action_choose()
            return
        editor = os.environ.get("EDITOR") or os.environ.get("VISUAL") or "vi"
        try:
            if path in rulefile.bundled().values():
                path = _copy_here(path)
                self.pick(self._choice._replace(rules=path))
            command, failure = [*shlex.split(editor), str(path.absolute())], None
            with self.app.suspend():
                # Textual does not come back from a suspension that an exception ends.
                try:
                    subprocess.run(command, check=False)
                except OSError as error:
                    failure = error
            if failure:
                raise failure
        except (OSError, ValueError, SuspendNotSupported) as error:
            self._complain(f"Cannot edit with {editor}: {error}. Check $EDITOR.")

    def _use(self, name: str | None) -> None:
        if not name:
            return
        try:
            self.pick(self._choice._replace(rules=rulefile.find(os.path.expanduser(name))))  # noqa: PTH111
        except UsageError as error:
            self._complain(str(error))
        else:
            self._table.opened, self._table.cursor, self._files_version = None, 0, None

    def _complain(self, text: str) -> None:
        self.notify(printable(text), severity="error", markup=False)

    def _analyse(self, data: Data, choice: RuleChoice) -> None:
        outcome: Analysis | str
        began = time.thread_time()
        try:
            read = self._read
            if read is None or read[0] != data.version:
                read = self._read = data.version, data.read()
            outcome = analyse(read[1], choice, order="natural")
        except UsageError as error:
            outcome = str(error)
        self.post_message(self.Analysed(outcome, choice.rules, time.thread_time() - began))


def _copy_here(bundled: Path) -> Path:
    """Bundled rules are edited as a copy in the current folder: an earlier one, if it is there."""
    copy = Path(bundled.name)
    with contextlib.suppress(FileExistsError), copy.open("xb") as file:
        file.write(bundled.read_bytes())
    return copy
