"""The flags of `tbtui doctor`."""

import os
import re
import signal
from typing import TYPE_CHECKING

import click

from tbtui import __version__
from tbtui.cli.launch_options import launch_options
from tbtui.cli.options import backend_option
from tbtui.errors import Status, UsageError
from tbtui.units import parse_duration

if TYPE_CHECKING:
    from tbtui.launch.placement import Placement

_LONGEST_TIMEOUT = 24 * 3600


@click.command(short_help="Check each host, and say what to mend.")
@backend_option(help="auto takes each host's GPUs.")
@click.option("--timeout", default="60", metavar="TIME", help="For the hosts' answers, queuing aside. Default: 60.")
@launch_options
def doctor(placement: "Placement", backend: str, timeout: str) -> Status:
    """Show what each host has, and check the usual causes of slow and failed runs.

    It starts where a run with the same flags would, needs no MPI and puts no load on anything. The status is 0 if
    that run would work, and 1 if not.
    """
    from tbtui.cli.console import show, tell
    from tbtui.doctor.compare import compare
    from tbtui.doctor.findings import Request
    from tbtui.doctor.report import report, would_work
    from tbtui.doctor.visit import visit

    seconds = min(parse_duration(timeout), _LONGEST_TIMEOUT)
    request = Request(backend, _nic_filter(), _port(), placement.way != "local", placement.share, seconds)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    answers, launch = visit(placement, request, tell)
    differences = compare(answers, __version__)
    show(report(answers, launch, differences))
    return Status.DONE if would_work(answers, launch + differences) else Status.FAILED


def _nic_filter() -> str:
    from tbtui.hardware.nics import compile_filter

    nic_filter = os.environ.get("TB_NIC_FILTER") or ".*"
    compile_filter(nic_filter)
    return nic_filter


def _port() -> int:
    port = os.environ.get("IB_PORT_NUMBER") or "1"
    if not re.fullmatch(r"[1-9][0-9]{0,2}", port):
        raise UsageError(f"IB_PORT_NUMBER={port} is no port. They are numbered from 1.")
    return int(port)
