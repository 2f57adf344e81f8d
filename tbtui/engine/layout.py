"""Where every buffer of a plan lies. All rounds reuse the same arenas."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from tbtui.engine.backend import Arena
from tbtui.record.events import Device, Round, Spot, Transfer

# A whole page on any host, as a DMA-BUF needs. Smaller buffers that no NIC uses only keep clear of each other's lines.
_PAGE_BYTES, _LINE_BYTES = 64 * 1024, 512


class Place(NamedTuple):
    arena: Arena
    offset: int


class Placed(NamedTuple):
    # Within its round, and within the plan.
    number: int
    serial: int
    transfer: Transfer
    exe: Device
    sources: tuple[Place, ...]
    destinations: tuple[Place, ...]
    # Of a side of a ping-pong: its partner's flag.
    polled: tuple[Place, ...] = ()

    @property
    def by_nic(self) -> bool:
        return self.transfer.executor == "NIC"

    @property
    def places(self) -> tuple[Place, ...]:
        return self.sources + self.destinations + self.polled


class Layout:
    """Of some rounds. It is the same on every rank, so that only one handle an arena has to be exchanged."""

    def __init__(
        self, rounds: Iterable[Round], devices: Mapping[str, Device], hosts: Mapping[int, str], offset: int = 0
    ) -> None:
        self.sizes: dict[Arena, int] = {}
        self.rounds: dict[int, list[Placed]] = {}
        self._devices = devices
        self._hosts = hosts
        self._offset = offset
        self._operating: dict[int, set[int]] = {}
        serial = 0
        for round_ in rounds:
            self.rounds[round_.id] = self._place_round(round_, serial)
            self._operating[round_.id] = {devices[name].rank for one in round_.operations for name in one.devices}
            serial += len(round_.transfers)

    def ranks_of(self, round_id: int) -> tuple[int, ...]:
        placed = self.rounds[round_id]
        copying = {p.exe.rank for p in placed} | {end.arena.device.rank for p in placed for end in p.places}
        return tuple(sorted(copying | self._operating[round_id]))

    def _place_round(self, round_: Round, first_serial: int) -> list[Placed]:
        used: Counter[Arena] = Counter()
        placed = []
        for number, transfer in enumerate(round_.transfers):
            users = [transfer] if transfer.partner is None else [transfer, round_.transfers[transfer.partner]]
            sources, destinations = (
                tuple(self._place(spot, users, used) for spot in spots)
                for spots in (transfer.sources, transfer.destinations)
            )
            exe = self._devices[transfer.exe]
            placed.append(Placed(number, first_serial + number, transfer, exe, sources, destinations))
        for arena, size in used.items():
            self.sizes[arena] = max(self.sizes.get(arena, 0), size + -size % _PAGE_BYTES)
        return [
            one if one.transfer.partner is None else one._replace(polled=placed[one.transfer.partner].destinations)
            for one in placed
        ]

    def _place(self, spot: Spot, users: list[Transfer], used: Counter[Arena]) -> Place:
        transfer, owner = users[0], self._devices[spot.device]
        arena = Arena(owner, spot.memory, "" if transfer.executor == "NIC" else self._sharing(owner, users))
        alignment = _PAGE_BYTES if transfer.executor == "NIC" or transfer.bytes >= _PAGE_BYTES else _LINE_BYTES
        start = used[arena] + -used[arena] % alignment + self._offset
        used[arena] = start + transfer.bytes
        return Place(arena, start)

    def _sharing(self, owner: Device, users: list[Transfer]) -> Literal["", "host", "pod"]:
        others = {self._devices[user.exe].rank for user in users} - {owner.rank}
        if not others:
            return ""
        return "host" if {self._hosts[rank] for rank in others} == {self._hosts[owner.rank]} else "pod"
