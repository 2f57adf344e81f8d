"""A plan as --dry-run prints it."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from tbtui.record.events import Operation, Rank, Round, Transfer
from tbtui.record.routes import route
from tbtui.report.notation import Notation
from tbtui.report.tables.ring_tables import ring_lines
from tbtui.units import exact_size, plural

_MOST_VALUES = 4


def plan_lines(rounds: list[Round], ranks: Sequence[Rank]) -> Iterator[str]:
    if all(round_.rings for round_ in rounds):
        # The rings say which transfers run together.
        yield from (*ring_lines(rounds), "")
        if not any(round_.transfers[0].laps for round_ in rounds):
            transfers = (transfer for round_ in rounds for transfer in round_.transfers)
            yield from (f"Transfer {number:5}: ({route(transfer)})" for number, transfer in enumerate(transfers))
            return
    notation = Notation(ranks)
    for position, round_ in enumerate(rounds, 1):
        yield from [""] * (position > 1)
        yield from round_.notes
        if len(rounds) > 1 or round_.operations:
            yield f"Round {position:,} of {len(rounds):,}: {'; '.join(_facts(round_))}"
        for number, entry in notation.entries(round_.transfers, sized=False):
            yield f"Transfer {number:5}: {entry}"
        for number, operation in enumerate(round_.operations):
            yield f"Operation {number:4}: {operation_words(operation)}"


def operation_words(operation: Operation) -> str:
    return f"{operation.title} by {operation.library} on {' '.join(operation.devices)}"


def _facts(round_: Round) -> Iterator[str]:
    copies: list[Transfer] = [transfer for transfer in round_.transfers if not transfer.laps]
    if copies:
        yield f"{plural(len(copies), 'transfer')} of {_values((t.bytes for t in copies), exact_size)}"
        yield f"sub-executors {_values((t.sub_execs for t in copies), lambda count: str(count or 'one a CU'))}"
    if round_.operations:
        yield round_.operations[0].benchmark
    if sides := len(round_.transfers) - len(copies):
        yield plural(sides // 2, "ping-pong")
    if place := [*(f"{name}={value}" for name, value in round_.labels.items()), *Notation.tuning(round_)]:
        yield " ".join(place)


def _values(numbers: Iterable[int], as_text: Callable[[int], str]) -> str:
    found = sorted(set(numbers))
    if len(found) > _MOST_VALUES:
        return f"{as_text(found[0])} to {as_text(found[-1])}"
    return ", ".join(map(as_text, found))
