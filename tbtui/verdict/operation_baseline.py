"""Each operation beside the same one, on the same hardware, in an earlier run."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping

import numpy as np

from tbtui.record.operations import LEAST_EXACT_RATE
from tbtui.record.run import Run
from tbtui.record.totals import Floats
from tbtui.verdict.identity import Piece
from tbtui.verdict.workers import Workers, work_of


class OperationBaseline:
    def __init__(self, baseline: Run, workers: Workers, pieces: Mapping[str, Piece]) -> None:
        timings = workers.timings(baseline)
        repeats: dict[Hashable, list[tuple[float, ...]]] = defaultdict(list)
        is_rough = (timings.figure < LEAST_EXACT_RATE) & bool(baseline.header.imported)
        rows = np.column_stack([timings.figure, np.where(is_rough, np.nan, timings.level), timings.doubt]).tolist()
        for key, row in zip(_keys(baseline, pieces), rows, strict=True):
            if row[0] > 0:
                repeats[key].append(tuple(row))
        self._middles = {key: sorted(own)[len(own) // 2] for key, own in repeats.items()}

    def twins(self, run: Run, pieces: Mapping[str, Piece | None]) -> Floats:
        """The `figure`, `level` and `doubt` that each of the run's tasks had in the baseline, or NaN."""
        rows = [self._middles.get(key, (np.nan,) * 3) for key in _keys(run, pieces)]
        return np.array(rows, dtype=np.float64).reshape(-1, 3).T


def _keys(run: Run, pieces: Mapping[str, Piece | None]) -> Iterator[Hashable]:
    """Equal for the same work by the same tool, with as many busy devices on its hosts."""
    tasks = run.index.tasks
    busy = Counter((task.round, run.hosts[name]) for task in tasks for name in task.operation.devices)
    for task in tasks:
        operation = task.operation
        hardware = frozenset(Counter(map(pieces.get, operation.devices)).items())
        if operation.kind == "collective":
            setting: Hashable = sum(busy[task.round, run.hosts[name]] for name in operation.devices)
        else:
            # They are all that a log says of its matrix.
            setting = tuple(run.rounds[task.round].round.notes)
        yield hardware, work_of(operation), setting, bool(run.header.imported)
