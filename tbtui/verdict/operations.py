"""Collectives and sparse routines: wrong results, and each device or group against those like it."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tbtui.record.events import NOMINAL_BYTES
from tbtui.record.parts import is_gpu
from tbtui.record.run import Run
from tbtui.record.tasks import Task, figures_at, group_name
from tbtui.record.totals import Floats
from tbtui.units import format_rate, plural
from tbtui.verdict.fabric import Ints, Mask
from tbtui.verdict.figures import BRIEFEST_NS, steady
from tbtui.verdict.findings import Problem, Suspect
from tbtui.verdict.levels import LEAST_LOSS, split
from tbtui.verdict.merging import merged
from tbtui.verdict.shortfalls import shortfalls
from tbtui.verdict.workers import EXCUSES, Workers

# Another process may have got in the way of one round. It takes so many slow ones, unless there are no more.
_SLOW_ROUNDS = 2
_NAMED = 8


class Review(NamedTuple):
    suspects: list[Suspect]
    doubts: list[str]
    coverage: list[str]
    # Of the tasks, and for each the GB/s of its peers, or NaN if it was not judged.
    slots: Ints
    expected: Floats


def review(run: Run, workers: Workers) -> Review:
    if not workers.tasks:
        return Review([], [], [], workers.slots, np.empty(0))
    rates, tasks = run.totals.rates(), workers.tasks
    ns = rates.mean_ns[workers.slots]
    wrong = np.array([(task.round, task.number) in run.wrong_results for task in tasks], dtype=bool)
    measured, brief = (ns > 0) & ~wrong, (ns < BRIEFEST_NS) | workers.small
    logs, doubt = steady(rates, workers.slots)
    logs[~measured | brief | (workers.excuse > 0)] = np.nan
    loss, is_slow = shortfalls(logs, doubt, workers.peers)
    judged, expected = ~np.isnan(loss), np.exp(logs + loss)

    # A loss in most of a worker's rounds may be sure though that of no single one is.
    rounds = {int(workers.worker[own[0]]): own for own in split(workers.worker, np.flatnonzero(judged))}
    usual, unsure = np.full((2, len(workers.devices)), np.nan)
    for worker, own in rounds.items():
        usual[worker], unsure[worker] = _middle(loss[own]), _middle(doubt[own]) / len(own) ** 0.5
    overall = shortfalls(-usual, unsure, workers.build).is_slow & (usual >= LEAST_LOSS)

    suspects, doubts = list(_wrong(workers, run)), []
    for worker, own in rounds.items():
        slow = own[loss[own] >= LEAST_LOSS] if overall[worker] else own[is_slow[own]]
        name = group_name(workers.devices[worker])
        if len(slow) >= min(_SLOW_ROUNDS, len(own)):
            suspects.append(_slow(workers, slow, len(own), rates.avg[workers.slots], expected))
        elif usual[worker] >= LEAST_LOSS:
            lack = f"{-np.expm1(-usual[worker]):.0%} slow"
            doubts.append(f"{name} was {lack}, but its peers are too few or too noisy to be sure.")
        elif len(slow):
            lack = f"{-np.expm1(-loss[slow[0]]):.0%} slow in {tasks[slow[0]].operation.title}"
            doubts.append(f"{name} was {lack}, but in no other round. Run it again.")
    unsampled = "with no time to compare" if run.header.imported else "not measured"
    left = {unsampled: ~measured & ~wrong, "too brief to judge": measured & brief & (workers.excuse == 0)}
    left |= {excuse: measured & (workers.excuse == number) for number, excuse in enumerate(EXCUSES) if number}
    left["with no peer"] = ~np.isnan(logs) & ~judged
    own_doubts, coverage = _describe(run, workers, judged, left)
    return Review(suspects, doubts + own_doubts, coverage, workers.slots, expected)


def joined(others: list[Suspect], own: list[Suspect]) -> list[Suspect]:
    """A slow group that holds a part which is a suspect by itself is more evidence against that part."""
    kept, apart = list(others), []
    for suspect in own:
        within = (at for at, other in enumerate(others) if _is_within(other, suspect))
        if suspect.problem == "slow" and suspect.members and (at := next(within, None)) is not None:
            evidence = suspect.evidence[0].replace("It", f"The group {suspect.name}", 1)
            kept[at] = replace(kept[at], evidence=(*kept[at].evidence, evidence), slots=kept[at].slots + suspect.slots)
        else:
            apart.append(suspect)
    return merged([*kept, *apart]) if apart else kept


def _is_within(part: Suspect, group: Suspect) -> bool:
    if part.kind == "host":
        return part.hosts[0] in group.hosts
    return set(part.name.split(">")).issubset(group.members)


def _middle(values: Floats) -> float:
    return float(sorted(values.tolist())[(len(values) - 1) // 2])


def _suspect(workers: Workers, tasks: list[Task], problem: Problem, evidence: list[str]) -> Suspect:
    devices, slots = tasks[0].operation.devices, tuple(task.slot for task in tasks)
    one = Suspect(group_name(devices), "group", problem, workers.hosts(devices), evidence=tuple(evidence), slots=slots)
    if len(devices) == 1:
        return replace(one, kind="gpu" if is_gpu(devices[0]) else "cpu")
    return replace(one, evidence=(*evidence, f"Its devices: {_some(devices)}."), members=devices)


def _some(names: tuple[str, ...] | list[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)


def _wrong(workers: Workers, run: Run) -> Iterator[Suspect]:
    """A collective spreads what one of its devices or links has spoilt, so the group is named."""
    by_worker: dict[tuple[str, ...], list[Task]] = {}
    for task in workers.tasks if run.wrong_results else ():
        if (task.round, task.number) in run.wrong_results:
            by_worker.setdefault(task.operation.devices, []).append(task)
    for devices, (first, *more) in by_worker.items():
        wrong = run.wrong_results[first.round, first.number]
        where = f" on {_some(wrong.devices)}" * (0 < len(wrong.devices) < len(devices))
        evidence = [f"{first.operation.title} has a wrong result{where}: {wrong.reason.rstrip('.')}."]
        evidence += [f"So it is with {plural(len(more), 'more operation')}."] * bool(more)
        yield replace(_suspect(workers, [first, *more], "wrong data", evidence), since=wrong.t)


def _slow(workers: Workers, slow: Ints, rounds: int, gbps: Floats, expected: Floats) -> Suspect:
    middle = slow[np.argsort(gbps[slow] / expected[slow])[(len(slow) - 1) // 2]]
    operation = workers.tasks[middle].operation
    figure, unit = ("gflops", "GFLOP/s") if operation.kind == "sparse" else ("busbw", "GB/s of busbw")
    figures = operation.stated or figures_at(operation, (operation.bytes or NOMINAL_BYTES) / gbps[middle])
    own, theirs = (
        format_rate(figures.get(figure, np.nan) * rate[middle] / gbps[middle], 1) for rate in (gbps, expected)
    )
    reads = f"{operation.title} reads {own} {unit} against {theirs} for its peers"
    evidence = f"It is slow in {len(slow):,} of {plural(rounds, 'round')}; {reads}."
    suspect = _suspect(workers, [workers.tasks[at] for at in slow], "slow", [evidence])
    return replace(suspect, loss=round(1 - float(gbps[middle] / expected[middle]), 4))


def _describe(run: Run, workers: Workers, judged: Mask, left: dict[str, Mask]) -> tuple[list[str], list[str]]:
    """Doubts and coverage. Beside transfers, operations that have no peers leave no doubt."""
    kinds = Counter(len(workers.devices[worker]) > 1 for worker in np.unique(workers.worker[judged]).tolist())
    parts = ", ".join(plural(count, "group" if is_group else "device") for is_group, count in kinds.items())
    share = f"{judged.sum():,} of {plural(len(judged), 'operation')}"
    coverage = [f"Judged {share} against their peers{f' ({parts})' * bool(parts)}."]
    if reasons := ", ".join(f"{own.sum():,} {reason}" for reason, own in left.items() if own.any()):
        coverage.append(f"Operations not judged: {reasons}.")

    doubts, unseen = [], np.setdiff1d(workers.worker, workers.worker[judged]).tolist()
    if not run.index.flows and not judged.any():
        doubts.append(f"No operation could be judged{': ' * bool(reasons)}{reasons}.")
    elif not run.index.flows and unseen and run.end:
        doubts.append(f"{_some([group_name(workers.devices[worker]) for worker in unseen])} could not be compared.")
    if run.end and not run.header.endless and (count := int(np.sum(left.get("not measured", 0)))):
        doubts.append(f"{plural(count, 'operation')} of the plan did not run.")
    return doubts, coverage
