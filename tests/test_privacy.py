"""What a run gives away, in its record and to the other users of a host."""

import json
import os
import re
import stat
import sys
from pathlib import Path

import pytest
from harness import ROOT

from tbtui.plan.environment import hide, hide_in_command

MPIEXEC = Path(sys.executable).with_name("mpiexec")
PLANTED = {"MY_TOKEN": "hunter2 hunter3", "https_proxy": "http://me:hunter4@proxy"}
OF_LIBRARIES = {"NCCL_ALGO": "Ring", "RCCL_MSCCL_ENABLE": "0", "HSA_FORCE_FINE_GRAIN_PCIE": "1"}
# Every Python process notes the files that it makes.
_NOTES_FILES = """
import os, sys
log = os.open({log!r}, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
def note(event, details):
    if event == "os.mkdir" or (event == "open" and isinstance(details[0], str) and details[2] & os.O_CREAT):
        os.write(log, os.path.abspath(details[0]).encode() + b"\\n")
sys.addaudithook(note)
"""


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("MY_TOKEN=hunter2 hunter3", "MY_TOKEN=..."),
        ("+ export REMOTE_KEY='a b' NCCL_ALGO=Ring STRIDE=22", "+ export REMOTE_KEY=... NCCL_ALGO=Ring STRIDE=22"),
        ("srun --export=ALL,KEY=a=B=c --mpi=pmi2", "srun --export=ALL,KEY=... --mpi=pmi2"),
        ("mpiexec -genv KEY abc -genv NCCL_DEBUG INFO", "mpiexec -genv KEY ... -genv NCCL_DEBUG INFO"),
        ("Set OMPI_NOT_SET=1. StepId=12.0 errno=28", "Set OMPI_NOT_SET=1. StepId=12.0 errno=28"),
    ],
)
def test_values_of_other_variables_are_hidden(monkeypatch, text, shown):
    monkeypatch.setenv("MY_TOKEN", PLANTED["MY_TOKEN"])
    assert hide(text) == shown


def test_of_a_command_only_the_shell_words_are_hidden():
    words = ["N=32.cfg", "--launcher=env A=bc mpiexec", "--worker-command", "env B=cd python", "--record", "N=32"]
    assert hide_in_command(words) == [re.sub("bc|cd", "...", word) for word in words]


def test_a_record_has_the_libraries_variables_and_no_others(tbtui):
    launcher = f"env; {MPIEXEC} -genv PASSED hunter5 -n 2"
    words = f"run podring 4K --backend cpu --launcher '{launcher}' --worker-command 'env K=hunter6 {sys.executable}'"
    result = tbtui(words, HIP_VISIBLE_DEVICES="4,5", **PLANTED, **OF_LIBRARIES)
    assert result.returncode == 0, result.stderr
    [record] = (runs := tbtui.folder / "state/tbtui/runs").iterdir()
    assert "MY_TOKEN=..." in record.read_text()
    assert "hunter" not in record.read_text() + result.stdout
    rank = json.loads(record.read_text().partition("\n")[0])["ranks"][1]
    assert rank["masks"]["HIP_VISIBLE_DEVICES"] == "4,5"
    assert rank["variables"].items() >= OF_LIBRARIES.items()
    assert stat.S_IMODE(runs.stat().st_mode) == 0o700


@pytest.mark.system
@pytest.mark.timeout(600)
def test_commands_make_no_files_elsewhere_and_export_no_environment(tbtui):
    log = tbtui.folder / "made"
    (tbtui.folder / "sitecustomize.py").write_text(_NOTES_FILES.format(log=str(log)))
    environment = PLANTED | {"PYTHONPATH": f"{ROOT}:{tbtui.folder}", "PYTHONDONTWRITEBYTECODE": 1}
    names = [f"out.{suffix}" for suffix in ("txt", "md", "html", "svg", "csv", "json", "jsonl")]
    run = f"run podring 4K --backend cpu --launcher 'env; {MPIEXEC} -n 2' --worker-command {sys.executable}"
    for words in (f"{run} --record run.jsonl", *(f"export run.jsonl -o {name}" for name in names)):
        assert tbtui(words, **environment).returncode == 0
    assert "hunter" not in tbtui("doctor", **environment).stdout
    for name in names:
        assert "hunter" not in (tbtui.folder / name).read_text()
    made = {Path(line) for line in log.read_text().splitlines()} - {Path(os.devnull)}
    assert tbtui.record in made
    assert [path for path in made if not path.is_relative_to(tbtui.folder)] == []
