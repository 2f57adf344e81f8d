"""tbtui run."""

import os
import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from tbtui.cli import dump
from tbtui.cli.console import has_terminal, show, tell
from tbtui.cli.request import Request, keep_to_host, make_job
from tbtui.errors import BrokeOffError, Status, UsageError
from tbtui.launch.pool import Pool, worker_command
from tbtui.plan import unheeded
from tbtui.plan.job import DRY_RUN_ROUNDS, Job, assumed_ranks, make_plan
from tbtui.protocol import launched_as
from tbtui.record import files
from tbtui.record.events import Rank, Round

if TYPE_CHECKING:
    from tbtui.cli.terms import Terms
    from tbtui.launch.session import Session


def run_request(request: Request) -> Status:
    keep_to_host(request)
    placement, launched = request.placement, launched_as()
    if launched and launched[0] > 0:
        # srun or mpirun started one of these for each rank. The first is the front end as well.
        command = worker_command(placement, request.backend, launched[1])
        os.execvpe(command.argv[0], command.argv, command.environment)

    on_screen = has_terminal() and not (request.headless or request.dry_run or launched)
    try:
        job, notices = make_job(request, on_screen)
        path = request.record or files.default_path(job.preset)
        dumps = [] if request.dry_run else dump.targets(job, Path(request.what), path)
        if not request.dry_run:
            files.check_is_free(path, request.force)
        terms = _terms(request) if request.baseline or request.switches or request.ring else None
    except UsageError:
        if launched:
            # The other ranks wait for this one. Without a job they all end.
            Pool(placement, "cpu", launched[1]).close(patient=True)
        raise
    for notice in notices:
        tell(notice)

    if request.assumes_hardware:
        _show_assumed_plan(job)
        return Status.DONE

    _on_interrupt(_raise_interrupt)
    pool = Pool(placement, "auto" if job.finds_backend else job.backend, job.ranks, job.number("DEADLINE"))
    try:
        return _run(request, job, pool, path, dumps, notices, terms)
    except UsageError as error:
        if job.pattern.stays_on_host:
            # A GPU that is busy or will not start is no mistake in the command, and no confirmed fault.
            raise BrokeOffError(str(error)) from None
        raise
    finally:
        _on_interrupt(lambda: None)
        pool.close(patient=True)


def _terms(request: Request) -> "Terms":
    """It loads NumPy, which a run without these flags does not wait for."""
    from tbtui.cli.terms import Terms

    return Terms(request.baseline, request.switches, request.ring)


def _run(
    request: Request, job: Job, pool: Pool, path: Path, dumps: list[Path], notices: list[str], terms: "Terms | None"
) -> Status:
    pool.send_job(job)
    # Imported only now, while the ranks start.
    from tbtui.cli.ending import status_of
    from tbtui.cli.headless import follow
    from tbtui.launch.listener import JOB_ENDED
    from tbtui.launch.session import Session
    from tbtui.report.verdict_files import Judged

    if job.on_screen:
        import tbtui.ui.app  # noqa: F401

    session = Session(pool, job.timeout)
    if (left := _await_plan(session, job, queues=request.placement.way == "queue")) is not None:
        return left
    header, rounds = session.run.header, [state.round for state in session.run.rounds.values()]
    of_plan = [*session.plan_notices, *unheeded.by_plan(job, rounds)]
    for notice in of_plan:
        tell(notice)
    if request.dry_run:
        _show_plan(job, rounds, header.ranks, header.most_rounds)
        return Status.DONE
    terms = terms or _terms(request)
    _on_interrupt(lambda: session.stop("interrupted"))
    if pool.is_one_rank:
        # The ranks get it too, and the launcher's SIGKILL is not far behind.
        signal.signal(signal.SIGTERM, lambda *_: session.abandon("broken", JOB_ENDED))
    session.start(files.create(path, request.force), notices + of_plan)
    try:
        if job.on_screen:
            return _watch(session, request, job, path, terms)
        return status_of([Judged(session.run, follow(session, path, terms.judge()))], [job.checks])
    finally:
        session.stop("interrupted")
        session.wait()
        for target in dumps:
            dump.write(session.run, target)


def _await_plan(session: "Session", job: Job, queues: bool) -> Status | None:
    """Returns a status if the user leaves first."""
    if job.on_screen and queues:
        from tbtui.ui.terminal import show_on_terminal
        from tbtui.ui.waiting import WaitingRoom

        room = WaitingRoom(job.preset, lambda: session.slurm.state, session.has_plan)
        left = show_on_terminal(room)
        return None if room.ready and left == Status.DONE else left
    told = session.slurm.state
    while not session.has_plan():
        if session.slurm.state != told:
            tell(told := session.slurm.state)
    return None


def _show_plan(job: Job, rounds: list[Round], ranks: list[Rank], most_rounds: int | None) -> None:
    from tbtui.report import text

    show(text.dry_run(rounds, ranks))
    if job.pattern.adaptive:
        tell("Second tries follow, of whatever these rounds find.")
    elif job.pattern.endless and len(rounds) == DRY_RUN_ROUNDS != most_rounds:
        tell(f"The plan may go on, but --dry-run stops after {DRY_RUN_ROUNDS:,} rounds.")


def _show_assumed_plan(job: Job) -> None:
    ranks = assumed_ranks(job, job.devices or 0)
    plan = make_plan(job, ranks)
    transfers = [transfer for round_ in plan.rounds for transfer in round_.transfers]
    nodes = {node.name for rank in ranks for node in rank.cpus}
    assumed = [f"{len(ranks[0].cpus)} NUMA nodes"] * any(
        not nodes.isdisjoint((t.src, t.dst, t.exe, *(spot.device for spot in t.more_src + t.more_dst)))
        for t in transfers
    )
    assumed += ["a NIC for each GPU"] * any(transfer.path == "verbs" for transfer in transfers)
    for notice in (*plan.notices, *unheeded.by_plan(job, plan.rounds)):
        tell(notice)
    if assumed:
        tell(f"This assumes that each host has {' and '.join(assumed)}. Without --devices, the real ones are used.")
    _show_plan(job, plan.rounds, ranks, plan.most_rounds)


def _watch(session: "Session", request: Request, job: Job, path: Path, terms: "Terms") -> Status:
    from tbtui.cli.ending import status_of, tell_ending
    from tbtui.cli.steer import SessionHelm
    from tbtui.record.playback import Playback
    from tbtui.report.verdict_files import Judged
    from tbtui.ui.app import Monitor
    from tbtui.ui.terminal import show_on_terminal

    helm = SessionHelm(session, request, job)
    monitor = Monitor(Playback(path if path.is_file() else None, live=session), judge=terms.judge())
    monitor.helm = None if job.pattern.stays_on_host else helm
    left = show_on_terminal(monitor, lambda: session.stop("interrupted"))
    session.stop("stopped" if left == Status.DONE else "interrupted")
    if not session.wait(1):
        tell("Waiting for the last iteration, so that its data can be checked. Ctrl-C gives up on it.")
        _on_interrupt(lambda: session.abandon("interrupted", "The last iteration was given up on, and is unchecked."))
        session.wait()
    phases = [Judged(run, terms.judge().verdict(run)) for run in session.run.phases]
    tell_ending(phases, path)
    return left if left == Status.BROKE_OFF else status_of(phases, [job.checks for job in helm.jobs])


def _on_interrupt(act: Callable[[], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup a headless run is meant to outlive its terminal.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: act())


def _raise_interrupt() -> None:
    _on_interrupt(lambda: None)
    raise KeyboardInterrupt
