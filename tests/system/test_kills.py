"""A signal to one process of a real run, at 100 seeded moments.

A moment is a sign of its stage and then a short delay. Load on the machine moves it, and what is asserted holds at any.
"""

import contextlib
import os
import random
import re
import signal
import time
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest
from harness import ROOT, Command, is_gone, require, wait_until

from tbtui.launch.guard import remove_orphans
from tbtui.report import text

pytestmark = [pytest.mark.system, pytest.mark.timeout(400)]

_PATIENCE_SECONDS = 120
# The longest delay after each one's sign.
_STAGES = {"start": 0.3, "plan": 0.15, "run": 0.3, "steer": 0.15, "end": 0.05}
_LOADS = {"transfers": "podring 256K --devices 2", "collective": "allreduce 64K"}
_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_VICTIMS = ("front", "launcher", "rank0", "rank1")
# No data arrives, so only a check that was skipped could let this run pass.
_SPOILED = """
import sys
if "tbtui.worker" in sys.orig_argv:
    import ctypes, signal
    # Python would pass over an interrupt in this file.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    from tbtui.worker import team
    from tbtui.engine.collective.by_mpi import Mpi
    ctypes.memmove = lambda *call: None
    right, elsewhere = Mpi.time, ctypes.create_string_buffer(2**16)
    astray = lambda member: member._replace(received=member.received._replace(address=ctypes.addressof(elsewhere)))
    Mpi.time = lambda self, members, *more: right(self, list(map(astray, members)), *more)
"""


class Kill(NamedTuple):
    stage: str
    victim: str
    signal: signal.Signals
    load: str
    is_spoiled: bool
    delay: float

    def __str__(self):
        spoiled = "-spoiled" * self.is_spoiled
        return f"{self.stage}+{1000 * self.delay:.0f}ms-{self.victim}-{self.signal.name}-{self.load}{spoiled}"


def kills():
    """Each stage with each victim and signal, and SIGKILL twice."""
    chance = random.Random(2027)
    for stage, longest in _STAGES.items():
        for victim in _VICTIMS:
            for number in (signal.SIGKILL, *_SIGNALS):
                is_spoiled = stage != "steer" and chance.random() < 0.4
                yield Kill(stage, victim, number, chance.choice(list(_LOADS)), is_spoiled, chance.uniform(0, longest))


class Trial(Command):
    """Its run has a /dev/shm and a TMPDIR of its own, and by that its processes are known, also once orphaned."""

    def __init__(self, folder):
        super().__init__(folder)
        self.shared, self.scratch = folder / "shm", folder / "tmp"
        self.shared.mkdir()
        self.scratch.mkdir()
        mount = 'mount --bind "$0" /dev/shm && exec "$@"'
        self.program = ["unshare", "--mount", "sh", "-c", mount, str(self.shared), *self.program]

    def processes(self):
        every = psutil.process_iter(["environ", "cmdline"])
        return [p for p in every if (p.info["environ"] or {}).get("TMPDIR") == str(self.scratch) and not is_gone(p)]

    def find(self, victim):
        for process in self.processes():
            words, rank = process.info["cmdline"] or [""], process.info["environ"].get("PMI_RANK")
            if victim == ("launcher" if words[0].endswith("mpiexec") else f"rank{rank}"):
                return process
        return None

    def has_loaded_mpi(self):
        with contextlib.suppress(OSError):
            return (rank := self.find("rank0")) and "libmpi" in Path(f"/proc/{rank.pid}/maps").read_text()

    def has_recorded(self, pattern):
        return self.record.exists() and re.search(pattern, self.record.read_text())

    def leftovers(self):
        named = [" ".join(process.info["cmdline"]) for process in self.processes()]
        return [*named, *self.shared.iterdir(), *self.scratch.iterdir(), *self.folder.glob(".*")]


def send(process, number):
    with contextlib.suppress(psutil.NoSuchProcess):
        process.send_signal(number)


@pytest.fixture
def trial(tmp_path):
    require(os.geteuid() == 0, "root")
    yield (trial := Trial(tmp_path))
    for process in trial.processes():
        send(process, signal.SIGKILL)


