"""The kinds of telemetry. docs/hosts.md says where each comes from."""

from collections.abc import Callable, Mapping

Value = int | float | None
Values = Mapping[str, Value]
Reader = Callable[[], Values]

COUNT = "count"
# The kernel's numbers for the states of a port.
PORT_STATES = {0: "NOP", 1: "DOWN", 2: "INIT", 3: "ARMED", 4: "ACTIVE", 5: "ACTIVE_DEFER"}
# With their widths in bits. They stop when they are full.
PORT_COUNTERS = {
    "link_downed": 8,
    "link_error_recovery": 8,
    "symbol_error": 16,
    "port_rcv_errors": 16,
    "port_xmit_discards": 16,
}
# By the names of NVIDIA's driver, with those of Broadcom's.
DRIVER_COUNTERS = {"packet_seq_err": "seq_err_naks_rcvd", "local_ack_timeout_err": "to_retransmits"}

UNITS = {
    "temperature": "C",
    "memory_temperature": "C",
    "power": "W",
    "clock": "MHz",
    "memory_clock": "MHz",
    "throttle_power": "flag",
    "throttle_thermal": "flag",
    "throttle_other": "flag",
    "pcie_speed": "GT/s",
    "pcie_width": "lanes",
    "nic_state": "state",
    "nic_rate": "Gbit/s",
    **dict.fromkeys(("ecc_corrected", "ecc_uncorrected", "xgmi_errors", "pcie_replays", "pcie_errors"), COUNT),
    **dict.fromkeys(("xgmi_uncorrected", "pcie_fatal"), COUNT),
    **dict.fromkeys(PORT_COUNTERS | DRIVER_COUNTERS, COUNT),
}


def total(*counts: int | None) -> int | None:
    """None if nothing was counted."""
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def scaled(value: int | None, per_unit: int) -> int | None:
    return None if value is None else round(value / per_unit)
