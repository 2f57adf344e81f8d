"""Every pair by itself: a one-way and a two-way matrix or list, the averages, and the fastest and slowest."""

import math
from collections import defaultdict
from collections.abc import Iterator

from tbtui.record.events import Header
from tbtui.record.executors import ON_GPU
from tbtui.record.links import Flow
from tbtui.record.run import Run
from tbtui.record.totals import Rates
from tbtui.report.layouts import Layout
from tbtui.report.tables.boxes import boxed
from tbtui.report.tables.cells import BY_NIC, BY_NIC_LEGEND, Cells, End, Figure, Pair, spread
from tbtui.report.tables.matrix import Row, corner, matrix, reads_remotely
from tbtui.units import format_rate

_RANKED = 10
_ARROWS = {1: [""], 2: ["->", "<-", "<->"]}
_CLASSES = ("CPU->CPU", "CPU->GPU", "GPU->CPU", "GPU->GPU")

# By cell: the flow from its row to its column, and two ways also the one back.
Directions = dict[Pair, list[Flow | None]]


def _tables(run: Run, rates: Rates) -> Iterator[str]:
    header, cells = run.header, Cells(run, rates)
    if header.size:
        yield f"Bytes Per Direction{',' if header.setting('OUTPUT_TO_CSV') else ' '}{header.size}"
    for ways, found in _directions(run, cells).items():
        rows, columns = cells.axes(found, cells.devices())
        texts = {(src, dst): _texts(cells, found.get((src, dst), [None] * ways)) for src in rows for dst in columns}
        yield from [""] * (ways == 2)
        yield _title(run, cells, ways)
        if header.setting("OUTPUT_FORMAT") == 0:
            yield from _list(header, texts, ways)
        else:
            lines = [
                Row(src, arrow, [texts[src, dst][line] for dst in columns])
                for src in rows
                for line, arrow in enumerate(_ARROWS[ways])
            ]
            yield from matrix(header, "SRC\\DST" if ways == 2 else corner(run), columns, lines)
        if not cells.all_by_nic:
            yield from _averages(header, cells, found, ways)
        if cells.all_by_nic or len(header.ranks) > 1:
            yield from _extremes(header, cells, found)


def _directions(run: Run, cells: Cells) -> dict[int, Directions]:
    """By the number of ways. A two-way pair that ran in one order only fills the cells of both."""
    by_round: dict[int, dict[Pair, Flow]] = defaultdict(dict)
    for flow in run.index.flows:
        by_round[flow.round][cells.pair(flow)] = flow
    one_way: Directions = {}
    own: Directions = {}
    mirrored: Directions = {}
    for number, flows in by_round.items():
        if run.rounds[number].round.labels.get("ways") != 2:
            one_way.update((pair, [flow]) for pair, flow in flows.items())
            continue
        for (src, dst), flow in flows.items():
            back = flows.get((dst, src))
            if back is None or flow.number < back.number:
                own[src, dst], mirrored[dst, src] = [flow, back], [back, flow]
    return {ways: found for ways, found in ((1, one_way), (2, mirrored | own)) if found}


def _texts(cells: Cells, flows: list[Flow | None]) -> list[str]:
    found = [cells.marked(flow) for flow in flows]
    if len(found) == 2:
        total = Figure.of(found[0].value + found[1].value)
        marked = total._replace(text=total.text + BY_NIC * cells.is_detour(flows[0]))
        found.append(next((figure for figure in found if figure.failed), marked))
    return [figure.text for figure in found]


def _title(run: Run, cells: Cells, ways: int) -> str:
    title = f"{'Bi' if ways == 2 else 'Uni'}directional copy peak bandwidth GB/s"
    if cells.all_by_nic:
        return f"{title} ({'NIC chosen by MPI' if 'mpi' in run.index.paths else 'NIC RDMA Using Nearest Device'})"
    sides = "Remote read / Local write" if reads_remotely(run) else "Local read / Remote write"
    on_gpu = next((f.transfer.executor for f in run.index.flows if f.transfer.executor in ON_GPU), None)
    return f"{title} [{sides}] ({f'GPU-Executor: {on_gpu}' if on_gpu else 'Executor: CPU'})"


def _list(header: Header, texts: dict[Pair, list[str]], ways: int) -> Iterator[str]:
    with_nics = any(src.nic for src, _ in texts)

    def named(end: End) -> list[str]:
        return [f"Rank {end.rank:02}", *[end.nic_label] * with_nics, end.label]

    src_titles, dst_titles = ([f"{end} {t}" for t in ("Rank", *["NIC"] * with_nics, "MEM")] for end in ("SRC", "DST"))
    rows = [[*src_titles, *["Dir"] * (ways == 2), *dst_titles, "bw (GB/s)"]]
    for (src, dst), lines in texts.items():
        for arrow, text in zip(_ARROWS[ways], lines, strict=True):
            rows.append([*named(src), *filter(None, [arrow]), *named(dst), text])
    yield from boxed(header, rows)
    if any(row[-1].endswith(BY_NIC) for row in rows):
        yield BY_NIC_LEGEND


def _averages(header: Header, cells: Cells, found: Directions, ways: int) -> Iterator[str]:
    """Without a device's copy to itself. Both directions of a cell count towards its class, each by itself."""
    classes: dict[str, list[Figure]] = {name: [] for name in _CLASSES}
    for (src, dst), flows in found.items():
        for flow in flows if src != dst else ():
            name = "By NIC" if cells.is_detour(flow) else f"{src.kind}->{dst.kind}"
            classes.setdefault(name, []).append(cells.figure(flow))
    means = [format_rate(spread(figures).avg) for figures in classes.values()]
    comma = "," if header.setting("OUTPUT_TO_CSV") else ""
    for title, texts in (("", list(classes)), (f"Averages (During {' BiDir' if ways == 2 else 'UniDir'}):", means)):
        yield comma.join([title, *texts]) if comma else title.ljust(25) + "".join(f" {text:>9}" for text in texts)


def _extremes(header: Header, cells: Cells, found: Directions) -> Iterator[str]:
    """A NIC's loopback is a connection, but a GPU's copy to itself is none. Detours are ranked among themselves."""
    flows = {(f.round, f.number): f for pair in found.values() for f in pair if f}.values()
    links = [flow for flow in flows if cells.all_by_nic or flow.transfer.src != flow.transfer.dst]
    for detours in (False, True):
        known = [(cells.figure(flow), cells.pair(flow)) for flow in links if cells.is_detour(flow) == detours]
        slowest = sorted((k for k in known if not math.isnan(k[0].merit)), key=lambda entry: entry[0].merit)
        if not slowest:
            continue
        rows = [["Fastest Bandwidth (GB/s)", "Src", "Dst", "Slowest Bandwidth (GB/s)", "Src", "Dst"]]
        for both in zip(reversed(slowest), slowest[:_RANKED], strict=False):
            rows.append([text for figure, (src, dst) in both for text in (figure.text, src.name, dst.name)])
        yield f"Summary of top {len(rows) - 1} fastest/slowest connections{' by NIC' * detours}"
        yield from boxed(header, rows)


LAYOUT = Layout("P2P", _tables)
