"""What the importer's tests share."""

import math

from harness import ROOT

from tbtui.record.routes import route
from tbtui.rules.sources import logged_runs

MADE_UP = {path.stem: path.read_text(encoding="utf-8") for path in sorted((ROOT / "tests/made_up_logs").glob("*.log"))}


def runs_of(folder, content):
    path = folder / "job.out"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return logged_runs(path)


def figures(run):
    """By round, the route and the GB/s of each transfer that has a figure."""
    gbps, rounds = run.totals.rates().avg, {number: [] for number in run.rounds}
    for flow in run.index.flows:
        if not math.isnan(gbps[flow.slot]):
            rounds[flow.round].append((route(flow.transfer), round(gbps[flow.slot], 6)))
    return list(rounds.values())


def aggregates(run):
    gbps = run.totals.rates().avg
    return [round(gbps[state.aggregate_slot], 6) for state in run.rounds.values()]


def remarks(run):
    return [notice.text for notice in run.notices if notice.level == "import"]
