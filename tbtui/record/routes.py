"""A transfer in TransferBench's notation, as in R0G0->R0D0->R1G1."""

from functools import lru_cache

from tbtui.record.events import NO_MEMORY, Spot, Transfer
from tbtui.record.executors import EXECUTORS
from tbtui.record.parts import is_gpu

# In the order of TransferBench's numbers for them.
GPU_MEMORY = {"G": "default", "F": "fine-grained", "U": "uncached", "M": "managed"}
CPU_MEMORY = {"C": "pinned", "B": "coherent", "D": "non-coherent", "K": "pinned-uncached", "H": "pageable"}
# Of a CPU stand-in, or the buffer that MPI sends in a GPU's place.
PLAIN_MEMORY = "host"
# A log may not say which kind a buffer was. Its letter is then its device's, in lower case.
UNKNOWN_MEMORY = "unknown"
EXECUTOR_LETTERS = {name: executor.letter for name, executor in EXECUTORS.items()} | {"NIC": "N"}

_MEMORY_LETTERS = {kind: letter for letter, kind in (GPU_MEMORY | CPU_MEMORY).items()}


def route(transfer: Transfer, with_ranks: bool = True) -> str:
    executor = place(transfer.exe, EXECUTOR_LETTERS.get(transfer.executor, "?"), with_ranks)
    return f"{spots(transfer.sources, with_ranks)}->{executor}->{spots(transfer.destinations, with_ranks)}"


@lru_cache(maxsize=2**14)
def spots(ends: tuple[Spot, ...], with_ranks: bool = True) -> str:
    return "".join(place(end.device, memory_letter(end), with_ranks) for end in ends) or "N"


def memory_letter(spot: Spot) -> str:
    if spot.memory == UNKNOWN_MEMORY:
        return "g" if is_gpu(spot.device) else "c"
    if spot.memory == PLAIN_MEMORY:
        return "P" if is_gpu(spot.device) else "C"
    return "N" if spot.memory == NO_MEMORY else _MEMORY_LETTERS.get(spot.memory, "?")


def place(device: str, letter: str, with_ranks: bool = True) -> str:
    rank, _, name = device.partition(":")
    return f"{rank * with_ranks}{letter}{name[1:]}"
