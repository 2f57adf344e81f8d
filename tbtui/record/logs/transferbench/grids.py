"""The tables of scaling, schmoo, a2asweep and one2all."""

import math
import re

from tbtui.record.events import Transfer, Tuning
from tbtui.record.logs.draft import UNNAMED_GPUS, Figure, Group
from tbtui.record.logs.transferbench.sheet import BYTES, INDEX, RATE2, RATE3, Row, Sheet, rate, rates
from tbtui.record.logs.transferbench.transfers import device, direct, spot, spots
from tbtui.record.parts import is_gpu

_SCALING_FACTS = re.compile(rf"- Copying (?P<size>{BYTES}) bytes from GPU (?P<LOCAL_IDX>{INDEX}) to other devices")
_TARGETS = re.compile(rf"NumCUs((?: [CG]PU{INDEX})+)")
_BEST = re.compile(rf"Best((?: {RATE2}\( ?{INDEX}\))+)")
_COUNTED = re.compile(rf"({INDEX})((?: {RATE2})+)")

SCHMOO = re.compile(
    rf"Bytes to transfer: (?P<size>{BYTES}) Local GPU: (?P<LOCAL_IDX>{INDEX}) Remote GPU: (?P<REMOTE_IDX>{INDEX})"
)
_ACCESSES = [f"{side} {access}" for side in ("Local", "Remote") for access in ("Read", "Write", "Copy")]
_ROUTES = re.compile(rf"#CUs((?: [GFUMN]{INDEX}->G{INDEX}->[GFUMN]{INDEX}){{6}})")
_SIX = re.compile(rf"({INDEX})((?: {RATE3}){{6}})")

_SWEEP_FACTS = re.compile(rf"- Copying (?P<size>{BYTES}) bytes between .* pairs of GPUs")
_NEW_SWEEP_FACTS = re.compile(
    rf"GPU-GFX All-To-All Sweep benchmark \((?P<size>{BYTES}) bytes .* are (?P<clock>GPU|CPU)-.*"
)
_BLOCK_SIZE = re.compile(rf"Blocksize: ({INDEX})")
_UNROLLS = re.compile(rf"#CUs\\Unroll((?: {INDEX}\((?:Min|Max)\))+)")
_COUNTS = re.compile(rf"BlkS UnR((?: SE {INDEX}| SE{INDEX}Mx)+)")
_TUNED = re.compile(rf"({INDEX}) ({INDEX})((?: {RATE2})+)")
_HIGHEST = re.compile(r"Highest .* bandwidth found: .*")

EXECUTING = re.compile(rf"Executing \(([A-Z](?:{INDEX}|\*)? -> [A-Z]{INDEX} -> [A-Z](?:{INDEX}|\*)?)\)")
_PEERS = re.compile(rf"GPU {INDEX}(?: GPU {INDEX})*")
_ENTRY = rf"\((N|[A-Z]{INDEX}) ([GD])({INDEX}) (N|[A-Z]{INDEX})\)"
_SUBSET = re.compile(rf"(?P<cells>(?:{RATE3} )+)(?P<count>{INDEX}) (?P<sub_execs>{INDEX})(?P<entries>(?: {_ENTRY})+)")
_BOXED_SINCE = (1, 66)


def read_scaling(sheet: Sheet) -> list[Group]:
    sheet.learn(_SCALING_FACTS)
    targets = next((match[1].split() for match in sheet.take(_TARGETS)), [])
    if not targets or not sheet.draft.size:
        return []
    exe, groups = device(0, "G", sheet.number("LOCAL_IDX")), []
    found = _by_count(sheet.rows, _COUNTED, len(targets))
    ends = [device(0, target, target[3:]) for target in targets]
    source, *buffers = (spot(sheet, end, f"{'G' if is_gpu(end) else 'C'}PU_MEM_TYPE") for end in (exe, *ends))
    for count, cells in found.items():
        for target, buffer, gbps in zip(targets, buffers, cells, strict=True):
            transfer = direct([source], exe, [buffer], "GFX", count, sheet.draft.size)
            groups.append(Group([Figure(transfer, gbps)], {"sub_execs": count, "target": target}))
    sheet.unfinished = True
    for row in sheet.rows:
        if best := row.take(_BEST):
            sheet.unfinished = False
            for printed, column in zip(re.findall(RATE2, best[1]), zip(*found.values(), strict=True), strict=False):
                sheet.check_statistic(row, "MAX", rate(printed), column)
    return groups


