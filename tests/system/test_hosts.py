"""Runs over three hosts in network namespaces, and what happens when their parts fail."""

import compileall
import os
import re
import shlex
import signal
import sys
import time

import psutil
import pytest
from cluster import HOSTS
from harness import ROOT, wait_until

pytestmark = pytest.mark.system

RUN = "run podring --backend cpu --hosts h1,h2,h3 --devices 1 --record run.jsonl"
BOTH = pytest.mark.parametrize("mpi", ["mpich", "openmpi"])
TIMEOUT = 6


def patched_python(folder, host, code):
    """A --worker-command that runs `code` first on one host."""
    (folder / "patch").mkdir()
    (folder / "patch/sitecustomize.py").write_text(f"import socket\nif socket.gethostname() == {host!r}:\n{code}\n")
    path = os.pathsep.join([str(folder / "patch"), *filter(None, [os.environ.get("PYTHONPATH")])])
    return "--worker-command " + shlex.quote(f"env PYTHONPATH={path} {sys.executable}")


def hop(run, source):
    return next(flow for flow in run.index.flows if run.hosts[flow.transfer.src] == source)


@BOTH
def test_a_throttled_hop_reads_as_iperf_does(cluster, login, mpi):
    cluster.throttle("h2", 400)
    expected = cluster.iperf_gbps("h2", "h3")
    before = [cluster.sent_bytes(host) for host in HOSTS]
    result = login(f"{RUN} 32M", NUM_ITERATIONS=5, NUM_WARMUPS=1)
    assert result.returncode == 0, result.stderr

    run = login.recorded()
    assert ("Open MPI" in run.header.versions["mpi"]) == (mpi == "openmpi")
    assert ([rank.host for rank in run.header.ranks], run.validation) == (HOSTS, "passed")
    assert "[NIC chosen by MPI]" in result.stdout
    average = run.totals.rates().avg
    assert average[hop(run, "h2").slot] == pytest.approx(expected, rel=0.05)
    assert min(average[hop(run, host).slot] for host in ("h1", "h3")) > 2 * expected
    for host, start in zip(HOSTS, before, strict=True):
        assert 1 <= (cluster.sent_bytes(host) - start) / (6 * 32 * 2**20) < 1.2


def test_a_change_of_rate_shows_within_a_second_even_in_a_long_transfer(cluster, login):
    cluster.throttle("h2", 400)
    process = login.start(f"{RUN} 256M", NUM_ITERATIONS=1, NUM_WARMUPS=0)

    def shows(mbit):
        return lambda run: (
            run.index.flows
            and run.totals.rates().now[hop(run, "h2").slot] * 8000 == pytest.approx(0.95 * mbit, rel=0.25)
        )

    login.wait_for_record(shows(400))
    cluster.throttle("h2", 120)
    changed = time.monotonic()
    run = login.wait_for_record(shows(120))
    assert time.monotonic() - changed < 1
    assert run.totals.rates().samples.sum() == 0
    cluster.mend()
    assert process.wait(60) == 0


def test_hops_within_a_host_are_direct_and_those_between_hosts_go_by_nic(login):
    terminal = login.on_terminal(f"{RUN} 1M --devices 2", size=(160, 40))
    terminal.wait_for("● LIVE", "h1 > h2", "NIC BY MPI", "✓")
    assert len(re.findall(r"NIC \d+\.\d", terminal.text)) == 3
    terminal.press("q")
    assert terminal.status() == 0
    assert [flow.transfer.path for flow in login.recorded().index.flows] == ["local", "mpi"] * 3


def test_any_launcher(login):
    launcher = f'{os.path.dirname(sys.executable)}/mpiexec -hosts "$(echo h3),h1" -n 2'  # noqa: PTH120
    result = login(f"run nicrings 1M --backend cpu --record run.jsonl --launcher {shlex.quote(launcher)}")
    assert result.returncode == 0, result.stderr
    assert [rank.host for rank in login.recorded().header.ranks] == ["h3", "h1"]


def test_a_cluster_without_gpus_is_an_error(login):
    result = login("run podring --hosts h1,h2")
    assert (result.returncode, "No host has a GPU" in result.stderr) == (2, True)


def test_unlike_versions_are_refused(login, tmp_path):
    result = login(f"{RUN} {patched_python(tmp_path, 'h2', '    import tbtui; tbtui.__version__ = chr(57)')}")
    assert (result.returncode, "h2 has tbtui 9, and the front end has" in result.stderr) == (2, True)


def test_a_host_that_lacks_a_device_is_named_or_left_out(login, tmp_path):
    lose_one = "    import tbtui.engine.select as s, msgspec; real = s.open_backend\n"
    lose_one += "    s.open_backend = lambda job, *more: real(msgspec.structs.replace(job, devices=7), *more)"
    arguments = f"{RUN} 64K --devices 8 {patched_python(tmp_path, 'h2', lose_one)}"
    refused = login(arguments)
    assert refused.returncode == 2
    assert re.search("R1 on h2: It has 7 CPU devices, where others have 8. Add --keep-going", refused.stderr)

    result = login(f"{arguments} --keep-going")
    assert (result.returncode, "R1 on h2 was left out" in result.stdout) == (0, True)
    assert "R0:C7 -> R2:C0" in result.stdout


