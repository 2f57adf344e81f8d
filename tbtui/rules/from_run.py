"""A run as a line of metrics for each host. docs/rules.md lists their names."""

from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import fmean
from typing import Any

from tbtui.errors import Status
from tbtui.hostlist import fold
from tbtui.record.run import Run
from tbtui.rules.from_operations import OperationMetrics, tasks_by_host
from tbtui.rules.link_metrics import LinkMetric, link_metrics
from tbtui.rules.results import INVALID_RUN, Results, ResultsBuilder
from tbtui.units import first_few, plural

_STATISTICS: dict[str, Callable[[list[float]], float]] = {"min": min, "avg": fmean, "max": max}
_OUTCOMES = ("/return_code", "/wrong_transfers")
_WORST = {"bw": "min", "lat": "max"}
_NAMED = 3


def results_of(*runs: Run) -> Results:
    builder = ResultsBuilder()
    for run in runs:
        builder.begin_file()
        add_run(builder, run, "The run")
    return builder.finish()


def add_run(builder: ResultsBuilder, run: Run, origin: str, node_of: Callable[[str], str] = str) -> None:
    if run.end is None and not run.header.imported:
        builder.notices.append(f"{origin} has no end yet: these are its figures so far.")
    if run.damaged_lines:
        builder.notices.append(f"{origin} has {plural(run.damaged_lines, 'damaged line')}, left out.")
    if run.has_wrong_data:
        builder.notices.append(f"{origin} has wrong data, which gives no figure: {first_few(_wrong(run), _NAMED)}.")
    logs_operations = bool(run.header.imported and run.header.imported.benchmark)
    by_host = {} if logs_operations or run.index.has_only_tasks else _transfers_by_host(run)
    for host, metrics in _operations_by_host(run).items():
        by_host[host] = by_host.get(host, {}) | metrics
    figures = {name for metrics in by_host.values() for name in metrics if not name.endswith(_OUTCOMES)}
    for host, metrics in by_host.items():
        # Hosts have unlike links where a ring ends within one, and in a growing run some await their turn.
        had = {name for name, value in metrics.items() if run.end or value is not None}
        # A sweep may be logged a size at a time, and sparse routines one by one.
        codes = [name for name in metrics if name.endswith("/return_code") and logs_operations]
        builder.add(node_of(host), metrics, origin, figures - had, codes)


def _wrong(run: Run) -> list[str]:
    operations = (run.rounds[round_].round.operations[number] for round_, number in run.wrong_results)
    transfers = (run.rounds[round_].round.transfers[number] for round_, number in run.mismatches)
    named = [f"{one.title} on {fold({run.hosts[name] for name in one.devices})}" for one in operations]
    return list(dict.fromkeys([*named, *(f"{one.src}>{one.dst} from {run.hosts[one.src]}" for one in transfers)]))


def _return_code(run: Run, is_wrong: bool, broke_off: bool, is_checked: bool) -> int | None:
    if is_wrong:
        return Status.FAILED.value
    if broke_off or (run.end and run.end.reason):
        return Status.BROKE_OFF.value
    return Status.DONE.value if is_checked else None


def _operations_by_host(run: Run) -> dict[str, dict[str, Any]]:
    if not run.index.tasks:
        benchmark = run.header.imported and run.header.imported.benchmark
        code = _return_code(run, run.validation == "failed", False, False)
        return {rank.host: {f"{benchmark}/return_code": code} for rank in run.header.ranks if benchmark}
    figures, by_host = OperationMetrics(run), tasks_by_host(run)
    prefixes = dict.fromkeys(prefix for groups in by_host.values() for prefix in groups)
    # A log may say that data was wrong, and not where.
    all_wrong = bool(run.header.imported) and run.validation == "failed" and not run.wrong_results
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for host, groups in by_host.items():
        for prefix, tasks in groups.items():
            wrong = sum((task.round, task.number) in run.wrong_results for task in tasks)
            checked = bool(run.end) if run.header.imported else all(run.round_passed(task.round) for task in tasks)
            found[host] |= figures.of(prefix, tasks)
            if run.header.imported and tasks[0].operation.kind == "hpcg":
                found[host][f"{prefix}/{INVALID_RUN}"] = 1 if run.header.imported.invalid else 0 if run.end else None
            found[host][f"{prefix}/return_code"] = _return_code(run, all_wrong or wrong > 0, False, checked)
    for rank in run.header.ranks:
        if rank.left_out:
            found[rank.host] |= {f"{prefix}/return_code": Status.BROKE_OFF.value for prefix in prefixes}
    return found


def _transfers_by_host(run: Run) -> dict[str, dict[str, Any]]:
    plan = link_metrics(run)
    links, faults = plan.figures(run), plan.faults(run)
    left_out = {rank.host for rank in run.header.ranks if rank.left_out}
    unchecked = {host for number, hosts in plan.hosts.items() if not run.round_passed(number) for host in hosts}

    if run.header.imported:
        # A log tells how its run ended, but not whose data was wrong.
        unchecked = set() if run.end else {rank.host for rank in run.header.ranks}
        faults.update((rank.host, "wrong data") for rank in run.header.ranks if run.validation == "failed")

    def return_code(host: str) -> int | None:
        broke_off = faults[host, "link down"] > 0 or host in left_out
        is_checked = host not in unchecked and not faults[host, "no path"]
        return _return_code(run, faults[host, "wrong data"] > 0, broke_off, is_checked)

    return {
        host: _figures(links.get(host, {}), plan.are_rings)
        | {f"{plan.of_run}/wrong_transfers": faults[host, "wrong data"]}
        | {f"{plan.of_run}/return_code": return_code(host)}
        for host in dict.fromkeys(rank.host for rank in run.header.ranks)
    }


def _figures(links: dict[LinkMetric, list[float]], are_rings: bool) -> dict[str, Any]:
    metrics: dict[str, Any] = {}
    by_group: dict[tuple[str, str], list[float]] = defaultdict(list)
    for (group, link, unit), figures in links.items():
        metrics[f"{group}_{link}_{unit}"] = _STATISTICS[_WORST[unit]](figures) if figures else None
        by_group[group, unit] += figures
    sizes = Counter((link.group, link.unit) for link in links)
    for (group, unit), figures in by_group.items():
        # A sweep of one link would say everything three times.
        names = _STATISTICS if are_rings or sizes[group, unit] > 1 else [_WORST[unit]]
        for name in names:
            metrics[f"{group}_{name}_{unit}"] = _STATISTICS[name](figures) if figures else None
    return metrics
