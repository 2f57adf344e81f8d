"""The whole command, headless, on real ranks."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from harness import Command, is_gone, wait_until

from tbtui.engine import pattern
from tbtui.engine.detect import detect_backend
from tbtui.record.reader import load

pytestmark = pytest.mark.system

SMALL = "run podring 1M --backend cpu --record run.jsonl"
LONG = f"{SMALL} --duration 10m"


def shared_buffer(pid, serial):
    """Where a rank has mapped the shared buffer that holds a transfer's data."""
    start_of_data = pattern.source_data(serial, 0).words(0, 8).tobytes()
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        for low, high in re.findall(r"(?m)^(\w+)-(\w+) rw-s", Path(f"/proc/{pid}/maps").read_text()):
            memory.seek(int(low, 16))
            if (found := memory.read(min(int(high, 16) - int(low, 16), 2**23)).find(start_of_data)) >= 0:
                return int(low, 16) + found
    return None


def wrong_byte(serial, offset):
    word = pattern.source_data(serial, 0).word_at(offset // 4)
    return bytes([word.to_bytes(4, "little")[offset % 4] ^ 1])


@pytest.mark.skipif(detect_backend() != "cpu", reason="this machine has a GPU")
def test_with_no_gpu_and_no_flags(tbtui):
    result = tbtui("run podring")
    assert result.returncode == 0
    assert "No GPU was found, so this runs on 2 ranks of 4 CPU devices." in result.stderr
    assert "R0:C3 -> R1:C0" in result.stdout
    assert not re.search(r":G\d|GFX BW", result.stdout)

    [record] = (tbtui.folder / "state/tbtui/runs").iterdir()
    assert str(record) in result.stderr
    assert tbtui(f"--replay {record}").stdout == result.stdout
    run = load(record)
    assert len({rank.pid for rank in run.header.ranks}) == 2
    assert [flow.transfer.path for flow in run.index.flows] == ["local", "local", "local", "shm"] * 2
    assert run.validation == "passed"


@pytest.mark.parametrize(
    ("arguments", "rounds", "links"),
    [
        ("podring 64K --set STRIDE=4 --set GROUP_SIZE=4", 2, 8),
        ("podring 1M --set GROUP_SIZE=4", 2, 8),
        ("rings 100004 --ranks 3 --devices 2 --set RING_SIZE=2 --set STRIDE=3 --set USE_REMOTE_READ=1", 1, 6),
        ("podring 1000004 --set NUM_QUEUE_PAIRS=1 --set USE_REMOTE_READ=1 --devices 2", 1, 4),
        ("nicrings 4 --ranks 1 --devices 2", 1, 2),
        ("podring 4 --ranks 1 --devices 1 --set NUM_WARMUPS=0", 1, 1),
    ],
)
def test_every_link_is_measured(tbtui, arguments, rounds, links):
    result = tbtui(f"run {arguments} --backend cpu --record run.jsonl", NUM_ITERATIONS=7)
    assert result.returncode == 0, result.stderr
    run = tbtui.recorded()
    rates = run.totals.rates()
    assert (len(run.rounds), len(run.index.links), run.checks) == (rounds, links, rounds)
    for flow in run.index.flows:
        assert rates.samples[flow.slot] == 7
        assert 0 < rates.min[flow.slot] <= rates.avg[flow.slot] <= rates.max[flow.slot]
        assert run.totals.mean(flow.slot) <= run.totals.mean(run.rounds[flow.round].aggregate_slot)


def test_a_duration_cycles_through_the_rings(tbtui):
    assert tbtui(f"{SMALL} --duration 3", GROUP_SIZE=4).returncode == 0
    visits = re.findall(r'"round":(\d)', tbtui.record.read_text())
    assert re.fullmatch("0+1+0+1*", "".join(visits))
    assert tbtui.recorded().end.t >= 3


def test_a_source_byte_corrupted_in_the_middle_of_a_long_run_is_caught(tbtui):
    # With remote reads, the source of the hop from rank 0 to rank 1 lies in the shared window.
    process = tbtui.start(LONG, USE_REMOTE_READ=1)
    pid = tbtui.wait_for_record(lambda run: run.checks).header.ranks[0].pid
    with Path(f"/proc/{pid}/mem").open("wb", buffering=0) as memory:
        os.pwrite(memory.fileno(), wrong_byte(3, 700_001), shared_buffer(pid, 3) + 700_001)
    stdout, stderr = process.communicate(timeout=30)
    assert process.returncode == 1
    for output in (stdout, stderr):
        assert re.search(r"Wrong data on R0:C3>R1:C0 .* byte offset 700001,.* source buffer on R0:C3", output)
    assert stdout.count("FAILED   │") == 1


def test_a_destination_byte_in_the_other_ranks_memory_is_caught(tbtui):
    process = tbtui.start(LONG, ALWAYS_VALIDATE=1)
    pid = tbtui.wait_for_record().header.ranks[1].pid
    address = wait_until(lambda: shared_buffer(pid, 3), "the destination")
    with Path(f"/proc/{pid}/mem").open("wb", buffering=0) as memory:
        # Each copy mends the byte, so it is written until a check has seen it.
        wait_until(lambda: not os.pwrite(memory.fileno(), wrong_byte(3, 2), address + 2), "a check", idle=bool)
    assert process.wait(30) == 1
    [mismatch] = tbtui.recorded().mismatches.values()
    assert (mismatch.transfer, mismatch.offset, mismatch.source_intact) == (3, 2, True)


@pytest.mark.parametrize(
    ("arguments", "environment", "message"),
    [
        ("podring", {"GROUP_SIZE": 3}, "GROUP_SIZE=3 does not divide the 8 devices.*1, 2, 4, 8"),
        ("podring", {"STRIDE": "four"}, "STRIDE is 'four' in the environment. Make it a whole number"),
        ("podring --set STRID=2", {}, "Did you mean STRIDE"),
        ("rings --set GROUP_SIZE=2", {}, "Did you mean RING_SIZE"),
        ("podring --set STRIDE", {}, "has no value"),
        ("podring --set MEM_TYPE=2", {}, "cpu back end has no uncached memory.*Use 0"),
        ("podring --set MEM_TYPE=1 --backend cuda", {}, "cuda back end has no fine-grained memory.*3"),
        ("nicrings --set NUM_QUEUE_PAIRS=0", {}, "nothing to run"),
        ("podring", {"TB_NIC_FILTER": "mlx5_("}, "no regular expression"),
        ("podring", {"NCCL_IB_SL": "99"}, "by way of NCCL_IB_SL"),
        ("podring --hosts a --nodes 2", {}, "Give one of them"),
        ("podring --hosts 'a;b'", {}, "no host name"),
        ("podring --hosts a,b --ranks 3", {}, "shared evenly"),
        ("podring --partition p", {}, "Add --nodes"),
        ("podring --worker-command /none/python", {}, "--worker-command names /none/python, which is no program"),
        ("podring --set NUM_GPU_DEVICES=5", {}, "Use at most 4"),
        ("podring 100T", {}, "of host memory, and .* is free. Give a smaller size"),
        ("podring 99999999999999T", {}, "smaller size"),
        ("podring lots", {}, "not a number of bytes"),
        ("podring --duration soon", {}, "not a time"),
        ("podring --ranks 100000", {}, "256 ranks at most"),
        ("podring --record /proc/none/run.jsonl", {}, "cannot be written"),
        ("podrnig", {}, "Did you mean podring"),
        ("podring", {"MPI4PY_LIBMPI": "/none/libmpi.so"}, "No MPI library.*local extra"),
    ],
)
def test_bad_input_is_refused(tbtui, arguments, environment, message):
    result = tbtui(f"run --backend cpu {arguments}", **environment)
    assert (result.returncode, result.stdout) == (2, "")
    assert re.search(message, result.stderr), result.stderr
    assert "Traceback" not in result.stderr
    assert not list(tbtui.folder.iterdir())


@pytest.mark.skipif(detect_backend() != "cpu", reason="this machine has a GPU")
@pytest.mark.parametrize(("backend", "extra"), [("hip", "rocm"), ("cuda", "cuda")])
def test_a_gpu_back_end_without_cupy(tbtui, backend, extra):
    result = tbtui(f"run podring --backend {backend}")
    assert result.returncode == 2
    assert re.search(f"needs CuPy.*python[\\d.]* -m pip install 'cupy-{extra}.*--backend cpu", result.stderr)


def test_started_by_mpiexec_itself(tbtui):
    # The script goes on after tbtui, so it shows whether the launcher took the ranks' exit for a crash.
    script = ["sh", "-c", '"$@" && sleep 0.5', "sh"]
    tbtui.program = [Path(sys.executable).with_name("mpiexec"), "-n", "3", *script, *tbtui.program]
    result = tbtui(SMALL)
    assert (result.returncode, result.stdout.count("Aggregate"), len(tbtui.recorded().header.ranks)) == (0, 1, 3)


def test_no_mpiexec(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    bare = Command(tmp_path, [tmp_path / "bare/bin/python", "-m", "tbtui"])
    result = bare(SMALL, PATH="", PYTHONPATH=os.pathsep.join([str(Path(__file__).parents[1]), *sys.path]))
    assert (result.returncode, "mpiexec is not on PATH" in result.stderr) == (2, True)


def test_an_existing_record_is_replaced_only_by_a_run_that_starts(tbtui):
    tbtui.record.write_text("precious")
    assert "--force" in tbtui(SMALL).stderr
    assert tbtui(f"{SMALL} --force", GROUP_SIZE=3).returncode == 2
    assert tbtui.record.read_text() == "precious"
    assert tbtui(f"{SMALL} --force").returncode == 0
    assert tbtui.recorded().end.how == "done"


def test_a_variable_without_effect_is_reported(tbtui):
    result = tbtui("run rings --backend cpu --dry-run", GROUP_SIZE=2, USE_DMA_EXEC=1)
    assert "GROUP_SIZE is set, but has no effect on rings. It takes RING_SIZE." in result.stderr
    assert "USE_DMA_EXEC is set, but has no effect on cpu." in result.stderr
    assert "(R0C3->R0C3->R1C0)" in result.stdout
    assert not list(tbtui.folder.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_no_worker_and_a_record_that_opens(tbtui, number):
    shared_before = set(Path("/dev/shm").iterdir())
    process = tbtui.start(LONG)
    tbtui.wait_for_record()
    pool = tbtui.pool_of(process.pid)
    process.send_signal(number)
    stdout, _ = process.communicate(timeout=30)
    wait_until(lambda: all(map(is_gone, pool)), "the ranks to end", seconds=10)
    assert set(Path("/dev/shm").iterdir()) <= shared_before
    run = tbtui.recorded()
    if number == signal.SIGKILL:
        assert (run.end, run.active) == (None, 0)
    else:
        assert (process.returncode, run.end.how, run.validation) == (130, "interrupted", "passed")
        assert "Aggregate bandwidth" in stdout


def test_a_killed_front_end_leaves_no_worker_even_if_they_hang(tbtui):
    process = tbtui.start(LONG)
    pid = tbtui.wait_for_record().header.ranks[0].pid
    pool = tbtui.pool_of(process.pid)
    os.kill(pid, signal.SIGSTOP)
    process.kill()
    wait_until(lambda: all(map(is_gone, pool)), "the ranks to end", seconds=15)


def test_an_interrupt_while_the_ranks_start(tbtui):
    process = tbtui.start(LONG)
    front_end = psutil.Process(process.pid)
    pool = wait_until(lambda: len(found := front_end.children(recursive=True)) > 3 and found, "the ranks")
    process.terminate()
    assert process.wait(30) == 130
    wait_until(lambda: all(map(is_gone, pool)), "the ranks to end", seconds=10)


@pytest.mark.parametrize(("number", "cause"), [(signal.SIGKILL, "died"), (signal.SIGSTOP, "did not answer")])
def test_a_lost_rank_breaks_the_run_off(tbtui, number, cause):
    process = tbtui.start(f"{LONG} --timeout 2")
    pid = tbtui.wait_for_record().header.ranks[1].pid
    pool = tbtui.pool_of(process.pid)
    os.kill(pid, number)
    _, stderr = process.communicate(timeout=30)
    assert (process.returncode, cause in stderr) == (3, True)
    assert (tbtui.recorded().end.how, tbtui.recorded().validation) == ("broken", "incomplete")
    wait_until(lambda: all(map(is_gone, pool)), "the ranks to end", seconds=10)


def test_a_full_disk_breaks_the_run_off(tbtui):
    result = tbtui(f"{LONG} --record /dev/full --force")
    assert (result.returncode, "No space left" in result.stderr) == (3, True)


@pytest.mark.parametrize(("redirection", "status"), [(">&-", 0), ("2>&-", 0), (">/dev/full", 2)])
def test_output_that_cannot_be_written_leaves_a_record_that_opens(tbtui, redirection, status):
    tbtui.program = ["sh", "-c", f'exec "$@" {redirection}', "sh", *tbtui.program]
    assert tbtui(SMALL).returncode == status
    assert tbtui.recorded().end


def test_copies_that_stop_after_the_warm_ups_are_caught(tbtui):
    (tbtui.folder / "sitecustomize.py").write_text(
        "import ctypes\n"
        "real, seen = ctypes.memmove, set()\n"
        "ctypes.memmove = lambda *call: call in seen or seen.add(call) or real(*call)\n"
    )
    result = tbtui(SMALL, PYTHONPATH=os.pathsep.join([str(tbtui.folder), *sys.path]))
    assert (result.returncode, result.stdout.count("Nothing was written there")) == (1, 8)


def test_a_duration_cuts_the_warm_ups_short(tbtui):
    assert tbtui(f"{SMALL} --duration 0.5", NUM_WARMUPS=10**9).returncode == 0


def test_a_reader_that_leaves_early_does_not_change_the_status(tbtui):
    process = tbtui.start(SMALL)
    process.stdout.close()
    assert process.wait(30) == 0


def test_files_in_the_current_folder_are_not_imported_by_ranks(tmp_path):
    (tmp_path / "msgspec.py").write_text("raise SystemExit(9)")
    isolated = Command(tmp_path, [sys.executable, "-I", "-m", "tbtui"])
    assert isolated(SMALL).returncode == 0
