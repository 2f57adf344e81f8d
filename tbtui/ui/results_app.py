"""The app for a SuperBench results file, which has a summary and no links."""

from functools import partial
from pathlib import Path

from textual.app import ComposeResult

from tbtui.rules.analysis import RuleChoice
from tbtui.rules.sources import read_results
from tbtui.ui.bars.keys import KeyBar
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import LOGO, Canvas
from tbtui.ui.drawing.pane import Pane
from tbtui.ui.shell import Shell
from tbtui.ui.summary.tab import Data, SummaryTab, file_version


class FileTitle(Pane):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def draw(self, canvas: Canvas) -> None:
        name = (f" {self._path}", palette.TEXT)
        canvas.put(0, 0, LOGO, (" Summary ", palette.STRONG), name)


class ResultsViewer(Shell):
    def __init__(self, path: Path, choice: RuleChoice) -> None:
        super().__init__()
        self._path = path
        self._tab = SummaryTab(lambda: Data(file_version(path), partial(read_results, [path])), choice)

    def compose(self) -> ComposeResult:
        yield from (FileTitle(self._path), self._tab, KeyBar())

    def on_mount(self) -> None:
        self._tab.focus_first()

    def action_filter(self) -> None:
        self._tab.edit_filter()
