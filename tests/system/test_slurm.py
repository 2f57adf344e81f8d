"""A real Slurm over the three hosts."""

import os
import re
import signal
import sys

import pytest
from cluster import HOSTS
from harness import wait_until

pytestmark = pytest.mark.system

RUN = "run rings 1M --backend cpu --devices 2 --record run.jsonl"
BOTH = pytest.mark.parametrize("mpi", ["mpich", "openmpi"])
PLUGINS = {"mpich": "pmi2", "openmpi": "pmix"}


@pytest.fixture(scope="module", autouse=True)
def _slurm(cluster):
    cluster.start_slurm()


@pytest.fixture
def mpi():
    return "openmpi"


@pytest.fixture(autouse=True)
def _short_addresses(monkeypatch):
    """MPICH pads its UCX address with what is on the heap, which now and then is too long for pmi2."""
    monkeypatch.setenv("MPIR_CVAR_CH4_NETMOD", "ofi")


@pytest.fixture(autouse=True)
def _no_job_is_left(cluster, login):
    yield
    try:
        wait_until(lambda: not cluster.jobs(), "the jobs to end", seconds=20)
    finally:
        cluster.on("login", "scancel --user=root")


def occupy(cluster, folder):
    (folder / "sleep.sh").write_text("#!/bin/sh\nexec sleep 100\n")
    job = cluster.on("login", "sbatch --parsable --nodes=3 --exclusive --output=/dev/null sleep.sh", cwd=folder).strip()
    wait_until(lambda: "RUNNING" in cluster.on("login", "squeue --format=%T"), "the other job")
    return job


def hosts_of(login):
    return [rank.host for rank in login.recorded().header.ranks]


def test_queued_started_followed_and_cancelled(cluster, login, tmp_path):
    other = occupy(cluster, tmp_path)
    terminal = login.on_terminal(f"{RUN} --nodes 3 --time 5 --partition main --timeout 2")
    terminal.wait_for("WAITING", "is PENDING (Resources)")
    terminal.read(3)
    cluster.on("login", f"scancel {other}")
    terminal.wait_for("● LIVE", "h3", "✓")
    job = login.recorded().header.slurm_job
    assert re.search(r"TimeLimit=00:05:00.*OverSubscribe=NO", cluster.on("login", f"scontrol -o show job {job}"))
    terminal.press("q")
    assert terminal.status() == 0
    assert (hosts_of(login), login.recorded().validation) == (HOSTS, "passed")


@pytest.mark.parametrize("leave", ["q", "sigkill"])
def test_leaving_the_queue_cancels_the_job(cluster, login, tmp_path, leave):
    other = occupy(cluster, tmp_path)
    terminal = login.on_terminal(f"{RUN} --nodes 2")
    terminal.wait_for("PENDING")
    terminal.press("q") if leave == "q" else terminal.child.kill(signal.SIGKILL)
    wait_until(lambda: cluster.jobs() == [other], "the job to go", seconds=15, idle=terminal.read)
    assert (terminal.status(), login.record.exists()) == (0 if leave == "q" else None, False)
    cluster.on("login", f"scancel {other}")


@BOTH
def test_a_job_with_nodes_left_out(login, mpi):
    result = login(f"{RUN} --nodes 2 --exclude h1 --ranks 4")
    assert result.returncode == 0, result.stderr
    assert hosts_of(login) == ["h2", "h2", "h3", "h3"]
    assert ("Open MPI" in login.recorded().header.versions["mpi"]) == (mpi == "openmpi")


@pytest.mark.parametrize("mpi", ["mpich"])
@pytest.mark.parametrize(
    ("before", "flags"),
    [([], "--nodes 2"), ([], "--nodelist h1,h3"), (["salloc", "--nodes=2", "--ntasks=4", "--cpus-per-task=1"], "")],
)
def test_a_rank_gets_all_cores_of_its_node(cluster, login, tmp_path, monkeypatch, before, flags):
    monkeypatch.setenv("SRUN_CPUS_PER_TASK", "1")
    (tmp_path / "python").write_text(f'echo $SLURM_CPUS_ON_NODE > cores.$(hostname)\nexec {sys.executable} "$@"\n')
    result = cluster.command(tmp_path, before)(f"{RUN} {flags} --mpi pmi2 --worker-command 'sh python'")
    assert result.returncode == 0, result.stderr
    assert [path.read_text() for path in tmp_path.glob("cores.*")] == ["2\n"] * 2


def test_a_request_that_slurm_refuses(login):
    result = login(f"{RUN} --nodes 1 --partition none")
    assert (result.returncode, "invalid partition" in result.stderr) == (2, True)


