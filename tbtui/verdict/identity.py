"""Which of a run's parts is which of its baseline's. Ranks and device numbers change from job to job."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from tbtui import hostlist
from tbtui.record.events import Header, Rank
from tbtui.record.parts import is_gpu
from tbtui.verdict.findings import NOUNS, Change, Kind, Suspect


class Piece(NamedTuple):
    """A GPU, NIC or NUMA node. Several ranks of a host may each have a name for it."""

    host: str
    kind: Kind
    # As in G3 or mlx5_2. Ranks of one host count their GPUs on from each other.
    label: str
    serial: str | None = None
    pci: str | None = None
    state: str | None = None

    @property
    def name(self) -> str:
        return f"{self.host}:{self.label}"

    @property
    def words(self) -> str:
        marks = ", ".join(filter(None, (self.pci, self.serial)))
        return f"{NOUNS[self.kind]} {self.label}{f' ({marks})' * bool(marks)}"


def pieces_of(header: Header) -> dict[str, Piece]:
    """By the run's names."""
    pieces: dict[str, Piece] = {}
    gpus: dict[str, dict[Hashable, Piece]] = defaultdict(dict)
    for rank in header.ranks:
        host, known = rank.host, gpus[rank.host]
        # A log lists only the GPUs that took part, so their own numbers are all that it has.
        first = len(known)
        for device in (*rank.devices, *rank.cpus):
            if is_gpu(device.name):
                piece = Piece(host, "gpu", f"G{first + device.index}", device.uuid, device.pci)
                place = (device.uuid, device.pci) if device.uuid or device.pci else device.name
                pieces[device.name] = known.setdefault(place, piece)
            else:
                pieces[device.name] = Piece(host, "cpu", f"C{device.index if device.numa is None else device.numa}")
        pieces |= {nic.name: Piece(host, "nic", nic.local_name, nic.guid, nic.pci, nic.state) for nic in rank.nics}
    return pieces


class Matching:
    def __init__(self, header: Header, baseline: Header) -> None:
        self._header, self._baseline = header, baseline
        self.here, self.there = pieces_of(header), pieces_of(baseline)
        # For each piece of the run that the baseline has too, the baseline's.
        self.same: dict[Piece, Piece] = {}
        self.changes: list[Change] = []
        self.suspects: list[Suspect] = []
        ranks, old_ranks = _by_host(header), _by_host(baseline)
        hosts = hostlist.match(ranks, old_ranks)
        new, old = _grouped(self.here), _grouped(self.there)
        for host in ranks:
            if host not in hosts:
                self.changes.append(Change("new", "host", host, f"{host} is not in the baseline."))
                continue
            own = ranks[host]
            if all(rank.left_out and not rank.devices for rank in own) and old[hosts[host], "gpu"]:
                text = f"{host} has none of the GPUs that it had in the baseline."
                self._miss(f"R{own[0].rank}", "host", host, text)
                continue
            for kind in ("gpu", "nic", "cpu"):
                fresh, gone = self._pair(new[host, kind], old[hosts[host], kind])
                self._report(host, fresh, gone, self._sees_as_much(kind, own, old_ranks[hosts[host]]))
        for host in sorted(old_ranks.keys() - set(hosts.values())):
            self.changes.append(Change("absent", "host", host, f"{host} is in the baseline, and not in this job."))
        self.suspects += self._ports_down()

    def _pair(self, new: list[Piece], old: list[Piece]) -> tuple[list[Piece], list[Piece]]:
        """Returns those that are left of each."""
        marks: list[Callable[[Piece], Hashable]] = [
            lambda piece: piece.serial and (piece.serial, piece.pci, piece.kind == "nic" and piece.label),
            lambda piece: piece.serial and (piece.serial, piece.pci),
            lambda piece: piece.serial,
            lambda piece: piece.pci,
            lambda piece: piece.label,
        ]
        new, old = new.copy(), old.copy()
        for mark in marks:
            for piece in [piece for piece in new if mark(piece)]:
                if twin := next((o for o in old if mark(o) == mark(piece) and not _differ(o, piece)), None):
                    self.same[piece] = twin
                    new.remove(piece)
                    old.remove(twin)
        return new, old

    def _report(self, host: str, fresh: list[Piece], gone: list[Piece], sees_as_much: bool) -> None:
        # Those in whose slot another sits come first. Any other new part stands in for one of the rest.
        for old in sorted(gone, key=lambda old: all(new.pci != old.pci for new in fresh)):
            if fresh:
                fresh.remove(new := next((new for new in fresh if new.pci == old.pci), fresh[0]))
                text = f"On {host}, {new.words} has taken the place of {old.words}."
                self.changes.append(Change("replaced", old.kind, host, text))
            elif sees_as_much:
                self._miss(f"{host}:{old.label}", old.kind, host, f"{host} no longer has its {old.words}.")
            else:
                self.changes.append(Change("absent", old.kind, host, f"{old.words} of {host} is not in this job."))
        self.changes += [Change("new", new.kind, host, f"{new.words} of {host} is new.") for new in fresh]

    def _miss(self, name: str, kind: Kind, host: str, text: str) -> None:
        self.changes.append(Change("missing", kind, host, text))
        self.suspects.append(Suspect(name, kind, "missing", (host,), evidence=(text,)))

    def _sees_as_much(self, kind: str, ranks: list[Rank], before: list[Rank]) -> bool:
        """Whether the run would list a part that is still there. A log lists only what it used."""
        header = self._header
        if header.imported or kind == "cpu":
            return False
        if kind == "nic":
            return header.setting("TB_NIC_FILTER") in (None, ".*", self._baseline.setting("TB_NIC_FILTER"))
        masks, old_masks = ([rank.masks for rank in own if rank.masks] for own in (ranks, before))
        limited = any(word.partition("=")[0] == "--devices" for word in header.command)
        return header.backend != "cpu" and not limited and (not masks or masks == old_masks)

    def _ports_down(self) -> Iterator[Suspect]:
        names = {piece: name for name, piece in reversed(self.here.items())}
        for piece, old in self.same.items():
            if old.state == "ACTIVE" and piece.state not in ("ACTIVE", "UNKNOWN"):
                text = f"Its port is {piece.state}, and was active in the baseline."
                yield Suspect(names[piece], "nic", "down", (piece.host,), evidence=(text,))


def _differ(one: Piece, other: Piece) -> bool:
    if one.serial and other.serial:
        return one.serial != other.serial
    return bool(one.pci and other.pci and one.pci != other.pci)


def _by_host(header: Header) -> dict[str, list[Rank]]:
    ranks = defaultdict(list)
    for rank in header.ranks:
        ranks[rank.host].append(rank)
    return dict(ranks)


def _grouped(pieces: dict[str, Piece]) -> dict[tuple[str, str], list[Piece]]:
    groups: dict[tuple[str, str], list[Piece]] = defaultdict(list)
    for piece in dict.fromkeys(pieces.values()):
        groups[piece.host, piece.kind].append(piece)
    return groups
