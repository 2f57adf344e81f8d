import importlib.util
import os
import signal

import pytest
from harness import Command
from hypothesis import settings

from tbtui.engine.detect import detect_backend
from tbtui.plan.options import OPTIONS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

# nohup and a shell's & would leave every process of the tests deaf to these.
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and (detect_backend() == "cpu" or not importlib.util.find_spec("cupy")):
        pytest.skip("needs a GPU and CuPy")


@pytest.fixture(autouse=True)
def _own_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in [*OPTIONS, "NO_COLOR", "COLUMNS", "LINES"]:
        monkeypatch.delenv(name, raising=False)
    if os.geteuid() == 0:
        monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT", "1")
        monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")


@pytest.fixture
def tbtui(tmp_path):
    command = Command(tmp_path)
    yield command
    command.clean_up()
