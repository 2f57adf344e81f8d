"""Runs on each host, where a rank would, and prints its answer."""

import contextlib
import math
import os
import signal
import socket
import sys
import threading
from pathlib import Path

import msgspec

from tbtui.doctor import job_checks, nic_checks, pci_checks, pieces, software
from tbtui.doctor.findings import Answer, Finding, Request
from tbtui.engine.detect import detect_backend
from tbtui.errors import UsageError
from tbtui.hardware import sysfs
from tbtui.hardware.inventory import describe
from tbtui.hardware.vendors import vendor_of
from tbtui.record.events import Device, Rank


def examine(request: Request, root: Path = sysfs.ROOT) -> Answer:
    backend = detect_backend(root) if request.backend == "auto" else request.backend
    # Three libraries may each hang, and the answer must still be in time.
    seconds, installed = request.timeout / 4, software.versions()
    findings = [software.check_mpi(seconds)]
    gpus: list[tuple[str, str]] = []
    if backend != "cpu":
        gpus, cupy = software.find_gpus(backend, seconds)
        gpus = gpus or list(vendor_of(backend, root).models().items())
        findings += [cupy, *software.check_gpu_tools(backend, installed)]
    elif request.cluster and request.backend == "auto":
        findings.append(Finding("problem", "GPUs", "There are none.", "Choose hosts with GPUs, or give --backend cpu."))
    else:
        findings.append(Finding("ok", "GPUs", "None is used: the cpu back end copies between host buffers."))
    devices = [Device(f"R0:G{index}", 0, index, model, pci=pci) for index, (pci, model) in enumerate(gpus)]
    rank = describe(Rank(0, socket.gethostname(), devices), backend, request.nic_filter, request.port, root)
    if devices:
        findings += [job_checks.check_users(rank, backend, request.share, root), job_checks.check_numa_balancing(root)]
    if pci_checks.parts(rank):
        findings += [pci_checks.check_acs(rank, root), pci_checks.check_iommu(rank, root)]
        findings += pci_checks.check_links(rank)
    findings += [*_check_nics(rank, backend, request, seconds, root), job_checks.check_cpus(root)]
    return Answer(rank, installed, findings)


def _check_nics(rank: Rank, backend: str, request: Request, seconds: float, root: Path) -> list[Finding]:
    if not rank.nics:
        none = Finding("ok", "NICs", "There is no RDMA device: transfers between hosts go through MPI.")
        return [none, job_checks.check_memlock(False, False, root)]
    verbs, active = software.check_verbs(seconds), [nic for nic in rank.nics if nic.state == "ACTIVE"]
    needed = request.cluster and verbs.level == "ok" and bool(active)
    findings = [verbs, *nic_checks.check_ports(rank.nics, root, needed)]
    if active:
        findings += nic_checks.check_mtu(active)
    if active and rank.devices:
        findings.append(nic_checks.check_gpu_direct(backend, needed, root))
    return [*findings, job_checks.check_memlock(bool(active), needed, root)]


def _end_with_input() -> None:
    with contextlib.suppress(OSError):
        os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


def main() -> None:
    request = msgspec.json.decode(sys.argv[1], type=Request)
    # As an exception, it also ends the process that is loading a library.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # A launcher that has died can no longer end this.
    signal.alarm(math.ceil(request.timeout) + 1)
    if request.ends_with_input:
        threading.Thread(target=_end_with_input, daemon=True).start()
    try:
        answer = examine(request)
    except UsageError as error:
        sys.exit(str(error))
    for line in pieces.split(answer):
        os.write(1, line.encode())
