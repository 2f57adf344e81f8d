"""CSV and JSON, for other programs."""

import csv
import heapq
import io
import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from typing import Any

import msgspec
import numpy as np

from tbtui.record.events import Tuning
from tbtui.record.links import ends_of
from tbtui.record.run import Run
from tbtui.record.totals import NO_SLOT
from tbtui.report import comparison, verdict_files, words
from tbtui.report.figures import sound
from tbtui.report.operations.operation_rows import UNVALIDATED, operation_rows
from tbtui.report.plain import printable
from tbtui.report.tables.boxes import as_text
from tbtui.report.verdict_words import blamed_on
from tbtui.verdict.findings import Verdict
from tbtui.verdict.judge import Judge

_FIXED_COLUMNS = 9


class Row(msgspec.Struct):
    """One transfer, or one ping-pong. Scripts rely on the order of the first nine fields."""

    round: int
    src: str
    dst: str
    executor: str
    # NaN, as `samples` and `sub_execs` may be, where a log does not state it.
    bytes: float
    gbps_avg: float
    gbps_min: float
    gbps_max: float
    samples: float
    ring: int | None
    src_host: str
    dst_host: str
    exe: str
    sub_execs: float
    memory: str
    path: str
    validation: str
    folded: bool
    synthetic: bool
    src_nic: str | None
    dst_nic: str | None
    route: str
    labels: dict[str, int | str]
    block_size: int | None
    unroll: int | None
    word_size: int | None
    temporal: int | None
    laps: int | None
    latency_us_avg: float
    latency_us_min: float
    latency_us_max: float
    phase: int
    # That of the whole run, and the suspect on which this transfer is blamed.
    verdict: str
    suspect: str | None
    expected_gbps: float
    baseline_gbps: float
    change: float


def render_csv(*runs: Run, verdicts: Sequence[Verdict] = ()) -> str:
    """The rounds of several runs are numbered through."""
    verdicts = verdicts or [Judge().verdict(run) for run in runs]
    firsts = accumulate((len(run.rounds) for run in runs), initial=0)
    has_transfers = not all(run.index.has_only_tasks for run in runs)
    columns = dict.fromkeys(Row.__struct_fields__[: None if has_transfers else _FIXED_COLUMNS])
    for run, verdict in zip(runs, verdicts, strict=True):
        columns |= dict.fromkeys(next(operation_rows(run, verdict), {}))
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(columns)
    for run, verdict, first in zip(runs, verdicts, firsts, strict=False):
        for row in chain(map(msgspec.structs.asdict, _rows(run, verdict)), operation_rows(run, verdict)):
            if row["samples"] or row["validation"] not in ("incomplete", UNVALIDATED):
                row["round"] += first
                writer.writerow([_CELLS[type(value)](value) for value in map(row.get, columns)])
    return out.getvalue()


def to_json(document: dict[str, Any]) -> str:
    # msgspec writes NaN, a figure that is missing, as null.
    return msgspec.json.format(msgspec.json.encode(document)).decode() + "\n"


def as_document(run: Run, verdict: Verdict | None = None) -> dict[str, Any]:
    rates, verdict = run.totals.rates(), verdict or Judge().verdict(run)
    return verdict_files.document_of(run, verdict) | {
        "header": run.header,
        "folded": words.folding(run.header),
        "seconds": None if run.header.imported else round(run.t - run.began, 3),
        "ended": run.end and run.end.how,
        "validation": _validation(run),
        "cautions": words.cautions(run),
        "problems": words.problems(run),
        "rounds": [
            {
                "id": number,
                "rings": state.round.rings,
                "labels": state.round.labels,
                "tuning": state.round.tuning,
                "aggregate_gbps": float(rates.avg[state.aggregate_slot]),
                "checks": state.checks,
                "overlap": run.overlaps(state),
            }
            for number, state in run.rounds.items()
        ],
        "transfers": list(_rows(run, verdict)),
        "mismatches": list(run.mismatches.values()),
        "operations": list(operation_rows(run, verdict)),
        "wrong_results": list(run.wrong_results.values()),
    }


