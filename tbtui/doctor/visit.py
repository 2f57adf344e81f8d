"""Starts a probe on every host, and gathers the answers."""

import contextlib
import dataclasses
import os
import queue
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import msgspec
import psutil
from msgspec.structs import replace

from tbtui.doctor.findings import Answer, Finding, Request
from tbtui.doctor.pieces import Joiner
from tbtui.errors import UsageError
from tbtui.extras import NO_MPI
from tbtui.launch.guard import end_process, start_guard
from tbtui.launch.mpi import installations
from tbtui.launch.placement import Command, Placement
from tbtui.launch.process import Output, start
from tbtui.launch.slurm import ALLOCATED, QUEUED
from tbtui.units import plural

# Not `-m`, which would let files in the current folder stand in for our modules.
_PROBE = "import sys; sys.path[:] = filter(None, sys.path); from tbtui.doctor.probe import main; main()"
_SHOWN_REMARKS = 5


def visit(placement: Placement, request: Request, tell: Callable[[str], None]) -> tuple[list[Answer], list[Finding]]:
    """An answer for each host that gave one, and what was found of the launch itself."""
    way, mpi = placement.way, next(installations(site_first=placement.way != "local"), None)
    if way == "hosts" and not placement.host_names:
        raise UsageError("--hosts names no host. Write it like node01,node02.")
    findings = []
    if way in ("local", "hosts"):
        missing = Finding("problem", "mpiexec", "It is not on PATH.", NO_MPI)
        findings.append(Finding("ok", "mpiexec", mpi.mpiexec) if mpi else missing)
    if way == "hosts" and not mpi:
        commands, expected = _by_ssh(placement, request), len(placement.host_names)
    else:
        # mpiexec gives up on all hosts if one cannot be reached, so each gets its own.
        apart = [dataclasses.replace(placement, hosts=host, ranks=None) for host in placement.host_names]
        commands = [_probe_command(part, request, with_mpi=bool(mpi)) for part in apart or [placement]]
        expected = 1 if way in ("local", "launched") else len(apart) or placement.rank_count or 1
    joiner = Joiner()
    failure = _run(commands, joiner, request.timeout, tell)
    answers = list({answer.rank.host: answer for answer in joiner.answers}.values())
    if failure or len(joiner.answers) < expected:
        findings.append(_explain(placement, joiner, expected - len(joiner.answers), failure))
    return answers, findings


def _probe_command(placement: Placement, request: Request, with_mpi: bool) -> Command:
    command = placement.command(_arguments(request), placement.rank_count, needs_mpi=False)
    # The probes must load the MPI library that the ranks would.
    return (
        command._replace(environment=placement.command([], placement.rank_count).environment) if with_mpi else command
    )


def _arguments(request: Request) -> list[str]:
    return ["-c", _PROBE, msgspec.json.encode(request).decode()]


def _by_ssh(placement: Placement, request: Request) -> list[Command]:
    if not shutil.which("ssh"):
        raise UsageError(f"--hosts needs mpiexec or ssh, and neither is on PATH. {NO_MPI}")
    remote = shlex.join([*placement.python(), *_arguments(replace(request, ends_with_input=True))])
    return [Command(["ssh", "-o", "BatchMode=yes", host, remote], dict(os.environ)) for host in placement.host_names]


def _run(commands: list[Command], joiner: Joiner, timeout: float, tell: Callable[[str], None]) -> str | None:
    """Returns what went wrong, once all that was started has ended."""
    lines: queue.SimpleQueue[Output] = queue.SimpleQueue()
    processes, guard = [], None
    try:
        for command in commands:
            processes.append(start(command, lines))
        # If this process is killed, probes under ssh see their input close, but a launcher needs the guard.
        guard = start_guard(processes[0].pid)
        _listen(lines, 2 * len(processes), joiner, timeout, tell)
        status = next(filter(None, [process.wait(timeout) for process in processes]), None)
        return f"The launcher ended with status {status}." if status else None
    except (queue.Empty, subprocess.TimeoutExpired):
        return f"The launcher had not ended after {timeout:g} s."
    finally:
        with ThreadPoolExecutor(len(commands)) as pool:
            list(pool.map(_end, processes))
        if guard:
            guard.kill()
            guard.wait()


def _listen(
    lines: "queue.SimpleQueue[Output]", streams: int, joiner: Joiner, timeout: float, tell: Callable[[str], None]
) -> None:
    deadline: float | None = time.monotonic() + timeout
    while streams:
        said = lines.get(timeout=None if deadline is None else max(deadline - time.monotonic(), 0)).line
        if said is None:
            streams -= 1
        elif (queued := QUEUED.search(line := said.decode(errors="replace"))) or ALLOCATED in line:
            tell(line.strip())
            # Time in Slurm's queue does not count.
            deadline = None if queued else time.monotonic() + timeout
        else:
            joiner.add(line)


def _end(process: "subprocess.Popen[bytes]") -> None:
    assert process.stdin
    process.stdin.close()
    if process.poll() is None:
        launcher, below = psutil.Process(process.pid), []
        with contextlib.suppress(psutil.NoSuchProcess):
            below = launcher.children(recursive=True)
        # A launcher may be a script that passes no signal on.
        for member in (launcher, *below):
            end_process(member, patient=False)
    process.wait()


def _explain(placement: Placement, joiner: Joiner, missing: int, failure: str | None) -> Finding:
    heard = {answer.rank.host.partition(".")[0] for answer in joiner.answers}
    silent = [host for host in placement.host_names if host.partition(".")[0] not in heard]
    # A host may go by another name than its own.
    who = ", ".join(silent) if len(silent) == missing else plural(missing, "host")
    said = " | ".join(list(dict.fromkeys(joiner.remarks))[-_SHOWN_REMARKS:])
    sentences = [f"No answer came from {who}." if missing > 0 else None, failure, said and f"It said: {said}"]
    cure = "Check that each host can be reached and has this Python with tbtui (--worker-command), or raise --timeout."
    return Finding("problem", "launch", " ".join(filter(None, sentences)), cure)
