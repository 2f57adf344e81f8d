"""Transfers in the words of a config, so that they can be run again."""

from collections.abc import Iterator, Sequence

from msgspec.structs import asdict, replace

from tbtui.record.events import Rank, Round, Transfer
from tbtui.record.parts import is_gpu, rank_name
from tbtui.record.routes import EXECUTOR_LETTERS, GPU_MEMORY, PLAIN_MEMORY, place, spots
from tbtui.units import exact_size


class Notation:
    def __init__(self, ranks: Sequence[Rank], with_ranks: bool = True) -> None:
        self.nic_numbers = {nic.name: number for rank in ranks for number, nic in enumerate(rank.nics)}
        self._with_ranks = with_ranks

    def words(self, transfer: Transfer) -> tuple[str, str, str]:
        """Sources, executor and destinations."""
        sources, destinations = (
            spots(transfer.sources, self._with_ranks),
            spots(transfer.destinations, self._with_ranks),
        )
        return sources, self._executor(transfer), destinations

    def route(self, transfer: Transfer) -> str:
        return "->".join(self.words(transfer))

    def entries(self, transfers: list[Transfer], sized: bool) -> Iterator[tuple[int, str]]:
        """Each with its position. A ping-pong's two sides are one entry."""
        for number, transfer in enumerate(transfers):
            if transfer.partner is None:
                size = f" {transfer.sub_execs} {exact_size(transfer.bytes)}" if sized else ""
                yield number, f"({self.route(transfer)}{size})"
            elif number < transfer.partner:
                yield number, f"({self.route(transfer)})+{transfer.laps}({self.route(transfers[transfer.partner])})"

    def line(self, round_: Round) -> str:
        """In the advanced form. What that cannot hold follows as a comment."""
        entries = [entry for _, entry in self.entries(list(map(_as_asked, round_.transfers)), sized=True)]
        remarks = self.tuning(round_)
        if any(t.reads and rank_name(t.src) == rank_name(t.dst) for t in round_.transfers):
            remarks.append("NIC reads within a rank stand here as writes")
        return " ".join([f"-{len(entries)}", *entries, *["#"] * bool(remarks), *remarks])

    @staticmethod
    def tuning(round_: Round) -> list[str]:
        """As the variables that would set it."""
        tuning = asdict(round_.tuning) if round_.tuning else {}
        return [f"GFX_{name.upper()}={value}" for name, value in tuning.items() if value is not None]

    def _executor(self, transfer: Transfer) -> str:
        if transfer.executor != "NIC":
            return place(transfer.exe, EXECUTOR_LETTERS.get(transfer.executor, "?"), self._with_ranks)
        rank = rank_name(transfer.exe) * self._with_ranks
        nics = [self.nic_numbers.get(name or "") for name in (transfer.src_nic, transfer.dst_nic)]
        if None in nics:
            return f"{rank}N"
        own, other = nics[::-1] if transfer.reads else nics
        return f"{rank}I{own}.{other}"


def _as_asked(transfer: Transfer) -> Transfer:
    if transfer.reads and rank_name(transfer.src) == rank_name(transfer.dst):
        transfer = replace(transfer, reads=False)
    if transfer.path != "mpi":
        return transfer
    # The buffer that MPI sends in a GPU's place is asked for by the GPU's own letter.
    src_memory, dst_memory = (GPU_MEMORY["G"] if is_gpu(end) else PLAIN_MEMORY for end in (transfer.src, transfer.dst))
    return replace(transfer, src_memory=src_memory, dst_memory=dst_memory)
