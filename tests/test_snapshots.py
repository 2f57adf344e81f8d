"""The layout of each tab, as text. After a change that is meant: pytest tests/test_snapshots.py --snapshot-update"""

import asyncio

import pytest
from made_operations import allreduce, sparse
from synthetic import write_record

from tbtui.record.playback import Playback
from tbtui.ui.app import Monitor
from tbtui.ui.svg import Still, settle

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


def texts(source, size, views):
    async def drive():
        async with (app := Monitor(source)).run_test(size=size) as pilot:
            await settle(pilot)
            seen = {}
            for name, key in views.items():
                await pilot.press(key)
                await settle(pilot)
                seen[name] = "\n".join(line.text.rstrip() for line in app.screen._compositor.render_strips())
            return seen

    return asyncio.run(drive())


@pytest.mark.parametrize(("ranks", "size"), [(2, (80, 24)), (32, (200, 50))], ids=["80x24", "200x50"])
def test_each_tab_is_laid_out_as_it_was(tmp_path, snapshot, ranks, size):
    write_record(tmp_path / "run.jsonl", name="rings", ranks=ranks, nic=True, RING_SIZE=4)
    for name, text in texts(Playback(tmp_path / "run.jsonl"), size, VIEWS).items():
        assert text == snapshot(name=name)


@pytest.mark.parametrize(
    ("make", "slow", "views"),
    [(allreduce, 1, {"overview": "1", "table": "2"}), (sparse, "R1:G2", {"overview": "1", "peers": "3"})],
    ids=["allreduce", "sparse"],
)
def test_so_are_the_tabs_of_operations(snapshot, make, slow, views):
    for name, text in texts(Still(make(ranks=3, slow=slow), "ENDED"), (80, 24), views).items():
        assert text == snapshot(name=name)
