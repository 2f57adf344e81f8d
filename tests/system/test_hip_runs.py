"""The whole command, through the real cupy-rocm wheel and hip-python, on four fake GPUs."""

import shutil

import fake_hip
import pytest
from harness import CHECKS, assert_runs_to_its_end

from tbtui.plan.options import CPU_MEMORY_TYPES, MEMORY_TYPES
from tbtui.record.events import Peer

pytestmark = pytest.mark.system


@pytest.fixture
def rocm(tmp_path_factory):
    return fake_hip.build(tmp_path_factory.getbasetemp(), ())


@pytest.fixture
def podring(tbtui, rocm):
    def run(ranks, size="1M", bindings=fake_hip.BINDINGS[-1], **variables):
        defaults = {"NUM_ITERATIONS": 2, "NUM_WARMUPS": 1, "FAKE_HIP_LOG": tbtui.folder / "log"}
        environment = fake_hip.environment(rocm, bindings) | defaults | variables
        return tbtui(f"run podring {size} --backend hip --ranks {ranks} --record run.jsonl", **environment)

    return run


def assert_passed(tbtui, result, *seen_by_the_runtime):
    assert result.returncode == 0, result.stderr
    assert tbtui.recorded().validation == "passed"
    assert set((tbtui.folder / "log").read_text().split()) == set(seen_by_the_runtime)


@pytest.mark.parametrize("executor", ["GFX", "DMA"])
@pytest.mark.parametrize(("memory", "ranks"), [(0, 1), (1, 1), (2, 1), (3, 1), (0, 2), (1, 2), (2, 2)])
def test_every_kind_of_memory(tbtui, podring, memory, ranks, executor):
    result = podring(ranks, MEM_TYPE=memory, USE_DMA_EXEC=int(executor == "DMA"))
    assert_passed(tbtui, result, MEMORY_TYPES[memory], executor, *["IPC"] * (ranks - 1))


@pytest.mark.parametrize("size", [4, 1004, 3_000_012])
def test_remote_reads_of_odd_sizes(tbtui, podring, size):
    assert_passed(tbtui, podring(2, size, USE_REMOTE_READ=1), "default", "GFX", "IPC")


def test_peer_access_that_is_on_already_is_no_error(tbtui, podring):
    assert_passed(tbtui, podring(1, FAKE_HIP_PEERS="enabled"), "default", "GFX")


def test_dma_copies_to_seven_peers_have_a_hardware_queue_each(tbtui, rocm):
    environment = fake_hip.environment(rocm) | {"FAKE_HIP_QUEUES": "unshared", "NUM_ITERATIONS": 1}
    (tbtui.folder / "seven.cfg").write_text("7 1" + " (G0->D0->G1)" * 7)
    result = tbtui("run seven.cfg 4K --backend hip", **environment)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("bindings", fake_hip.BINDINGS)
def test_each_version_of_the_bindings(tbtui, podring, bindings):
    assert_passed(tbtui, podring(2, bindings=bindings, MEM_TYPE=2, USE_DMA_EXEC=1), "uncached", "DMA", "IPC")
    device = tbtui.recorded().header.ranks[1].devices[0]
    assert (device.pci, device.uuid) == ("0000:c2:00.0", "GPU-0123456789abcde2")
    assert device.peers == (Peer(0, "PCIe", 2), Peer(1, "PCIe", 2), Peer(3, "XGMI", 1))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"FAKE_HIP_PEERS": "none"}, ["has no peer access to", "IOMMU"]),
        ({"FAKE_HIP_PEERS": "ignored"}, ["hipErrorIllegalAddress"]),
        ({"FAKE_HIP_PEERS": "ignored", "USE_DMA_EXEC": 1}, ["hipErrorIllegalAddress"]),
        ({"FAKE_HIP_CLOCK": "none"}, ["no wall-clock rate"]),
        ({"FAKE_HIP_FAIL": "hipDeviceEnablePeerAccess"}, ["cannot turn on peer access", "IOMMU"]),
        ({"FAKE_HIP_FAIL": "hipIpcOpenMemHandle"}, ["by IPC", "hipErrorInvalidValue", "one rank on each host"]),
    ],
)
def test_faults_are_explained(podring, fault, words):
    result = podring(2, **fault)
    assert result.returncode in (2, 3)
    assert all(word in result.stderr for word in words), result.stderr


def test_a_flipped_bit_is_found(tbtui, podring):
    assert podring(1, USE_DMA_EXEC=1, FAKE_HIP_DMA="corrupts").returncode == 1
    assert tbtui.recorded().validation == "failed"


def test_a_missing_hipcc_is_named(podring, rocm):
    path = fake_hip.environment(rocm)["PATH"].removeprefix(f"{rocm}:")
    if shutil.which("hipcc", path=path):
        pytest.skip("this host has a real hipcc")
    result = podring(1, PATH=path, ROCM_HOME=rocm)
    assert (result.returncode, "not on the ranks' PATH" in result.stderr) == (2, True), result.stderr


