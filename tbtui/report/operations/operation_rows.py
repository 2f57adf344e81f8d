"""A row for each operation, for CSV and JSON."""

import math
from collections.abc import Iterator
from typing import Any

from tbtui.record.run import Run
from tbtui.record.tasks import figures_at, figures_of
from tbtui.report import words
from tbtui.report.verdict_words import blamed_on
from tbtui.verdict.findings import Verdict
from tbtui.verdict.ring_bounds import could_be_bound

UNVALIDATED = "not validated"
# By column, the figure in it.
_FIGURES = {
    "algbw": "algbw",
    "busbw": "busbw",
    "in_place_time_us": "in_place_time",
    "in_place_algbw": "in_place_algbw",
    "in_place_busbw": "in_place_busbw",
    "gflops_per_process": "flops_per_process",
    "gbps_per_process": "bandwidth_per_process",
}


def operation_rows(run: Run, verdict: Verdict) -> Iterator[dict[str, Any]]:
    """A column that a transfer has too means the same here."""
    header, rates = run.header, run.totals.rates()
    is_folded = header.folded
    validations = {number: _validation(run, number) for number in run.rounds}
    longest, shortest = rates.max_ns.tolist(), rates.min_ns.tolist()
    for task in run.index.tasks:
        operation, figures = task.operation, figures_of(run, task)
        is_timed = bool(figures) and not operation.stated
        slowest = figures_at(operation, longest[task.slot]) if is_timed else {}
        fastest = figures_at(operation, shortest[task.slot]) if is_timed else {}
        device = operation.devices[0] if len(operation.devices) == 1 else None
        bound = verdict.bounds.get(operation.devices) if could_be_bound(operation) else None
        yield {
            "round": task.round,
            "src": device,
            "dst": device,
            "executor": operation.library,
            "bytes": operation.bytes or math.nan,
            "gbps_avg": _gbps(figures),
            "gbps_min": _gbps(slowest),
            "gbps_max": _gbps(fastest),
            "samples": math.nan if operation.stated else int(rates.samples[task.slot]),
            "validation": "failed" if (task.round, task.number) in run.wrong_results else validations[task.round],
            "folded": is_folded,
            "synthetic": header.synthetic,
            "labels": task.labels,
            "phase": run.rounds[task.round].round.phase,
            "verdict": verdict.outcome,
            "suspect": blamed_on(verdict, task.slot),
            "operation": operation.name,
            "benchmark": operation.benchmark,
            "devices": list(operation.devices),
            "hosts": list(dict.fromkeys(run.hosts[name] for name in operation.devices)),
            # HPCG's log has seconds.
            "time_us": figures.get("time", math.nan) * (1e6 if operation.kind == "hpcg" else 1),
            "gflops": figures.get("gflops", figures.get("flops", math.nan)),
            **{column: figures.get(name, math.nan) for column, name in _FIGURES.items()},
            "ring_bound_gbps": bound.gbps if bound else math.nan,
            "ring_bound_link": bound and bound.slowest.link,
            "ring_bound_source": bound and bound.source,
        }


def _gbps(figures: dict[str, float]) -> float:
    return float(figures.get("algbw", figures.get("bandwidth", math.nan)))


def _validation(run: Run, round_id: int) -> str:
    """Of its operations that have no wrong result."""
    if run.header.imported:
        return "invalid run" if words.is_invalid(run.header) else "not stated"
    return UNVALIDATED if words.is_unvalidated(run.header) else "passed" if run.round_passed(round_id) else "incomplete"
