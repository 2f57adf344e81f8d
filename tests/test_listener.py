import itertools

import pytest

from tbtui.launch.listener import Listener, PoolLostError
from tbtui.launch.process import Output

DEATH = "srun: error: h2: task 1: Exited with exit code 1"
LAST_WORDS = "no module named tbtui"
AFTERMATH = "srun: error: h1: task 0: Terminated"


class ScriptedPool:
    is_overdue = False

    def __init__(self, lines):
        self.lines = iter([*(Output(line.encode(), False) for line in lines), Output(None, False), Output(None, True)])

    def receive(self, timeout):
        return next(self.lines)


@pytest.mark.parametrize("lines", [[LAST_WORDS, DEATH, AFTERMATH], [DEATH, AFTERMATH, LAST_WORDS]])
def test_last_words_are_quoted_whether_srun_passes_them_on_before_or_after_the_death(lines):
    listener = Listener(ScriptedPool(lines), timeout=60)
    with pytest.raises(PoolLostError) as lost:
        for _ in itertools.count():
            listener.next()
    assert str(lost.value) == f"R1 on h2 died (Exited with exit code 1). The last output was: {LAST_WORDS}"


def test_a_start_that_fails_in_slurms_pmi_gives_the_cure():
    listener = Listener(ScriptedPool(["slurmstepd-h1: error: mpi/pmi2: invalid client request", DEATH]), timeout=60)
    with pytest.raises(PoolLostError, match="MPIR_CVAR_CH4_NETMOD=ofi"):
        for _ in itertools.count():
            listener.next()
