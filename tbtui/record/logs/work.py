"""What an importer found of collectives, HPCG or sparse routines, and the events that say it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median

from tbtui.errors import UsageError
from tbtui.record.events import Device, Event, Number, Round, Series, Tick, WrongResult
from tbtui.record.operations import LEAST_EXACT_RATE, Kind, Operation

MOST_RANKS = 200_000


@dataclass(slots=True)
class Result:
    """A row of the log. Those with the same labels are a round."""

    # Empty if the log does not say what ran.
    operation: str
    labels: dict[str, int | str]
    stated: dict[str, float]
    bytes: int = 0
    # How many calls were timed, if the log says.
    count: int = 0
    checked: bool = False
    # Why its data is wrong.
    wrong: str = ""
    # The one that did it, if not all of the run's.
    device: str = ""
    # What it worked on.
    note: str = ""


@dataclass
class Work:
    kind: Kind
    # Like `benchmark` and `devices`, it is empty if the log does not tell.
    library: str
    benchmark: str = ""
    devices: list[Device] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    # How many devices work together.
    ranks: int = 0
    # The operations that the log's columns allow, if they rule any out.
    possible: tuple[str, ...] = ()
    # What its name ends in, to tell it from the other runs of its table.
    variant: tuple[str, ...] = ()
    # What the log does not tell, and a name that would.
    untold: str = ""
    example: str = ""

    @property
    def subjects(self) -> set[tuple[object, ...]]:
        """Two runs of a host with one in common would have the same metric."""
        return {(self.benchmark, row.device, row.operation, *row.labels.values()) for row in self.results}


def unlisted_devices(count: int) -> list[Device]:
    """For the ranks of a log that does not say where they ran."""
    if count > MOST_RANKS:
        raise UsageError(f"has a run of {count:,} ranks, and the limit is {MOST_RANKS:,}. Check the log and --name.")
    return [Device(f"R0:G{index}", 0, index, model="", ordinal=index) for index in range(count)]


def rounds_of(work: Work, phase: int) -> Iterator[Event]:
    everyone = tuple(device.name for device in work.devices)
    rounds: dict[tuple[int | str, ...], list[Result]] = {}
    for row in work.results:
        rounds.setdefault(tuple(row.labels.values()), []).append(row)
    for number, rows in enumerate(rounds.values()):
        operations = [_operation(work, row, (row.device,) if row.device else everyone) for row in rows]
        series = [Series("operation", "ns", operation=at) for at in range(len(rows))]
        notes = [rows[0].note] * bool(rows[0].note)
        yield Round(number, phase, [], series, labels=rows[0].labels, notes=notes, operations=operations)
        if any(means := _call_ns(work.kind, rows)):
            counts = [(row.count or 1) * (ns > 0) for row, ns in zip(rows, means, strict=True)]
            unknown: list[Number] = [0] * len(rows)
            sums = [count * ns for count, ns in zip(counts, means, strict=True)]
            yield Tick(0, number, counts, sums, unknown, unknown, int(all(row.checked for row in rows)))
        yield from (WrongResult(0, number, at, row.wrong) for at, row in enumerate(rows) if row.wrong)


def _call_ns(kind: Kind, rows: list[Result]) -> list[float]:
    """The samples by which a round's operations are compared, or 0. HPCG's times are those of whole phases."""
    times = [1000 * row.stated.get("time", 0) * (kind != "hpcg") for row in rows]
    if kind != "sparse":
        return times
    # A time of 0.02 ms against one of 0.03 may be rounding alone. The work is the same, and the rates have more digits.
    rates = [row.stated.get("gflops", row.stated.get("bandwidth", 0)) for row in rows]
    work = median(time * rate for time, rate in zip(times, rates, strict=True))
    are_exact = median(rates) >= LEAST_EXACT_RATE
    return [work / rate if rate and are_exact else 0 for rate in rates]


def _operation(work: Work, row: Result, devices: tuple[str, ...]) -> Operation:
    return Operation(work.kind, row.operation, devices, work.library, work.benchmark, row.bytes, stated=row.stated)
