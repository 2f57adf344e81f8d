"""What is read of a host: from a made-up sysfs, and from NVML where there is a GPU."""

import json
import shutil
import subprocess
import sys

import pytest
from fake_sysfs import POD, Host, server
from msgspec.structs import replace

from tbtui.engine.detect import detect_backend
from tbtui.errors import UsageError
from tbtui.hardware import amd_smi, nvidia
from tbtui.hardware.inventory import describe
from tbtui.hardware.telemetry import Sensors
from tbtui.hardware.usage import gpu_users
from tbtui.record.events import Pcie, Peer


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setattr(amd_smi, "library", lambda: None)
    return server(tmp_path)


def described(host, addresses=None, **options):
    return describe(host.rank(1, addresses), "hip", root=host.root, **options)


def values(sensors):
    return {(gauge.device, gauge.kind): value for gauge, value in zip(sensors.gauges, sensors.read(), strict=True)}


def test_a_gpu_and_the_nic_on_its_switch_are_each_others_nearest(host):
    rank = described(host)
    assert [device.nics for device in rank.devices] == [("R1:mlx5_0",), ("R1:mlx5_1",)]
    assert [nic.devices for nic in rank.nics] == [("R1:G0",), ("R1:G1",)]
    nic = rank.nics[1]
    assert (nic.state, nic.gbit, nic.mtu, nic.pci, nic.firmware) == ("ACTIVE", 400, 9000, "0000:24:00.0", "28.39.1002")
    assert rank.versions == {"kernel": "6.8.0", "GPU driver": "6.14.14", "VBIOS": "113-M3000100-102"}


def test_a_nic_that_is_down_is_listed_and_never_nearest(host):
    host.write("sys/class/infiniband/mlx5_0/ports/1", {"state": "1: DOWN"})
    host.add_nic("mlx5_10", "0000:90:01.0", "0000:91:00.0")
    host.add_nic("mlx5_2", "0001:90:01.0", "0001:91:00.0")
    rank = described(host)
    assert [nic.local_name for nic in rank.nics] == ["mlx5_0", "mlx5_1", "mlx5_2", "mlx5_10"]
    assert (rank.nics[0].state, rank.nics[0].devices) == ("DOWN", ("R1:G0",))
    # mlx5_2 is as far up the tree, but in another domain.
    assert rank.devices[0].nics == ("R1:mlx5_1", "R1:mlx5_10")


def test_without_pci_addresses_all_tie(tmp_path):
    host = Host(tmp_path)
    host.add_nic("rxe0")
    host.add_nic("rxe1")
    rank = describe(host.rank(0, [None, None]), "cpu", root=tmp_path)
    assert {device.nics for device in rank.devices} == {("R0:rxe0", "R0:rxe1")}
    assert {(nic.pci, nic.devices) for nic in rank.nics} == {(None, ("R0:C0", "R0:C1"))}


def test_the_filter_matches_whole_names(host):
    host.add_nic("mlx5_10")
    assert [nic.name for nic in described(host, nic_filter="mlx5_1").nics] == ["R1:mlx5_1"]
    assert {nic.state for nic in described(host, port=2).nics} == {"UNKNOWN"}
    with pytest.raises(UsageError, match="TB_NIC_FILTER"):
        described(host, nic_filter="mlx5_[")


def test_a_runaway_filter_is_given_up_on(host, monkeypatch):
    monkeypatch.setattr("tbtui.regexes.PATIENCE_SECONDS", 0.05)
    host.add_nic("a" * 40 + "_0")
    with pytest.raises(UsageError, match="TB_NIC_FILTER takes too long"):
        described(host, nic_filter="(a|aa)+$")


def test_a_link_is_as_slow_as_the_slowest_above_it(host):
    host.write(host.pci("0000:12:00.0"), {"current_link_width": 8})
    host.write(host.pci("0000:24:00.0"), {"current_link_speed": "Unknown", "current_link_width": 0})
    rank = described(host)
    assert [device.pcie for device in rank.devices] == [Pcie(32, 8, 32, 16), Pcie(32, 16, 32, 16)]
    assert [nic.pcie for nic in rank.nics] == [Pcie(32, 16, 32, 16), None]


def test_a_partition_stands_where_its_gpu_does(host):
    assert described(host, ["0000:23:00.3"]).devices[0].nics == ("R1:mlx5_1",)


