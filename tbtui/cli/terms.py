"""What a run is judged against, beside its own links: --baseline, --switches and --ring."""

from pathlib import Path

from tbtui.errors import UsageError
from tbtui.record.reader import is_record, load
from tbtui.record.run import Run
from tbtui.verdict import switches
from tbtui.verdict.judge import Judge
from tbtui.verdict.ring_bounds import RingRun


class Terms:
    def __init__(self, baseline: Path | None = None, switch_file: Path | None = None, ring: Path | None = None) -> None:
        """Reads the files, so that a bad one is refused at once."""
        self.files = [path for path in (baseline, switch_file, ring) if path]
        self._baselines = _runs_of(baseline) if baseline else []
        self.has_baseline = bool(baseline)
        self._switches = switches.load(switch_file) if switch_file else None
        self._rings = _rings_of(ring) if ring else []

    def judge(self) -> Judge:
        return Judge(self._switches, *self._baselines, rings=self._rings)


def holds_runs(path: Path) -> bool:
    return is_record(path) or bool(_logged_runs(path))


def _logged_runs(path: Path) -> list[Run]:
    # The importers are slow to import, and most runs have no baseline.
    from tbtui.rules.sources import logged_runs

    return logged_runs(path)


def _runs_of(path: Path) -> list[Run]:
    if not holds_runs(path):
        raise UsageError(f"The baseline {path} is no run. Give --baseline a record of tbtui, or a log.")
    runs = [run for run in _logged_runs(path) or load(path).phases if _has_bandwidth(run) or _has_times(run)]
    if not runs:
        raise UsageError(
            f"The baseline {path} has no measured bandwidth. Give one with transfers, collectives or sparse routines."
        )
    return runs


def _rings_of(path: Path) -> list[RingRun]:
    """The latest first."""
    runs = _logged_runs(path) or (load(path).phases if is_record(path) else [])
    if not (rings := [RingRun(run, str(path)) for run in runs[::-1] if run.index.rings and _has_bandwidth(run)]):
        raise UsageError(f"{path} has no measured ring. Give --ring a record or a log of podring, rings or nicrings.")
    return rings


def _has_times(run: Run) -> bool:
    return any(run.totals.mean(task.slot) > 0 for task in run.index.tasks)


def _has_bandwidth(run: Run) -> bool:
    return bool((run.totals.rates().avg[[flow.slot for flow in run.index.flows]] > 0).any())
