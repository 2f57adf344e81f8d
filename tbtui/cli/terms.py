"""What a run is judged against, beside its own links: --baseline and --switches."""

from pathlib import Path

from tbtui.errors import UsageError
from tbtui.record.reader import is_record, load
from tbtui.record.run import Run
from tbtui.verdict import switches
from tbtui.verdict.judge import Judge


class Terms:
    def __init__(self, baseline: Path | None = None, switch_file: Path | None = None) -> None:
        """Reads both files, so that a bad one is refused at once."""
        self.files = [path for path in (baseline, switch_file) if path]
        self._baselines = _runs_of(baseline) if baseline else []
        self.has_baseline = bool(baseline)
        self._switches = switches.load(switch_file) if switch_file else None

    def judge(self) -> Judge:
        return Judge(self._switches, *self._baselines)


def holds_runs(path: Path) -> bool:
    return is_record(path) or bool(_logged_runs(path))


def _logged_runs(path: Path) -> list[Run]:
    # The importers are slow to import, and most runs have no baseline.
    from tbtui.rules.sources import logged_runs

    return logged_runs(path)


def _runs_of(path: Path) -> list[Run]:
    if not holds_runs(path):
        raise UsageError(
            f"The baseline {path} is no run. Give --baseline a record of tbtui, or a log of TransferBench."
        )
    runs = [run for run in _logged_runs(path) or load(path).phases if _has_bandwidth(run)]
    if not runs:
        raise UsageError(f"The baseline {path} has no measured bandwidth. Give --baseline another run.")
    return runs


def _has_bandwidth(run: Run) -> bool:
    return bool((run.totals.rates().avg[[flow.slot for flow in run.index.flows]] > 0).any())
