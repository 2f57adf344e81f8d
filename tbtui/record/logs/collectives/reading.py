"""From a table to its runs: one for each type, operator, root and cycle."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from tbtui.record.events import Device, Notice, Setting
from tbtui.record.logs.collectives.identity import group_size, library_of, operations_of, ranks_of
from tbtui.record.logs.collectives.rows import Row
from tbtui.record.logs.collectives.table import Table
from tbtui.record.logs.draft import Draft
from tbtui.record.logs.endings import cut_short, said
from tbtui.record.logs.work import Result, Work, unlisted_devices
from tbtui.units import first_few

_IN_BOUNDS = re.compile(r":\s*0(?!\s*[0-9F])")
_USUAL = ("float", "sum", "none", "", "root0", "root-1")
_SHOWN = 5
_MEANINGS = {
    "nThread": "Threads of a process",
    "nGpus": "GPUs of a thread",
    "minBytes": "The first size",
    "maxBytes": "The last size",
    "step": "From a size to the next: a factor, or bytes",
    "warmup iters": "Calls that are not timed",
    "iters": "Timed iterations",
    "agg iters": "Calls in an iteration",
    "validation": "Checks of each size",
    "graph": "Launches of a captured graph",
}


def drafts_of(table: Table) -> Iterator[Draft]:
    whole = _draft(table)
    work = _work(table, whole)
    sweeps = _sweeps(table.rows)
    words = [{variant[at] for variant, _ in sweeps} for at in range(3)]
    names_wrong_rows = any(_fault(table, row) for row in (*table.rows, *table.damaged.values()) if row and row.size)
    for variant, rows in sweeps or [((), [])]:
        marks = [word for word, all_ in zip(variant, words, strict=False) if len(all_) > 1 and word not in _USUAL]
        results = [_result(table, whole.preset, row) for row in rows]
        if not rows and work.benchmark:
            # The run has a name to fail under.
            size = table.settings.get("minBytes", 0)
            results = [Result(whole.preset, {"size": size}, {}, size)] * bool(size)
        benchmark = work.benchmark and "-".join([work.benchmark, *marks])
        own = replace(work, results=results, benchmark=benchmark, variant=tuple(marks))
        draft = replace(whole, work=own, remarks=[*whole.remarks], messages=[], hosts=dict(whole.hosts))
        if len(sweeps) > 1:
            draft.line = rows[0].line
        draft.settings = whole.settings + [Setting("type", word, "log", "Of the elements") for word in variant[:1]]
        _add_ending(table, draft, results, not sweeps or rows is sweeps[-1][1], names_wrong_rows)
        yield draft


def _draft(table: Table) -> Draft:
    first = table.first
    draft = Draft("", first.number, first.task, first.host, table.version or None, layout="collective")
    draft.settings = [Setting(name, value, "log", _MEANINGS.get(name, "")) for name, value in table.settings.items()]
    if lines := list(table.damaged):
        why = "cut short or damaged" if table.columns and table.columns.are_known else "under no header that is known"
        draft.remarks.append(f"Rows that are {why} are left out: line {first_few(lines, _SHOWN)}.")
    if table.rows and all(side.check == "N/A" for row in table.rows for side in row.sides):
        draft.remarks.append("The run did not check its data.")
    return draft


def _work(table: Table, draft: Draft) -> Work:
    library = library_of(table)
    possible = operations_of(table, library)
    work = Work("collective", library, ranks=ranks_of(table, possible), possible=possible)
    draft.tool = f"{library.lower()}-tests" if library else "rccl-tests or nccl-tests"
    draft.preset = possible[0] if len(possible) == 1 else ""
    groups = len({gpu.group for gpu in table.gpus.values()})
    if table.gpus and work.ranks == group_size(table):
        work.devices = _devices(table, draft)
    else:
        work.devices, groups = unlisted_devices(work.ranks), 1
        draft.remarks += ["The list of devices is incomplete, so the hosts are not known."] * bool(table.gpus)
    if groups > 1:
        draft.remarks.append(f"The ranks ran as {groups} groups, and the figures are their average.")
    marks = [f"groups{groups}"] * (groups > 1) + ["graph"] * bool(table.settings.get("graph"))
    operation = next(iter(possible), "allreduce")
    work.example = "-".join([f"{library.lower() or 'rccl'}-bw:{operation}", f"r{work.ranks or 8}", *marks])
    untold = {
        "which operation ran" + f" ({' or '.join(possible)})" * bool(possible): draft.preset,
        "how many ranks took part": work.ranks,
        "whether RCCL or NCCL ran": library,
    }
    work.untold = ", nor ".join(what for what, told in untold.items() if not told)
    work.benchmark = "" if work.untold else work.example
    return work


def _devices(table: Table, draft: Draft) -> list[Device]:
    """A host is a rank of tbtui's."""
    gpus = table.gpus.values()
    ranks = {host: rank for rank, host in enumerate(dict.fromkeys(gpu.host for gpu in gpus))}
    draft.hosts = {rank: host for host, rank in ranks.items()}
    # Under a mask for each process, every GPU is device 0.
    are_distinct = len({(gpu.host, gpu.ordinal) for gpu in gpus}) == len(gpus)
    devices = []
    counts: Counter[str] = Counter()
    for gpu in gpus:
        rank, index = ranks[gpu.host], gpu.ordinal if are_distinct else counts[gpu.host]
        counts[gpu.host] += 1
        devices.append(Device(f"R{rank}:G{index}", rank, index, gpu.model, index, gpu.pci if ":" in gpu.pci else None))
    return devices


