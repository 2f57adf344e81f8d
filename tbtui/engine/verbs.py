"""RDMA writes and reads through libibverbs. Importing it raises ImportError without the rdma extra or that library."""

import errno
import os
import resource
from collections.abc import Callable, Mapping
from typing import Any

import ibverbs

from tbtui.engine.backend import Buffer
from tbtui.engine.verbs_port import Port
from tbtui.engine.verbs_wire import REMOTE_ACCESS, VerbsWire
from tbtui.engine.wire import End, Wire
from tbtui.errors import UsageError
from tbtui.units import format_size, plural


class VerbsTransport:
    def __init__(self, values: Mapping[str, int], export_dmabuf: Callable[[Buffer], tuple[int, int] | None]) -> None:
        self._values = values
        self._export_dmabuf = export_dmabuf
        self._access = ibverbs.AccessFlags.LOCAL_WRITE | REMOTE_ACCESS
        if values["NIC_RELAX_ORDER"]:
            self._access |= ibverbs.AccessFlags.RELAXED_ORDERING
        self._ports: dict[str, Port] = {}
        # Rounds reuse buffers, and every registration counts against the memlock limit anew.
        self._regions: dict[tuple[str, int, int], Any] = {}

    def open(self, end: End) -> Wire:
        assert end.nic is not None
        if end.nic not in self._ports:
            self._ports[end.nic] = Port(end.nic, self._values)
        port = self._ports[end.nic]
        here = port.address()
        key = end.nic, end.buffer.address, end.buffer.size
        if key not in self._regions:
            self._regions[key] = self._register(port, end.buffer)
        try:
            return VerbsWire(end, port, here, self._regions[key], self._values)
        except OSError as error:
            raise UsageError(
                f"{end.nic} cannot make {plural(end.queue_pairs, 'more queue pair')}: {error.strerror}. "
                f"{_memlock_cure(error) or _queue_pair_cure(error)}"
            ) from error

    def forget_buffers(self) -> None:
        # A registration holds on to its pages, even when other memory has come to lie at their address.
        while self._regions:
            self._regions.popitem()[1].close()

    def _register(self, port: Port, buffer: Buffer) -> Any:
        also = ""
        if exported := self._export_dmabuf(buffer):
            descriptor, offset = exported
            try:
                return port.domain.reg_dmabuf_mr(offset, buffer.size, buffer.address, descriptor, self._access)
            except OSError as error:
                also = f", and {error.strerror}"
            except RuntimeError:
                also = ", and this libibverbs is too old for DMA-BUF"
            finally:
                os.close(descriptor)
        try:
            return port.domain.reg_mr(buffer.address, buffer.size, self._access)
        except OSError as error:
            raise UsageError(
                f"{port.nic} cannot register {format_size(buffer.size)} of {buffer.device.name}: "
                f"{error.strerror}{also}. {_memlock_cure(error) or _registration_cure(error)}"
            ) from error


def _memlock_cure(error: OSError) -> str | None:
    limit, _ = resource.getrlimit(resource.RLIMIT_MEMLOCK)
    if error.errno not in (errno.ENOMEM, errno.EPERM) or limit == resource.RLIM_INFINITY:
        return None
    return (
        f"The memlock limit is {format_size(limit)}. Raise it where the ranks run: ulimit -l unlimited, "
        "LimitMEMLOCK=infinity for slurmd, or --ulimit memlock=-1 for a container."
    )


def _queue_pair_cure(error: OSError) -> str:
    if error.errno == errno.EOPNOTSUPP:
        return "It has no reliable connections, as EFA has none. Leave it out with TB_NIC_FILTER."
    return "Lower NUM_QUEUE_PAIRS."


def _registration_cure(error: OSError) -> str:
    if error.errno == errno.ENOMEM:
        return "Give a smaller size, or use fewer devices."
    return (
        "GPU memory needs DMA-BUF in the kernel and the NIC's driver, or a peer-memory module: "
        "load nvidia_peermem, or install AMD's amdgpu-dkms after the NIC vendor's driver."
    )
