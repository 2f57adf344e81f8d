"""What in a run's rounds calls for care. Each round is looked at once, however long a sweep goes on."""

from collections import Counter
from itertools import islice

from tbtui.record.events import Round
from tbtui.record.run import Run

_LEAST_OVERLAP_PPM = 500_000


class RoundSurvey:
    """Follows one run."""

    def __init__(self) -> None:
        self.rounds = 0
        self.dma_ranks: set[int] = set()
        self.has_queued_dma = False
        self.has_mpi_within_host = False
        self.cached_rounds = 0
        self.cache_bytes = 0
        self._overlap_slots: list[int] = []

    def follow(self, run: Run) -> "RoundSurvey":
        for state in islice(run.rounds.values(), self.rounds, None):
            round_, transfers = state.round, state.round.transfers
            copiers = [run.devices[transfer.exe] for transfer in transfers if transfer.executor == "DMA"]
            self.dma_ranks.update(device.rank for device in copiers)
            self.has_queued_dma |= len({(device.rank, device.ordinal) for device in copiers}) < len(copiers)
            self.has_mpi_within_host |= any(t.path == "mpi" and run.hosts[t.src] == run.hosts[t.dst] for t in transfers)
            if cache := _cache_that_holds(run, round_):
                self.cached_rounds, self.cache_bytes = self.cached_rounds + 1, cache
            series = enumerate(round_.series, state.slots.start)
            self._overlap_slots += [slot for slot, one in series if one.kind == "overlap"]
        self.rounds = len(run.rounds)
        return self

    def some_took_turns(self, run: Run) -> bool:
        if not self._overlap_slots:
            return False
        return bool((run.totals.rates().mean_ns[self._overlap_slots] < _LEAST_OVERLAP_PPM).any())


def _cache_that_holds(run: Run, round_: Round) -> int | None:
    """The size of a GPU's cache that is larger than all the round's buffers on that GPU."""
    held: Counter[tuple[str, int | None, int]] = Counter()
    for transfer in round_.transfers:
        if transfer.executor != "NIC" and not transfer.laps:
            for spot in transfer.sources + transfer.destinations:
                device = run.devices[spot.device]
                if device.cache_bytes and device.ordinal is not None:
                    held[run.hosts[device.name], device.ordinal, device.cache_bytes] += transfer.bytes
    return next((cache for (_, _, cache), size in held.items() if size < cache), None)
