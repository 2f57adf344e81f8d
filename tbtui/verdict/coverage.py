"""What a verdict has covered, and why it cannot pass."""

from collections import Counter

import numpy as np

from tbtui.record.run import Run
from tbtui.units import first_few, plural
from tbtui.verdict.fabric import EXCUSES, MEDIA, Fabric, Mask
from tbtui.verdict.figures import Figures
from tbtui.verdict.findings import NOUNS

_BETWEEN_DEVICES = [MEDIA.index(medium) for medium in ("GPU links", "pod links", "NIC links")]


def describe(run: Run, fabric: Fabric, figures: Figures, judged: Mask, against: str) -> tuple[list[str], list[str]]:
    """Doubts and coverage."""
    if run.index.tasks and not fabric.flows:
        return _about_the_run(run), ["The results were not checked."] * (not run.checks and not run.header.imported)
    measured, brief = figures.measured, figures.brief
    excused = measured & (fabric.excuse > 0)
    lonely = measured & ~judged & ~excused & ~brief
    pathless = sum(down.no_path for down in run.links_down.values())
    faulty = len(run.links_down.keys() | run.mismatches.keys()) + int(figures.dead.sum())
    unmeasured = max(len(measured) - int(measured.sum()) - faulty, 0)
    left = Counter({EXCUSES[number]: count for number, count in enumerate(np.bincount(fabric.excuse[excused]))})
    left["with too few peers"], left["too brief to judge"] = lonely.sum(), (measured & brief & ~excused).sum()
    left["without a path"], left["not measured"], left["of latency"] = pathless, unmeasured, len(run.index.latencies)

    coverage = [_judged(fabric, judged, against)]
    if reasons := [f"{count:,} {reason}" for reason, count in left.items() if count]:
        coverage.append(f"Not judged: {', '.join(reasons)}.")
    if not run.checks and not run.header.imported and measured.any():
        coverage.append("The data was not checked.")

    doubts = _about_the_run(run)
    if not judged.any():
        doubts.append(f"No link could be judged{': ' * bool(reasons)}{', '.join(reasons)}.")
    elif count := int((lonely & np.isin(fabric.medium, _BETWEEN_DEVICES)).sum()):
        doubts.append(f"{plural(count, 'transfer')} between GPUs or NICs had too few peers to be judged.")
    elif names := _unexamined(fabric, judged, measured & brief & ~excused | _without_path(run, fabric)):
        doubts.append(f"{first_few(names, 1)} had only transfers that were too brief to judge or had no path.")
    # An endless plan may end before its newest round has a sample.
    if unmeasured and run.end and not run.header.endless:
        doubts.append(f"{plural(unmeasured, 'transfer')} of the plan did not run.")
    return doubts, coverage


def _without_path(run: Run, fabric: Fabric) -> Mask:
    pathless = np.zeros(len(fabric.flows), dtype=bool)
    if run.links_down:
        pathless[:] = [run.fault(flow) == "no path" for flow in fabric.flows]
    return pathless


def _unexamined(fabric: Fabric, judged: Mask, skipped: Mask) -> list[str]:
    """The GPUs and NICs that have nothing but skipped transfers over a medium, in one direction or both."""
    parts: set[int] = set()
    for medium in _BETWEEN_DEVICES if skipped.any() else ():
        own = fabric.medium == medium
        for side in fabric.ends["end"]:
            parts.update(np.setdiff1d(side[own & skipped], side[own & judged]).tolist())
    return [fabric.parts[part].name for part in sorted(parts)]


def _judged(fabric: Fabric, judged: Mask, against: str) -> str:
    passed = np.unique([side[judged] for level in ("end", "host") for side in fabric.ends[level]])
    kinds = Counter[str](fabric.parts[part].kind for part in passed.tolist())
    parts = ", ".join(plural(kinds[kind], noun) for kind, noun in NOUNS.items() if kinds[kind])
    share = f"{judged.sum():,} of {plural(len(judged), 'transfer')}"
    return f"Judged {share} against {against}{f' ({parts})' * bool(parts)}."


def _about_the_run(run: Run) -> list[str]:
    doubts = [f"R{rank.rank} on {rank.host} was left out." for rank in run.header.ranks if rank.left_out]
    if run.end and (run.end.how == "broken" or run.end.reason):
        doubts.append("The run broke off.")
    if (imported := run.header.imported) and imported.invalid:
        doubts.append(f"The run is invalid, as {imported.tool} itself says.")
    if run.damaged_lines:
        doubts.append(f"The record has {plural(run.damaged_lines, 'damaged line')}.")
    if run.hosts_are_cut_off:
        doubts.append("No NIC transfer between hosts had a path.")
    return doubts
