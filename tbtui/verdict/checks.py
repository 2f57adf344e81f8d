"""What locate, healthcheck and acceptance add to a verdict: second tries, requirements, and what they leave out."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tbtui.extras import extra
from tbtui.record import steps
from tbtui.record.run import Run
from tbtui.record.totals import Floats
from tbtui.units import first_few, plural
from tbtui.verdict.causes import Explainer
from tbtui.verdict.fabric import Fabric, Mask
from tbtui.verdict.figures import Figures
from tbtui.verdict.findings import Leads, Suspect, Verdict
from tbtui.verdict.floors import against_floors
from tbtui.verdict.requirements import stocks, unmet
from tbtui.verdict.suspects import link_name
from tbtui.verdict.tries import Tries

_NAMED = 6
_BETWEEN_HOSTS = (steps.POD_LINKS, steps.NIC_LINKS)


class Review(NamedTuple):
    suspects: list[Suspect]
    # By link: it has a floor, and so needs no peers.
    floored: Mask
    doubts: list[str]
    coverage: list[str]
    leads: Leads

    def added_to(self, verdict: Verdict) -> Verdict:
        doubts, coverage = verdict.doubts + self.doubts, verdict.coverage + self.coverage
        return verdict._replace(doubts=doubts, coverage=coverage, leads=self.leads)


class Checks:
    def __init__(self, run: Run, fabric: Fabric) -> None:
        self._fabric = fabric
        self._tries = Tries(fabric)
        self._unmet = list(unmet(run.header))

    def follow(self, run: Run) -> None:
        self._tries.follow(run)
        self._steps = set(self._tries.step)
        used = {nic for flow in self._fabric.flows for nic in (flow.transfer.src_nic, flow.transfer.dst_nic)}
        self._idle_nics = [nic for rank in run.header.ranks for nic in rank.nics if nic.name not in used]
        self._untested = f"Untested: {'; '.join(self._left_untested(run))}."

    def review(
        self, run: Run, explainer: Explainer, found: list[Suspect], figures: Figures, expected: Floats
    ) -> Review:
        fabric = self._fabric
        failed = np.zeros(len(fabric.flows), dtype=bool)
        if run.mismatches or run.links_down:
            failed[:] = [run.fault(flow) not in (None, "no path") for flow in fabric.flows]
        below, floored = against_floors(run, fabric, explainer)
        sorting = self._tries.sort_out([*found, *below, *self._unmet], figures, expected, failed)

        doubts = [f"{s.name} is suspected ({s.problem}), but no second try has settled it." for s in sorting.undecided]
        if once := np.flatnonzero(failed & ~sorting.settled).tolist():
            names = _some([link_name(fabric, link) for link in once])
            doubts.append(f"{names} failed or delivered wrong data, but no second try has confirmed that.")
        if disturbed := _some([str(number + 1) for number in self._tries.disturbed_rounds(figures.logs)]):
            doubts.append(f"Even the controls were slow in round {disturbed}. Is something else loading the fabric?")
        unjudged = figures.measured & (fabric.excuse == 0) & np.isnan(expected) & ~floored
        doubts += self._doubts(run, unjudged & (self._tries.attempt == steps.FIRST_TRY))
        cleared = _some([suspect.name for suspect in sorting.cleared])
        coverage = [f"Cleared by a second try: {cleared}."] * bool(cleared)
        return Review(sorting.confirmed, floored, doubts, [*coverage, *_lacking(run), self._untested], sorting.leads)

    def _doubts(self, run: Run, unjudged: Mask) -> Iterator[str]:
        header = run.header
        if run.end and run.end.how in ("stopped", "interrupted"):
            yield "The run was stopped before its last round."
        if not self._steps.isdisjoint(steps.MEMORY) and header.backend == "cpu":
            yield "No GPU was checked: on cpu this shows only that tbtui runs, and that the data arrives."
        # Each of the two ways has been judged by itself.
        if lonely := sorted({self._tries.step[link] for link in np.flatnonzero(unjudged)} - {steps.BOTH_WAYS}):
            yield f"The rates of {', '.join(lonely)} have no floor, and too few peers or too brief transfers."
        # Only other hosts, or the user, can tell a port that has failed from one that is not in use.
        if self._idle_nics and len(header.ranks) == 1 and not self._steps.isdisjoint(steps.MEMORY):
            names = _some([nic.local_name for nic in self._idle_nics])
            if "ibverbs" in header.ranks[0].versions:
                yield f"Not tested, as down or of another rate: {names}. Name the NICs in use with TB_NIC_FILTER."
            else:
                yield f"Not tested, for lack of {extra('rdma', 'python')}: {names}."

    def _left_untested(self, run: Run) -> Iterator[str]:
        header, hosts = run.header, len({rank.host for rank in run.header.ranks})
        if header.setting("SUSPECTS") not in (None, "unset"):
            yield "all parts but the suspects and their partners"
        else:
            yield from self._pairs_left(hosts)
            if self._steps.isdisjoint(steps.MEMORY):
                yield "GPU memory" + " and host links" * (steps.TO_GPU not in self._steps) + " (healthcheck has them)"
            if "mpi" in run.index.paths:
                yield "NICs that MPI does not choose"
            elif self._idle_nics:
                yield f"the NICs {_some([nic.name for nic in self._idle_nics])}"
        if hosts == 1:
            yield "cables and switches"
        if steps.SOAK not in self._steps:
            yield "faults that come and go, or need a long load"

    def _pairs_left(self, hosts: int) -> Iterator[str]:
        fabric = self._fabric
        for step in filter(self._steps.__contains__, _BETWEEN_HOSTS):
            links = [link for link, own in enumerate(self._tries.step) if own == step]
            ends = np.array(fabric.ends["end"])[:, links]
            count, tested = len(np.unique(ends)), np.unique(np.sort(ends, axis=0), axis=1).shape[1]
            if (pairs := count * (hosts - 1) // 2) > tested:
                yield f"in {step}, {pairs - tested:,} of the {plural(pairs, 'pair')} that share a rail"
            if count > hosts:
                yield f"{step} between rails"


def _lacking(run: Run) -> Iterator[str]:
    """Requirements that do not apply."""
    if required := run.header.required:
        for model, hosts in Counter(stock.model for stock in stocks(run.header) if not stock.required).items():
            yield f"The requirements in {required.file} lack {model}: {plural(hosts, 'host')} had peers only."
        if run.header.folded:
            yield "No floor applies to devices that share a GPU."


def _some(names: list[str]) -> str:
    return first_few(list(dict.fromkeys(names)), _NAMED)
