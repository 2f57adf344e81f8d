"""Sentences about a run, the same on the screen and in every export."""

import math
from collections.abc import Collection, Iterable

from tbtui import hostlist
from tbtui.extras import extra
from tbtui.record.events import Device, Header, LinkDown, Mismatch, Round, Transfer, WrongResult
from tbtui.record.routes import route
from tbtui.record.run import Run
from tbtui.report.outlook import outlook
from tbtui.report.round_survey import RoundSurvey
from tbtui.units import exact_size, first_few, format_clock, format_size, plural

_DAY_SECONDS = 24 * 3600
_NAMED_DEVICES = 8
_LOG_ENDINGS = {
    "done": "The logged run ends without an error.",
    "broken": "The logged run ended in an error.",
    "mismatch": "The logged run found wrong data. Validation FAILED.",
    None: "The log does not show how the run ended.",
}


def origin(header: Header) -> str | None:
    """As in "imported from TransferBench 1.60.00"."""
    tool = header.imported and header.imported.tool
    return f"imported from {tool} {header.versions.get(tool, '(version not stated)')}" if tool else None


def hardware(header: Header) -> str:
    if imported := origin(header):
        return imported
    counts = sorted({len(rank.devices) for rank in header.ranks if not rank.left_out})
    ranks = sum(not rank.left_out for rank in header.ranks)
    return f"{plural(ranks, 'rank')} × {'/'.join(map(str, counts))} {models(header.devices)}"


def models(devices: Iterable[Device]) -> str:
    return " / ".join(sorted({device.model for device in devices}))


def folding(header: Header) -> str | None:
    """As in "8 devices on 1 GPU", if devices share GPUs."""
    return f"{len(header.gpus)} devices on {plural(len(set(header.gpus)), 'GPU')}" if header.folded else None


def progress(run: Run) -> str | None:
    """As in "Round 12 of 320, about 00:40 left". None before the first tick, after the end, or with nothing to say."""
    if not (ahead := outlook(run)):
        return None
    parts = [f"Round {ahead.number:,}" + (f" of {ahead.rounds:,}" if ahead.rounds else "")] * (ahead.rounds != 1)
    parts += ["repeating"] * ahead.repeats
    if (left := ahead.seconds_left) is not None:
        clock = f"{'about ' * ahead.is_estimate}{format_clock(math.ceil(left))}"
        parts.append(f"{'over a day' if ahead.is_estimate and left > _DAY_SECONDS else clock} left")
    text = ", ".join(parts)
    return text[:1].upper() + text[1:] or None


def is_unvalidated(header: Header) -> bool:
    value = header.setting("ALWAYS_VALIDATE")
    return isinstance(value, int) and value < 0


def is_invalid(header: Header) -> bool:
    """By its own log."""
    return bool(header.imported and header.imported.invalid)


def leaves_no_data(run: Run) -> bool:
    """Whether its checks have nothing to compare, as all its transfers only read or play ping-pong."""
    transfers = (transfer for state in run.rounds.values() for transfer in state.round.transfers)
    sources_too = run.header.setting("VALIDATE_SOURCE")
    has_only_transfers = bool(run.rounds) and not run.index.tasks
    return has_only_transfers and not any((t.destinations or sources_too) and not t.laps for t in transfers)


