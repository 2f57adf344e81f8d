"""The names of a plan's metrics are kept from one rerun of the rules to the next. Its figures must not be."""

import numpy as np
from synthetic import noisy_ticks, planned

from tbtui.record.events import LinkDown
from tbtui.record.run import Run
from tbtui.rules.from_run import results_of


def test_a_rerun_gives_what_a_first_run_would():
    plan = planned(GROUP_SIZE=4)
    (first, second), ticks = (state.round for state in plan.rounds.values()), list(noisy_ticks(plan, 4))
    events = [first, ticks[0], ticks[2], second, ticks[1], LinkDown(1, second.id, 0, "timed out"), ticks[3]]
    watched = Run(plan.header)
    for count, event in enumerate(events, 1):
        watched.apply(event)
        fresh = Run(plan.header)
        for earlier in events[:count]:
            fresh.apply(earlier)
        rerun, first_run = results_of(watched.snapshot()), results_of(fresh)
        assert rerun.metrics == first_run.metrics
        np.testing.assert_array_equal(rerun.values, first_run.values)