def test_only_new_and_unused_shared_memory_of_mpi_is_removed(tmp_path):
    kept = {"mpich_shm_old", "mpich_shm_used", "mpich_shm_anothers", "other"}
    require(os.geteuid() == 0, "root")
    for name in (*kept, "mpich_shm_lost", "ucx_shm_posix_lost"):
        (tmp_path / name).touch()
    os.utime(tmp_path / "mpich_shm_old", (0, 0))
    os.chown(tmp_path / "mpich_shm_anothers", 1, 1)
    with (tmp_path / "mpich_shm_used").open():
        remove_orphans(tmp_path, since=1)
    assert {path.name for path in tmp_path.iterdir()} == kept


@pytest.mark.parametrize("kill", list(kills()), ids=str)
def test_a_killed_run_leaves_a_true_record_and_nothing_else(trial, kill):
    environment = {"TMPDIR": trial.scratch, "PYTHONPATH": f"{ROOT}:{trial.folder}"}
    if kill.is_spoiled:
        (trial.folder / "sitecustomize.py").write_text(_SPOILED)
    duration = "0.3" if kill.stage == "end" else "10m"
    words = f"run {_LOADS[kill.load]} --backend cpu --ranks 2 --duration {duration} --record run.jsonl"
    terminal = trial.on_terminal(words + " --headless" * (kill.stage != "steer"), **environment)
    front = psutil.Process(terminal.child.pid)

    def reach(sign, what):
        """Returns the sign, or the front end if that is gone first."""
        return wait_until(
            lambda: sign() or (is_gone(front) and front),
            lambda: f"{what} in\n{terminal.text}",
            _PATIENCE_SECONDS,
            lambda _: terminal.read(0.01),
        )

    target = front if kill.victim == "front" else reach(lambda: trial.find(kill.victim), kill.victim)
    if kill.stage != "start":
        reach(trial.has_loaded_mpi, "MPI")
    if kill.stage in ("run", "steer"):
        reach(lambda: trial.has_recorded('"tick"'), "a tick")
    if kill.stage == "steer":
        for sign, key in (("● LIVE", "s"), ("Next, on the same ranks", "\x12")):
            reach(lambda sign=sign: sign in terminal.text, sign)
            terminal.press(key)
    if kill.stage == "end":
        reach(lambda: trial.has_recorded(r'"t":(0\.[3-9]|[1-9])'), "the last tick")
    time.sleep(kill.delay)
    # Only wrong data ends a run before the signal is due.
    assert kill.is_spoiled or kill.stage == "end" or not is_gone(front), terminal.text
    send(target, kill.signal)
    if kill.stage in ("start", "plan"):
        # Python drops an interrupt that falls into a callback of an import. A user would press Ctrl-C again.
        reach(lambda: trial.has_recorded('"tick"'), "the end")
        send(target, kill.signal)
    if kill.stage == "steer" and kill.victim != "front":
        reach(lambda: trial.has_recorded('"type":"end"'), "the record's end")
        send(front, signal.SIGTERM)
    reach(lambda: False, "the end")
    status = terminal.status()
    wait_until(lambda: not trial.processes(), trial.leftovers, _PATIENCE_SECONDS)
    assert not trial.leftovers()
    # SIGKILL can come between the making of the file and its first line.
    if not trial.record.exists() or (kill[1:3] == ("front", signal.SIGKILL) and not trial.record.stat().st_size):
        # Python itself ends with 1 if it is interrupted as it starts.
        assert status not in (0, 1) or b"KeyboardInterrupt" in terminal.output, terminal.text
        return
    run = trial.recorded()
    assert text.render(run)
    if kill.is_spoiled or (kill.stage != "end" and (kill.signal == signal.SIGKILL or "rank" in kill.victim)):
        assert run.validation != "passed"
    assert kill.is_spoiled or "failed" not in [phase.validation for phase in run.phases]
    assert status != 0 or run.validation == "passed", terminal.text