@pytest.mark.parametrize(
    ("changes", "pod"),
    [
        ({}, f"{POD}/0"),
        ({"ppod_id": "00000000-0000-0000-0000-000000000000"}, None),
        ({"ppod_id": ""}, None),
        ({"vpod_id": 2**32 - 1}, None),
        ({"vpod_size": 0}, None),
    ],
)
def test_only_a_real_id_makes_a_pod(host, changes, pod):
    host.write(host.pci(host.gpus[0]) / "ualink", {"ppod_id": POD, "vpod_id": 0, "vpod_size": 8} | changes)
    assert described(host).pod == pod


def test_users_are_those_who_hold_memory(host):
    host.write("sys/class/kfd/kfd/proc", {"77/vram_1001": 0, "77/vram_1002": 4096, "9/vram_1002": 1})
    assert gpu_users("hip", host.root) == {"0000:13:00.0": [], "0000:23:00.0": [9, 77]}
    shutil.rmtree(host.root / "sys/class/kfd/kfd/proc")
    assert gpu_users("hip", host.root) is None


def test_gauges_are_in_their_units_and_a_folded_gpu_has_one_set(host):
    read = values(Sensors(described(host, [host.gpus[0]] * 2, nic_filter="mlx5_0"), "hip", root=host.root))
    link = {"pcie_speed": 32, "pcie_width": 16}
    gpu = {"temperature": 61, "memory_temperature": 48, "power": 412, "clock": 2100, "memory_clock": 1300}
    gpu |= {"ecc_corrected": 3, "ecc_uncorrected": 0, "pcie_errors": 2, "pcie_fatal": 0, **link}
    nic = {"nic_state": 4, "nic_rate": 400, "symbol_error": 0, **link}
    assert read == {("R1:G0", k): v for k, v in gpu.items()} | {("R1:mlx5_0", k): v for k, v in nic.items()}


def test_what_stops_answering_is_missing_and_the_rest_goes_on(host):
    sensors = Sensors(described(host), "hip", root=host.root)
    shutil.rmtree(host.pci(host.gpus[0]))
    host.write("sys/class/infiniband/mlx5_0/ports/1", {"state": "1: DOWN", "counters/symbol_error": "N/A (no PMA)"})
    host.write("sys/class/infiniband/mlx5_1/ports/1", {"counters/symbol_error": 2**64 - 1})
    read = values(sensors)
    assert {value for (name, _), value in read.items() if name == "R1:G0"} == {None}
    assert [read[f"R1:mlx5_{number}", "symbol_error"] for number in (0, 1)] == [None, None]
    assert (read["R1:G1", "power"], read["R1:mlx5_0", "nic_state"]) == (412, 1)


def test_without_nvml_nothing_is_made_up(tmp_path, monkeypatch):
    monkeypatch.setattr(nvidia, "library", lambda: None)
    rank = describe(Host(tmp_path).rank(0, ["0000:1b:00.0"]), "cuda", root=tmp_path)
    assert (rank.pod, rank.devices[0].pcie, rank.versions) == (None, None, {"kernel": "6.8.0"})
    assert Sensors(rank, "cuda", root=tmp_path).gauges == []
    assert gpu_users("cuda") is None


ON_A_GPU = """
import json, sys
from tbtui.hardware import inventory, telemetry, usage
from tbtui.record.events import Device, Rank

backend = sys.argv[1]
before = usage.gpu_users(backend)
import cupy
held = cupy.zeros(2**20)
pci = cupy.cuda.runtime.deviceGetPCIBusId(0).lower()
rank = inventory.describe(Rank(0, "here", [Device("R0:G0", 0, 0, "GPU", pci=pci)]), backend)
sensors = telemetry.Sensors(rank, backend)
read = {gauge.kind: value for gauge, value in zip(sensors.gauges, sensors.read()) if gauge.device == "R0:G0"}
print(rank, read, file=sys.stderr)
print(json.dumps([before[pci], usage.gpu_users(backend)[pci], rank.versions, rank.devices[0].pcie.max_width, read]))
"""


