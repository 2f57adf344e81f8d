"""What a table measured. Most versions do not print it, but the columns of most operations differ."""

import re
from collections import Counter

from tbtui.record.logs.collectives.rows import Row
from tbtui.record.logs.collectives.table import Table

_PROGRAM = re.compile(r"([a-z][a-z_]{0,30}?)_perf")
_NVIDIA = re.compile(r"NVIDIA|Tesla|GeForce|Quadro|TITAN|[AHV][18]00\b")
_AMD = re.compile(r"AMD|Instinct|Radeon|Vega|MI[0-9]{2,3}|Hygon|DCU", re.IGNORECASE)
_TYPE_BYTES = {
    "half": 2,
    "float": 4,
    "double": 8,
    "bfloat16": 2,
    "f8e4m3": 1,
    "f8e5m2": 1,
    "fp8_e4m3": 1,
    "fp8_e5m2": 1,
}
_TYPE_BYTES |= {f"{sign}int{bits}": bits // 8 for sign in ("", "u") for bits in (8, 32, 64)}
# Their `count` is one rank's share of `size`.
_SHARED_OUT = ("allgather", "alltoall", "reducescatter", "gather", "scatter")
# Half of the last digit of a rate.
_ROUNDING = 0.00501


def library_of(table: Table) -> str:
    models = " ".join({gpu.model for gpu in table.gpus.values()})
    if "RCCL" in table.libraries or _AMD.search(models):
        return "RCCL"
    return "NCCL" if table.libraries or _NVIDIA.search(models) else ""


def operations_of(table: Table, library: str) -> tuple[str, ...]:
    """Those that it may be. There are none if nothing can be said."""
    if program := _PROGRAM.match(table.program):
        return (program[1].replace("_", ""),)
    rows = [row for row in table.rows if row.size]
    if not (rows and table.columns and (shares := _shares(rows))) or group_size(table) == 1:
        return ()
    reduces, rooted = rows[0].redop not in ("", "none"), rows[0].root >= 0
    if rooted:
        return ("reduce",) if reduces else ("gather", "scatter") if shares > 1 else ("broadcast",)
    # Some operations have no in-place form, and leave that side unchecked.
    checked = {tuple(side.check != "N/A" for side in row.sides) for row in rows}
    has_in_place, lacks_in_place = checked == {(True, True)}, checked == {(True, False)}
    factor_is_1 = all(side.busbw == side.algbw for row in rows for side in row.sides)
    if shares == 1:
        if reduces and (has_in_place or not factor_is_1 or not table.columns.counts_wrong):
            return ("allreduce",)
        return ("allreduce", "sendrecv") if reduces and not lacks_in_place else ("sendrecv",)
    if reduces:
        return ("reducescatter",)
    if rows[0].redop:
        return ("allgather",) if has_in_place else ("alltoall",) if lacks_in_place else ("allgather", "alltoall")
    if table.columns.counts_wrong:
        return ("alltoall", "alltoallv", "allgather", "hypercube")
    # The old layout. There rccl-tests has further programs with the same columns.
    if table.columns.has_redop:
        return ("alltoall",) if library == "NCCL" else ("alltoall", "alltoallv", "scatter")
    if factor_is_1:
        return ("allgather", "hypercube")
    return ("allgather",) if library == "NCCL" or has_in_place else ("allgather", "gather")


def group_size(table: Table) -> int:
    """By the list of devices. NCCL_TESTS_SPLIT makes several groups, and the first rank's is the one printed."""
    sizes = Counter(gpu.group for gpu in table.gpus.values())
    return next(iter(sizes.values()), 0)


def ranks_of(table: Table, operations: tuple[str, ...]) -> int:
    """0 if it is not known. A list of devices is often shortened, so the figures have the last word."""
    rows = [row for row in table.rows if row.size]
    of_a_process = table.settings.get("nGpus") or 1
    is_whole = list(table.gpus) == list(range(len(table.gpus))) and not len(table.gpus) % of_a_process
    listed = group_size(table) * is_whole
    if rows and operations and set(operations) <= set(_SHARED_OUT):
        return _shares(rows) or listed
    if rows and operations == ("allreduce",):
        fewest, most = _ranks_by_bus_factor(rows)
        if fewest <= most and not fewest <= listed <= most:
            return fewest if fewest == most else 0
    return listed


def _shares(rows: list[Row]) -> int:
    """How many times `count` goes into `size`, if that is the same in all rows."""
    ratios = {row.size / (row.elements * _TYPE_BYTES.get(row.type, 0) or -1) for row in rows}
    ratio = ratios.pop()
    return int(ratio) if not ratios and ratio >= 1 and ratio.is_integer() else 0


def _ranks_by_bus_factor(rows: list[Row]) -> tuple[int, float]:
    """The range of n for which busbw is 2(n-1)/n times algbw in every row."""
    # From 1000 GB/s on, new versions print fewer digits.
    sides = [side for row in rows for side in row.sides if _ROUNDING < side.algbw < 1000 and side.busbw < 1000]
    low = max(((side.busbw - _ROUNDING) / (side.algbw + _ROUNDING) for side in sides), default=0)
    high = min(((side.busbw + _ROUNDING) / (side.algbw - _ROUNDING) for side in sides), default=2)
    if low >= 2:
        return 1, 0
    return -int(-2 // (2 - low)), 2 // (2 - high) if high < 2 else float("inf")
