"""What decides how fast a sound transfer is. Transfers with equal traits are peers: only they may be compared."""

from collections import Counter
from collections.abc import Hashable, Mapping
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from tbtui.record.events import Device, Round, Spot, Transfer, Tuning
from tbtui.record.links import ends_of
from tbtui.record.parts import is_gpu
from tbtui.record.routes import memory_letter


class Traits(NamedTuple):
    executor: str
    bytes: int
    sub_execs: int
    laps: int
    # The letters of its sources and of its destinations, as in ("GG", "N").
    memory: tuple[str, str]
    tuning: Tuning | None
    # Where it runs: self, far, pull, third.
    placing: tuple[str, ...] = ()
    # What runs beside it: twoway, chained, out3, in3, x2, exe3.
    company: tuple[str, ...] = ()
    # The id of its round, if the transfers there are so unlike that no other round compares with it.
    own_round: int | None = None


# The devices or NICs whose links a transfer loads: its sources, and its destinations.
_Ends = tuple[frozenset[str], frozenset[str]]


def traits_of(round_: Round, devices: Mapping[str, Device]) -> list[Traits]:
    """By the transfer's position in the round."""
    known: dict[Hashable, Traits] = {}
    alone = [
        known.get(shape := _shape(transfer, devices)) or known.setdefault(shape, _alone(round_, transfer, devices))
        for transfer in round_.transfers
    ]
    # The hops of rings are alike by design, whichever NIC or rank they have in common.
    if len(alone) == 1 or round_.rings:
        return alone
    # The side that returns a ping-pong is no transfer of its own.
    ends = {
        number: _ends(round_, transfer)
        for number, transfer in enumerate(round_.transfers)
        if transfer.partner is None or number < transfer.partner
    }
    routes = Counter(ends.values())
    sends = Counter(chain.from_iterable(map(itemgetter(0), ends.values())))
    receives = Counter(chain.from_iterable(map(itemgetter(1), ends.values())))
    most_sent = {names: max(map(sends.__getitem__, names)) for names in {sources for sources, _ in routes}}
    most_received = {names: max(map(receives.__getitem__, names)) for names in {names for _, names in routes}}

    def company(route: _Ends) -> tuple[str, ...]:
        sources, destinations = route
        marks = _marks(most_sent[sources], most_received[destinations], routes[route])
        if sources != destinations and (destinations, sources) in routes:
            return ("twoway", *marks)
        met = any(receives[name] for name in sources - destinations) or any(map(sends.get, destinations - sources))
        return ("chained", *marks) if met else marks

    companies = {route: company(route) for route in routes}
    # The two ways between a GPU and a NUMA node have unlike executors, and yet compare with other such pairs.
    kinds = {alone[number] for number in ends}
    one_size = len({kind.bytes for kind in kinds}) == 1
    two_way_pair = len(ends) == 2 and one_size and all("twoway" in marks for marks in companies.values())
    mixed = len(kinds) > 1 and not two_way_pair
    engines = [round_.transfers[number].engine for number in ends]
    uses = Counter(engines)
    for (number, route), engine in zip(ends.items(), engines, strict=True):
        own, marks = alone[number], companies[route]
        # An executor mostly runs just what leaves its device, or just what enters it.
        if uses[engine] != (receives if "pull" in own.placing else sends).get(engine[1], 1):
            marks += (f"exe{uses[engine]}",)
        alone[number] = known.get(key := (own, marks)) or known.setdefault(
            key, own._replace(company=marks, own_round=round_.id if mixed else None)
        )
    return alone


@lru_cache
def _marks(*counts: int) -> tuple[str, ...]:
    return tuple(f"{word}{count}" for word, count in zip(("out", "in", "x"), counts, strict=True) if count > 1)


def _shape(transfer: Transfer, devices: Mapping[str, Device]) -> Hashable:
    """Transfers of one shape have the same traits on their own. A round of thousands has few shapes."""
    t = transfer
    src, dst, exe = devices[t.src], devices[t.dst], devices[t.exe]
    if t.more_src or t.more_dst or t.laps:
        return t
    seats: Hashable = None
    if src.ordinal is None or dst.ordinal is None or exe.ordinal is None:
        seats = tuple((part.ordinal is None, part.numa, part.rank == exe.rank) for part in (src, dst, exe))
    meets = src is dst, src is exe, dst is exe, t.src_nic == t.dst_nic, t.src_nic is None, t.dst_nic is None
    memory = t.src_memory, t.dst_memory, is_gpu(t.src), is_gpu(t.dst)
    return t.executor, t.bytes, t.sub_execs, t.reads, t.ring is None, memory, meets, seats


def _alone(round_: Round, transfer: Transfer, devices: Mapping[str, Device]) -> Traits:
    memory = _letters(transfer.sources), _letters(transfer.destinations)
    tuning = round_.tuning if transfer.executor == "GFX" else None
    placing = () if transfer.ring is not None else _placing(round_, transfer, devices)
    return Traits(transfer.executor, transfer.bytes, transfer.sub_execs, transfer.laps, memory, tuning, placing)


def _letters(spots: tuple[Spot, ...]) -> str:
    """Where a log does not state the kind of memory, g or c still says whose it is."""
    return "".join(memory_letter(spot).replace("?", "g" if is_gpu(spot.device) else "c") for spot in spots) or "N"


def _ends(round_: Round, transfer: Transfer) -> _Ends:
    src, dst = ends_of(round_, transfer)
    return _names(transfer.src_nic or src, transfer.more_src), _names(transfer.dst_nic or dst, transfer.more_dst)


@lru_cache(maxsize=2**14)
def _names(first: str, more: tuple[Spot, ...]) -> frozenset[str]:
    return frozenset([first, *(spot.device for spot in more)])


def _placing(round_: Round, transfer: Transfer, devices: Mapping[str, Device]) -> tuple[str, ...]:
    sources, destinations = _ends(round_, transfer)
    parts = [devices[name] for name in {transfer.exe, *(s.device for s in transfer.sources + transfer.destinations)}]
    # Host memory behind the other socket is slower, and rightly so.
    nodes = {part.numa for part in parts} - {None}
    far = len(nodes) > 1 and any(part.ordinal is None for part in parts) and len({part.rank for part in parts}) == 1
    if transfer.executor == "NIC":
        marks = {"self": sources == destinations, "pull": transfer.reads}
    elif transfer.laps:
        marks = {"self": sources == destinations, "pull": sources != destinations and transfer.dst == transfer.exe}
    else:
        marks = {
            "self": len(parts) == 1,
            "pull": transfer.exe in destinations - sources,
            "third": transfer.exe not in sources | destinations,
        }
    return tuple(word for word, holds in (marks | {"far": far}).items() if holds)


def tuning_fields(tuning: Tuning | None) -> dict[str, int]:
    """Those that are set, by a short name."""
    if tuning is None:
        return {}
    fields = {
        "block": tuning.block_size,
        "unroll": tuning.unroll,
        "word": tuning.word_size,
        "temporal": tuning.temporal,
    }
    return {name: value for name, value in fields.items() if value is not None}