@BOTH
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("kill 1", "R1 on h2 died"),
        ("freeze 2", "R2 on h3 did not answer"),
        ("freeze 0", "R0 on h1 sent nothing"),
        ("unplug 1", "R1 on h2 did not answer .* link that is down"),
        ("unplug 0", "R0 on h1 has heard from no other rank"),
    ],
)
def test_a_lost_rank_is_named_in_time(cluster, login, fault, message):
    process = login.start(f"{RUN} 1M --duration 10m --timeout {TIMEOUT}")
    action, number = fault.split()
    rank = login.wait_for_record().header.ranks[int(number)]
    if action == "unplug":
        cluster.on(rank.host, "ip link set nic0 down")
    else:
        os.kill(rank.pid, signal.SIGKILL if action == "kill" else signal.SIGSTOP)
    began = time.monotonic()
    run = login.wait_for_record(lambda run: run.end)
    assert time.monotonic() - began < TIMEOUT
    _, stderr = process.communicate(timeout=30)
    assert (process.returncode, bool(re.search(message, stderr))) == (3, True), stderr
    assert (run.end.how, run.totals.rates().samples[run.index.direct_slots].all()) == ("broken", True)


@BOTH
def test_a_rank_that_raises_is_named(login, tmp_path):
    fail = "    import ctypes, itertools; real, calls = ctypes.memset, itertools.count()\n"
    fail += "    ctypes.memset = lambda *words: real(*words) if next(calls) < 2 else 1 / 0"
    result = login(f"{RUN} 1M --duration 10m {patched_python(tmp_path, 'h3', fail)}")
    assert (result.returncode, "R2 on h3 failed: ZeroDivisionError" in result.stderr) == (3, True)
    assert login.recorded().active == 0


@pytest.mark.parametrize(
    "step",
    ["engine.select.open_backend", "engine.memory.Memory.allocate", "worker.mail.Outbox.send_last_telemetry"],
)
def test_a_rank_that_hangs_before_or_after_the_load_is_named(login, tmp_path, step):
    module = ".".join(step.split(".")[:2])
    hang = f"    import time, mpi4py; mpi4py.rc.initialize = False; import tbtui.{module}\n"
    hang += f"    tbtui.{step} = lambda *_: time.sleep(99)"
    result = login(f"{RUN} 1M --timeout {TIMEOUT} {patched_python(tmp_path, 'h3', hang)}")
    assert (result.returncode, "R2 on h3 did not answer" in result.stderr) == (3, True), result.stderr


def test_a_rank_that_stalls_for_a_while_fails_no_link(login):
    process = login.start(f"{RUN} 1M --duration 9 --timeout 10")
    rank = psutil.Process(login.wait_for_record().header.ranks[2].pid)
    rank.suspend()
    time.sleep(5.5)
    rank.resume()
    assert (process.wait(30), login.recorded().links_down) == (0, {})


def test_the_doctor_checks_the_hosts_that_it_can_reach(login):
    result = login("doctor --backend cpu --hosts h1,h2,nosuch --timeout 10")
    assert (result.returncode, "No answer came from nosuch." in result.stdout) == (1, True), result.stdout


def test_a_disk_that_fills_up(login, tmp_path):
    (tmp_path / "small").mkdir()
    mount = [
        "sh",
        "-c",
        'mount -t tmpfs -o size=12k none small; "$@"; status=$?; cp small/run.jsonl .; exit $status',
        "sh",
    ]
    login.program[2:2] = mount
    result = login(f"{RUN} 64K --duration 10m --interval 0.02 --record small/run.jsonl")
    assert (result.returncode, "No space left" in result.stderr) == (3, True)
    assert login.recorded().totals.rates().samples.any()


def test_ranks_with_no_part_in_the_round_use_under_3_percent_of_a_core(login):
    process = login.start(f"{RUN} 1M", GROUP_SIZE=1, NUM_ITERATIONS=-4)
    # Rank 0 has had its turn by then, and only passes rank 1's ticks on.
    ranks = login.wait_for_record(lambda run: run.active == 1).header.ranks
    processes = [psutil.Process(rank.pid) for rank in ranks]
    before, began = [sum(p.cpu_times()[:2]) for p in processes], time.monotonic()
    time.sleep(3)
    shares = [(sum(p.cpu_times()[:2]) - b) / (time.monotonic() - began) for p, b in zip(processes, before, strict=True)]
    process.terminate()
    assert process.wait(30) == 130
    assert (shares[0] < 0.03, shares[1] > 0.3, shares[2] < 0.03) == (True, True, True), shares


def test_32_ranks_deliver_their_first_sample_within_10_seconds(tbtui):
    # As an installation does.
    compileall.compile_dir(ROOT / "tbtui", quiet=1)
    began = time.monotonic()
    process = tbtui.start("run podring 64K --backend cpu --ranks 32 --devices 1 --duration 10m --record run.jsonl")
    wait_until(lambda: tbtui.record.exists() and b'"tick"' in tbtui.record.read_bytes(), "a tick", seconds=90)
    seconds = time.monotonic() - began
    process.terminate()
    process.wait(30)
    assert seconds < 10
