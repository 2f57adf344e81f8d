"""The labels of the rounds of locate, healthcheck and acceptance."""

from typing import TYPE_CHECKING

from tbtui.record.events import Round

if TYPE_CHECKING:
    from tbtui.record.run import Run

# Each with the number of buffers that it reads and writes.
MEMORY = {"memory add": (2, 1), "memory copy": (1, 1), "memory read": (1, 0), "memory write": (0, 1)}
TO_GPU, TO_HOST, BOTH_WAYS = "host to GPU", "GPU to host", "host both ways"
GPU_LINKS, LOOPBACK, POD_LINKS, NIC_LINKS, SOAK = "GPU links", "NIC loopback", "pod links", "NIC links", "soak"
ALLREDUCE = "allreduce"
# Those that a floor may be set for.
WITH_FLOORS = (*MEMORY, TO_GPU, TO_HOST, BOTH_WAYS, GPU_LINKS, LOOPBACK, POD_LINKS, NIC_LINKS)
FIRST_TRY, FOLLOW_UP = 1, 2


def first_try(step: str) -> dict[str, int | str]:
    """What a round with these labels finds is no fault until a follow-up confirms it."""
    return {"step": step, "try": FIRST_TRY}


def follow_up(step: str, controls: int) -> dict[str, int | str]:
    """So many of its transfers, the last ones, are not in question."""
    return {"step": step, "try": FOLLOW_UP, "controls": controls}


def is_control(round_: Round, number: int) -> bool:
    count = round_.labels.get("controls")
    return isinstance(count, int) and number >= len(round_.transfers) - count


def step(round_: Round) -> str:
    return str(round_.labels.get("step", ""))


def attempt(round_: Round) -> int:
    """0 for a round whose findings stand by themselves."""
    return FOLLOW_UP if round_.labels.get("try") == FOLLOW_UP else int("try" in round_.labels)


def seconds(round_: Round) -> int | None:
    """For which it runs, whatever NUM_ITERATIONS says."""
    value = round_.labels.get("seconds")
    return value if isinstance(value, int) else None


def has_tries(run: "Run") -> bool:
    first = next(iter(run.rounds.values()), None)
    return bool(first and attempt(first.round))
