"""A sweep with no limit, on a real rank, until it has drawn all the sets that it may."""

import signal

import pytest
from harness import wait_until

from tbtui.plan.limits import MOST_IN_ENDLESS_SWEEP
from tbtui.record.seeking import Seeker
from tbtui.report import words

pytestmark = pytest.mark.system
_IN_A_SET = 128


def test_it_goes_on_with_the_rounds_that_it_has(tbtui):
    shape = {"SWEEP_MIN": _IN_A_SET, "SWEEP_MAX": _IN_A_SET, "NUM_CPU_SE": 1, "NUM_ITERATIONS": 1, "NUM_WARMUPS": 0}
    with (tbtui.folder / "report.txt").open("w+") as report:
        process = tbtui.start("run rsweep 1K --backend cpu --devices 6 --record run.jsonl", stdout=report, **shape)
        tbtui.wait_for_record()
        record = Seeker(tbtui.record)
        wait_until(lambda: record.go() or record.run.has_begun_again, "the second pass", seconds=300)
        assert words.progress(record.run).endswith("of 512, repeating")
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=100)
        report.seek(0)
        assert "The sweep repeats its first 512 sets" in report.read()
    run = tbtui.recorded()
    assert (len(run.index.flows), run.damaged_lines, run.validation) == (MOST_IN_ENDLESS_SWEEP, 0, "passed")
    assert run.totals.rates().samples[run.index.flows[0].slot] >= 2
