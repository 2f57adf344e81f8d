"""`tbtui doctor`: its checks on a made-up host, and the command through real launchers."""

import os
import random
import resource
import shlex
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from fake_sysfs import server
from harness import is_gone, wait_until
from msgspec.structs import replace

from tbtui import __version__
from tbtui.doctor import pieces, software
from tbtui.doctor.compare import compare
from tbtui.doctor.findings import Request
from tbtui.doctor.probe import examine
from tbtui.doctor.report import report, would_work
from tbtui.hardware import amd_smi

SWITCH_PORT = "0000:12:00.0"
PORT = "sys/class/infiniband/mlx5_1/ports/1"


def config_space(acs_control):
    """Advanced error reporting at 0x100 leads to ACS at 0x148."""
    config = bytearray(4096)
    config[0x100:0x104] = (0x148 << 20 | 0x1_0001).to_bytes(4, "little")
    config[0x148:0x150] = bytes([0x0D, 0, 1, 0, 0x5F, 0, acs_control, 0])
    return bytes(config)


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A healthy one."""
    host = server(tmp_path)
    for device in (tmp_path / "sys/bus/pci/devices").iterdir():
        is_root_port = device.resolve().parent.name.startswith("pci")
        host.write(device, {"config": config_space(0x1D if is_root_port else 0), "iommu_group/type": "identity"})
    host.write("", {"boot/config-6.8.0": "CONFIG_PCI_P2PDMA=y\nCONFIG_DMABUF_MOVE_NOTIFY=y"})
    host.write("", {"dev/infiniband/uverbs0": ""})
    monkeypatch.setattr(software, "load", lambda code, _: [(g, "MI300X") for g in host.gpus] if "cupy" in code else "5")
    monkeypatch.setattr(software, "versions", lambda: {"tbtui": __version__, "hip-python": "7.0"})
    monkeypatch.setattr(shutil, "which", lambda name: f"/opt/rocm/bin/{name}")
    monkeypatch.setattr(amd_smi, "library", lambda: True)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setattr(resource, "getrlimit", lambda _: (resource.RLIM_INFINITY,) * 2)
    return host


def answer(host, name="node01", **request):
    found = examine(Request(**{"cluster": True} | request), host.root)
    return replace(found, rank=replace(found.rank, host=name))


def complaints(found):
    return [(finding.level, finding.check) for finding in found.findings if finding.level != "ok"]


def test_a_healthy_host_passes_every_check(host):
    found = answer(host)
    assert complaints(found) == []
    checks = {"ACS", "IOMMU", "NUMA balancing", "memlock", "CPUs", "MTU", "GPU-direct", "PCIe", "hipcc", "ibverbs"}
    assert checks <= {finding.check for finding in found.findings}


@pytest.mark.parametrize(
    ("file", "content", "level", "check", "words"),
    [
        (f"sys/bus/pci/devices/{SWITCH_PORT}/config", config_space(0x1D), "warning", "ACS", SWITCH_PORT),
        (f"sys/bus/pci/devices/{SWITCH_PORT}/config", bytes(64), "not checked", "ACS", "root"),
        (f"sys/bus/pci/devices/{SWITCH_PORT}/current_link_width", 8, "warning", "PCIe", "G0 x8 of x16"),
        ("sys/bus/pci/devices/0000:24:00.0/current_link_speed", "8.0 GT/s", "warning", "PCIe", "mlx5_1 8 of 32"),
        ("sys/bus/pci/devices/0000:23:00.0/iommu_group/type", "DMA-FQ", "warning", "IOMMU", "G1"),
        ("proc/sys/kernel/numa_balancing", 1, "warning", "NUMA balancing", "on"),
        ("sys/devices/system/cpu/online", "0-63,128", "warning", "CPUs", "2 of 65"),
        ("sys/fs/cgroup/cpu.max", "50000 100000", "warning", "CPUs", "0.5 of 2"),
        ("sys/class/net/eth_mlx5_1/mtu", 1500, "warning", "MTU", "mlx5_1 1500"),
        (f"{PORT}/link_layer", "InfiniBand", "not checked", "MTU", "mlx5_1"),
        (f"{PORT}/state", "2: INIT", "warning", "NIC ports", "mlx5_1 is INIT"),
        ("boot/config-6.8.0", "# CONFIG_PCI_P2PDMA is not set", "problem", "GPU-direct", "neither"),
        ("proc/sys/kernel/osrelease", "6.9.0", "not checked", "GPU-direct", "cannot be read"),
        ("sys/class/kfd/kfd/proc/77/vram_1002", 4096, "problem", "GPU users", "G1 (pid 77)"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else None,
)
def test_each_fault_is_found_alone(host, file, content, level, check, words):
    host.write("", {file: content})
    found = answer(host)
    [finding] = [finding for finding in found.findings if finding.level != "ok"]
    assert (finding.level, finding.check) == (level, check)
    assert words in finding.text
    assert finding.cure or level == "not checked"
    assert would_work([found], []) == (level != "problem")


def test_a_peer_memory_module_stands_in_for_dma_buf(host):
    host.write("", {"boot/config-6.8.0": "#", "sys/kernel/mm/memory_peers/amdkfd/version": "1.0"})
    assert complaints(answer(host)) == []


def test_a_small_memlock_limit_stops_only_a_cluster_run(host, monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (2**16, 2**16))
    assert complaints(answer(host)) == [("problem", "memlock")]
    assert complaints(answer(host, cluster=False)) == [("warning", "memlock")]


@pytest.mark.parametrize(("users", "found"), [("0 0 4294967295", []), ("0 1000 1", [("problem", "memlock")])])
def test_only_the_hosts_root_may_lock_more_than_the_limit(host, monkeypatch, users, found):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (2**16, 2**16))
    host.write("proc/self", {"status": "CapEff:\t000001ffffffffff", "uid_map": users})
    assert complaints(answer(host)) == found


@pytest.mark.parametrize(("mtu", "found"), [(4191, [("warning", "MTU")]), (4192, [])])
def test_the_mtu_must_hold_a_full_packet_and_its_headers(host, mtu, found):
    host.write("sys/class/net/eth_mlx5_1", {"mtu": mtu})
    assert complaints(answer(host)) == found


def test_without_cupy_the_driver_lists_the_gpus(host, monkeypatch):
    def load(code, seconds):
        raise software.LoadError("No module")

    monkeypatch.setattr(software, "load", load)
    found = answer(host)
    assert complaints(found) == [("problem", "MPI"), ("problem", "CuPy"), ("warning", "ibverbs")]
    assert [device.pci for device in found.rank.devices] == host.gpus


@pytest.mark.parametrize(
    ("code", "words"),
    [("import no_such", "No module named"), ("import os; os._exit(9)", "status 9"), ("signal.pause()", "no answer")],
)
def test_a_library_that_fails_crashes_or_hangs_is_reported(code, words):
    with pytest.raises(software.LoadError, match=words):
        software.load(code, 2)


def test_like_hosts_fold_and_the_odd_one_is_named(host):
    answers = [answer(host, f"node{number:02}") for number in (5, 1, 2, 3)]
    host.gpus.pop()
    host.write("sys/module/amdgpu", {"version": "6.10.5\x1b[2J"})
    answers.append(answer(host, "node04"))
    text = report(answers, [], compare(answers, __version__))
    assert "node[01-03,05] (4 hosts alike)" in text
    assert "2 on node[01-03,05]; 1 on node04." in text
    assert "6.10.5?[2J on node04" in text
    assert text.endswith("A run would not work: 1 problem, 1 warning, 0 not checked.\n")
    assert [(finding.level, finding.check) for finding in compare(answers[:1], "0.0")] == [("problem", "tbtui")]


def test_answers_survive_interleaving_and_a_damaged_one_is_left_out(host):
    answers = [answer(host, f"node{number}") for number in range(3)]
    lines = [line for found in answers for line in pieces.split(found)]
    assert len(lines) > 6
    assert {len(line) for line in lines} == {256}
    lines[0] = lines[0][:100] + lines[0][100:].swapcase()
    random.Random(0).shuffle(lines)
    joiner = pieces.Joiner()
    for line in lines:
        joiner.add(f"[1,0]<stdout>: {line}")
    assert sorted(joiner.answers, key=lambda found: found.rank.host) == answers[1:]
    assert "damaged" in joiner.remarks[0]


def start(*flags, prelude="", **environment):
    code = f"{prelude}\nfrom tbtui.cli import doctor, main; main.tbtui.add_command(doctor.doctor); main.main()"
    argv, pipe = [sys.executable, "-c", code, "doctor", *flags], subprocess.PIPE
    return subprocess.Popen(argv, stdout=pipe, stderr=pipe, text=True, env=os.environ | environment)


def doctor(*flags, **options):
    process = start(*flags, **options)
    out, err = process.communicate()
    return process.returncode, " ".join(out.split()), err


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_this_machine_can_run_on_cpu():
    status, out, _ = doctor("--backend", "cpu")
    assert status == 0, out
    assert f"tbtui {__version__}" in out
    assert "ok MPI" in out


def test_a_launcher_with_too_few_hosts():
    status, out, _ = doctor("--backend", "cpu", "--launcher", "env", "--ranks", "3")
    assert status == 1
    assert "No answer came from 2 hosts" in out


def test_without_mpi_ssh_reaches_the_hosts_and_a_dead_one_is_named(tmp_path):
    script(tmp_path / "ssh", '[ "$3" = dead ] && { echo "dead: No route" >&2; exit 255; }; exec sh -c "$4"')
    no_mpi = "import tbtui.launch.mpi as mpi; mpi.installations = lambda site_first: iter(())"
    hosts = f"{os.uname().nodename},dead"
    status, out, _ = doctor("--backend", "cpu", "--hosts", hosts, prelude=no_mpi, PATH=f"{tmp_path}:/usr/bin:/bin")
    assert status == 1
    assert "PROBLEM mpiexec" in out
    assert "No answer came from dead." in out
    assert "dead: No route" in out
    assert f"software tbtui {__version__}" in out


def test_time_in_the_queue_does_not_count(tmp_path):
    queue = "echo 'srun: job 4 queued and waiting for resources' >&2; sleep 2.5; echo 'srun: job 4 was revoked' >&2"
    status, out, err = doctor("--launcher", str(script(tmp_path / "launcher", queue)), "--timeout", "1.5")
    assert (status, err) == (1, "srun: job 4 queued and waiting for resources\n")
    assert "was revoked" in out


@pytest.mark.parametrize(("ending", "status"), [(None, 1), (signal.SIGINT, 130), (signal.SIGTERM, 130)])
def test_nothing_is_left_behind(tmp_path, ending, status):
    pid = tmp_path / "pid"
    launcher = script(tmp_path / "launcher", f"sleep 100 & echo $! > {shlex.quote(str(pid))}; wait")
    process = start("--launcher", str(launcher), "--timeout", "60" if ending else "3")
    wait_until(lambda: pid.exists() and pid.read_text(), "the launcher")
    started = psutil.Process(process.pid).children(recursive=True)
    if ending:
        process.send_signal(ending)
    process.communicate()
    assert process.returncode == status
    assert int(pid.read_text()) in {child.pid for child in started}
    wait_until(lambda: all(map(is_gone, started)), "their end", seconds=5)


@pytest.mark.parametrize(
    ("flags", "environment"),
    [
        (["--timeout", "soon"], {}),
        (["--hosts", "a", "--nodes", "2"], {}),
        (["--hosts", ","], {}),
        (["--worker-command", "/no/such/python"], {}),
        ([], {"TB_NIC_FILTER": "["}),
    ],
)
def test_bad_usage(flags, environment):
    status, out, err = doctor(*flags, **environment)
    assert (status, out) == (2, "")
    assert err.startswith("Error: ")
