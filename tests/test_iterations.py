"""The variables that steer a rank's loop, with real ranks."""

import numpy as np
from harness import PROGRAM

RUN = "run podring 64K --backend cpu --record run.jsonl"
# A rank whose second round has a spoilt source.
SPOILER = f"""#!{PROGRAM[0]}
import ctypes, runpy, sys
import tbtui.worker.team
from tbtui.engine.load import Load

def spoil(self, *arguments, build=Load.__init__, rounds=[]):
    build(self, *arguments)
    rounds.append(self)
    if len(rounds) == 2:
        ctypes.c_uint8.from_address(self._sources[0].buffer.address + 9).value ^= 1

Load.__init__ = spoil
sys.argv = sys.argv[2:]
runpy.run_module("tbtui.worker", run_name="__main__")
"""


def test_single_iterations_add_up_to_the_ticks_across_ranks(tbtui):
    result = tbtui(RUN, SHOW_ITERATIONS=1, NUM_ITERATIONS=7, NUM_SUBITERATIONS=3, NUM_QUEUE_PAIRS=1, BYTE_OFFSET=4)
    assert result.returncode == 0, result.stderr
    run = tbtui.recorded()
    each, [total] = np.nan_to_num(run.rounds[0].iterations), map(run.round_total, run.rounds)
    assert (len(each), run.validation) == (7, "passed")
    assert (each.sum(axis=0).tolist(), each.max(axis=0).tolist()) == (total.sum, total.max)


def test_an_executor_takes_as_long_as_its_transfers_together(tbtui):
    result = tbtui("run a2a 64K --backend cpu --record run.jsonl", SHOW_ITERATIONS=1, ALWAYS_VALIDATE=-1)
    run = tbtui.recorded()
    assert (result.returncode, run.checks, "Validation passed" in result.stdout) == (0, 0, False)
    state = run.rounds[0]
    each = np.array(state.iterations)
    assert len(state.executor_slots()) == 8
    for engine, slot in state.executor_slots().items():
        own = [flow.series for flow in run.index.flows if flow.transfer.engine == engine]
        together = each[:, slot - state.slots.start]
        assert (each[:, own].max(axis=1) <= together).all()
        assert (together <= each[:, state.aggregate]).all()


def test_wrong_data_ends_the_run_unless_it_is_to_continue(tbtui):
    (tbtui.folder / "python").write_text(SPOILER)
    (tbtui.folder / "python").chmod(0o755)
    (tbtui.folder / "three.cfg").write_text("1 1 C0 C0 C1\n1 1 C0 C0 N\n1 1 C0 C0 C1\n")
    command = "run three.cfg 4K --backend cpu --worker-command ./python --record run.jsonl --force"
    for continues, checked in ((0, [1, 1, 0]), (1, [1, 1, 1])):
        result = tbtui(command, VALIDATE_SOURCE=1, CONTINUE_ON_ERROR=continues)
        assert result.returncode == 1, result.stderr
        run = tbtui.recorded()
        assert [state.checks for state in run.rounds.values()] == checked
        assert [(m.round, m.offset, m.source_intact) for m in run.mismatches.values()] == [(1, 9, False)]
