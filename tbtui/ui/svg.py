"""The screen as an SVG picture, made without a terminal."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textual.pilot import Pilot

from tbtui.errors import UsageError
from tbtui.record.run import Run
from tbtui.report.plain import printable
from tbtui.ui.drawing.canvas import shorten
from tbtui.ui.rings.grid import arrange
from tbtui.ui.shell import Shell
from tbtui.ui.tabs import KEYS, TWINS

_WIDTH, _LEAST_HEIGHT, _MOST_HEIGHT = 120, 36, 400
# The bars, and some lines of the link table.
_OTHER_LINES = 16
_LINES_A_HOST = 5


@dataclass
class Still:
    """A source that stands still."""

    run: Run
    state: str = "UNFINISHED"

    def snapshot(self) -> Run:
        return self.run


def size_for(lines: int) -> tuple[int, int]:
    return _WIDTH, min(max(lines + _OTHER_LINES, _LEAST_HEIGHT), _MOST_HEIGHT)


def lines_of(run: Run, tab: str) -> int:
    """Without a tab, of the one that the run opens on. The tabs that are not counted fit any height."""
    if tab in ("", "rings") and run.index.rings:
        return arrange(run, _WIDTH, 3 * _LEAST_HEIGHT).height
    if tab == "hosts":
        return sum(len(rank.parts) + _LINES_A_HOST for rank in run.header.ranks)
    return len(run.index.links) if tab in ("", "links") else 0


def keys_for(tab: str | None, run: Run | None) -> list[str]:
    keys = {name: key for name, key in KEYS.items() if not (run and run.index.has_only_tasks and name in TWINS)}
    keys |= {twin: f"O{KEYS[name]}" for name, twin in TWINS.items() if run and run.index.tasks} | {"verdict": "v"}
    if tab and tab not in keys:
        raise UsageError(f"There is no tab {tab!r} here. Give --tab one of {', '.join(keys)}.")
    return list(keys[tab]) if tab else []


async def settle(pilot: Pilot[Any]) -> None:
    """Until what other threads work out is on the screen."""
    await pilot.pause()
    await pilot.app.workers.wait_for_complete()
    await pilot.pause()


def screenshot(app: Shell, size: tuple[int, int], keys: Sequence[str] = (), title: str = "") -> str:
    async def take() -> str:
        async with app.run_test(size=size) as pilot:
            for key in (None, *keys):
                await (pilot.press(key) if key else pilot.pause())
                await settle(pilot)
            return picture_of(app, title)

    return asyncio.run(take())


def picture_of(app: Shell, title: str = "") -> str:
    picture = app.export_screenshot(title=shorten(printable(title), app.size.width - 16), simplify=True)
    # The rules would fetch a font from the network whenever the picture is opened.
    return re.sub(r"@font-face\s*\{.*?\}", "", picture, flags=re.DOTALL)
