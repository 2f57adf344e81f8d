"""Transfers, from what a table and the lines above it tell of them."""

import re
from collections.abc import Sequence

from tbtui.record.events import NO_MEMORY, Spot, Transfer
from tbtui.record.logs.draft import rank_of
from tbtui.record.logs.transferbench.sheet import BYTES, INDEX, RATE3, Sheet, rate
from tbtui.record.parts import is_gpu
from tbtui.record.routes import CPU_MEMORY, GPU_MEMORY, PLAIN_MEMORY, UNKNOWN_MEMORY

# The line under the title of most presets.
FACTS = re.compile(
    rf"\[(?P<size>{BYTES}) bytes per Transfer\] (?:\[(?P<executor>[A-Z]{{3}}):(?P<NUM_SUB_EXEC>{INDEX})\] )?"
    rf"(?:\[(?P<reads>[0-9]{{1,2}}) Read\(s\) (?P<writes>[0-9]{{1,2}}) Write\(s\)\] )?"
    rf"(?:\[Total Transfers: (?P<transfers>{BYTES})\] )?\[MemType:(?P<memory>[a-z-]{{1,20}})(?: [GC]PU)?\] "
    rf"\[NIC QueuePairs:(?P<NUM_QUEUE_PAIRS>{INDEX})\] \[#Ranks:(?P<ranks>{INDEX})\]"
)
AGGREGATE = re.compile(rf"Aggregate bandwidth \(CPU Timed\): ({RATE3}) GB/s")

_SPOT = re.compile(rf"(?:R({INDEX}))?([A-QS-Z])({INDEX})")
_PATHS = ("local", "host", "peer", "fabric")
_CPU_WORDS = {"default": "pinned", "coarse-grained": "pinned", "fine-grained": "coherent", "unpinned": "pageable"}
_CPU_WORDS |= {"uncached": "pinned-uncached"}


def device(rank: int | str | None, kind: str, index: int | str) -> str:
    return f"R{int(rank or 0)}:{kind[0]}{int(index)}"


def spots(text: str, old_letters: bool) -> list[Spot] | None:
    """Of an end such as G0G1, R1C0 or N. None if a letter is not known."""
    found = []
    for rank, letter, index in _SPOT.findall(text):
        # Until TransferBench drew its tables in boxes, U was pageable host memory.
        letter = "H" if letter == "U" and old_letters else letter
        if letter in CPU_MEMORY:
            found.append(Spot(device(rank, "C", index), CPU_MEMORY[letter]))
        elif letter in GPU_MEMORY or letter == "P":
            found.append(Spot(device(rank, "G", index), GPU_MEMORY.get(letter, PLAIN_MEMORY)))
        elif letter != "N":
            return None
    return found


def spot(sheet: Sheet, name: str, option: str = "MEM_TYPE") -> Spot:
    """A preset's buffer on a device. `option` is the variable that chooses its kind of memory."""
    kinds = list((GPU_MEMORY if is_gpu(name) else CPU_MEMORY).values())
    if isinstance(word := sheet.values.get("memory"), str):
        word = word.replace("coarse-grained", "default") if is_gpu(name) else _CPU_WORDS.get(word, word)
        return Spot(name, word if word in kinds else UNKNOWN_MEMORY)
    number = sheet.number(option, sheet.number("USE_FINE_GRAIN", -1))
    return Spot(name, kinds[number] if 0 <= number < len(kinds) else UNKNOWN_MEMORY)


def direct(
    sources: Sequence[Spot],
    exe: str,
    destinations: Sequence[Spot],
    executor: str,
    sub_execs: int,
    size: int,
    ring: int | None = None,
) -> Transfer:
    src, dst = (ends[0] if ends else Spot(exe, NO_MEMORY) for ends in (sources, destinations))
    path = _PATHS[max((_distance(exe, end) for end in (*sources, *destinations)), default=0)]
    ends = (src.device, dst.device, exe, executor, sub_execs, size, src.memory, dst.memory, path, ring)
    return Transfer(*ends, more_src=tuple(sources[1:]), more_dst=tuple(destinations[1:]))


def by_nic(
    src: Spot,
    dst: Spot,
    nics: tuple[str | None, str | None],
    queue_pairs: int,
    reads: bool,
    size: int,
    ring: int | None = None,
) -> Transfer:
    """`nics` are the source's and the destination's, by their names on their hosts."""
    one, other = (f"R{rank_of(end.device)}:{nic}" if nic else None for end, nic in zip((src, dst), nics, strict=True))
    ends = (src.device, dst.device, (dst if reads else src).device, "NIC", queue_pairs, size, src.memory, dst.memory)
    return Transfer(*ends, "verbs", ring, one, other, reads=reads)


def by_gpu(sheet: Sheet, src: str, dst: str, ring: int | None = None) -> Transfer:
    """A hop of a ring, or a pair of an all-to-all, whose further destinations lie with the source."""
    source, writes = spot(sheet, src), sheet.number("writes", 1)
    destinations = [spot(sheet, dst)] * min(writes, 1) + [source] * (writes - 1)
    exe = dst if sheet.assume("USE_REMOTE_READ") else src
    executor = str(sheet.values.get("executor") or ("DMA" if sheet.assume("USE_DMA_EXEC") else "GFX"))
    sub_execs = sheet.number("NUM_SUB_EXEC")
    return direct([source] * sheet.number("reads", 1), exe, destinations, executor, sub_execs, sheet.draft.size, ring)


def by_nearest_nics(sheet: Sheet, src: str, dst: str, reads: bool = False, ring: int | None = None) -> Transfer:
    queue_pairs = sheet.number("NUM_QUEUE_PAIRS")
    return by_nic(spot(sheet, src), spot(sheet, dst), (None, None), queue_pairs, reads, sheet.draft.size, ring)


def take_aggregate(sheet: Sheet) -> float:
    """Of a preset that is one round. It is the end of the output."""
    found = [rate(match[1]) for match in sheet.take(AGGREGATE)]
    sheet.unfinished |= not found
    return found[0] if found else rate("N/A")


def _distance(exe: str, end: Spot) -> int:
    if rank_of(exe) != rank_of(end.device):
        return _PATHS.index("fabric")
    if end.memory == PLAIN_MEMORY:
        return _PATHS.index("host")
    return _PATHS.index("local" if exe == end.device else "peer" if is_gpu(exe) and is_gpu(end.device) else "host")
