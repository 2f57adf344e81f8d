"""The words of an entry: where its buffers lie, and what executes it. Errors come without a position."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from tbtui.errors import UsageError
from tbtui.record.executors import NAME_BY_LETTER
from tbtui.record.routes import CPU_MEMORY, GPU_MEMORY

# Ascending and disjoint. Ranges are never spelled out, so a huge one costs nothing.
Numbers = tuple[range, ...]
ALL: Numbers = ()
MEMORY = GPU_MEMORY | CPU_MEMORY | {"P": CPU_MEMORY["C"]}
_MOST_BUFFERS = 1024

_NUMBER = r"(?:[0-9]{1,9}(?![0-9])|\*|\[[^\[\]A-Z]*\])"
_SLOT = r"(?:[A-Z]|\*|\[[^\[\]0-9]*\])"
_RANK = rf"(?:R({_NUMBER}):?)?"
_PLACE = re.compile(rf"{_RANK}([A-Z])({_NUMBER})")
_NOTHING = re.compile(rf"{_RANK}N(?:{_NUMBER}|ULL|ONE)?")
_EXECUTOR = re.compile(rf"{_RANK}([A-Z])(?:({_NUMBER})({_SLOT})?)?(?:\.({_NUMBER})({_SLOT})?)?")
_LACKING = {
    "B": "batched DMA (executor B). Use D",
    "T": "tensor data mover (TDM, executor T). Use G or D",
    "F": "storage I/O (executor F). Leave this test out",
}
_LACKING_CHOICE = {"G": "XCC choice", "D": "DMA engine choice"}


class Place(NamedTuple):
    """None stands for what was left out."""

    ranks: Numbers | None
    letter: str
    indices: Numbers


class Executor(NamedTuple):
    ranks: Numbers | None
    letter: str
    indices: Numbers | None
    slots: Numbers | None
    # Of a NIC executor's other end.
    far_indices: Numbers | None
    far_slots: Numbers | None


@lru_cache(maxsize=2**16)
def places(word: str) -> tuple[Place, ...]:
    text, at = word.upper(), 0
    found: list[Place] = []
    if _NOTHING.fullmatch(text):
        return ()
    while at < len(text):
        match = _PLACE.match(text, at)
        if not match or match[2] == "N":
            raise UsageError(f"{shown(word)} is no memory. Write it like G0, R1C0, G0G1 or G[0..3], or N for none.")
        if match[2] == "S":
            raise UsageError("tbtui has no storage I/O (memory S). Leave this test out.")
        if match[2] not in MEMORY:
            raise UsageError(f"{match[2]} is no memory letter. Use one of {' '.join(MEMORY)}, or N for none.")
        if len(found) == _MOST_BUFFERS:
            raise UsageError(f"A transfer has {_MOST_BUFFERS:,} sources or destinations at most. Name fewer.")
        found.append(Place(_numbers(match[1]), match[2], _numbers(match[3]) or ALL))
        at = match.end()
    return tuple(found)


@lru_cache(maxsize=2**16)
def executor(word: str) -> Executor:
    match = _EXECUTOR.fullmatch(word.upper())
    if not match or (match[3] is None and match[2] != "N"):
        raise UsageError(f"{shown(word)} is no executor. Write one like G0, D0, C0, I0.1 or N0.1.")
    ranks, letter, indices, slots, far_indices, far_slots = match.groups()
    if letter not in (*NAME_BY_LETTER, "I", "N"):
        if letter in _LACKING:
            raise UsageError(f"tbtui has no {_LACKING[letter]}.")
        raise UsageError(f"{letter} is no executor letter. Use {', '.join(NAME_BY_LETTER)}, I or N.")
    if far_indices and letter not in "IN":
        lacking = _LACKING_CHOICE.get(letter)
        cause = f"tbtui has no {lacking}" if lacking else f"A {NAME_BY_LETTER[letter]} has no sub-index"
        raise UsageError(f"{cause}, as in {shown(word)}. Leave out .{far_indices}.")
    if (slots or far_slots) and letter != "N":
        raise UsageError(f"{shown(word)} has a slot, which chooses among the NICs of an N executor. Leave it out.")
    if letter == "I" and not far_indices:
        raise UsageError(f"{shown(word)} lacks the other end's NIC. Write it like I0.1.")
    return Executor(_numbers(ranks), letter, _numbers(indices), _slots(slots), _numbers(far_indices), _slots(far_slots))


def names_a_device(word: str) -> bool:
    text = word.upper()
    return bool(_NOTHING.fullmatch(text) or _PLACE.match(text))


def shown(word: str) -> str:
    return repr(word if len(word) <= 40 else f"{word[:40]}…")


def _numbers(text: str | None) -> Numbers | None:
    return _choice(text, "[0-9]{1,9}", int, "[0,2] or [0..3]")


def _slots(text: str | None) -> Numbers | None:
    return _choice(text, "[A-Z]", lambda letter: ord(letter) - ord("A"), "[A,C] or [A..C]")


def _choice(text: str | None, item: str, value: Callable[[str], int], example: str) -> Numbers | None:
    if text is None or text == "*":
        return None if text is None else ALL
    spans = []
    for part in text.strip("[]").split(","):
        match = re.fullmatch(rf"({item})(?:\s*(?:\.\.\.?|…|-)\s*({item}))?", part.strip())
        if not match or value(match[1]) > value(match[2] or match[1]):
            raise UsageError(f"{shown(text)} is no list or rising range. Write it like {example}.")
        spans.append((value(match[1]), value(match[2] or match[1]) + 1))
    merged: list[range] = []
    for start, stop in sorted(spans):
        if merged and start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(stop, merged[-1].stop))
        else:
            merged.append(range(start, stop))
    return tuple(merged)
