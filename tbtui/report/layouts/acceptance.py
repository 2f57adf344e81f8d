"""Measured against required: a row for each count and step."""

import math
from collections.abc import Iterator
from statistics import median

import numpy as np

from tbtui import hostlist
from tbtui.record import steps
from tbtui.record.run import Run
from tbtui.report import ticket, verdict_words
from tbtui.report.layouts import Layout
from tbtui.report.operations.scores import Scores
from tbtui.report.operations.sheets import sheets_of
from tbtui.report.tables.boxes import boxed
from tbtui.units import format_rate, plural
from tbtui.verdict.findings import Verdict
from tbtui.verdict.floors import Best, best_tries
from tbtui.verdict.requirements import GPU, NIC, stocks

_NOTHING = "-"


def _report(run: Run, verdict: Verdict) -> Iterator[str]:
    header = run.header
    for remark in header.doctor:
        if remark.level != "ok":
            where = f" on {hostlist.fold(remark.hosts)}" * bool(remark.hosts)
            yield f"Doctor, {remark.level}{where}: {remark.check}: {remark.text} {remark.cure}".rstrip()
    rows = [["Check", "Lowest", "Median", "Required", "Result", "The lowest"], *_counts(run)]
    rows += [row for step, bests in best_tries(run).items() for row in _step(run, verdict, step, bests)]
    rows += (_collective(Scores(sheet, run, verdict), verdict) for sheet in sheets_of(run.index))
    yield "Rates are in GB/s, and those of each transfer's best try."
    yield from boxed(header, rows, left=(0, 4, 5))


def _counts(run: Run) -> Iterator[list[str]]:
    header, hosts = run.header, stocks(run.header)
    if header.doctor:
        problems = sum(remark.level == "problem" for remark in header.doctor)
        yield ["doctor's problems", str(problems), "", "0", "FAIL" if problems else "pass"]
    if header.required:
        yield ["hosts", f"{len(hosts):,}", "", *_judged_count(len(hosts), header.required.hosts)]
    for noun in GPU, NIC:
        for least in dict.fromkeys(stock.least(noun) for stock in hosts):
            counts = {stock.host: stock.counts[noun] for stock in hosts if stock.least(noun) == least}
            lowest, usual = min(counts.values()), median(counts.values())
            where = min(counts, key=counts.__getitem__) * (lowest < max(counts.values()))
            yield [f"{noun}s a host", str(lowest), f"{usual:g}", *_judged_count(lowest, least), where]


def _judged_count(count: int, least: int | None) -> tuple[str, str]:
    return (_NOTHING, _NOTHING) if least is None else (f"{least:,}", "FAIL" if count < least else "pass")


def _step(run: Run, verdict: Verdict, step: str, bests: list[Best]) -> Iterator[list[str]]:
    """A row for each floor, and in a soak for each kind of link."""
    flows, parts = run.index.flows, dict[tuple[str, str], list[Best]]()
    for best in bests:
        flow, title = flows[best.links[0]], step
        if seconds := steps.seconds(run.rounds[flow.round].round):
            transfer = flow.transfer
            way = "NICs" if transfer.executor == "NIC" else "memory" if transfer.src == transfer.dst else "GPU links"
            title = f"{step} of {seconds:,} s, {way}"
        parts.setdefault((title, "peers" if math.isnan(best.floor) else f"{best.floor:g}"), []).append(best)
    for (title, required), own in parts.items():
        known = sorted((best for best in own if not math.isnan(best.gbps)), key=lambda best: best.gbps)
        if not known:
            yield [title, "N/A", "N/A", required, _result(run, verdict, own)]
            continue
        figures = map(format_rate, (known[0].gbps, median(best.gbps for best in known)))
        lowest = flows[known[0].links[0]].transfer
        where = f"{verdict_words.link_name(lowest)} ({run.hosts[lowest.src]})"
        yield [title, *figures, required, _result(run, verdict, own), where]


def _collective(scores: Scores, verdict: Verdict) -> list[str]:
    """A step has one size."""
    sheet, rates = scores.sheet, scores.values[:, 0]
    title = f"{sheet.first.name} {sheet.leading}, {plural(len(sheet.first.devices), 'device')}"
    if odd := int(scores.is_odd.sum()):
        result = f"FAIL: {plural(odd, 'group')}"
    else:
        result = "not judged" if np.isnan(verdict.expected[sheet.slots]).any() else "pass"
    if np.isnan(rates).all():
        return [title, "N/A", "N/A", "peers", result]
    lowest = int(np.nanargmin(rates))
    figures = map(format_rate, (rates[lowest], float(np.nanmedian(rates))))
    return [title, *figures, "peers", result, f"{scores.name(lowest)} ({scores.hosts(lowest)})"]


def _result(run: Run, verdict: Verdict, bests: list[Best]) -> str:
    flows = run.index.flows
    if failed := sum(any(verdict.blamed[flows[link].slot] >= 0 for link in best.links) for best in bests):
        return f"FAIL: {plural(failed, 'transfer')}"

    def has_passed(best: Best) -> bool:
        tries = [flows[link] for link in best.links]
        by_peers = math.isnan(best.floor) and any(not math.isnan(verdict.expected[flow.slot]) for flow in tries)
        is_open = verdict.leads and any(flow.slot in verdict.leads.open for flow in tries)
        return (by_peers or best.gbps >= best.floor) and not is_open and not any(map(run.fault, tries))

    return "pass" if all(map(has_passed, bests)) else "not judged"


def _conclusion(run: Run, verdict: Verdict) -> Iterator[str]:
    yield from ("", *_report(run, verdict), *ticket.conclusion(run, verdict))


LAYOUT = Layout("Check", conclusion=_conclusion)
