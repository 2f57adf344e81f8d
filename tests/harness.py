"""Drives the real command: to its end, in the background, or in a pseudo-terminal."""

import contextlib
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pexpect
import psutil
import pyte
import pytest

from tbtui.errors import UsageError
from tbtui.record.reader import load

ROOT = Path(__file__).parent.parent
PROGRAM = [sys.executable, "-m", "tbtui"]
CHECKS = ("locate", "healthcheck", "acceptance")


def corpus(name):
    path = ROOT.parent / "shared" / "corpus" / name
    if not path.exists():
        pytest.skip("the corpus of real files is not beside this checkout")
    return path


def declared(name):
    """A list of requirements in pyproject.toml. Python 3.10 has no tomllib."""
    return re.findall(r'"(.+?)"', re.search(rf"(?ms)^{name} = \[(.*?)\]$", (ROOT / "pyproject.toml").read_text())[1])


def require(found, what):
    """A system test may skip on a user's machine, but not in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


def wait_until(condition, what, seconds=30, idle=time.sleep):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        idle(0.05)
    return result


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_runs_to_its_end(tbtui, name, flags, **environment):
    limit = {"SWEEP_TEST_LIMIT": 12} if name in ("sweep", "rsweep") else {}
    flags += " --duration 1" * (name == "acceptance")
    result = tbtui(f"run {name} {flags} --record run.jsonl", **limit, **environment)
    # Stand-ins and folded devices give a check nothing to judge.
    assert result.returncode == (3 if name in CHECKS else 0), result.stderr + result.stdout
    print(result.stdout)
    run = tbtui.recorded()
    assert (run.end.how, run.validation, run.damaged_lines) == ("done", "passed", 0)
    assert name in CHECKS or len(run.rounds) == limit.get("SWEEP_TEST_LIMIT", run.header.rounds)
    timed = [series.unit == "ns" for state in run.rounds.values() for series in state.round.series]
    assert (run.totals.rates().mean_ns[1:][timed] > 0).all()


class Terminal:
    def __init__(self, argv, size, **popen):
        self.child = pexpect.spawn(argv[0], argv[1:], dimensions=size[::-1], **popen)
        self.screen = pyte.Screen(*size)
        self.output = b""
        self._stream = pyte.ByteStream(self.screen)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def read(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            try:
                data = self.child.read_nonblocking(65536, left)
            except pexpect.TIMEOUT:
                return
            except pexpect.EOF:
                time.sleep(left)
                return
            self.output += data
            self._stream.feed(data)

    def wait_for(self, *words):
        def shown():
            return all(word in self.text for word in words)

        wait_until(shown, lambda: f"{words} in\n{self.text}", idle=self.read)

    def press(self, keys):
        self.child.send(keys)

    def status(self):
        wait_until(lambda: not self.child.isalive(), lambda: f"the end of\n{self.text}", idle=self.read)
        self.read(0.05)
        return self.child.exitstatus


class Command:
    def __init__(self, folder, program=PROGRAM):
        self.folder = folder
        self.program = program
        self.record = folder / "run.jsonl"
        self._started = []

    def __call__(self, words, **environment):
        return subprocess.run(**self._popen(words, environment), capture_output=True, timeout=100)

    def start(self, words, stdout=-1, **environment):
        process = subprocess.Popen(**self._popen(words, environment), stdout=stdout, stderr=-1)
        self._started.append(psutil.Process(process.pid))
        return process

    def on_terminal(self, words, size=(80, 24), **environment):
        popen = self._popen(words, {"TERM": "xterm-256color", **environment})
        terminal = Terminal(popen["args"], size, env=popen["env"], cwd=self.folder)
        self._started.append(psutil.Process(terminal.child.pid))
        return terminal

    def recorded(self):
        return load(self.record)

    def wait_for_record(self, condition=lambda run: run.active is not None, idle=time.sleep):
        def reached():
            with contextlib.suppress(UsageError):
                return condition(run := self.recorded()) and run

        return wait_until(reached, "the record", idle=idle)

    def pool_of(self, pid):
        """The launcher and the ranks of a running front end."""
        pool = psutil.Process(pid).children(recursive=True)
        assert {rank.pid for rank in self.recorded().header.ranks} <= {process.pid for process in pool}
        self._started += pool
        return pool

    def clean_up(self):
        for process in self._started:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()

    def _popen(self, words, environment):
        return {
            "args": [*self.program, *shlex.split(words)],
            "env": os.environ | {name: str(value) for name, value in environment.items()},
            "cwd": self.folder,
            "stdin": subprocess.DEVNULL,
            "text": True,
        }
