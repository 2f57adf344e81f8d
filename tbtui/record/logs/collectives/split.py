"""Sorts a log's lines into tables: by who printed them, and by where the output begins anew."""

import re
from collections.abc import Iterable

from tbtui.record.logs.collectives.rows import Columns
from tbtui.record.logs.collectives.table import Gpu, Table
from tbtui.record.logs.endings import refuse_mixed
from tbtui.record.logs.lines import Line, Origin, tells_of_a_death

# In the order in which they are printed.
STAGES = {
    "suite": r"[nr]ccl-tests version \S",
    "start": r"Collective test starting: ",
    "banner": r"nThreads?:?\s+[0-9]+\s+nGpus",
    "devices": r"Using devices$",
    "rank": r"Rank\s+[0-9]+\s+(?:Group|Pid)\s",
    "placing": r"(?:out-of-place|in-place)(?:$|\s+(?:in-place|\(\+))",
    "columns": r"size\s+count\s+type\s",
    "bounds": r"Out of bounds values\s*:\s*[0-9]",
    "average": r"Avg bus bandwidth\s*:",
    "end": r"Collective test concluded: ",
}
_OPENERS = ("suite", "start", "banner", "rank", "columns", "bounds")
OPENING = re.compile(rf"(?:#\s*)?(?:{'|'.join(STAGES[name] for name in _OPENERS)})")

_STAGE = re.compile(rf"(?:#\s*)?(?:{'|'.join(f'(?P<{name}>{pattern})' for name, pattern in STAGES.items())})")
_POSITIONS = {name: position for position, name in enumerate(STAGES)}
_GPU = re.compile(
    r"Rank\s+([0-9]{1,7})\s+(?:Group\s+([0-9]{1,7})\s+)?Pid\s+[0-9]+\s+on\s+(\S{1,255})\s+device\s+([0-9]{1,4})"
    r"\s+\[(\S{1,32})\]\s*(.{0,100})"
)
_SETTING = re.compile(r"(warmup ?[Ii]ters|agg iters|[A-Za-z]{4,12}):?\s+([0-9]{1,18})\b")
_ERROR = re.compile(r"Test (?:NCCL|RCCL|CUDA|HIP) failure|# error: \S|Memory access fault by")
_VERSION = re.compile(r"-tests(?: version|: Version) (?!Unknown)(\S{1,60})")
# RCCL's own messages say NCCL, so that word tells nothing.
_LIBRARY = re.compile(
    r"(?P<RCCL>(?:# ?)?(?:rc+l-tests|RCCL version|Errors with asterisks))|(?P<NCCL>NCCL version \S+cuda)"
)


def split(lines: Iterable[Line]) -> list[Table]:
    tables: list[Table] = []
    current: dict[Origin, Table] = {}
    left_open = set()
    for line in lines:
        table = current.get(line.origin)
        if stage := _STAGE.match(line.text):
            name = str(stage.lastgroup)
            if table is None or _begins_anew(table, name, line.text):
                if _POSITIONS[name] > _POSITIONS["bounds"]:
                    continue
                # A run that never ended may be one that goes on here, without a banner.
                if line.origin in left_open and _POSITIONS[name] >= _POSITIONS["placing"]:
                    refuse_mixed(line.number)
                if table and table.stage < _POSITIONS["bounds"] and _POSITIONS[name] < _POSITIONS["placing"]:
                    left_open.add(line.origin)
                tables.append(table := Table(line))
                current[line.origin] = table
            _add_stage(table, name, line)
        elif _ERROR.search(line.text):
            _add_error(tables, table, line)
        if table is None:
            continue
        if tells_of_a_death(line.text):
            table.death = table.death or line
        elif not table.out_of_bounds and (library := _LIBRARY.match(line.text)):
            table.libraries.add(str(library.lastgroup))
            table.version = version[1] if (version := _VERSION.search(line.text)) else table.version
        elif not stage and table.stage < _POSITIONS["average"]:
            table.add_row(line)
    return tables


def _begins_anew(table: Table, name: str, text: str) -> bool:
    if name == "rank" and table.stage == _POSITIONS[name]:
        return bool((gpu := _GPU.search(text)) and int(gpu[1]) in table.gpus)
    return _POSITIONS[name] <= table.stage


def _add_stage(table: Table, name: str, line: Line) -> None:
    table.stage, table.last, text = _POSITIONS[name], line.number, line.text
    if name == "bounds" and not (line.cut and text.endswith(" 0")):
        table.out_of_bounds = line
    elif name == "average" and text.endswith("FAILED"):
        table.too_slow = line
    elif name in ("start", "end"):
        # A name that is cut short lacks its _perf, and counts for nothing.
        table.program = table.program or text.partition(": ")[2]
    elif line.cut:
        return
    elif name == "suite" and (version := _VERSION.search(text)):
        table.version = version[1]
    elif name == "banner":
        table.settings = {setting: int(value) for setting, value in _SETTING.findall(text[:1000])}
    elif name == "rank" and (gpu := _GPU.search(text)):
        table.gpus[int(gpu[1])] = Gpu(int(gpu[2] or 0), gpu[3], int(gpu[4]), gpu[5], gpu[6])
        table.hosts.add(gpu[3])
    elif name == "placing":
        table.only_in_place = "out-of-place" not in text
    elif name == "columns":
        table.columns = Columns(text, table.only_in_place)


def _add_error(tables: list[Table], own: Table | None, line: Line) -> None:
    """Every rank prints its errors, and only the first one a table."""
    table = own if own and not own.out_of_bounds else tables[-1] if tables else None
    if table and (not table.out_of_bounds or line.text.startswith("#")):
        table.errors.append(line)
    elif "Test " in line.text:
        tables.append(Table(line))
        tables[-1].errors.append(line)
