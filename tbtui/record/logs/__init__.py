"""Other tools' logs as runs. docs/logs.md says what is read."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tbtui import textfile
from tbtui.errors import UsageError
from tbtui.record.logs import collectives, hpcg, rocsparse, transferbench
from tbtui.record.logs.draft import Draft, events_of, header_of
from tbtui.record.logs.hints import Hints, Name, choose_placement, give_name, named
from tbtui.record.logs.hosts import give_host, hosts_from_neighbours, hosts_from_prefixes
from tbtui.record.logs.lines import Line, clean_lines, head
from tbtui.record.opening import open_record
from tbtui.record.run import Run
from tbtui.units import format_size

LARGEST_LOG_BYTES = 128 * 2**20
NO_HINTS = Hints()

Logs = Mapping[Path, list[Draft]]


class Importer(NamedTuple):
    # How the tool's output may begin.
    opening: re.Pattern[str]
    # It finds no runs in a file that is not its tool's.
    read: Callable[[Iterable[Line]], list[Draft]]


IMPORTERS = tuple(Importer(tool.OPENING, tool.read) for tool in (transferbench, collectives, hpcg, rocsparse))
_ANY_OPENING = re.compile("|".join(importer.opening.pattern for importer in IMPORTERS))


def drafts_of(path: Path) -> list[Draft]:
    """It has none if it is not the log of a tool that is known. A job's output may hold the runs of several."""
    drafts: list[Draft] = []
    refusals: list[UsageError] = []
    for importer in _importers_for(path):
        with open_record(path) as file:
            try:
                found = importer.read(clean_lines(file, _ANY_OPENING))
            except UsageError as error:
                refusals.append(error)
                continue
        hosts_from_prefixes(found)
        drafts += found
    if refusals and not drafts:
        raise UsageError(f"{path} {refusals[0]}")
    for refusal in refusals:
        drafts[0].remarks.append(f"A part of the log is left out. That part {refusal}")
    return drafts


def settle(given: Sequence[Logs], hints: Hints) -> None:
    """Gives the drafts their names and hosts. `given` has the logs of each file or folder that the user named."""
    each = [[draft for drafts in logs.values() for draft in drafts] for logs in given]
    for name, drafts in _paired("--name", hints.names, each):
        give_name(Name(name), drafts)
    for host, drafts in _paired("--host", hints.hosts, each):
        give_host(host, drafts)
    hosts_from_neighbours({path: drafts for logs in given for path, drafts in logs.items()})
    choose_placement([draft for drafts in each for draft in drafts], hints.in_place)


def runs_of(path: Path, drafts: list[Draft]) -> list[Run]:
    """Each has a phase of its own."""
    drafts = named(path, drafts)
    _count_repeats(drafts)
    runs = []
    for phase, draft in enumerate(drafts):
        if len(drafts) > 1:
            draft.remarks.insert(0, f"This is run {phase + 1} of {len(drafts)} in its log, from line {draft.line}.")
        runs.append(run := Run(header_of(draft)))
        for event in events_of(draft, phase):
            run.apply(event)
    return runs


def _importers_for(path: Path) -> list[Importer]:
    with open_record(path) as file:
        is_too_large = file.seek(0, os.SEEK_END) > LARGEST_LOG_BYTES
        file.seek(0)
        if not is_too_large:
            textfile.require_few_lines(path, sum(map(textfile.line_ends, iter(lambda: file.read(2**20), b""))))
            file.seek(0)
        lines = clean_lines(head(file) if is_too_large else file, _ANY_OPENING)
        openings = {line.text for line in lines if _ANY_OPENING.match(line.text)}
    if openings and is_too_large:
        limit = format_size(LARGEST_LOG_BYTES)
        raise UsageError(f"{path} is over {limit}, the limit for a log. Split it where a run begins.")
    return [importer for importer in IMPORTERS if any(map(importer.opening.match, openings))]


def _paired(flag: str, values: tuple[str, ...], each: list[list[Draft]]) -> Iterator[tuple[str, list[Draft]]]:
    if len(values) == 1:
        each = [[draft for drafts in each for draft in drafts]]
    if values and len(values) != len(each):
        raise UsageError(f"{flag} is given {len(values)} times. Give it once, or once for each --data-file.")
    return ((value.strip(), drafts) for value, drafts in zip(values, each, strict=False) if value.strip())


def _count_repeats(drafts: list[Draft]) -> None:
    seen: Counter[tuple[object, ...]] = Counter()
    for draft in drafts:
        keys: list[tuple[object, ...]]
        if work := draft.work:
            keys = [(host, subject) for host in draft.hosts.values() or [""] for subject in work.subjects]
        else:
            keys = [(draft.host, draft.task, draft.preset, draft.size)]
        draft.repeat = max((seen[key] for key in keys), default=0)
        for key in keys:
            seen[key] = draft.repeat + 1
        if work and draft.repeat:
            draft.remarks.append(
                f"It repeats a run of {work.benchmark}, perhaps with other variables, so its metrics have "
                f"run{draft.repeat + 1}, and rules for the plain name do not see them. To average runs, give each "
                "a file of its own."
            )
