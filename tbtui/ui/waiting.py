"""The screen while a Slurm job waits for its nodes."""

import time
from collections.abc import Callable

from textual.app import ComposeResult
from textual.worker import get_current_worker

from tbtui.errors import Status, UsageError
from tbtui.ui.bars.keys import KeyBar
from tbtui.ui.drawing import palette
from tbtui.ui.drawing.canvas import LOGO, Canvas
from tbtui.ui.drawing.pane import Pane
from tbtui.ui.shell import Shell
from tbtui.units import format_clock

_PAINT_SECONDS = 0.25


class QueuePane(Pane):
    def __init__(self, preset: str, state: Callable[[], str]) -> None:
        super().__init__()
        self._preset = preset
        self._state = state
        self._began = time.monotonic()

    def draw(self, canvas: Canvas) -> None:
        canvas.put(0, 0, LOGO, (f" {self._preset}", palette.STRONG))
        waited = (f" {format_clock(time.monotonic() - self._began)} ", palette.TEXT)
        canvas.put_right(canvas.width, 0, ("◌ WAITING", palette.WARNING), waited)
        canvas.box(0, 1, canvas.width, canvas.height - 1, palette.BORDER)
        canvas.put(2, 1, (" Slurm ", palette.STRONG))
        hint = "The run starts by itself. Quitting cancels the job."
        canvas.centre((self._state(), palette.STRONG), (hint, palette.DIM))


class WaitingRoom(Shell):
    """Ends by itself when `is_ready`, which waits a moment each time, returns True."""

    def __init__(self, preset: str, state: Callable[[], str], is_ready: Callable[[], bool]) -> None:
        super().__init__()
        self.ready = False
        self._pane = QueuePane(preset, state)
        self._is_ready = is_ready

    def compose(self) -> ComposeResult:
        yield from (self._pane, KeyBar())

    def on_mount(self) -> None:
        self.set_interval(_PAINT_SECONDS, self._pane.redraw)
        self.run_worker(self._wait, thread=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("filter", "help")

    def _wait(self) -> None:
        worker = get_current_worker()
        result: Status | UsageError = Status.DONE
        try:
            while not self._is_ready():
                if worker.is_cancelled:
                    return
        except UsageError as error:
            result = error
        if not worker.is_cancelled:
            self.ready = True
            self.call_from_thread(self.exit, result)
