"""Runs the commands of the README and the manual, page by page. tests/test_docs.py parses even those left out here."""

import gzip
import re
import shlex
import shutil

import manual
import printed
import pytest
import scipy.io
import scipy.sparse
from harness import CHECKS, ROOT
from synthetic import write_record

pytestmark = [pytest.mark.system, pytest.mark.timeout(300)]

CLUSTER_FLAGS = {"--nodes", "--hosts", "--launcher"}
BRIEFLY = {"NUM_ITERATIONS": "1", "NUM_WARMUPS": "0", "MAX_BYTES": "16M"}
# These need a GPU, or many gigabytes or minutes.
TOO_LARGE = re.compile(r"run (gfxsweep|sparse 2G|my\.cfg 0)|--fold")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """The files that the manual takes its reader to have."""
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "docs").mkdir()
    shutil.copy(ROOT / "docs/h100.jsonl", folder / "docs")
    write_record(folder / "run.jsonl", ticks=1000)
    for name in ("good", "today", "locate"):
        shutil.copy(folder / "run.jsonl", folder / f"{name}.jsonl")
    logs = {name: printed.table() for name in ("allreduce.log", "xgmi.log", "logs/allreduce.log")}
    logs |= {"alltoall.log": printed.table("alltoall"), "pcie.log": printed.table(), "hpcg.log": printed.hpcg()}
    printed.write(folder, logs)
    shutil.copy(ROOT / "tests/made_up_logs/a2a.log", folder / "slurm-4711.out")
    (folder / "results-summary.jsonl").write_text(
        '{"node": "n1", "rccl-bw:allreduce-r8/allreduce_8388608_busbw": 90}\n'
    )
    (folder / "my.cfg").write_text("1 4 (G0->G0->G1)\n")
    (folder / "pairs.yaml").write_text(manual.blocks(ROOT / "docs/presets.md", "yaml")[0])
    (folder / "site.yaml").write_text(manual.blocks(ROOT / "docs/locate.md", "yaml")[0])
    with gzip.open(folder / "pwtk.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, scipy.sparse.eye(64))
    return folder


def is_only_named(command):
    """As in "`tbtui check` says", or with a placeholder such as RUN."""
    words = command.words
    is_bare = words in ([], ["--replay"], ["run"]) or (words[0] != "run" and not any("." in word for word in words))
    return command.is_inline and (is_bare or any(re.fullmatch(r"\[?[A-Z]+\]?", word) for word in words))


def for_this_host(command):
    """The words to run here, or None. Nothing may reach Slurm or another host."""
    # Assumed hardware has no names of its own.
    words = [word.removeprefix("/var/log/").replace("node03:mlx5_2", "R2:nic2") for word in command.words]
    on_cluster = command.is_launched or CLUSTER_FLAGS & set(words)
    if words[:1] != ["run"]:
        return None if on_cluster else words
    if on_cluster or TOO_LARGE.search(" ".join(words)):
        # Given both, a dry run assumes the hardware and starts nothing.
        ranks = words[words.index("--nodes") + 1] if "--nodes" in words else "2"
        return [*words, "--dry-run", "--ranks", ranks, "--devices", "8"]
    words = ["1M" if word == "64M" else word for word in words]
    return [*words, "--backend", "cpu", "--force", *["--duration", "1"] * ("rsweep" in words)]


def assert_works(tbtui, command):
    if is_only_named(command) or (words := for_this_host(command)) is None:
        return
    result = tbtui(shlex.join(words), **BRIEFLY | command.environment)
    said = f"tbtui {shlex.join(words)}\n{result.stdout[-2000:]}{result.stderr}"
    if {"check", "--check", *CHECKS} & set(words) and "--dry-run" not in words:
        verdict = result.stdout.splitlines()[-1].partition(":")[0] if result.stdout else None
        assert result.returncode == {"PASS": 0, "FAIL": 1, "UNKNOWN": 3}.get(verdict), said
    else:
        assert result.returncode == 0, said


@pytest.mark.parametrize("page", [page for page in manual.PAGES if any(manual.commands(page))], ids=lambda p: p.stem)
def test_a_pages_commands_work_in_their_order(tbtui, inputs, page):
    shutil.copytree(inputs, tbtui.folder, dirs_exist_ok=True)
    for command in manual.commands(page):
        assert_works(tbtui, command)
