"""A rank's own arenas, and those of other ranks that it has mapped. They grow if later rounds need more."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from tbtui.engine.backend import Arena, Backend, Buffer
from tbtui.engine.cpu import CpuBackend
from tbtui.engine.layout import Layout, Place
from tbtui.record.events import Device
from tbtui.record.routes import GPU_MEMORY, PLAIN_MEMORY

_UNPINNED = (PLAIN_MEMORY, "pageable")
# A new phase keeps an arena that is up to so many times as large as it needs.
_MOST_SLACK = 2


class Memory:
    def __init__(self, backend: Backend, host: CpuBackend, rank: int) -> None:
        self.backend = backend
        self.host = host
        self.rank = rank
        # Of every rank's arenas.
        self._sizes: dict[Arena, int] = {}
        self._own: dict[Arena, int] = {}
        self._handles: dict[Arena, Any] = {}
        self._mapped: dict[tuple[Arena, int | None], int] = {}
        # Those that the last allocate() was to make.
        self._newest: Collection[Arena] = ()

    def keeper(self, arena: Arena) -> Backend:
        """Pinned memory is the GPUs' too: they fill and compare it many times faster than a thread."""
        return self.host if arena.memory in _UNPINNED else self.backend

    def executor(self, exe: Device) -> Backend:
        return self.host if exe.ordinal is None else self.backend

    def check(self, layout: Layout, host_ranks: set[int], freed: Collection[Arena] = ()) -> None:
        """Raise UsageError if this rank could not run its part, once those are given back."""
        # A private arena is given back before it grows.
        wanted = {
            arena: layout.sizes.get(arena, 0) - self._sizes.get(arena, 0) * (arena in freed or not arena.shared)
            for arena in (*self._lacking(layout), *freed)
            if arena.device.rank in host_ranks
        }
        for keeper, on_gpu in ((self.host, False), (self.backend, True)):
            if arenas := {a: size for a, size in wanted.items() if (a.memory in GPU_MEMORY.values()) == on_gpu}:
                keeper.check_room(arenas)
        for exe, arena, executor in self._reached(layout):
            # A copy engine gets pageable memory by way of the runtime's own buffers.
            if arena.shared != "pod" and (executor, arena.memory) != ("DMA", "pageable"):
                self.executor(exe).check_reach(exe, arena)

    def allocate(self, layout: Layout) -> dict[Arena, Any]:
        """Every rank calls it at the same time. Returns handles to its new arenas that others map."""
        lacking = self._lacking(layout)
        self._sizes |= lacking
        self._newest = lacking
        own = {arena: size for arena, size in lacking.items() if arena.device.rank == self.rank}
        # First, because a rank does it together with its neighbours: it must not follow a step that can fail.
        if any(map(_is_in_window, lacking)):
            self.host.open_window({arena: size for arena, size in own.items() if arena.memory in _UNPINNED})
        for arena, size in own.items():
            if arena in self._own and not arena.shared:
                self.keeper(arena).release(arena, self._own.pop(arena))
            self._own |= self.keeper(arena).allocate({arena: size})
        return {arena: self.keeper(arena).share(arena, self._own[arena]) for arena in own if arena.shared}

    def surplus(self, layout: Layout) -> set[Arena]:
        """What a new phase has no use for. GPU memory that other ranks have mapped is never safe to free."""
        return self._with_windows(
            arena
            for arena, size in self._sizes.items()
            if (_is_in_window(arena) or not arena.shared)
            and not size / _MOST_SLACK <= layout.sizes.get(arena, 0) <= size
        )

    def give_back(self, arenas: Collection[Arena]) -> None:
        """Every rank calls it at the same time, with the same arenas, while nothing uses them."""
        if any(map(_is_in_window, arenas)):
            self.host.close_windows()
        self._mapped = {key: address for key, address in self._mapped.items() if key[0] not in arenas}
        self._sizes = {arena: size for arena, size in self._sizes.items() if arena not in arenas}
        for arena in arenas:
            if (address := self._own.pop(arena, None)) is not None and not arena.shared:
                self.keeper(arena).release(arena, address)

    def undo_allocation(self) -> None:
        """As give_back(), after a failure that left some ranks with their new arenas and some without."""
        self.give_back(self._with_windows(self._newest))

    def map(self, layout: Layout, new_handles: Mapping[Arena, Any]) -> None:
        self._handles |= new_handles
        self._mapped = {key: address for key, address in self._mapped.items() if key[0] not in new_handles}
        for exe, arena, _ in self._reached(layout):
            if arena not in self._own and (arena, exe.ordinal) not in self._mapped:
                self._mapped[arena, exe.ordinal] = self.keeper(arena).map(self._handles[arena], exe)

    def buffer(self, place: Place, size: int) -> Buffer | None:
        """The buffer, if this rank owns it."""
        if place.arena not in self._own:
            return None
        return Buffer(place.arena.device, self._own[place.arena] + place.offset, size)

    def address(self, place: Place, exe: Device) -> int:
        start = self._own[place.arena] if place.arena in self._own else self._mapped[place.arena, exe.ordinal]
        return start + place.offset

    def _with_windows(self, arenas: Iterable[Arena]) -> set[Arena]:
        """Arenas share their windows, so all of those go together."""
        found = set(arenas)
        return found.union(filter(_is_in_window, self._sizes)) if any(map(_is_in_window, found)) else found

    def _lacking(self, layout: Layout) -> dict[Arena, int]:
        return {arena: size for arena, size in layout.sizes.items() if size > self._sizes.get(arena, 0)}

    def _reached(self, layout: Layout) -> Iterator[tuple[Device, Arena, str]]:
        executed = (p for round_ in layout.rounds.values() for p in round_ if p.exe.rank == self.rank and not p.by_nic)
        return iter(dict.fromkeys((p.exe, place.arena, p.transfer.executor) for p in executed for place in p.places))


def _is_in_window(arena: Arena) -> bool:
    return bool(arena.shared) and arena.memory in _UNPINNED