@pytest.fixture
def two_hosts(tbtui, rocm):
    """Each rank takes itself for a host of its own, and `on_second` sets variables on the second."""

    def run(on_second=(), **variables):
        (tbtui.folder / "sitecustomize.py").write_text(
            "import os, socket\n"
            "socket.gethostname = lambda: 'host' + os.environ.get('PMI_RANK', '')\n"
            f"os.environ.update({dict(on_second)} if os.environ.get('PMI_RANK') == '1' else {{}})\n"
        )
        environment = fake_hip.environment(rocm) | {"NUM_ITERATIONS": 2, "NUM_WARMUPS": 1} | variables
        environment["PYTHONPATH"] += f":{tbtui.folder}"
        return tbtui("run podring 1M --backend hip --ranks 2 --devices 2 --record run.jsonl", **environment)

    return run


@pytest.mark.parametrize(
    ("variables", "path"),
    [({}, "mpi"), ({"TB_FORCE_SINGLE_POD": 1}, "fabric"), ({"TB_FORCE_SINGLE_POD": 1, "MEM_TYPE": 2}, "fabric")],
)
def test_hops_between_hosts(tbtui, two_hosts, variables, path):
    result = two_hosts(**variables)
    assert result.returncode == 0, result.stderr
    run = tbtui.recorded()
    assert ([flow.transfer.path for flow in run.index.flows], run.validation) == (["peer", path] * 2, "passed")


@pytest.mark.parametrize("call", ["hipMemCreate", "hipMemExportToShareableHandle", "hipMemImportFromShareableHandle"])
def test_one_hosts_failure_to_share_ends_all_with_its_reason(tbtui, two_hosts, call):
    result = two_hosts({"FAKE_HIP_FAIL": call}, TB_FORCE_SINGLE_POD=1)
    assert (result.returncode, "R1 on host1: " in result.stderr, "hipError" in result.stderr) == (3, True, True)
    assert tbtui.recorded().end.how == "broken"


@pytest.mark.parametrize("name", ["p2p", "a2a", "one2all", "schmoo", "rsweep", "smoketest"])
def test_presets_reach_only_memory_that_is_open_to_them(tbtui, rocm, name):
    limits = {"NUM_ITERATIONS": 1, "NUM_WARMUPS": 0, **({"SWEEP_MAX": 2} if name == "schmoo" else {})}
    assert_runs_to_its_end(tbtui, name, "68K --backend hip", **fake_hip.environment(rocm) | limits)


def test_every_letter_of_host_memory(tbtui, rocm):
    test = "5 2 (C0 G0 G1) (G1 G1 B0) (D0 D2 G2) (K0P3 G3 F0U1) (H0 C0 G0M1)"
    environment = fake_hip.environment(rocm) | {"NUM_ITERATIONS": 1, "FAKE_HIP_LOG": tbtui.folder / "log"}
    result = tbtui(f"run cmdline 100004 '{test}' --backend hip --record run.jsonl", **environment)
    assert_passed(tbtui, result, *MEMORY_TYPES, *CPU_MEMORY_TYPES[:4], "GFX")
    refused = tbtui("run cmdline 4K 1 1 H0 G0 G0 --backend hip", **environment)
    assert (refused.returncode, "cannot address pageable memory" in refused.stderr) == (2, True), refused.stderr


@pytest.mark.parametrize("name", CHECKS)
def test_checks_on_four_gpus(tbtui, rocm, name):
    environment = fake_hip.environment(rocm) | {"NUM_ITERATIONS": 1, "NUM_WARMUPS": 0, "DEADLINE": 0}
    result = tbtui(f"run {name} 68K --backend hip --duration 1 --record run.jsonl", **environment)
    run = tbtui.recorded()
    assert (run.end.how, run.validation) == ("done", "passed"), result.stderr
    assert {state.round.labels["step"] for state in run.rounds.values()} >= {"memory add", "GPU to host", "GPU links"}
    # The fake's rates are those of this host's scheduler, so any verdict may come of them.
    assert result.returncode == tbtui("check run.jsonl").returncode


def test_healthcheck_confirms_wrong_data_by_a_second_try(tbtui, rocm):
    environment = fake_hip.environment(rocm) | {"NUM_ITERATIONS": 1, "NUM_WARMUPS": 0, "FAKE_HIP_DMA": "corrupts"}
    result = tbtui("run healthcheck 68K --backend hip --record run.jsonl", DEADLINE=0, **environment)
    assert (result.returncode, "has wrong data" in result.stdout) == (1, True), result.stdout
    run = tbtui.recorded()
    assert {run.rounds[number].round.labels["try"] for number, _ in run.mismatches} == {1, 2}