def _validation(run: Run) -> str:
    is_empty = run.validation == "passed" and words.leaves_no_data(run)
    return UNVALIDATED if is_empty or (words.is_unvalidated(run.header) and not run.has_wrong_data) else run.validation


def _rows(run: Run, verdict: Verdict) -> Iterator[Row]:
    rates = run.totals.rates()
    # Lists give single values several times as fast as arrays do.
    gbps = np.transpose([rates.avg, rates.min, rates.max]).tolist()
    durations = np.transpose([rates.mean_ns, rates.min_ns, rates.max_ns]).tolist()
    samples, expected = rates.samples.tolist(), verdict.expected.tolist()
    untuned = Tuning()
    folded, unvalidated = run.header.folded, words.is_unvalidated(run.header)
    imported = run.header.imported
    places = {number: place for place, number in enumerate(run.rounds)}
    for flow in heapq.merge(run.index.flows, run.index.latencies, key=lambda flow: (places[flow.round], flow.series)):
        transfer, round_ = flow.transfer, run.rounds[flow.round].round
        src, dst = ends_of(round_, transfer)
        tuning = (transfer.executor == "GFX" and round_.tuning) or untuned
        fault = run.fault(flow)
        # Wrong data has no bandwidth.
        slot = NO_SLOT if fault == "wrong data" else flow.slot
        (average, least, most), (mean_ns, min_ns, max_ns) = gbps[slot], durations[slot]
        lap_ns = 1000 * transfer.laps or math.nan
        # A transfer that only reads leaves nothing to compare.
        unchecked = unvalidated or transfer.laps or not transfer.destinations
        checked = UNVALIDATED if unchecked else "passed" if run.round_passed(flow.round) else "incomplete"
        before = float(verdict.comparison.gbps[flow.slot]) if verdict.comparison else math.nan
        yield Row(
            round=flow.round,
            src=src,
            dst=dst,
            executor=transfer.executor,
            bytes=transfer.bytes or math.nan,
            gbps_avg=average,
            gbps_min=least,
            gbps_max=most,
            samples=math.nan if imported and not imported.counted else int(samples[flow.slot]),
            ring=transfer.ring,
            src_host=run.hosts[src],
            dst_host=run.hosts[dst],
            exe=transfer.exe,
            sub_execs=transfer.sub_execs or math.nan,
            memory=transfer.dst_memory,
            path=transfer.path,
            validation="failed" if fault == "wrong data" else fault or ("not stated" if imported else checked),
            folded=folded,
            synthetic=run.header.synthetic,
            src_nic=transfer.src_nic,
            dst_nic=transfer.dst_nic,
            route=words.whole_route(round_, transfer),
            labels=round_.labels,
            block_size=tuning.block_size,
            unroll=tuning.unroll,
            word_size=tuning.word_size,
            temporal=tuning.temporal,
            laps=transfer.laps or None,
            latency_us_avg=mean_ns / lap_ns,
            latency_us_min=min_ns / lap_ns,
            latency_us_max=max_ns / lap_ns,
            phase=round_.phase,
            verdict=verdict.outcome,
            suspect=blamed_on(verdict, flow.slot),
            expected_gbps=expected[flow.slot],
            baseline_gbps=before,
            change=comparison.change(sound(run, rates.avg, flow), before),
        )


@lru_cache(maxsize=2**14)
def _text_cell(text: str) -> str:
    return as_text(printable(text))


# By the type of a value. A large run has millions of cells.
_CELLS: dict[type, Callable[[Any], str]] = {
    type(None): lambda _: "",
    bool: ("false", "true").__getitem__,
    int: str,
    **dict.fromkeys((float, np.float64), lambda value: "N/A" if value != value else f"{value:.7g}"),
    str: _text_cell,
    list: lambda names: _text_cell(" ".join(names)),
    dict: lambda labels: _text_cell(";".join([f"{name}={label}" for name, label in labels.items()])),
}
