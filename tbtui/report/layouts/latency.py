"""Round-trip microseconds a lap: a matrix of pings by pongs, or the hops of rings."""

import math
from collections.abc import Iterator

from tbtui.record.run import Run
from tbtui.record.totals import Rates
from tbtui.report.layouts import Layout
from tbtui.report.tables import ring_tables
from tbtui.report.tables.boxes import boxed
from tbtui.report.tables.cells import MISSING, Cells, Figure, Pair, spread
from tbtui.report.tables.matrix import Row, matrix
from tbtui.units import plural

_TOGETHER = {
    "pair": ", each pair by itself",
    "source": ", each PING against all its PONGs at once",
    "all": ", all pairs at once",
    "rings": ", all hops of all rings at once",
}


def _banner(run: Run) -> Iterator[str]:
    if not run.index.latencies:
        return
    first = run.index.latencies[0]
    together = _TOGETHER.get(str(run.rounds[first.round].round.labels.get("together")), "")
    sides = "local write / remote poll" if run.header.setting("USE_REMOTE_READ") else "remote write / local poll"
    yield f"Pingpong round-trip latency per lap (us){together}"
    yield f"[{plural(first.transfer.laps, 'lap')}] [{first.transfer.dst_memory} memory flags] [{sides}]"
    yield from ring_tables.ring_lines([state.round for state in run.rounds.values()])


def _tables(run: Run, rates: Rates) -> Iterator[str]:
    micros = rates.mean_ns / 1000
    for flow in run.index.latencies:
        micros[flow.slot] /= flow.transfer.laps or math.nan
    cells = Cells(run, rates, micros, decimals=3)
    found = _figures(run, cells)
    if rings := [ring for state in run.rounds.values() for ring in state.round.rings]:
        rows = [["Ring", "PING", "PONG", "Latency (us)"]]
        for ring in rings:
            for ping, pong in ring.hops:
                rows.append([str(ring.id), ping, pong, found.get((cells.ends[ping], cells.ends[pong]), MISSING).text])
        starts = {number for number in range(1, len(rows)) if rows[number][0] != rows[number - 1][0]}
        yield from boxed(run.header, rows, starts)
    elif found:
        pings, pongs = cells.axes(found, cells.devices())
        lines = [Row(ping, "", [found.get((ping, pong), MISSING).text for pong in pongs]) for ping in pings]
        yield from matrix(run.header, "PING\\PONG", pongs, lines)
    yield from _summary({pair: f for pair, f in found.items() if pair[0] != pair[1] and not math.isnan(f.value)})


def _figures(run: Run, cells: Cells) -> dict[Pair, Figure]:
    found = {}
    for flow in run.index.latencies:
        partner = flow.transfer.partner
        if partner is None:
            found[cells.ends[flow.transfer.exe], cells.ends[flow.transfer.dst]] = cells.figure(flow)
            continue
        answer = flow._replace(number=partner, transfer=run.rounds[flow.round].round.transfers[partner])
        # Either side's flag may be the wrong one.
        figure = cells.figure(answer if run.fault(answer) else flow)
        found[cells.ends[flow.transfer.exe], cells.ends[answer.transfer.exe]] = figure
    return found


def _summary(known: dict[Pair, Figure]) -> Iterator[str]:
    if not known:
        return
    yield ""
    yield f"Average latency: {spread(known.values()).avg:8.3f} us over {plural(len(known), 'pair')}"
    for word, pick in (("Minimum", min), ("Maximum", max)):
        (ping, pong), figure = pick(known.items(), key=lambda entry: entry[1].value)
        yield f"{word} latency: {figure.value:8.3f} us (PING {ping.name}, PONG {pong.name})"


LAYOUT = Layout("Latency", _tables, _banner)
