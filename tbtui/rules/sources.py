"""Reads results from SuperBench's results files, our records, other tools' logs, and folders of them."""

import codecs
import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from tbtui.errors import UsageError
from tbtui.hostlist import is_stand_in
from tbtui.record.logs import NO_HINTS, drafts_of, runs_of, settle
from tbtui.record.logs.draft import Draft
from tbtui.record.logs.hints import Hints, NamelessError
from tbtui.record.logs.hosts import NAMELESS
from tbtui.record.opening import first_line, next_line, open_record, require_few_idle
from tbtui.record.reader import is_record, load
from tbtui.record.run import Run
from tbtui.rules.from_run import add_run
from tbtui.rules.results import Results, ResultsBuilder
from tbtui.units import first_few

_NAMED_FILES = 10
# After the closing quote of a key, and not after the opening one of a text.
_NAN = re.compile(rb'": NaN(?<![ :,\[{]": NaN)')


def read_results(paths: Sequence[Path], hints: Hints = NO_HINTS) -> Results:
    builder = ResultsBuilder()
    given = [dict(_files(path, builder.notices)) for path in paths]
    settle(given, hints)
    # A file named twice would count its nodes twice.
    files = {file.resolve(): (file, drafts) for logs in given for file, drafts in logs.items()}
    refusals, named = [], set(paths)
    for path, drafts in files.values():
        builder.begin_file()
        if drafts:
            try:
                _add_log(builder, runs_of(path, drafts), path, one_of_many=len(files) > 1)
            except NamelessError as error:
                # As any other file of a folder that cannot be read.
                refusals.append(error)
                if path in named or len(refusals) == len(files):
                    raise
                builder.notices.append(f"Left out: {error}")
        elif is_record(path):
            for phase in load(path).phases:
                builder.begin_file()
                add_run(builder, phase, str(path))
        else:
            _add_results_file(builder, path)
    return builder.finish()


def logged_runs(path: Path, hints: Hints = NO_HINTS) -> list[Run]:
    """It has none unless it is another tool's log."""
    drafts = _drafts(path)
    settle([{path: drafts}], hints)
    return runs_of(path, drafts)


def is_results_file(path: Path) -> bool:
    with open_record(path) as file:
        line = first_line(file)
    try:
        return "node" in _decode(line)
    except ValueError:
        # A damaged one, whose reader will name the fault.
        return line.startswith(b"{") and not line.startswith(b'{"type"')


def _drafts(path: Path) -> list[Draft]:
    """A log may begin with anything, even with JSON."""
    with open_record(path) as file, contextlib.suppress(ValueError):
        if "node" in _decode(first_line(file)):
            return []
    return [] if is_record(path) else drafts_of(path)


def _files(path: Path, notices: list[str]) -> Iterator[tuple[Path, list[Draft]]]:
    """Each with its runs, if it is a log."""
    if not path.is_dir():
        yield path, _drafts(path)
        return
    readable, has_logs, unread = 0, False, []
    for file in sorted(file for file in path.rglob("*") if file.is_file()):
        is_jsonl = file.name.endswith((".jsonl", ".jsonl.gz"))
        try:
            # A log may have any name.
            logged = [] if file.name.endswith((".tar.gz", ".tgz")) else _drafts(file)
        except UsageError as error:
            notices.append(f"Left out: {error}")
            continue
        if logged or (is_jsonl and (is_record(file) or is_results_file(file))):
            readable, has_logs = readable + 1, has_logs or bool(logged)
            yield file, logged
        elif is_jsonl:
            notices.append(f"{file} holds neither results nor a run, and is left out.")
        elif not any(part.startswith(".") for part in file.relative_to(path).parts):
            unread.append(file)
    # The hosts that are worst off print no table at all.
    if has_logs and unread:
        notices.append(f"Left out, with no output of a known tool: {first_few(unread, _NAMED_FILES)}.")
    if not readable:
        raise UsageError(f"{path} holds no .jsonl file of results or of a run, and no log. Give the file itself.")


def _add_log(builder: ResultsBuilder, runs: list[Run], path: Path, one_of_many: bool) -> None:
    def node_of(host: str) -> str:
        # R0 of one log is not R0 of another.
        if not (one_of_many and (is_stand_in(host) or host == NAMELESS)):
            return host
        builder.placeholders.add(node := f"{path}:{host}")
        return node

    for run in runs:
        builder.begin_file()
        builder.notices += [f"{path}: {notice.text}" for notice in run.notices]
        add_run(builder, run, str(path), node_of)


def _add_results_file(builder: ResultsBuilder, path: Path) -> None:
    added = last = 0
    with open_record(path) as file:
        for number, line in enumerate(iter(lambda: next_line(file), b""), 1):
            if line.isspace():
                require_few_idle(file, number - last)
                continue
            try:
                metrics = _decode(line.removeprefix(codecs.BOM_UTF8))
            except ValueError as error:
                if line.removeprefix(codecs.BOM_UTF8).isspace():
                    continue
                cut_short = line.lstrip().startswith(b"{") and line.count(b"{") > line.count(b"}")
                if added and cut_short and not first_line(file):
                    builder.notices.append(f"{path}:{number}: the last line is cut short, and is left out.")
                    break
                raise UsageError(f"{path}:{number}: {error}. Each line must be one JSON object.") from None
            node = metrics.pop("node", None)
            if isinstance(node, bool) or not isinstance(node, str | int):
                raise UsageError(f'{path}:{number}: the line names no node. Add "node": "its-name" to it.')
            builder.add(str(node), metrics, f"{path}:{number}")
            added, last = added + 1, number
    if not added:
        raise UsageError(f"{path} is empty. Give a results file with a line for each node.")


def _decode(line: bytes) -> dict[str, Any]:
    try:
        try:
            # Python writes NaN and Infinity, which are not JSON. NaN is common, and means what null does.
            value = msgspec.json.decode(_NAN.sub(b'": null', line) if b"N" in line and b"\\" not in line else line)
        except msgspec.DecodeError:
            value = json.loads(line.decode())
    except json.JSONDecodeError as error:
        raise ValueError(f"{error.msg.removesuffix(' at')} at column {error.pos + 1}") from None
    except UnicodeDecodeError:
        raise ValueError("the text is not UTF-8") from None
    except RecursionError:
        raise ValueError("the line is nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("the line is not an object")
    return value
