"""Collectives and sparse routines: wrong results, and each device or group against its peers and its baseline."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tbtui.record.parts import is_gpu
from tbtui.record.run import Run
from tbtui.record.tasks import Task, group_name
from tbtui.record.totals import Floats
from tbtui.units import first_few, format_rate, plural
from tbtui.verdict.fabric import Ints, Mask
from tbtui.verdict.findings import Problem, Suspect
from tbtui.verdict.levels import LEAST_LOSS, split
from tbtui.verdict.merging import merged
from tbtui.verdict.shortfalls import Shortfalls, falls, shortfalls
from tbtui.verdict.workers import EXCUSES, Timings, Workers

# Another process may have got in the way of one round. It takes so many slow ones, unless there are no more.
_SLOW_ROUNDS = 2
_NAMED = 8
_NO_TWIN = (
    "No operation could be compared with the baseline. "
    "Give a run of the same hosts, preset, sizes and variables, or for a log another log."
)


class Review(NamedTuple):
    suspects: list[Suspect]
    doubts: list[str]
    coverage: list[str]
    # Of the tasks, and for each the GB/s of its peers, or NaN if it was not judged by them.
    slots: Ints
    expected: Floats
    # As Comparison.operations.
    compared: dict[int, tuple[float, float]]


class _Yardstick(NamedTuple):
    problem: Problem
    compare: Callable[[Floats, Floats, Ints], Shortfalls]
    # What a worker is that falls short, whose the expected figure is, and why a loss may not be sure.
    short: str
    whose: str
    unsure: str


_PEERS = _Yardstick("slow", shortfalls, "slow", "for its peers", "its peers are too few or too noisy to be sure")
_BASELINE = _Yardstick("fallen", falls, "below its baseline", "in the baseline", "two runs can differ so by chance")


def review(run: Run, workers: Workers, twins: Floats | None) -> Review:
    """`twins` are those of OperationBaseline."""
    if not workers.tasks:
        return Review([], [], [], workers.slots, np.empty(0), {})
    now = workers.timings(run)
    by_peers = shortfalls(now.logs, now.doubt, workers.peers)
    judged, expected = ~np.isnan(by_peers.loss), np.exp(now.logs + by_peers.loss)
    suspects, doubts = _weigh(workers, _PEERS, by_peers, now.doubt, now.figure, expected / now.gbps)
    against, compared, coverage = "their peers", {}, []
    if twins is not None:
        before, level, doubt = twins[0], twins[1], np.hypot(now.doubt, twins[2])
        fall = falls(now.level - level, doubt, workers.peers)
        ratios = before / np.where(has_twin := ~np.isnan(fall.loss), now.figure, np.nan)
        fallen, unsure = _weigh(workers, _BASELINE, fall, doubt, now.figure, ratios)
        suspects, doubts = suspects + fallen, doubts + unsure
        # The baseline of a check may be from before it had an allreduce.
        doubts += [_NO_TWIN] * (not (run.index.flows or has_twin.any() or np.isnan(now.logs).all()))
        judged, against = judged | has_twin, "their peers or the baseline"
        coverage = [f"Compared {plural(int(has_twin.sum()), 'operation')} with the baseline."]
        rows = zip(workers.slots.tolist(), before.tolist(), now.figure.tolist(), strict=True)
        compared = {slot: (old, new) for slot, old, new in rows if old > 0}
    own_doubts, covered = _describe(run, workers, now, judged, against)
    suspects = [*_wrong(workers, run), *suspects]
    return Review(suspects, doubts + own_doubts, covered + coverage, workers.slots, expected, compared)


def _weigh(
    workers: Workers, by: _Yardstick, short: Shortfalls, doubt: Floats, figures: Floats, ratios: Floats
) -> tuple[list[Suspect], list[str]]:
    """Suspects and doubts. `ratios` are what was expected over what was found."""
    loss, is_slow = short
    # A loss in most of a worker's rounds may be sure though that of no single one is.
    rounds = {int(workers.worker[own[0]]): own for own in split(workers.worker, np.flatnonzero(~np.isnan(loss)))}
    usual, unsure = np.full((2, len(workers.devices)), np.nan)
    for worker, own in rounds.items():
        usual[worker], unsure[worker] = _middle(loss[own]), _middle(doubt[own]) / len(own) ** 0.5
    overall = by.compare(-usual, unsure, workers.build).is_slow & (usual >= LEAST_LOSS)

    suspects, doubts = [], []
    for worker, own in rounds.items():
        slow = own[loss[own] >= LEAST_LOSS] if overall[worker] else own[is_slow[own]]
        name = group_name(workers.devices[worker])
        if len(slow) >= min(_SLOW_ROUNDS, len(own)):
            suspects.append(_slow(workers, by, slow, len(own), figures, ratios))
        elif usual[worker] >= LEAST_LOSS:
            doubts.append(f"{name} was {-np.expm1(-usual[worker]):.0%} {by.short}, but {by.unsure}.")
        elif len(slow):
            lack = f"{-np.expm1(-loss[slow[0]]):.0%} {by.short} in {workers.tasks[slow[0]].operation.title}"
            doubts.append(f"{name} was {lack}, but in no other round. Run it again.")
    return suspects, doubts


def joined(others: list[Suspect], own: list[Suspect]) -> list[Suspect]:
    """A slow group that holds a part which is a suspect by itself is more evidence against that part."""
    kept, apart = list(others), []
    for suspect in own:
        within = (at for at, other in enumerate(others) if _is_within(other, suspect))
        if suspect.loss and suspect.members and (at := next(within, None)) is not None:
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
    return replace(one, evidence=(*evidence, f"Its devices: {first_few(devices, _NAMED)}."), members=devices)


def _wrong(workers: Workers, run: Run) -> Iterator[Suspect]:
    """A collective spreads what one of its devices or links has spoilt, so the group is named."""
    by_worker: dict[tuple[str, ...], list[Task]] = {}
    for task in workers.tasks if run.wrong_results else ():
        if (task.round, task.number) in run.wrong_results:
            by_worker.setdefault(task.operation.devices, []).append(task)
    for devices, (first, *more) in by_worker.items():
        wrong = run.wrong_results[first.round, first.number]
        where = f" on {first_few(wrong.devices, _NAMED)}" * (0 < len(wrong.devices) < len(devices))
        evidence = [f"{first.operation.title} has a wrong result{where}: {wrong.reason.rstrip('.')}."]
        evidence += [f"So it is with {plural(len(more), 'more operation')}."] * bool(more)
        yield replace(_suspect(workers, [first, *more], "wrong data", evidence), since=wrong.t)


def _slow(workers: Workers, by: _Yardstick, slow: Ints, rounds: int, figures: Floats, ratios: Floats) -> Suspect:
    middle = slow[np.argsort(-ratios[slow])[(len(slow) - 1) // 2]]
    operation, own, theirs = workers.tasks[middle].operation, figures[middle], figures[middle] * ratios[middle]
    unit = "GFLOP/s" if operation.kind == "sparse" else f"GB/s of {operation.leading}"
    reads = f"{operation.title} reads {format_rate(own, 1)} {unit} against {format_rate(theirs, 1)} {by.whose}"
    evidence = f"It is {by.short} in {len(slow):,} of {plural(rounds, 'round')}; {reads}."
    suspect = _suspect(workers, [workers.tasks[at] for at in slow], by.problem, [evidence])
    return replace(suspect, loss=round(1 - 1 / float(ratios[middle]), 4))


def _describe(run: Run, workers: Workers, now: Timings, judged: Mask, against: str) -> tuple[list[str], list[str]]:
    """Doubts and coverage. Beside transfers, operations that have no peers leave no doubt."""
    unsampled = "with no comparable figure" if run.header.imported else "not measured"
    left = {unsampled: ~now.measured & ~now.wrong}
    left["too brief to judge"] = now.measured & now.brief & (workers.excuse == 0)
    left |= {excuse: now.measured & (workers.excuse == number) for number, excuse in enumerate(EXCUSES) if number}
    left["with no peer"] = ~np.isnan(now.logs) & ~judged
    kinds = Counter(len(workers.devices[worker]) > 1 for worker in np.unique(workers.worker[judged]).tolist())
    parts = ", ".join(plural(count, "group" if is_group else "device") for is_group, count in kinds.items())
    share = f"{judged.sum():,} of {plural(len(judged), 'operation')}"
    coverage = [f"Judged {share} against {against}{f' ({parts})' * bool(parts)}."]
    if reasons := ", ".join(f"{own.sum():,} {reason}" for reason, own in left.items() if own.any()):
        coverage.append(f"Operations not judged: {reasons}.")

    doubts, unseen = [], np.setdiff1d(workers.worker, workers.worker[judged]).tolist()
    if not run.index.flows and not judged.any():
        doubts.append(f"No operation could be judged{': ' * bool(reasons)}{reasons}.")
    elif not run.index.flows and unseen and run.end:
        names = [group_name(workers.devices[worker]) for worker in unseen]
        doubts.append(f"{first_few(names, _NAMED)} could not be compared.")
    if run.end and not run.header.endless and (count := int(np.sum(left.get("not measured", 0)))):
        doubts.append(f"{plural(count, 'operation')} of the plan did not run.")
    return doubts, coverage