def test_inside_an_allocation_it_is_used(cluster, login, tmp_path):
    assert cluster.command(tmp_path, ["salloc", "--nodes=2"])(RUN).returncode == 0
    assert hosts_of(login) == ["h1", "h2"]


@BOTH
@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_started_by_a_batch_script_and_followed_live(cluster, login, tmp_path, monkeypatch, mpi, launcher):
    # In a job, MPICH starts its ranks through srun.
    monkeypatch.delenv("HYDRA_LAUNCHER_EXEC")
    own = os.path.dirname(login.program[2])  # noqa: PTH120
    words = {"srun": f"srun --mpi={PLUGINS[mpi]}", "mpirun": f"{own if mpi == 'mpich' else '/usr/bin'}/mpirun -np 3"}
    script = f"#!/bin/sh\n{words[launcher]} {' '.join(login.program[2:])} {RUN} --duration 8\necho status $?\n"
    (tmp_path / "job.sh").write_text(script)
    login.program[2:] = ["sbatch"]
    assert login("--nodes=3 --ntasks-per-node=1 --output=job.log job.sh").returncode == 0
    login.wait_for_record()
    terminal = cluster.command(tmp_path).on_terminal("--replay run.jsonl")
    terminal.wait_for("● FOLLOWING", "h3")
    terminal.wait_for("■ DONE")
    terminal.press("q")
    log = wait_until(lambda: "status" in (text := (tmp_path / "job.log").read_text()) and text, "the job")
    assert (log.count("Aggregate bandwidth"), log.splitlines()[-1], hosts_of(login)) == (1, "status 0", HOSTS)


@pytest.mark.parametrize(
    ("plugin", "options", "message"),
    [("none", "", "found only 1 of each other.* --mpi=pmi2"), ("pmi2", "--set STRID=1", "Did you mean STRIDE")],
)
def test_under_srun_a_refusal_ends_every_rank(cluster, login, tmp_path, plugin, options, message):
    result = cluster.command(tmp_path, ["srun", "--nodes=3", f"--mpi={plugin}"])(f"{RUN} {options}")
    assert (result.returncode, bool(re.search(message, result.stderr))) == (2, True), result.stderr


def test_a_rank_that_cannot_start_is_named_with_its_last_words(login, tmp_path):
    (tmp_path / "python").write_text(
        f'#!/bin/sh\n[ "$(hostname)" = h2 ] && echo "no module named tbtui" >&2 && exit 1\nexec {sys.executable} "$@"\n'
    )
    result = login(f"{RUN} --nodes 3 --worker-command 'sh python'")
    assert result.returncode == 2
    assert re.search("R1 on h2 died .*no module named tbtui", result.stderr), result.stderr


def test_from_an_interactive_shell_of_two_nodes(cluster, login, tmp_path):
    terminal = cluster.command(tmp_path, ["srun", "--nodes=2", "--pty", "sh", "-c", '[ -t 0 ] || exit 0; "$@"', "sh"])
    terminal = terminal.on_terminal(f"{RUN} --headless")
    assert (terminal.status(), hosts_of(login)) == (0, ["h1", "h2"])


def test_scancel_of_a_step_that_srun_started(cluster, login, tmp_path):
    process = cluster.command(tmp_path, ["srun", "--nodes=3", "--mpi=pmi2"]).start(f"{RUN} --duration 10m")
    cluster.on("login", f"scancel --signal=TERM {login.wait_for_record().header.slurm_job}")
    _, stderr = process.communicate(timeout=30)
    assert ("The job was ended" in stderr, login.recorded().end.how) == (True, "broken"), stderr


def test_the_doctor_takes_the_same_flags(login):
    result = login("doctor --nodes 3 --backend cpu")
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"h1.*h3|h\[1-3\]", result.stdout)


@BOTH
def test_singletons_are_refused_with_the_cure(login, mpi):
    result = login(f"{RUN} --nodes 2 --mpi none")
    assert (result.returncode, f"Give srun --mpi={PLUGINS[mpi]}" in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize(
    ("fault", "message"),
    [("scancel", "The Slurm job was cancelled"), ("kill", "R1 on h2 died"), ("freeze", "R1 on h2 did not answer")],
)
def test_a_job_that_breaks_off_says_why(cluster, login, fault, message):
    process = login.start(f"{RUN} --nodes 3 --duration 10m --timeout 6")
    header = login.wait_for_record().header
    if fault == "scancel":
        cluster.on("login", f"scancel {header.slurm_job}")
    else:
        os.kill(header.ranks[1].pid, signal.SIGKILL if fault == "kill" else signal.SIGSTOP)
    _, stderr = process.communicate(timeout=30)
    assert (process.returncode, message in stderr) == (3, True), stderr
    assert (login.recorded().end.how, login.recorded().active) == ("broken", 0)
