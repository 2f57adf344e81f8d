"""All to all: a matrix for each group with its totals, or the extremes of each cell over the ranks."""

from collections import defaultdict
from collections.abc import Iterator

from tbtui.record.events import Header, Round
from tbtui.record.executors import ON_GPU
from tbtui.record.links import Flow
from tbtui.record.run import Run
from tbtui.record.totals import Rates
from tbtui.report.figures import aggregate_line
from tbtui.report.layouts import Layout
from tbtui.report.tables import ring_tables
from tbtui.report.tables.cells import Cells, Pair, spread
from tbtui.report.tables.group_table import GroupTable, extremes, group_table
from tbtui.report.tables.matrix import corner
from tbtui.units import format_rate, plural


def _banner(run: Run) -> Iterator[str]:
    first = next((flow.transfer for flow in run.index.flows if flow.transfer.executor != "NIC"), None)
    mode = f"[{len(first.sources)} Read(s) {len(first.destinations)} Write(s)] " if first else ""
    yield from ring_tables.banner("All-To-All", run, mode)
    groups = (group for state in run.rounds.values() for group in _named_groups(state.round))
    for number, names in enumerate(groups):
        yield f"A2A {_place(run.header, number).lower()}: {', '.join(names)}"


def _tables(run: Run, rates: Rates) -> Iterator[str]:
    header, cells, groups_before = run.header, Cells(run, rates), 0
    by_round = defaultdict(list)
    for flow in run.index.flows:
        by_round[flow.round].append(flow)
    for number, flows in by_round.items():
        state = run.rounds[number]
        placed = _placed(cells, state.round, flows)
        if groups := _named_groups(state.round):
            yield from _by_group(run, cells, placed, groups, groups_before)
            groups_before += len(groups)
        elif all(src.rank == dst.rank for (src, dst), _ in placed):
            yield from _by_rank(run, cells, placed)
        else:
            yield from group_table(cells, placed, [], counts_ring=False).lines(header, corner(run))
        if any(src != dst and flow.transfer.src == flow.transfer.dst for (src, dst), flow in placed):
            yield "Each device used only its own memory: these cells say nothing of the links."
        total = spread(map(cells.figure, flows))
        timed = "GPU" if any(flow.transfer.executor in ON_GPU for flow in flows) else "Tx"
        yield ""
        yield f"Average   bandwidth ({timed} Timed): {format_rate(total.avg, 3):>8} GB/s"
        yield f"Aggregate bandwidth ({timed} Timed): {format_rate(total.sum, 3):>8} GB/s"
        yield aggregate_line(rates, state)


def _placed(cells: Cells, round_: Round, flows: list[Flow]) -> list[tuple[Pair, Flow]]:
    named = [pair.partition(">") for pair in str(round_.labels.get("pairs", "")).split()]
    pairs = {n: (cells.ends[a], cells.ends[b]) for n, (a, _, b) in enumerate(named) if {a, b} <= cells.ends.keys()}
    return [(pairs.get(flow.number) or cells.pair(flow), flow) for flow in flows]


def _by_group(
    run: Run, cells: Cells, placed: list[tuple[Pair, Flow]], groups: list[list[str]], first: int
) -> Iterator[str]:
    group_of = {name: number for number, names in enumerate(groups) for name in names}
    members = defaultdict(list)
    for (src, dst), flow in placed:
        members[group_of.get(src.name, group_of.get(src.device, 0))].append(((src, dst), flow))
    for number, names in enumerate(groups):
        place = _place(run.header, first + number)
        of_nics = run.header.setting("NUM_PLANES") is not None
        title = f"NIC AllToAll {place} ({plural(len(names), 'NIC')})" if of_nics else f"Pod AllToAll {place}"
        yield from ("", f"--- {title} ---")
        devices = [cells.ends[name] for name in names if name in cells.ends]
        yield from group_table(cells, members[number], devices, counts_ring=False).lines(run.header, corner(run))


def _by_rank(run: Run, cells: Cells, placed: list[tuple[Pair, Flow]]) -> Iterator[str]:
    header, members, devices = run.header, defaultdict(list), defaultdict(list)
    for pair, flow in placed:
        members[pair[0].rank].append((pair, flow))
    for end in cells.devices():
        devices[end.rank].append(end)
    tables = {rank: group_table(cells, found, devices[rank], counts_ring=True) for rank, found in members.items()}
    wanted = header.setting("NUM_RESULTS")
    titled: list[tuple[str, GroupTable]] = []
    if len(tables) > 1 and isinstance(wanted, int) and wanted:
        for word in ("Slowest", "Fastest"):
            for place, table in enumerate(extremes(tables, wanted, fastest=word == "Fastest"), 1):
                titled.append((f"{word}{f' #{place}' * (wanted > 1)} of {len(tables)} ranks in each cell", table))
    else:
        titled = [(f"Rank {rank:02}", table) for rank, table in tables.items()]
    for title, table in titled:
        yield from ("", f"--- {title} ---") if len(header.ranks) > 1 else ()
        yield from table.lines(header, corner(run), ranked=False)


def _named_groups(round_: Round) -> list[list[str]]:
    return [names for group in str(round_.labels.get("groups", "")).split(";") if (names := group.split())]


def _place(header: Header, number: int) -> str:
    in_plane = header.setting("NUM_GROUPS")
    if header.setting("NUM_PLANES") is None or not isinstance(in_plane, int) or in_plane < 1:
        return f"Group {number}"
    return "Plane {:02} Group {:02}".format(*divmod(number, in_plane))


LAYOUT = Layout("AllToAll", _tables, _banner)
