"""The flags that add what a log does not tell, for every command that reads one."""

from collections.abc import Callable
from typing import TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., object])

_OPTIONS = (
    click.option("--in-place", is_flag=True, help="Take the in-place columns of a collective's log."),
    click.option("--host", "hosts", multiple=True, metavar="HOST", help="The host of a log that names none."),
    click.option(
        "--name", "names", multiple=True, metavar="NAME", help="What a log measured, as in rccl-bw:allreduce-r4-pcie."
    ),
)


def log_options(command: _Command) -> _Command:
    for option in _OPTIONS:
        command = option(command)
    return command
