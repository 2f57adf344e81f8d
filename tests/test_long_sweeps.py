"""What each round of an endless sweep costs the front end."""

import asyncio
import gc
import sys
import types
from itertools import chain, islice

import numpy as np
from sweep_runs import endless
from textual.message_pump import MessagePump

from tbtui.record.run import Run
from tbtui.ui.app import Monitor
from tbtui.ui.drawing.pane import Pane
from tbtui.ui.summary.table import SummaryTable
from tbtui.ui.svg import Still, settle
from tbtui.ui.tabs import KEYS

_FIRST_ROUNDS, _ROUNDS_A_TAB = 10, 20
_OF_ANY_PANE = set(vars(Pane()))


class Sweep:
    def __init__(self):
        self.run, self._steps = endless("rsweep", devices=2, backend="cpu", SWEEP_SEED=1)

    def after(self, rounds):
        for event in chain.from_iterable(islice(self._steps, rounds)):
            self.run.apply(event)
        return self.run.snapshot()


def bytes_held_by(*roots):
    """All that they reach, but for code and widgets."""
    found, ahead = {}, list(roots)
    while ahead:
        one = ahead.pop()
        if id(one) not in found and not isinstance(one, type | types.ModuleType | types.FunctionType | MessagePump):
            found[id(one)] = one
            ahead += [one.base] if isinstance(one, np.ndarray) else gc.get_referents(one)
    return sum(map(sys.getsizeof, found.values()))


def fields_of(pane):
    """Those that Textual has not given it."""
    return [value for name, value in vars(pane).items() if name not in _OF_ANY_PANE]


def on_screen(sweep, act):
    async def drive():
        source = Still(sweep.after(_FIRST_ROUNDS), "LIVE")
        app = Monitor(source)
        async with app.run_test() as pilot:

            async def show(tab, rounds):
                source.run = sweep.after(rounds)
                app.update()
                await app.action_open_tab(tab)
                await settle(pilot)

            await act(app, show)

    asyncio.run(drive())


def test_a_round_costs_few_bytes_and_no_old_snapshot_is_kept():
    sweep, sizes = Sweep(), []

    async def act(app, show):
        for _ in range(2):
            for tab in KEYS:
                await show(tab, _ROUNDS_A_TAB)
            sizes.append(bytes_held_by(app._judge, *map(fields_of, app.tabs.walk_children(Pane))))
        runs = (one for one in gc.get_objects() if type(one) is Run and one.header is sweep.run.header)
        # Even as garbage. The verdict keeps the one that it began with.
        assert {len(run.rounds) for run in runs} == {_FIRST_ROUNDS, len(sweep.run.rounds)}

    on_screen(sweep, act)
    assert (sizes[1] - sizes[0]) / (_ROUNDS_A_TAB * len(KEYS)) < 12_000


def test_the_summary_comes_back_with_the_new_rounds_and_its_cursor():
    async def act(app, show):
        await show("summary", 0)
        table = app.query_one(SummaryTable)
        table.action_step(30)
        target, metrics = table.target, len(table.analysis.results.metrics)
        await show("log", 0)
        await show("summary", 20)
        assert target and table.target == target and table.cursor != 30
        assert len(table.analysis.results.metrics) > metrics

    on_screen(Sweep(), act)
