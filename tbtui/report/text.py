"""The text report: the variables, a layout's tables, and how the run ended."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from tbtui import __version__
from tbtui.record.events import Rank, Round
from tbtui.record.run import RoundState, Run
from tbtui.report import comparison, layouts, verdict_words, words
from tbtui.report.dry_run import plan_lines
from tbtui.report.figures import BLAMED, BLAMED_LEGEND
from tbtui.report.layouts import transfers
from tbtui.report.operations import operation_tables
from tbtui.report.plain import printable_lines
from tbtui.report.tables.transfer_tables import CSV_HEADER
from tbtui.units import format_clock, plural
from tbtui.verdict.findings import Verdict
from tbtui.verdict.judge import Judge

# Of a comparison with a baseline, where it is not asked for in full.
SHOWN_ROWS = 20
_MARKED = re.compile(rf"(?:\d|GB/s){BLAMED}")


def render(run: Run, verdict: Verdict | None = None, most_compared: int | None = SHOWN_ROWS) -> str:
    return preamble(run) + Results(most_compared).rest(run, verdict)


def prose(run: Run, lines: Iterable[str]) -> str:
    return printable_lines(_as_prose(run, list(lines)))


def preamble(run: Run) -> str:
    """All that is known before the first iteration."""
    lines = _as_prose(run, [*_listing(run), *layouts.find(run.header.layout).banner(run), ""])
    return printable_lines(lines + [CSV_HEADER] * bool(_lists_tests(run) and run.header.setting("OUTPUT_TO_CSV")))


class Results:
    """All that follows the preamble. However it is cut into pieces, they add up to the same text."""

    def __init__(self, most_compared: int | None = SHOWN_ROWS) -> None:
        self._most_compared = most_compared
        self._rounds_shown = 0

    def so_far(self, run: Run) -> str:
        """The tables of the tests that have ended since the last call. In a run that cycles, none ever has."""
        active, cycles = run.active, run.header.setting("NUM_ITERATIONS") == 0 and not run.header.endless
        if active is None or cycles or not _lists_tests(run):
            return ""
        ended = list(itertools.takewhile(lambda test: test[-1].round.id < active, self._tests(run)))
        self._rounds_shown += sum(map(len, ended))
        return printable_lines(transfers.tables(run, run.totals.rates(), ended)) if ended else ""

    def rest(self, run: Run, verdict: Verdict | None = None) -> str:
        """The verdict's headline is the last line."""
        rates, verdict = run.totals.rates(), verdict or Judge().verdict(run)
        # Where tables were printed before the verdict, the lack of a mark would mean nothing.
        if not (self._rounds_shown or run.header.setting("OUTPUT_TO_CSV")):
            rates = rates._replace(blamed=_blamed(run, verdict))
        lines = list(transfers.tables(run, rates, self._tests(run))) if _lists_tests(run) else []
        if not transfers.is_own(run):
            lines += layouts.find(run.header.layout).tables(run, rates)
        of_operations = list(operation_tables.as_text(run, verdict))
        marked = [*lines] * bool(rates.blamed) + of_operations
        lines += of_operations + _as_prose(run, [BLAMED_LEGEND] * any(map(_MARKED.search, marked)))
        closing = [f"[WARN] {text}" for text in (*words.cautions(run), *verdict_words.ring_misfit(verdict))]
        closing += [f"[ERROR] {text}" for text in words.problems(run)]
        closing += [words.outcome(run), *[""] * bool(verdict.suspects or verdict.comparison)]
        closing += comparison.lines(run, verdict, self._most_compared)
        closing += verdict_words.body(run, verdict) if verdict.suspects else ()
        closing += layouts.find(run.header.layout).conclusion(run, verdict)
        return printable_lines(lines) + prose(run, ["", *closing, verdict_words.headline(run, verdict)])

    def _tests(self, run: Run) -> Iterator[list[RoundState]]:
        return transfers.tests(run, skipping=self._rounds_shown)


def dry_run(rounds: list[Round], ranks: Sequence[Rank] = ()) -> str:
    return printable_lines(plan_lines(rounds, ranks))


def _blamed(run: Run, verdict: Verdict) -> frozenset[int]:
    """FAILED needs no mark."""
    flows = run.index.flows if verdict.suspects else []
    return frozenset(flow.slot for flow in flows if verdict.blamed[flow.slot] >= 0 and not run.fault(flow))


def _lists_tests(run: Run) -> bool:
    asked = (run.header.setting(name) for name in ("SHOW_DETAILS", "SHOW_ITERATIONS", "SHOW_PERCENTILES"))
    detailed = run.header.imported and run.header.imported.detailed
    return transfers.is_own(run) or detailed or any(value not in (None, 0, "", "unset") for value in asked)


def _as_prose(run: Run, lines: list[str]) -> list[str]:
    """Among CSV it is marked as a comment."""
    return [f"# {line}" for line in lines if line] if run.header.setting("OUTPUT_TO_CSV") else lines


def _listing(run: Run) -> Iterator[str]:
    header = run.header
    own = f"{header.backend} back end, started {header.started}"
    yield f"tbtui {header.versions.get('tbtui', __version__)}, {words.origin(header) or own}"
    yield "=" * 63
    if run.earlier:
        yield f"Phase {len(run.earlier) + 1}, from {format_clock(run.began)} on: {words.task(header)}"
    if header.imported:
        yield from (f"R{rank.rank}: {rank.host}" for rank in header.ranks if rank.host != f"R{rank.rank}")
    for rank in () if header.imported else header.ranks:
        models = words.models(rank.devices)
        yield (
            f"R{rank.rank}: {rank.host}, {len(rank.devices)} x {models}"
            + f", {plural(len(rank.nics), 'NIC')}" * bool(rank.nics)
        )
    yield ""
    if header.setting("HIDE_ENV") or not header.settings:
        return
    for title, common in (("Common", True), (f"{layouts.find(header.layout).section} Related", False)):
        yield f"[{title}]"
        yield from (f"{s.name:<20} = {s.value:>12} : {s.meaning}" for s in header.settings if s.common == common)
        yield ""
