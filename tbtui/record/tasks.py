"""A run's operations, and their figures."""

import math
import re
from typing import TYPE_CHECKING, NamedTuple

from tbtui.record.events import Round
from tbtui.record.operations import Operation
from tbtui.record.totals import NO_SLOT

if TYPE_CHECKING:
    from tbtui.record.state import RunState


class Task(NamedTuple):
    """An operation, and where its figures are kept."""

    round: int
    number: int
    operation: Operation
    slot: int
    # Its round's.
    labels: dict[str, int | str]


def tasks_of(round_: Round, first_slot: int) -> list[Task]:
    slots = {s.operation: slot for slot, s in enumerate(round_.series, first_slot) if s.kind == "operation"}
    return [Task(round_.id, at, one, slots.get(at, NO_SLOT), round_.labels) for at, one in enumerate(round_.operations)]


def figures_of(run: "RunState", task: Task) -> dict[str, float]:
    """By the names of `Operation.stated`. One that is missing is left out, and a wrong result has none."""
    if (task.round, task.number) in run.wrong_results:
        return {}
    return task.operation.stated or figures_at(task.operation, run.totals.mean(task.slot))


def figures_at(operation: Operation, ns: float) -> dict[str, float]:
    """Of a call that takes so long: µs, GB/s and GFLOP/s."""
    if not 0 < ns < math.inf:
        return {}
    gbps = operation.bytes / ns
    if operation.kind == "collective":
        return {"busbw": gbps * operation.bus_factor, "algbw": gbps, "time": ns / 1000}
    rates = {"gflops": operation.flops / ns, "bandwidth": gbps}
    return {name: rate for name, rate in rates.items() if rate} | {"time": ns / 1000}


def group_name(devices: tuple[str, ...]) -> str:
    """Its first and its last device, and its second unless that is the next of the same rank."""
    if len(devices) <= 2:
        return ",".join(devices)
    follows = devices[1] == re.sub(r"[0-9]{1,9}$", lambda index: str(int(index[0]) + 1), devices[0])
    return f"{','.join(devices[: 2 - follows])}..{devices[-1]}"