def cautions(run: Run, survey: RoundSurvey | None = None) -> list[str]:
    """Why the figures may not mean what they seem to. Who asks often keeps a `survey` for the run."""
    header, found, survey = run.header, [], (survey or RoundSurvey()).follow(run)
    if imported := origin(header):
        found += [*(notice.text for notice in run.notices if notice.level != "error"), f"The run is {imported}."]
    elif run.index.tasks or header.setting("RUN_ALLREDUCE"):
        # They tell what was skipped, which no table shows.
        found += [notice.text for notice in run.notices if notice.level == "warning"]
    if header.synthetic:
        found.append("Synthetic data: nothing here was measured.")
    if header.backend == "cpu":
        what = "figures of the host's CPUs, not of GPUs" if run.index.tasks else "copies of host memory, not of a GPU's"
        found.append(f"CPU stand-ins: these are {what}.")
    if folded := folding(header):
        why = "devices of one GPU share it" if run.index.has_only_tasks else "a hop within one GPU crosses no link"
        found.append(f"Folded, {folded}: {why}.")
        seats = {(rank.host, d.ordinal, rank.rank) for rank in header.ranks for d in rank.devices}
        if len(seats) > len({seat[:2] for seat in seats}):
            found.append("Ranks take turns on a shared GPU: only the aggregate shows their combined rate.")
    if survey.some_took_turns(run):
        found.append("Some transfers of a round took turns, so they read faster than they would side by side.")
    found += _about_nics(run, survey)
    found += [f"R{rank.rank} on {rank.host} was left out. {rank.left_out}" for rank in header.ranks if rank.left_out]
    if blitting := [rank for rank in header.ranks if rank.sdma_off and rank.rank in survey.dma_ranks]:
        where = first_few([f"R{rank.rank}" for rank in blitting], 1)
        found.append(f"HSA_ENABLE_SDMA=0 on {where}: DMA figures are of the runtime's kernels, not of copy engines.")
    if survey.has_queued_dma:
        found.append("DMA copies of one GPU may queue, and the wait counts in their time: trust the aggregate.")
    if cached := survey.cached_rounds:
        which = "The" if cached == survey.rounds else f"In {cached:,} of {survey.rounds:,} rounds the"
        cache = format_size(survey.cache_bytes)
        found.append(f"{which} buffers fit the GPU's {cache} cache, which may serve them, not memory.")
    if run.has_begun_again:
        found.append(
            f"The sweep repeats its first {len(run.rounds):,} sets; for more, set SWEEP_TEST_LIMIT. "
            "Tables that were printed as it ran are of the first pass."
        )
    if run.damaged_lines:
        found.append(f"The record has {plural(run.damaged_lines, 'damaged line')}, which had to be skipped.")
    return found


def size_range(sizes: Collection[int]) -> str:
    return " to ".join(map(format_size, dict.fromkeys([min(sizes), max(sizes)])))


def whole_route(round_: Round, transfer: Transfer, with_ranks: bool = True) -> str:
    """For a ping-pong both sides, with the laps between them."""
    if transfer.partner is None:
        return route(transfer, with_ranks)
    return f"({route(transfer, with_ranks)})+{transfer.laps}({route(round_.transfers[transfer.partner], with_ranks)})"


def describe_mismatch(run: Run, mismatch: Mismatch) -> str:
    transfer = run.rounds[mismatch.round].round.transfers[mismatch.transfer]
    if not mismatch.source_intact:
        sources = " or ".join(dict.fromkeys([transfer.src, *(spot.device for spot in transfer.more_src)]))
        cause = f" The source buffer on {sources} is wrong too, so the link may be sound."
    elif mismatch.found_from:
        cause = f" That is the data of {mismatch.found_from}."
    else:
        cause = " Nothing was written there." if mismatch.found == 0 else ""
    return (
        f"Wrong data on {_name(run, mismatch.round, transfer)}: first at byte offset {mismatch.offset}, "
        f"where the word is 0x{mismatch.found:08x}, not 0x{mismatch.expected:08x}; "
        f"{plural(mismatch.bad_words, 'word')} in all.{cause}"
    )


def describe_wrong_result(run: Run, wrong: WrongResult) -> str:
    operation = run.rounds[wrong.round].round.operations[wrong.operation]
    devices = wrong.devices or operation.devices
    named = ", ".join(devices[:_NAMED_DEVICES]) + ", …" * (len(devices) > _NAMED_DEVICES)
    hosts = hostlist.fold({run.hosts[device] for device in devices})
    return f"Wrong result of {operation.title} on {named} ({hosts}): {wrong.reason.rstrip('.')}."


def describe_link_down(run: Run, down: LinkDown) -> str:
    name = _name(run, down.round, run.rounds[down.round].round.transfers[down.transfer])
    if down.no_path:
        return f"No path for {name}, which joins two rails: {down.reason}."
    return f"The link {name} failed at {format_clock(down.t)}: {down.reason}."


def problems(run: Run) -> list[str]:
    logged = [notice.text for notice in run.notices if notice.level == "error" and run.header.imported]
    # A log's error may be the reason for every row.
    found = [describe_wrong_result(run, wrong) for wrong in run.wrong_results.values() if wrong.reason not in logged]
    if run.header.imported:
        return found + logged
    found += [describe_mismatch(run, mismatch) for mismatch in run.mismatches.values()]
    found += [describe_link_down(run, down) for down in run.links_down.values() if not down.no_path]
    if run.hosts_are_cut_off:
        found.append(
            "No NIC transfer between hosts had a path, so the network is untested: it is rail-only, or it is down. "
            "tbtui run nicrings stays within the rails, and tells which."
        )
    if run.end and run.end.reason:
        found.append(f"The run broke off at {format_clock(run.end.t)}. {run.end.reason}")
    return found