def read_schmoo(sheet: Sheet) -> list[Group]:
    sheet.learn(SCHMOO)
    routes = next((match[1].split() for match in sheet.take(_ROUTES)), [])
    found = _by_count(sheet.rows, _SIX, len(routes))
    exe, groups = device(0, "G", sheet.number("LOCAL_IDX")), []
    for count, cells in found.items():
        for access, route, gbps in zip(_ACCESSES, routes, cells, strict=True):
            sources, destinations = (spots(end, old_letters=False) or [] for end in route.split("->")[::2])
            transfer = direct(sources, exe, destinations, "GFX", count, sheet.draft.size)
            groups.append(Group([Figure(transfer, gbps)], {"sub_execs": count, "access": access}))
    if (sheet.draft.version or "").startswith("1.60"):
        sheet.draft.remarks.append("The Local Copy of TransferBench 1.60's schmoo reads nothing: it only writes.")
    sheet.unfinished = max(found, default=0) < sheet.number("SWEEP_MAX")
    return groups


def read_a2asweep(sheet: Sheet) -> list[Group]:
    sheet.learn(_SWEEP_FACTS)
    sheet.learn(_NEW_SWEEP_FACTS)
    next(sheet.take(_HIGHEST), None)
    groups: dict[tuple[int, int, int], Group] = {}
    for title, rows in sheet.parts(_BLOCK_SIZE):
        headings = next((match[1].split() for row in rows if (match := row.take(_UNROLLS))), [])
        for count, cells in _by_count(rows, _COUNTED, len(headings)).items():
            for heading, gbps in zip(headings, cells, strict=True):
                _add_extreme(sheet, groups, (int(title[1]), count, int(heading[:-5])), "Max" in heading, gbps)
    # By the host's clock a cell is the aggregate, not an executor's figure.
    for title, rows in sheet.parts(_COUNTS) if sheet.values.get("clock") == "GPU" else ():
        columns = re.findall(r"([0-9]+)(Mx)?", title[1])
        for row in rows:
            if (match := _TUNED.fullmatch(row.words)) and len(cells := rates(match[3])) == len(columns):
                row.read = True
                for (count, fastest), gbps in zip(columns, cells, strict=True):
                    _add_extreme(sheet, groups, (int(match[1]), int(count), int(match[2])), bool(fastest), gbps)
    if groups:
        sheet.draft.remarks.append(
            f"A figure is that of a whole GPU, which the log does not name: {' and '.join(UNNAMED_GPUS)} stand for "
            "the slowest and the fastest."
        )
    sheet.unfinished = len(groups) < math.prod(
        sheet.number(name) for name in ("BLOCKSIZES", "NUM_SUB_EXECS", "UNROLLS")
    )
    return list(groups.values())


def read_one2all(sheet: Sheet) -> list[Group]:
    version = tuple(map(int, re.findall("[0-9]+", sheet.draft.version or "")))
    groups = []
    for title, rows in sheet.parts(EXECUTING):
        next((row for row in rows if row.take(_PEERS)), None)
        for row in rows:
            if match := row.take(_SUBSET):
                group = _subset(match, title[1], old_letters=() < version < _BOXED_SINCE)
                groups += [group] if group else []
                row.read = bool(group)
    return groups


def _subset(match: re.Match[str], title: str, old_letters: bool) -> Group | None:
    cells, entries = rates(match["cells"]), re.findall(_ENTRY, match["entries"])
    if not len(cells) == len(entries) == int(match["count"]):
        return None
    group, peers = Group(), []
    for gbps, (src, letter, index, dst) in zip(cells, entries, strict=True):
        sources, destinations = spots(src, old_letters), spots(dst, old_letters)
        if sources is None or destinations is None:
            return None
        executor = "GFX" if letter == "G" else "DMA"
        transfer = direct(sources, device(0, "G", index), destinations, executor, int(match["sub_execs"]), 0)
        group.figures.append(Figure(transfer, gbps))
        peers += [end[1:] for end in (src, dst) if end[1:] not in ("", index)]
    group.labels = {"executing": title, "peers": ",".join(peers)}
    return group


def _by_count(rows: list[Row], pattern: re.Pattern[str], width: int) -> dict[int, list[float]]:
    """Rows that begin with a count of sub-executors."""
    found: dict[int, list[float]] = {}
    for row in rows:
        if match := row.take(pattern):
            cells = rates(match[2])
            row.read = len(cells) == width and int(match[1]) not in found
            if row.read:
                found[int(match[1])] = cells
    return found


def _add_extreme(
    sheet: Sheet, groups: dict[tuple[int, int, int], Group], place: tuple[int, int, int], fastest: bool, gbps: float
) -> None:
    block_size, count, unroll = place
    labels: dict[str, int | str] = {"block_size": block_size, "sub_execs": count, "unroll": unroll}
    group = groups.setdefault(place, Group(labels=labels, tuning=Tuning(block_size, unroll)))
    name = f"R0:{UNNAMED_GPUS[fastest]}"
    memory = spot(sheet, name).memory
    # A test that failed prints 0.
    figure = Figure(Transfer(name, name, name, "GFX", count, 0, memory, memory, "all peers"), gbps or math.nan)
    if all(other.transfer != figure.transfer for other in group.figures):
        group.figures.append(figure)
