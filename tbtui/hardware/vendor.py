"""What is asked of a GPU maker's driver. None of it creates a context on a GPU."""

from collections.abc import Iterable
from pathlib import Path

from tbtui.hardware import pci
from tbtui.hardware.gauges import Reader
from tbtui.record.events import Pcie

_UNSET_ID = 2**32 - 1


class Vendor:
    """By itself it answers for CPU stand-ins, which have no driver. GPUs are given by PCI address."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def models(self) -> dict[str, str]:
        """Every GPU that the driver has, whatever the visibility masks say."""
        return {}

    def users(self) -> dict[str, list[int]] | None:
        return {}

    def versions(self, addresses: list[str]) -> dict[str, str | None]:
        return {}

    def pod(self, address: str) -> str | None:
        return None

    def link(self, address: str) -> Pcie | None:
        return pci.link(pci.folder(address, self.root))

    def peer_rates(self) -> dict[tuple[str, str], float]:
        """The nominal GB/s from one GPU to another, where they are joined directly and the driver tells."""
        return {}

    def outer_caches(self) -> dict[str, int]:
        """The bytes of a cache beyond the L2, which is all that the runtime tells of."""
        return {}

    def readers(self, address: str) -> list[Reader]:
        return []


def pod_name(physical: str, virtual: int | None) -> str | None:
    """Hosts in no pod report an id of all zeros or all ones, and must not seem to share it."""
    digits = set(physical.lower()) - {"-"}
    if digits <= {"0"} or digits == {"f"} or virtual in (None, _UNSET_ID):
        return None
    return f"{physical.lower()}/{virtual}"


def distinct(versions: Iterable[str | None]) -> str | None:
    return ", ".join(sorted(set(filter(None, versions)))) or None
