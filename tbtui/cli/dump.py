"""TB_DUMP_CFG_FILE and SWEEP_FILE: the rounds that ran, as a config."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tbtui.cli.console import tell
from tbtui.errors import UsageError
from tbtui.plan.job import Job
from tbtui.record.events import Round
from tbtui.report.output import write_whole
from tbtui.report.plain import printable_lines

if TYPE_CHECKING:
    from tbtui.record.run import Run

_VARIABLES = ("TB_DUMP_CFG_FILE", "SWEEP_FILE")


def targets(job: Job, source: Path, record: Path) -> list[Path]:
    """Refuses now what could not be written after the run, or should not be."""
    found = []
    for name in _VARIABLES:
        if name in job.choices and (text := job.choices[name].value):
            path = Path(os.path.realpath(os.path.expanduser(str(text))))  # noqa: PTH111
            if problem := _obstacle(path, source, record):
                raise UsageError(f"{name} is {text!r}, which {problem}. Name another file, or unset it.")
            found.append(path)
    return list(dict.fromkeys(found))


def write(run: "Run", path: Path) -> None:
    from tbtui.report.notation import Notation

    notation = Notation(run.header.ranks)
    lines = [f"# {' '.join(run.header.command)}"]
    for round_ in (round_ for phase in run.phases for round_ in _that_ran(phase)):
        if round_.transfers:
            lines += [*round_.notes, notation.line(round_)]
    try:
        write_whole(path, printable_lines(lines))
    except UsageError as error:
        # The status is still that of the run.
        tell(f"Error: {error}")
    else:
        tell(f"The rounds that ran are in {path}")


def _that_ran(run: "Run") -> Iterator[Round]:
    """If the run broke off or found wrong data, also the one that may be to blame."""
    states = list(run.rounds.values())
    faulty = run.faulty_rounds
    reached = [at for at, state in enumerate(states, 1) if state.ticks or state.round.id in faulty]
    broke_off = run.end is None or run.end.how == "broken"
    return (state.round for state in states[: max(reached, default=0) + broke_off])


def _obstacle(path: Path, source: Path, record: Path) -> str | None:
    if path == record.resolve():
        return "is this run's record"
    if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        return "is not in a folder that can be written to"
    if not path.exists():
        return None
    if not path.is_file() or not os.access(path, os.R_OK | os.W_OK):
        return "is no plain file that can be replaced"
    if source.exists() and path.samefile(source):
        return "is the file that is being run"
    from tbtui.record.reader import is_record

    return "is the record of a run" if path.stat().st_size and is_record(path) else None
