"""The tables and sentences that a ticket and the HTML report share."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from tbtui.record.events import Header
from tbtui.record.run import Run
from tbtui.report import follow_up, ticket, verdict_files, verdict_words, words
from tbtui.report.analysis import analysis_files
from tbtui.report.markup import Table
from tbtui.report.standing import Standing
from tbtui.report.verdict_files import Judged
from tbtui.rules.analysis import Analysis
from tbtui.units import format_change, format_clock, format_size, plural
from tbtui.verdict.findings import Verdict


class Entry(NamedTuple):
    """A suspect. `command` follows it up, and may be empty."""

    claim: str
    details: list[str]
    command: str


def cut(lines: Sequence[str], most: int) -> list[str]:
    return [*lines[:most], *[f"And {len(lines) - most:,} more."] * (len(lines) > most)]


def shortened(table: Table, most: int) -> Table:
    rows = list(table.rows)
    rest = [[f"and {len(rows) - most:,} more", *[""] * (len(table.header) - 1)]] * (len(rows) > most)
    return table._replace(rows=[*rows[:most], *rest])


def in_focus(judged: Sequence[Judged]) -> tuple[Judged, list[str]]:
    """The worst run of a log, and a sentence that says so."""
    worst = verdict_files.worst(judged)
    number = next(number for number, one in enumerate(judged, 1) if one is worst)
    which = f"Links, hosts and pictures are those of number {number} of {len(judged):,}. --run N exports another."
    return worst, [which] * (len(judged) > 1)


def suspects(judged: Sequence[Judged], most: int) -> tuple[list[Entry], list[str]]:
    """And the sentences that follow them: how many more there are, and what was judged."""

    def entries() -> Iterator[Entry]:
        for number, (run, verdict) in enumerate(judged, 1):
            for suspect in verdict.suspects:
                which = f"{verdict_files.noun_of(judged)} {number}: " * (len(judged) > 1)
                claim = which + f"{verdict_words.claim(run, suspect)}."
                details = [*verdict_words.details(suspect), *map(str.strip, ticket.identities(run, suspect))]
                command = follow_up.command(run, suspect)
                yield Entry(claim, details, shlex.join(["tbtui", *command]) if command else "")

    left = sum(len(one.verdict.suspects) for one in judged) - most
    more = [f"And {plural(left, 'more suspect')}. tbtui check --json lists them all."] * (left > 0)
    return list(islice(entries(), most)), more + verdict_words.scope(verdict_files.worst(judged).verdict)


def what_ran(run: Run) -> Table:
    header, index = run.header, run.index
    sizes = {flow.transfer.bytes for flow in index.flows} - {0}
    counts = {"transfer": len(index.flows) + len(index.latencies), "operation": len(index.tasks)}
    load = " and ".join(plural(count, noun) for noun, count in counts.items() if count) or "nothing"
    facts = {
        "preset": header.preset,
        "started": header.started,
        "time covered": "" if header.imported else format_clock(run.t - run.began),
        "hardware": words.hardware(header),
        "back end": "" if header.imported else header.backend,
        "load": f"{load} in {plural(len(run.rounds), 'round')}",
        "size": words.size_range(sizes) if sizes else "",
        "executors": ", ".join(sorted({flow.transfer.executor for flow in index.flows})),
        "libraries": ", ".join(sorted({task.operation.library for task in index.tasks})),
        "Slurm job": header.slurm_job or "",
        "versions": ", ".join(f"{name} {version}" for name, version in header.versions.items()),
    }
    return Table("What ran", ("item", "value"), [row for row in facts.items() if row[1]])


def how_to_repeat(header: Header) -> tuple[str, str]:
    """A sentence, and a command with the variables that came from the environment."""
    if header.imported or not header.command:
        return f"{'The log' if header.imported else 'The record'} does not hold its command.", ""
    command = list(header.command)
    # The record would be refused, or replaced.
    for flag in follow_up.flags_of(header, ("--record", "--force")):
        start = command.index(flag[0])
        del command[start : start + len(flag)]
    given = [s for s in header.settings if s.source == "environment"]
    variables = [f"{shlex.quote(setting.name)}={shlex.quote(str(setting.value))}" for setting in given]
    return "On the same hosts, run:", " ".join([*variables, shlex.join(command)])


def slowest_links(standing: Standing, most: int) -> Table:
    run, verdict, rows = standing.run, standing.verdict, []
    for at in standing.worst_first[:most]:
        link, flow = run.index.links[at % standing.count], standing.flow(at)
        transfer = flow.transfer
        rows.append(
            (
                verdict_words.link_name(transfer) if transfer.src_nic else link.name,
                " to ".join(dict.fromkeys((run.hosts[link.src], run.hosts[link.dst]))),
                f"{link.round + 1:,}",
                "ping-pong" if transfer.laps else transfer.executor,
                format_size(transfer.bytes) if transfer.moved_bytes else "N/A",
                standing.figure(at),
                # As on the screen, a latency that is twice as long is +100%.
                format_change(standing.readings.shares[at] ** (-1 if transfer.laps else 1) - 1),
                verdict_words.blamed_on(verdict, flow.slot) or "",
            )
        )
    title = f"Slowest links against their peers: {len(rows):,} of {len(standing.worst_first):,}"
    return Table(title, ("link", "hosts", "round", "executor", "size", "average", "vs peers", "blamed on"), rows)


def hosts(run: Run, verdict: Verdict) -> Table:
    """A row for each rank, the suspect ones first."""
    states = {host: state for state, found in ticket.hosts_by_state(run, verdict).items() for host in found}

    def counted(names: Iterator[str]) -> str:
        return ", ".join(f"{count} × {name}" for name, count in Counter(names).items())

    rows = [
        (
            rank.host,
            f"R{rank.rank}",
            states[rank.host] + ", left out" * bool(rank.left_out),
            counted(device.model for device in rank.devices),
            counted(f"{nic.gbit:g} Gb/s {nic.state}" if nic.gbit else nic.state for nic in rank.nics),
            ", ".join(f"{name} {version}" for name, version in rank.versions.items()),
        )
        for rank in run.header.ranks
    ]
    rows.sort(key=lambda row: ("suspect", "undecided", "healthy").index(states[row[0]]))
    return Table(None, ("host", "rank", "verdict", "devices", "NICs", "versions"), rows)


def rule_tables(analysis: Analysis, most: int) -> list[Table]:
    return [shortened(table, most) for table in analysis_files.tables(analysis, analysis_files.SHOWN_DETAILS)]
