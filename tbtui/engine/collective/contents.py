"""What each member sends, and what it must then have received.

Sums are of whole numbers below 2**24, which floats add exactly in any order. They repeat with a prime period, so
that a piece in the wrong place shows. What is only moved is the count of pattern.py, with a key for each piece.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from tbtui.engine.backend import Buffer
from tbtui.engine.collective.library import Member
from tbtui.engine.pattern import WORD_BYTES, Data, key_of

Pieces = Iterator[tuple[Buffer, Data]]

_PERIOD = 4093
_EXACT = 2**24
_SUMMING = ("allreduce", "reduce", "reducescatter")


def sent(member: Member) -> Pieces:
    name, count, place = member.operation.name, len(member.operation.devices), member.place
    if name in _SUMMING:
        yield member.sent, Data(0, 1, _terms(place, count).tobytes())
    else:
        for to, piece in enumerate(pieces(member.sent, member.floats)):
            yield piece, Data(key_of(to * count + place))


def expected(member: Member) -> Pieces:
    name, count, place = member.operation.name, len(member.operation.devices), member.place
    if name not in _SUMMING:
        to = place if name == "alltoall" else 0
        for source, piece in enumerate(pieces(member.received, member.floats)):
            yield piece, Data(key_of(to * count + source))
    elif name != "reduce" or place == 0:
        first = place * member.floats if name == "reducescatter" else 0
        yield member.received, Data(0, 1, np.roll(_sums(count), -first).tobytes())


def pieces(buffer: Buffer, floats: int) -> list[Buffer]:
    size = floats * WORD_BYTES
    return [Buffer(buffer.device, buffer.address + start, size) for start in range(0, buffer.size, size)]


def _terms(place: int, count: int) -> np.ndarray:
    return np.random.default_rng(place).integers(1, _EXACT // count, _PERIOD).astype(np.float32)


@lru_cache(1)
def _sums(count: int) -> np.ndarray:
    return sum((_terms(place, count) for place in range(count)), np.zeros(_PERIOD, np.float32))
