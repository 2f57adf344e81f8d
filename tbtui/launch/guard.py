"""A process that ends the launcher if the front end is killed, and clears up after ranks that were.

The ranks usually see their input close and end in order. This is for those that hang, and for launchers
that do not pass the end of input on. A parent-death signal would not do: it comes at once, and once for
each of the parent's threads, and Open MPI then leaves its files in /dev/shm.
"""

import contextlib
import fcntl
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil

_GRACE_SECONDS = 3
_LINGER_SECONDS, _SECOND_LOOK_SECONDS = 30, 0.2


class Ranks(NamedTuple):
    # It reads a pipe that the launcher and its children hold open.
    lifeline: int
    since: float


def start_guard(pid: int, ranks: Ranks | None = None) -> "subprocess.Popen[bytes]":
    """It acts when its input closes."""
    return subprocess.Popen(
        [sys.executable, __file__, str(pid), *map(str, ranks or ())],
        pass_fds=[ranks.lifeline] if ranks else [],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def end_process(process: psutil.Process, patient: bool, grace: float = _GRACE_SECONDS) -> None:
    """By SIGTERM and then SIGKILL; if `patient`, only after it had time to end by itself."""
    with contextlib.suppress(psutil.NoSuchProcess):
        if patient and _ends_in_time(process, grace):
            return
        # The shell of --launcher would not pass a signal on.
        for child in process.children() if process.name() == "sh" else ():
            end_process(child, patient=False, grace=grace)
        process.terminate()
        if not _ends_in_time(process, grace):
            process.kill()


def _ends_in_time(process: psutil.Process, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.005)
    return True


def remove_orphans(folder: Path, since: float) -> None:
    """MPICH and UCX leave their shared memory behind if a rank is killed while it is being set up."""
    found = *folder.glob("mpich_*"), *folder.glob("ucx_shm_posix_*")
    if orphans := [path for path in found if _is_orphan(path, since)]:
        # Another job may have been just opening one.
        time.sleep(_SECOND_LOOK_SECONDS)
    for path in orphans:
        if _is_orphan(path, since):
            path.unlink(missing_ok=True)


def _is_orphan(path: Path, since: float) -> bool:
    try:
        if (known := path.lstat()).st_uid != os.getuid() or known.st_mtime < since:
            return False
        with path.open("rb") as file:
            # Refused while any process, in whichever container, has the file open or mapped.
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    # It comes if a file is opened during a lease.
    signal.signal(signal.SIGIO, signal.SIG_IGN)
    with contextlib.suppress(psutil.NoSuchProcess):
        launcher = psutil.Process(int(sys.argv[1]))
        sys.stdin.read()
        end_process(launcher, patient=True)
    if sys.argv[2:]:
        select.select([int(sys.argv[2])], [], [], _LINGER_SECONDS)
        remove_orphans(Path("/dev/shm"), float(sys.argv[3]))
