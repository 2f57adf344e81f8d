"""A table for each test, with its executors and transfers. It suits any run."""

import itertools
from collections.abc import Iterable, Iterator

from tbtui.record.run import RoundState, Run
from tbtui.record.totals import Rates
from tbtui.report import layouts
from tbtui.report.tables.transfer_rows import Rows
from tbtui.report.tables.transfer_tables import boxed_rows, csv_rows
from tbtui.units import plural


def is_own(run: Run) -> bool:
    """Otherwise these tables are details beside another layout's, and a round's labels are that layout's."""
    return layouts.find(run.header.layout) is LAYOUT


def tests(run: Run, skipping: int = 0) -> Iterator[list[RoundState]]:
    """The rounds of each test, which are several where it tries counts of sub-executors."""
    numbered = is_own(run)

    def test_of(state: RoundState) -> tuple[int | str | None, ...]:
        labels = state.round.labels
        return (labels["test"], None) if numbered and {"test", "sub_execs"} <= labels.keys() else (state.round.id,)

    for _, states in itertools.groupby(itertools.islice(run.rounds.values(), skipping, None), test_of):
        yield list(states)


def tables(run: Run, rates: Rates, chosen: Iterable[list[RoundState]] | None = None) -> Iterator[str]:
    """Of the chosen tests, or else of all. Those that were never reached have none."""
    header, rows, in_csv = run.header, Rows(run, rates), bool(run.header.setting("OUTPUT_TO_CSV"))
    numbered = is_own(run)
    faulty = run.faulty_rounds
    for states in tests(run) if chosen is None else chosen:
        tried = [state for state in states if state.round.id in faulty or rates.samples[state.slots].any()]
        if not tried or states[0].round.operations:
            continue
        # A count that failed must not hide behind a faster one.
        best = max(tried, key=lambda s: (s.round.id in faulty, max(0, rates.avg[s.aggregate_slot])))
        round_, notes = best.round, states[0].round.notes
        test = round_.labels["test"] if numbered and "test" in round_.labels else round_.id + 1
        remarks = list(_remarks(rates, best, tried if len(states) > 1 else [], round_.id in faulty))
        if in_csv:
            yield from csv_rows(rows.notation, test, rows.of(best))
            yield from (f"# Test {test}: {remark}" for remark in remarks)
            continue
        yield from notes
        place = "" if numbered else "".join(f" {name}={value}" for name, value in round_.labels.items())
        yield f"Test {test}:{place}"
        if found := list(rows.of(best)):
            yield from boxed_rows(header, rows.notation, round_, found)
        yield from remarks


def _remarks(rates: Rates, shown: RoundState, tried: list[RoundState], failed: bool) -> Iterator[str]:
    if tried:
        first, last, count = (state.round.labels["sub_execs"] for state in (tried[0], tried[-1], shown))
        yield f"Of {first} to {last} sub-executors, {count} {'FAILED' if failed else 'gave the best aggregate'}."
    if 0 < len(shown.iterations) < rates.samples[shown.slots].max(initial=0):
        yield f"Iterations and percentiles are those of the first {plural(len(shown.iterations), 'iteration')}."


LAYOUT = layouts.Layout("Test", tables)
