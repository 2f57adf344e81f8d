"""The layout of each tab, as text. After a change that is meant: pytest tests/test_snapshots.py --snapshot-update"""

import asyncio

import pytest
from synthetic import write_record

from tbtui.record.playback import Playback
from tbtui.ui.app import Monitor
from tbtui.ui.svg import settle

VIEWS = {
    "rings": "1",
    "links": "2",
    "detail": "enter",
    "matrix": "3",
    "history": "4",
    "summary": "5",
    "hosts": "6",
    "log": "7",
    "verdict": "v",
}


@pytest.mark.parametrize(("ranks", "size"), [(2, (80, 24)), (32, (200, 50))], ids=["80x24", "200x50"])
def test_each_tab_is_laid_out_as_it_was(tmp_path, snapshot, ranks, size):
    write_record(tmp_path / "run.jsonl", name="rings", ranks=ranks, nic=True, RING_SIZE=4)

    async def drive():
        async with (app := Monitor(Playback(tmp_path / "run.jsonl"))).run_test(size=size) as pilot:
            await settle(pilot)
            for name, key in VIEWS.items():
                await pilot.press(key)
                await settle(pilot)
                lines = app.screen._compositor.render_strips()
                assert "\n".join(line.text.rstrip() for line in lines) == snapshot(name=name)

    asyncio.run(drive())
