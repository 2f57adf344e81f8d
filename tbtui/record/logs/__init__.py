"""Other tools' logs as runs. docs/logs.md says what is read."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tbtui.errors import UsageError
from tbtui.record.logs import transferbench
from tbtui.record.logs.draft import Draft, events_of, header_of
from tbtui.record.logs.lines import Line, clean_lines, head
from tbtui.record.reader import open_record
from tbtui.record.run import Run
from tbtui.units import format_size

LARGEST_LOG_BYTES = 128 * 2**20


class Importer(NamedTuple):
    # How the tool's output may begin.
    opening: re.Pattern[str]
    # It finds no runs in a file that is not its tool's.
    read: Callable[[Iterable[Line]], list[Draft]]


IMPORTERS = (Importer(transferbench.OPENING, transferbench.read),)


def read_log(path: Path) -> list[Run]:
    """Its runs, each with a phase of its own. It has none if it is not the log of a tool that is known."""
    for importer in IMPORTERS:
        if not _has_opening(path, importer.opening):
            continue
        if _is_too_large(path):
            limit = format_size(LARGEST_LOG_BYTES)
            raise UsageError(f"{path} is over {limit}, the limit for a log. Split it where a run begins.")
        with open_record(path) as file:
            try:
                drafts = importer.read(clean_lines(file, importer.opening))
            except UsageError as error:
                raise UsageError(f"{path} {error}") from None
        if drafts:
            return list(_runs(drafts))
    return []


def _is_too_large(path: Path) -> bool:
    with open_record(path) as file:
        return file.seek(0, os.SEEK_END) > LARGEST_LOG_BYTES


def _has_opening(path: Path, opening: re.Pattern[str]) -> bool:
    with open_record(path) as file:
        lines = clean_lines(head(file) if _is_too_large(path) else file, opening)
        return any(opening.match(line.text) for line in lines)


def _runs(drafts: list[Draft]) -> Iterator[Run]:
    side_by_side = len({draft.task for draft in drafts} - {None}) > 1
    repeats: Counter[tuple[object, ...]] = Counter()
    for phase, draft in enumerate(drafts):
        if draft.host or (side_by_side and draft.task is not None):
            draft.hosts.setdefault(0, draft.host or f"task {draft.task}")
        alike = (draft.host, draft.task if side_by_side else None, draft.preset, draft.size)
        draft.repeat = repeats[alike]
        repeats[alike] += 1
        if len(drafts) > 1:
            draft.remarks.insert(0, f"This is run {phase + 1} of {len(drafts)} in its log, from line {draft.line}.")
        run = Run(header_of(draft))
        for event in events_of(draft, phase):
            run.apply(event)
        yield run
