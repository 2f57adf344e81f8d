"""From a run to its verdict."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from tbtui.record import steps
from tbtui.record.run import Run
from tbtui.record.totals import Floats
from tbtui.verdict import coverage, operations, trends
from tbtui.verdict.baseline import Baseline
from tbtui.verdict.causes import Explainer
from tbtui.verdict.checks import Checks
from tbtui.verdict.dips import DipFinder
from tbtui.verdict.fabric import Fabric
from tbtui.verdict.failures import failures
from tbtui.verdict.figures import figures_of, sized
from tbtui.verdict.findings import Verdict
from tbtui.verdict.merging import merged
from tbtui.verdict.nominal import Nominal
from tbtui.verdict.peers import against_peers, outrun
from tbtui.verdict.ring_bounds import RingRun, with_bounds
from tbtui.verdict.suspects import by_part, slow_suspect
from tbtui.verdict.switches import of_hosts, unswitched
from tbtui.verdict.telemetry import Telemetry
from tbtui.verdict.wiring import as_designed, gaps
from tbtui.verdict.workers import Workers


class Judge:
    """Of one run. It keeps what it has worked out of the plan, so that it is quick to ask again as the run goes."""

    def __init__(
        self,
        switches: Mapping[str, str] | None = None,
        baseline: Run | None = None,
        *others: Run,
        rings: Sequence[RingRun] = (),
    ) -> None:
        """Of several baselines, each phase is compared with the one that is most like it."""
        self._rings = rings
        self._switches = switches
        self._baselines = [baseline, *others] if baseline else []
        self._case: _Case | None = None
        self._phase = 0

    def fresh(self) -> "Judge":
        """With the same terms, for another thread."""
        return Judge(self._switches, *self._baselines, rings=self._rings)

    def verdict(self, run: Run) -> Verdict:
        if self._phase != len(run.earlier):
            self._case, self._phase = None, len(run.earlier)
        # A replay that starts again has fewer rounds than before.
        if self._case is None or len(self._case.fabric.flows) > len(run.index.flows):
            baseline = max(self._baselines, key=lambda other: _likeness(run, other), default=None)
            self._case = _Case(run, self._switches, baseline)
        elif len(self._case.fabric.flows) < len(run.index.flows):
            self._case.follow(run)
        return with_bounds(self._case.verdict(run), run, self._rings)


class _Case:
    def __init__(self, run: Run, switches: Mapping[str, str] | None, baseline: Run | None) -> None:
        designed, self._miswired = as_designed(run)
        self._gaps = gaps(run.header)
        self._leaves = leaves = of_hosts(run.header, switches)
        self.fabric = Fabric(designed, leaves)
        self._unswitched = unswitched(run.header, leaves) if switches else []
        self._nominal = Nominal(run.header)
        self._telemetry = Telemetry(run.header)
        self._baseline = Baseline(run.header, baseline) if baseline else None
        self._checks: Checks | None = None
        self._workers: Workers | None = None
        self._twins: Floats | None = None
        self.follow(run)

    def follow(self, run: Run) -> None:
        """Takes in the rounds that are new."""
        self.fabric.follow(run)
        self._explainer = Explainer(self.fabric)
        self._has_size = sized(self.fabric)
        self._dips = DipFinder(self.fabric, self._explainer)
        self._nominal.follow(run, self.fabric)
        if self._baseline:
            self._baseline.follow(run, self.fabric)
        if steps.has_tries(run):
            self._checks = self._checks or Checks(run, self.fabric)
            self._checks.follow(run)

    def verdict(self, run: Run) -> Verdict:
        fabric, explainer, baseline = self.fabric, self._explainer, self._baseline
        figures, tracks = figures_of(run, fabric, self._has_size), trends.tracks_of(run, fabric)
        self._telemetry.follow(run.extremes)

        levels, causes = against_peers(fabric, explainer, figures)
        expected = np.exp(levels.level)
        found = [slow_suspect(fabric, cause, figures.gbps, expected) for cause in by_part(causes)]
        blamed_on_parts = np.isin(fabric.slots, [slot for suspect in found for slot in suspect.slots])
        below_nominal, on_nominal = self._nominal.judge(run, fabric, figures, blamed_on_parts)
        found += [*below_nominal, *(baseline.suspects(fabric, explainer, figures) if baseline else ())]
        changed = [*trends.slowed(run, fabric, explainer, figures, tracks), *self._dips.suspects(run, figures)]
        found = [*trends.dated(found, changed, run, fabric, figures, tracks), *changed]
        found += [*failures(run, fabric, explainer, figures), *self._miswired, *self._telemetry.errors()]
        review = self._checks.review(run, explainer, found, figures, expected) if self._checks else None
        found = review.suspects if review else found
        of_operations = self._review_operations(run)
        found = operations.joined(merged(found), of_operations.suspects)
        suspects = [replace(suspect, telemetry=self._telemetry.about(suspect)) for suspect in found]

        slots = len(run.course.tracks.ticks)
        by_slot, blamed = np.full(slots, np.nan), np.full(slots, -1)
        by_slot[fabric.slots], by_slot[of_operations.slots] = expected, of_operations.expected
        for position, suspect in reversed(list(enumerate(suspects))):
            blamed[list(suspect.slots)] = position

        by_peers = ~np.isnan(expected)
        judged = by_peers | baseline.judged(figures) if baseline else by_peers
        against = "their peers" + " or the baseline" * bool(baseline)
        if review and review.floored.any():
            judged, against = judged | review.floored, f"{against} or a floor"
        doubts, covered = coverage.describe(run, fabric, figures, judged, against)
        over_time = trends.describe(run, figures, tracks)
        compared = baseline.describe(figures, by_peers) if baseline else ([], [])
        doubts += self._gaps + outrun(fabric, figures, levels) + over_time[0] + compared[0]
        covered += on_nominal + over_time[1] + self._unswitched + compared[1]
        doubts += of_operations.doubts
        # The first sentence goes into the headline.
        covered = covered + of_operations.coverage if fabric.flows else of_operations.coverage + covered
        comparison = baseline.comparison(fabric, slots, of_operations.compared) if baseline else None
        verdict = Verdict(suspects, doubts, covered, by_slot, blamed, run.end is None, comparison)
        return review.added_to(verdict) if review else verdict

    def _review_operations(self, run: Run) -> operations.Review:
        if self._workers is None or len(self._workers.slots) != len(run.index.tasks):
            self._workers = Workers(run, self.fabric, self._leaves)
            self._twins = self._baseline.of_operations(run) if self._baseline else None
        return operations.review(run, self._workers, self._twins)


def _likeness(run: Run, other: Run) -> list[bool]:
    own, others = (
        (
            one.header.preset,
            {task.operation.benchmark for task in one.index.tasks} if one.index.has_only_tasks else None,
            one.header.size,
            {rank.host for rank in one.header.ranks},
            one.header.imported and one.header.imported.repeat,
        )
        for one in (run, other)
    )
    return [one == another for one, another in zip(own, others, strict=True)]
