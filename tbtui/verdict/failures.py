"""Findings that need no peers: wrong data, dead links, and hosts that lack a GPU."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from tbtui.record.run import Run
from tbtui.units import plural
from tbtui.verdict.causes import Cause, Evidence, Explainer
from tbtui.verdict.fabric import Fabric, Mask
from tbtui.verdict.figures import Figures
from tbtui.verdict.findings import Problem, Suspect
from tbtui.verdict.suspects import by_part, host_suspect, link_name, suspect_of


def failures(run: Run, fabric: Fabric, explainer: Explainer, figures: Figures) -> Iterator[Suspect]:
    measured = figures.measured
    dead = {key: down for key, down in run.links_down.items() if not down.no_path}
    if dead or run.mismatches or figures.dead.any():
        links = {(flow.round, flow.number): link for link, flow in enumerate(fabric.flows)}
        wrong = {links[key]: found for key, found in run.mismatches.items() if key in links}
        # The link has carried what it was given.
        spoilt = [link for link, found in wrong.items() if not found.source_intact]
        senders = [Cause(fabric.parts[fabric.ends["end"][0][link]], "sending", np.array([link])) for link in spoilt]
        said = {link: (found.t, f"has wrong data from byte {found.offset} on") for link, found in wrong.items()}
        said |= {link: (wrong[link].t, "has wrong data in its source") for link in spoilt}
        causes = _explain(explainer, [link for link in wrong if link not in spoilt], measured)
        yield from _suspects(fabric, senders + causes, "wrong data", said)
        said = {links[key]: (down.t, f"failed: {down.reason}") for key, down in dead.items() if key in links}
        said |= dict.fromkeys(np.flatnonzero(figures.dead).tolist(), (0, "reads 0 GB/s"))
        yield from _suspects(fabric, _explain(explainer, list(said), measured), "down", said)
    if run.validation == "failed" and not run.has_wrong_data:
        hosts = tuple(dict.fromkeys(rank.host for rank in run.header.ranks))
        yield Suspect(
            "the run", "run", "wrong data", hosts, evidence=("Validation failed, on a link that is not named.",)
        )
    most = max(len(rank.devices) for rank in run.header.ranks)
    for rank in run.header.ranks:
        if rank.left_out and 0 < len(rank.devices) < most:
            yield host_suspect(run, rank.host, "missing", rank.left_out)


def _explain(explainer: Explainer, failed: list[int], measured: Mask) -> list[Cause]:
    loss = np.where(measured, 0.0, np.nan)
    loss[failed] = 1
    return explainer.explain(Evidence(loss, np.full(len(loss), 0.01), np.ones(len(loss))))


def _suspects(
    fabric: Fabric, causes: list[Cause], problem: Problem, said: dict[int, tuple[float, str]]
) -> Iterator[Suspect]:
    for cause in by_part(causes):
        failed = [link for link in cause.links.tolist() if link in said]
        first = min(failed, key=lambda link: said[link][0])
        evidence = [f"{link_name(fabric, first)} {said[first][1]}."]
        evidence += [f"So it is with {plural(len(failed) - 1, 'more transfer')}."] * (len(failed) > 1)
        suspect = suspect_of(fabric, cause._replace(links=np.array(failed)), problem, evidence, None)
        yield replace(suspect, since=said[first][0])
