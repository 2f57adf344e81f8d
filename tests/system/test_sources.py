"""Each way to install in docs/install.md, outside the checkout. A clone holds only what is committed."""

import os
import re
import shlex
import socket
import subprocess
import sys

import pytest
from harness import ROOT, Command, declared, require

pytestmark = [pytest.mark.system, pytest.mark.timeout(900)]

RUN = "run podring 1M --backend cpu --record run.jsonl"
# With a network that has only the loopback.
OFFLINE = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


@pytest.fixture(autouse=True)
def _nothing_of_the_checkout(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("PIP_COMPILE", "0")


def call(*argv, **popen):
    subprocess.run(argv, check=True, **popen)


def environment(folder, age):
    python = ROOT / f".ci/tools/python-{age}/bin/python"
    require(python.exists(), ".ci/pythons")
    call(python, "-m", "venv", folder / ".venv")
    return folder / ".venv/bin"


def assert_works(folder, *before):
    """Each dependency and each kind of bundled file has a part in one of these."""
    tbtui, path = Command(folder, [*before, f"{folder}/.venv/bin/tbtui"]), {"PATH": "/usr/bin:/bin:/usr/sbin"}
    (folder / "topology.conf").write_text(f"SwitchName=s1 Nodes=n[1-2],{socket.gethostname()}\n")
    try:
        for words, status, said in [
            (RUN, 0, "GB/s"),
            ("run sparse 256K --backend cpu --ranks 1 --devices 1", 0, "csrgemm"),
            ("check run.jsonl --switches topology.conf", 3, "UNKNOWN"),
            ("export run.jsonl -o run.html --rules transfers", 0, ""),
            ("result summary -d run.jsonl -r transfers --output-file-format excel", 0, "mean"),
            ("result summary -d run.jsonl -r hygon_bw", 0, "The nearest is transfers"),
        ]:
            result = tbtui(words, **path)
            assert (result.returncode, said in result.stdout + result.stderr) == (status, True), (
                result.stdout + result.stderr
            )
        assert tbtui.recorded().validation == "passed"
        terminal = tbtui.on_terminal(f"{RUN} --force --duration 10m", **path)
        terminal.wait_for("Links", "GB/s")
        terminal.press("q")
        assert terminal.status() == 0
    finally:
        tbtui.clean_up()

    # The kernels too, which only a GPU would miss.
    package = next(folder.glob(".venv/lib/*/site-packages/tbtui"))
    data = [path for kind in ("**/*.cu", "**/*css", "bundled/*/**/*.yaml") for path in (ROOT / "tbtui").glob(kind)]
    assert {".cu", ".css", ".tcss", ".yaml"} == {path.suffix for path in data}
    assert [path for path in data if not (package / path.relative_to(ROOT / "tbtui")).is_file()] == []


def test_a_wheel_from_the_sdist_on_the_oldest_python_and_dependencies(tmp_path):
    call(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")
    oldest = [wanted.replace(">=", "==") for wanted in declared("dependencies") + declared("local")]
    call(environment(tmp_path, "oldest") / "pip", "install", "-q", f"{wheel}[local]", *oldest)
    assert_works(tmp_path)


def test_a_git_url_on_the_newest_python_and_then_the_line_for_a_missing_extra(tmp_path):
    scripts = environment(tmp_path, "newest")
    call(scripts / "pip", "install", "-q", f"tbtui @ git+{ROOT.as_uri()}")
    refused = Command(tmp_path, [scripts / "tbtui"])(RUN, PATH=scripts)
    assert refused.returncode == 2
    call(*shlex.split(re.search(r"local extra \((.*)\)", refused.stderr)[1]))
    assert_works(tmp_path)


def test_a_folder_of_wheels_with_no_network(tmp_path):
    require(os.geteuid() == 0, "root")
    fill, install = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.DOTALL)
    call("git", "clone", "-q", ROOT, tmp_path / "clone")
    call("sh", "-c", fill, cwd=tmp_path / "clone")
    (tmp_path / "clone/wheels").rename(tmp_path / "wheels")
    no_other_source = {"PIP_CONFIG_FILE": os.devnull, "PIP_FIND_LINKS": ""}
    call(*OFFLINE, "sh", "-c", install, cwd=tmp_path, env=os.environ | no_other_source)
    assert_works(tmp_path, *OFFLINE)
