"""Which variables a record may hold. Records are passed around, and an environment has passwords in it."""

import os
import re

from tbtui.plan.options import OPTIONS
from tbtui.plan.sources import as_utf8

_HIDDEN = "..."
# The last is one that the ranks set themselves, unless the user has.
_OF_LIBRARIES = ("NCCL_", "RCCL_", "HSA_", "GPU_MAX_HW_QUEUES")
_MASKS = ("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "CUDA_VISIBLE_DEVICES")
_SHELL_FLAGS = ("--launcher", "--worker-command")
# MPICH's mpiexec also takes a name and a value as two words.
_ASSIGNMENT = re.compile(r"(?<![\w-])(?:-g?env\s+(\w+)\s+|(\w+)=)")
_VALUE = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])*""")
_SWITCH = re.compile(r"\d\W?")


def masks() -> dict[str, str]:
    return {name: as_utf8(os.environ[name]) for name in _MASKS if name in os.environ}


def of_libraries() -> dict[str, str]:
    return {as_utf8(name): as_utf8(text) for name, text in sorted(os.environ.items()) if name.startswith(_OF_LIBRARIES)}


def hide_in_command(words: list[str]) -> list[str]:
    return [
        hide(word) if before in _SHELL_FLAGS or word.startswith(_SHELL_FLAGS) else word
        for before, word in zip(["", *words], words, strict=False)
    ]


def hide(text: str) -> str:
    """Without the values that it gives to other programs' variables."""
    pieces, shown = [], 0
    for found in _ASSIGNMENT.finditer(text):
        if found.start() >= shown and (length := _private_length(found[1] or found[2], text, found.end())):
            pieces += [text[shown : found.end()], _HIDDEN]
            shown = found.end() + length
    return "".join([*pieces, text[shown:]])


def _private_length(name: str, text: str, start: int) -> int:
    if name in OPTIONS or name in _MASKS or name.startswith(_OF_LIBRARIES):
        return 0
    value = _VALUE.match(text, start)
    assert value
    if name in os.environ:
        # A listing of the environment does not quote spaces.
        return max(len(value[0]), len(os.environ[name]) * text.startswith(os.environ[name], start))
    # Launchers give advice, as in OMPI_ALLOW_RUN_AS_ROOT=1.
    return len(value[0]) if name.isupper() and not _SWITCH.fullmatch(value[0]) else 0
