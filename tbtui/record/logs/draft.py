"""What an importer found of one run, and the events that say it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from tbtui.record.events import (
    FORMAT,
    NOMINAL_BYTES,
    Device,
    End,
    Event,
    Header,
    Imported,
    Iterations,
    Nic,
    Notice,
    Number,
    Rank,
    Ring,
    Round,
    Series,
    Setting,
    Tick,
    Transfer,
    Tuning,
)
from tbtui.record.logs.work import Work, rounds_of
from tbtui.record.parts import local_name

# They stand for the slowest and the fastest GPU of a round, where the log does not say which those were.
UNNAMED_GPUS = ("Gmin", "Gmax")
# Where there are more, the rest are only counted. A Run keeps a thousand.
_MOST_NOTICES = 400


@dataclass(slots=True)
class Figure:
    """All in GB/s, as printed. NaN is no figure."""

    transfer: Transfer
    gbps: float
    slowest: float = math.nan
    fastest: float = math.nan
    iterations: tuple[float, ...] = ()
    # The two devices that it stands for, if it lacks an end and so does not tell.
    pair: str = ""


@dataclass(slots=True)
class Group:
    """Transfers that ran together."""

    figures: list[Figure] = field(default_factory=list)
    labels: dict[str, int | str] = field(default_factory=dict)
    rings: list[Ring] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tuning: Tuning | None = None
    aggregate: float = math.nan
    # GB/s of whole executors, by the position of one of their transfers.
    executors: dict[int, float] = field(default_factory=dict)
    # How many iterations were timed, if the log says.
    count: int = 0


@dataclass
class Draft:
    tool: str
    line: int
    task: int | None = None
    host: str | None = None
    version: str | None = None
    preset: str = ""
    layout: str = ""
    # 0 if it is not stated.
    size: int = 0
    settings: list[Setting] = field(default_factory=list)
    hosts: dict[int, str] = field(default_factory=dict)
    # It has transfers, or other work.
    groups: list[Group] = field(default_factory=list)
    work: Work | None = None
    # What the importer has to say, and what the tool said.
    remarks: list[str] = field(default_factory=list)
    messages: list[Notice] = field(default_factory=list)
    detailed: bool = False
    # The log holds the run's end.
    is_whole: bool = False
    # Why the run did not end in order.
    failure: str = ""
    wrong_data: bool = False
    invalid: bool = False
    # How many runs like it the same process printed before.
    repeat: int = 0


def header_of(draft: Draft) -> Header:
    transfers = [figure.transfer for group in draft.groups for figure in group.figures]
    sizes = {transfer.bytes for transfer in transfers}
    counts = [part.count for part in (draft.work.results if draft.work else draft.groups)]
    benchmark = draft.work.benchmark or draft.work.example.partition(":")[0] if draft.work else ""
    return Header(
        FORMAT,
        started="",
        command=[],
        preset=draft.preset or "unknown",
        layout=draft.layout,
        backend="",
        size=draft.size or (sizes.pop() if len(sizes) == 1 else 0),
        settings=draft.settings,
        versions={draft.tool: draft.version} if draft.version else {},
        ranks=_ranks(draft, transfers),
        imported=Imported(draft.tool, all(counts), draft.repeat, draft.detailed, draft.invalid, benchmark),
    )


def events_of(draft: Draft, phase: int) -> Iterator[Event]:
    for number, group in enumerate(draft.groups):
        yield from _round(group, number, phase)
    if draft.work:
        yield from rounds_of(draft.work, phase)
    for notices in ([Notice(0, "import", text) for text in draft.remarks], draft.messages):
        # Errors come first, so that no flood of warnings hides one.
        distinct = sorted(dict.fromkeys(notices), key=lambda notice: notice.level != "error")
        yield from distinct[:_MOST_NOTICES]
        if len(distinct) > _MOST_NOTICES:
            yield Notice(0, "import", f"{len(distinct) - _MOST_NOTICES:,} more such messages are not shown.")
    if draft.is_whole:
        yield End(0, "mismatch" if draft.wrong_data else "broken" if draft.failure else "done", draft.failure)


def _round(group: Group, number: int, phase: int) -> Iterator[Event]:
    figures = group.figures
    transfers = [figure.transfer for figure in figures]
    series = [Series("bandwidth", "ns", position) for position in range(len(figures))]
    series += [Series("aggregate", "ns"), *(Series("executor", "ns", position) for position in group.executors)]
    by_engine: dict[tuple[str, str], int] = {}
    for transfer in transfers:
        by_engine[transfer.engine] = by_engine.get(transfer.engine, 0) + transfer.bytes
    means = [_ns(figure.transfer.bytes, figure.gbps) for figure in figures]
    means.append(_ns(sum(by_engine.values()), group.aggregate))
    means += [_ns(by_engine[transfers[position].engine], gbps) for position, gbps in group.executors.items()]
    count = group.count or 1
    sums: list[Number] = [0] * (len(series) - len(figures))
    yield Round(number, phase, transfers, series, group.rings, group.labels, group.tuning, group.notes)
    yield Tick(
        0,
        number,
        [count * (ns > 0) for ns in means],
        [count * ns for ns in means],
        [*(_ns(figure.transfer.bytes, figure.fastest) for figure in figures), *sums],
        [*(_ns(figure.transfer.bytes, figure.slowest) for figure in figures), *sums],
    )
    if most := max((len(figure.iterations) for figure in figures), default=0):
        columns = [[_ns(f.transfer.bytes, gbps) for gbps in f.iterations] or [0] * most for f in figures]
        yield Iterations(0, number, [[*row, *sums] for row in zip(*columns, strict=False)])


def _ns(size: int, gbps: float) -> Number:
    """The duration that gives back the printed rate. A rate of 0 is a figure too."""
    return 0 if math.isnan(gbps) else (size or NOMINAL_BYTES) / gbps if gbps else math.inf


def _ranks(draft: Draft, transfers: list[Transfer]) -> list[Rank]:
    names = {name for t in transfers for name in (t.src, t.dst, t.exe)}
    names.update(spot.device for t in transfers for spot in t.more_src + t.more_dst)
    names.update(name for group in draft.groups for ring in group.rings for name in ring.members)
    devices = sorted(map(_device, names), key=lambda device: (device.rank, device.index))
    devices += draft.work.devices if draft.work else []
    numbers = sorted({device.rank for device in devices} | draft.hosts.keys()) or [0]
    # A host that the log does not name goes by its rank.
    ranks = {number: Rank(number, draft.hosts.get(number, f"R{number}"), []) for number in numbers}
    for device in devices:
        (ranks[device.rank].cpus if device.ordinal is None else ranks[device.rank].devices).append(device)
    for name in dict.fromkeys(nic for t in transfers for nic in (t.src_nic, t.dst_nic) if nic):
        ranks[rank_of(name)].nics.append(Nic(name, "ACTIVE"))
    return list(ranks.values())


def rank_of(name: str) -> int:
    return int(name[1 : name.index(":")])


def _device(name: str) -> Device:
    local = local_name(name)
    index = -1 - UNNAMED_GPUS.index(local) if local in UNNAMED_GPUS else int(local[1:])
    return Device(name, rank_of(name), index, model="", ordinal=index if local[0] == "G" else None)
