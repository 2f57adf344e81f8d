"""The executors that address a transfer's buffers themselves. NIC transfers are planned and run apart."""

from typing import NamedTuple


class ExecutorKind(NamedTuple):
    # In a config and in a route.
    letter: str
    # The user chooses how many blocks or threads it works with.
    has_sub_execs: bool
    # It needs one source and a destination: it cannot sum, or only read, or only write.
    only_copies: bool
    # Its transfers' starts and stops can be compared with others' on the same GPU, or on the same rank's CPUs.
    shares_a_clock: bool


# By the name that a record has for it. Those of a GPU each have a launch in engine/gpu_batch.py.
EXECUTORS = {
    "CPU": ExecutorKind("C", has_sub_execs=True, only_copies=False, shares_a_clock=True),
    "GFX": ExecutorKind("G", has_sub_execs=True, only_copies=False, shares_a_clock=True),
    # Its start event does not wait for the engine, so queued copies would seem to overlap.
    "DMA": ExecutorKind("D", has_sub_execs=False, only_copies=True, shares_a_clock=False),
}

NAME_BY_LETTER = {executor.letter: name for name, executor in EXECUTORS.items()}
# For what is read from a record, whose executor may be NIC or unknown.
ON_GPU = EXECUTORS.keys() - {"CPU"}
WITHOUT_SUB_EXECS = {name for name, executor in EXECUTORS.items() if not executor.has_sub_execs}
WITH_A_SHARED_CLOCK = {name for name, executor in EXECUTORS.items() if executor.shares_a_clock}