@pytest.mark.gpu
def test_a_real_gpu_is_read():
    said = subprocess.run([sys.executable, "-c", ON_A_GPU, detect_backend()], stdout=subprocess.PIPE, check=True)
    before, after, versions, max_width, read = json.loads(said.stdout)
    assert len(after) == len(before) + 1
    assert {"kernel", "VBIOS"} <= versions.keys()
    assert 10 < read["temperature"] < 110
    assert 5 < read["power"] < 2000
    assert 50 < read["clock"] < 4000
    assert 1 <= read["pcie_width"] <= max_width


def test_peers_have_the_rate_of_their_xgmi_links(tmp_path):
    host = server(tmp_path, pairs=4)
    # To the CPU, over four links, without a direct link, and by PCIe.
    for number, (kind, node, most) in enumerate([(11, 0, 50000), (11, 2, 200000), (11, 3, 0), (2, 4, 64000)]):
        properties = f"type {kind}\nnode_from 1\nnode_to {node}\nmin_bandwidth 50000\nmax_bandwidth {most}"
        host.write(f"sys/class/kfd/kfd/topology/nodes/1/io_links/{number}", {"properties": properties})
    rank = host.rank()
    peers = tuple(Peer(ordinal, "XGMI", 1) for ordinal in (1, 2, 3))
    rank = replace(rank, devices=[replace(device, ordinal=device.index, peers=peers) for device in rank.devices])
    assert [peer.gbps for peer in describe(rank, "hip", root=tmp_path).devices[0].peers] == [200, None, None]


def test_a_driver_that_counts_by_aca_has_other_files(host):
    gpu = host.pci(host.gpus[0])
    (gpu / "ras/umc_err_count").unlink()
    host.write(gpu / "ras", {"aca_umc": "ue: 1\nce: 7\nde: 0", "aca_xgmi_wafl": "ue: 2\nce: 3\nde: 0"})
    read = values(Sensors(described(host), "hip", root=host.root))
    assert [read["R1:G0", kind] for kind in ("ecc_uncorrected", "ecc_corrected", "xgmi_errors")] == [1, 7, 5]


def test_pcie_errors_count_at_both_ends_of_a_devices_own_links_and_not_at_a_shared_one(host):
    for port, count in (("0000:12:00.0", 10), ("0000:12:01.0", 100), ("0000:11:00.0", 1000), ("0000:10:01.0", 1000)):
        host.write(host.pci(port), {"aer_dev_correctable": f"RxErr {count}\nTOTAL_ERR_COR {count}"})
    # A second port of the same card.
    host.add_pci("0000:10:01.0", "0000:11:00.0", "0000:12:01.0", "0000:14:00.1")
    read = values(Sensors(described(host), "hip", root=host.root))
    assert [read[name, "pcie_errors"] for name in ("R1:G0", "R1:mlx5_0", "R1:G1")] == [12, 100, 2]


def test_what_a_port_only_seems_to_tell_is_missing(host):
    port = "sys/class/infiniband/mlx5_0/ports/1"
    host.write(port, {"counters/link_downed": 254, "counters/symbol_error": 255})
    sensors = Sensors(described(host), "hip", root=host.root)
    host.write(port, {"counters/link_downed": 255, "state": "1: DOWN", "rate": "40 Gb/sec (4X QDR)"})
    read = values(sensors)
    assert [read["R1:mlx5_0", kind] for kind in ("link_downed", "symbol_error", "nic_rate")] == [None, 255, None]
    assert [nic.gbit for nic in described(host).nics] == [None, 400]


def test_broadcoms_retransmissions_are_read(host):
    host.write("sys/class/infiniband/mlx5_0/ports/1/hw_counters", {"seq_err_naks_rcvd": 0, "to_retransmits": 6})
    read = values(Sensors(described(host), "hip", root=host.root))
    assert [read["R1:mlx5_0", kind] for kind in ("packet_seq_err", "local_ack_timeout_err")] == [0, 6]


def test_the_cache_is_the_infinity_cache_where_there_is_one(host):
    nodes = "sys/class/kfd/kfd/topology/nodes"
    for node, place, level, kib in ((1, 9, 2, 4096), (1, 10, 3, 262144), (2, 9, 2, 4096)):
        host.write(f"{nodes}/{node}/caches/{place}", {"properties": f"processor_id_low 0\nlevel {level}\nsize {kib}"})
    rank = host.rank()
    rank = replace(rank, devices=[replace(device, cache_bytes=2**22) for device in rank.devices])
    assert [device.cache_bytes for device in describe(rank, "hip", root=host.root).devices] == [2**28, 2**22]