def all_problems(run: Run) -> list[str]:
    """With those of the phases before it."""
    earlier = (f"Phase {n}: {problem}" for n, phase in enumerate(run.earlier, 1) for problem in problems(phase))
    return [*problems(run), *earlier]


def task(header: Header) -> str:
    """The preset, and what was given to it."""
    given = [f"{setting.name}={setting.value}" for setting in header.settings if setting.source == "--set"]
    return " ".join([header.preset, *[exact_size(header.size)] * bool(header.size), *given])


def outcome(run: Run) -> str:
    if run.header.imported:
        how = run.end.how if run.end else None
        is_silent = how == "done" and not run.index.tasks
        return _LOG_ENDINGS[how] + " A log does not say whether the data was checked." * is_silent
    endings = {"done": "Finished", "stopped": "Stopped", "interrupted": "Interrupted", "broken": "Broke off"}
    if run.end:
        when = f"{endings.get(run.end.how, 'Ended')} after {run.end.t - run.began:.2f} s."
    else:
        when = f"No end is recorded after {run.t - run.began:.2f} s: the run is still going, or was killed."
    if (rested := sum(end - start for start, end in run.pauses)) >= 1:
        when += f" The load was paused for {rested:,.0f} s of that."
    checks = plural(run.checks, "check")
    checked = sum(state.checks > 0 for state in run.rounds.values())
    planned = plural(run.planned_rounds, "round")
    data = {
        "failed": "Validation FAILED.",
        "passed": f"Validation passed ({checks}).",
        "incomplete": f"Validation is incomplete: {checks} so far, covering {checked} of {planned}.",
    }
    if failed := sum(not down.no_path for down in run.links_down.values()):
        when += f" {plural(failed, 'link')} FAILED."
    if is_unvalidated(run.header) and run.validation != "failed":
        return f"{when} The data was not validated, as ALWAYS_VALIDATE is below 0."
    if run.validation == "passed" and leaves_no_data(run):
        return f"{when} No transfer leaves data to compare, so nothing was validated."
    return f"{when} {data[run.validation]}"


def _name(run: Run, round_id: int, transfer: Transfer) -> str:
    hosts = " to ".join(dict.fromkeys(run.hosts[end] for end in (transfer.src, transfer.dst)))
    nics = f", {transfer.src_nic}>{transfer.dst_nic}" if transfer.src_nic else ", by MPI" * (transfer.path == "mpi")
    # Outside rings, many transfers may have the same ends.
    which = f", {route(transfer)} of {format_size(transfer.bytes)} in round {round_id + 1:,}"
    return f"{transfer.link} ({hosts}{nics}{which if transfer.ring is None else ''})"


def _about_nics(run: Run, survey: RoundSurvey) -> list[str]:
    ranks, found = run.header.ranks, []
    if "mpi" in run.index.paths:
        lacks_extra = any(rank.nics and "ibverbs" not in rank.versions for rank in ranks)
        cure = f" To test each RDMA NIC, install {extra('rdma', 'python')}." * lacks_extra
        found.append(f"NIC chosen by MPI: hosts without verbs send MPI messages between host buffers.{cure}")
        if survey.has_mpi_within_host:
            found.append("An MPI transfer within a host crosses no NIC.")
    if "verbs" in run.index.paths and (down := [n.name for rank in ranks for n in rank.nics if n.state != "ACTIVE"]):
        found.append(f"{plural(len(down), 'NIC')} had no active port: {', '.join(down[:8])}{', …' * (len(down) > 8)}.")
    if pathless := [down for down in run.links_down.values() if down.no_path]:
        more = f" {len(pathless) - 1:,} more have none." * (len(pathless) > 1)
        found.append(f"{describe_link_down(run, pathless[0])}{more} That is a fault unless the fabric is rail-only.")
    if run.has_failed_links:
        found.append("A round's aggregate counts only the iterations before a link of it failed.")
    return found