def _sweeps(rows: list[Row]) -> list[tuple[tuple[str, ...], list[Row]]]:
    sweeps: dict[tuple[tuple[str, ...], int], list[Row]] = defaultdict(list)
    seen: Counter[tuple[object, ...]] = Counter()
    for row in rows:
        if row.size:
            variant = (row.type, row.redop, f"root{row.root}")
            sweeps[variant, seen[variant, row.size]].append(row)
            seen[variant, row.size] += 1
    return [(variant, rows) for (variant, _), rows in sweeps.items()]


def _result(table: Table, operation: str, row: Row) -> Result:
    assert table.columns
    stated: dict[str, float] = {}
    for prefix, side in zip(table.columns.prefixes, row.sides, strict=False):
        stated |= {f"{prefix}time": side.time} if table.columns.has_wall_time else {}
        stated |= {f"{prefix}algbw": side.algbw, f"{prefix}busbw": side.busbw}
    count, checked = table.settings.get("iters", 0), row.sides[0].check != "N/A"
    return Result(operation, {"size": row.size}, stated, row.size, count, checked, _fault(table, row))


def _fault(table: Table, row: Row | None) -> str:
    faults = [table.columns.fault(side) for side in row.sides] if row and table.columns else []
    return next((f"{fault} in line {row.line}" for fault in faults if fault and row), "")


def _add_ending(table: Table, draft: Draft, results: list[Result], is_last: bool, names_wrong_rows: bool) -> None:
    """What is of no row goes to the table's last run."""
    wrong = [f"Wrong data: {fault}." for row in table.damaged.values() if is_last and (fault := _fault(table, row))]
    closing = table.out_of_bounds
    if closing and not _IN_BOUNDS.search(closing.text) and not names_wrong_rows:
        wrong.append(f"Wrong data, in rows that the log does not name. {said(closing)}")
        for result in results:
            result.wrong = wrong[-1]
    errors = [said(line) for line in (*table.errors, table.too_slow) if line and is_last]
    draft.messages = [Notice(0, "error", text) for text in wrong + errors]
    draft.wrong_data, draft.failure = bool(wrong) or any(result.wrong for result in results), "".join(errors[:1])
    draft.is_whole = bool(closing or errors or draft.wrong_data)
    if not closing:
        draft.remarks.append(cut_short(table.last, table.death))
