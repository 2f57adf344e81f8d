"""Runs an app on the real terminal, and ends in order whatever happens to that terminal."""

import asyncio
import contextlib
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from textual.app import App

from tbtui.errors import Status, UsageError

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_WATCH_SECONDS = 0.2
_STALLED_SECONDS = 10
_SWITCH_SECONDS = 0.0005
_writing = threading.Lock()


class _Screen(io.FileIO):
    """Textual's writer thread dies of a write error, and the app then waits for it for ever."""

    def write(self, data: Any) -> int:
        with _writing, contextlib.suppress(OSError):
            return super().write(data)
        return len(data)


def is_backed_up() -> bool:
    """Whether the terminal has yet to take what was painted. Textual would queue frames behind it, and keys too."""
    return _writing.locked()


def show_on_terminal(app: App[Status | UsageError], on_interrupt: Callable[[], None] = lambda: None) -> Status:
    """`on_interrupt` is called at once, even if the app is stuck behind a terminal that nobody reads."""
    interrupted = False
    give_up = threading.Timer(_STALLED_SECONDS, os._exit, [Status.INTERRUPTED])

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        if not interrupted:
            interrupted = True
            on_interrupt()
            give_up.start()

    async def watch() -> None:
        # Textual would spin for ever on a terminal that has closed.
        while not interrupted and os.isatty(0):
            await asyncio.sleep(_WATCH_SECONDS)
        interrupt()
        app.exit(Status.INTERRUPTED)

    async def run() -> Status | UsageError | None:
        watcher = asyncio.create_task(watch())
        try:
            return await app.run_async()
        finally:
            watcher.cancel()

    # Textual would take these for the size, and stay at it whatever the window does.
    for name in ("COLUMNS", "LINES"):
        os.environ.pop(name, None)
    # Neither the collector's walk through the plan nor a thread at work may hold up a key.
    gc.freeze()
    # At the pace that suits the start, what the screen has discarded would pile up for an hour.
    gc.set_threshold(10_000, 5, 5)
    sys.setswitchinterval(_SWITCH_SECONDS)
    screen = io.BufferedWriter(_Screen(2, "w", closefd=False))
    sys.__stderr__ = io.TextIOWrapper(screen, sys.stderr.encoding, "replace")  # type: ignore[misc]
    before = {number: signal.signal(number, interrupt) for number in _SIGNALS}
    try:
        result = asyncio.run(run())
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        give_up.cancel()
    if isinstance(result, UsageError):
        raise result
    # An app that crashed has no result.
    return Status.BROKE_OFF if result is None else result
