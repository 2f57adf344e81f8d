"""An event as a line of JSON, and back."""

import msgspec

from tbtui.record.events import Event, Header, Phase, Rank

_encoder = msgspec.json.Encoder()
_decoder = msgspec.json.Decoder(Event)


class DamagedError(ValueError):
    """A line that is no event, or that contradicts the lines before it."""


def encode(event: Event) -> bytes:
    return _encoder.encode(event) + b"\n"


def decode(line: bytes) -> Event:
    try:
        event: Event = _decoder.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise DamagedError(str(error)) from None
    if isinstance(event, (Header, Phase)):
        _check_ranks((event if isinstance(event, Header) else event.header).ranks)
    return event


def _check_ranks(ranks: list[Rank]) -> None:
    if len({rank.rank for rank in ranks}) < len(ranks):
        raise DamagedError("a rank is listed twice")
    if any(device.rank != rank.rank for rank in ranks for device in (*rank.devices, *rank.cpus)):
        raise DamagedError("a device is listed under another rank than its own")
