"""What is asked of a host, and what it answers."""

from typing import Literal

from msgspec import Struct

from tbtui.record.events import Rank

# A problem would stop a run. A warning costs speed or detail.
Level = Literal["ok", "not checked", "warning", "problem"]


class Request(Struct, frozen=True):
    backend: str = "auto"
    nic_filter: str = ".*"
    port: int = 1
    # A cluster launch needs GPUs, and working NICs where there are any.
    cluster: bool = False
    share: bool = False
    timeout: float = 60
    # ssh does not end the remote command when it is ended itself, but its input closes.
    ends_with_input: bool = False


class Finding(Struct, frozen=True):
    level: Level
    check: str
    text: str
    cure: str = ""


class Answer(Struct, frozen=True):
    rank: Rank
    software: dict[str, str]
    findings: list[Finding]
