"""The subsets pattern: sets of all the transfers that are possible on a rank, in order or at random, without end."""

import itertools
import random
import time
from collections import Counter
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from msgspec.structs import replace

from tbtui.errors import UsageError
from tbtui.plan.limits import MOST_IN_ENDLESS_SWEEP, MOST_IN_ROUND, MOST_ROUNDS, require_few_threads
from tbtui.plan.options import OPTIONS
from tbtui.plan.patterns import Pattern
from tbtui.plan.picks import COUNTLESS, buffers, count_subsets, subset_sizes
from tbtui.plan.rounds import RoundBuilder
from tbtui.plan.site import Site
from tbtui.record.events import Device, Round, Spot, Transfer
from tbtui.record.executors import EXECUTORS, NAME_BY_LETTER

# No buffer, or one.
End = tuple[Spot, ...]

_WORD_BYTES = 4
_SWEEP_OPTIONS = "DST EXE FILE MAX MIN RAND_BYTES SEED SRC TEST_LIMIT TIME_LIMIT XGMI_MAX XGMI_MIN"


class _Candidate(NamedTuple):
    sources: End
    exe: Device
    destinations: End
    executor: str


class SubsetsPattern(Pattern, frozen=True):
    endless: ClassVar[bool] = True
    at_random: bool = False

    @property
    def option_names(self) -> list[str]:
        swept = [f"SWEEP_{name}" for name in _SWEEP_OPTIONS.split()]
        return ["NUM_CPU_DEVICES", "NUM_CPU_SE", "NUM_GPU_DEVICES", "NUM_GPU_SE", *swept]

    @property
    def default_ranks(self) -> int:
        return 1

    def rounds(self, build: RoundBuilder) -> Iterator[Round]:
        values, candidates = build.values, _candidates(build)
        if values["SWEEP_MIN"] > len(candidates):
            raise UsageError(
                f"{len(candidates)} transfers are possible, and SWEEP_MIN is {values['SWEEP_MIN']}. "
                "Lower it, or let SWEEP_SRC, SWEEP_EXE, SWEEP_DST and the XGMI limits allow more."
            )
        sizes = subset_sizes(build, len(candidates), len(candidates))
        uses = Counter(candidate.executor for candidate in candidates)
        require_few_threads(min(uses["CPU"], sizes[-1]) * values["NUM_CPU_SE"])
        if not uses["CPU"]:
            build.without_effect("where no CPU executes", "NUM_CPU_SE")
        if not uses["GFX"] and build.site.backend != "cpu":
            build.without_effect("where no kernel executes", *(name for name, o in OPTIONS.items() if o.gpu_only))

        if not (self.at_random or values["SWEEP_RAND_BYTES"]):
            build.without_effect("on a sweep in order without SWEEP_RAND_BYTES=1", "SWEEP_SEED")
        values.setdefault("SWEEP_SEED", int(time.time()) % 2**31)
        in_all = COUNTLESS if self.at_random else count_subsets(len(candidates), sizes)[0]
        if values["SWEEP_TEST_LIMIT"] or in_all <= MOST_ROUNDS:
            build.most_rounds = min(values["SWEEP_TEST_LIMIT"] or in_all, in_all)
        started = time.monotonic()
        while True:
            for number, transfers in enumerate(self._sets(build, candidates, sizes)):
                yield replace(build.round(transfers), id=number)
                if 0 < values["SWEEP_TIME_LIMIT"] < time.monotonic() - started:
                    return
            if build.most_rounds:
                return

    def _sets(self, build: RoundBuilder, candidates: list[_Candidate], sizes: range) -> Iterator[list[Transfer]]:
        """The same ones at each call."""
        chance, numbers, count = random.Random(build.values["SWEEP_SEED"]), range(len(candidates)), 0
        subsets = _drawn(chance, numbers, sizes) if self.at_random else _in_order(numbers, sizes)
        for subset in itertools.islice(subsets, build.most_rounds):
            yield [_transfer(build, chance, candidates[number]) for number in subset]
            count += len(subset)
            if count >= MOST_IN_ENDLESS_SWEEP and not build.most_rounds:
                return


def _in_order(numbers: range, sizes: range) -> Iterator[tuple[int, ...]]:
    return itertools.chain.from_iterable(itertools.combinations(numbers, size) for size in sizes)


def _drawn(chance: random.Random, numbers: range, sizes: range) -> Iterator[tuple[int, ...]]:
    while True:
        yield tuple(sorted(chance.sample(numbers, chance.choice(sizes))))


def _transfer(build: RoundBuilder, chance: random.Random, candidate: _Candidate) -> Transfer:
    words = build.size // _WORD_BYTES
    size = _WORD_BYTES * (chance.randint(1, words) if build.values["SWEEP_RAND_BYTES"] else words)
    return build.direct(*candidate, build.values["NUM_CPU_SE" if candidate.executor == "CPU" else "NUM_GPU_SE"], size)


def _candidates(build: RoundBuilder) -> list[_Candidate]:
    """Executor by source by destination."""
    site, values, rank = build.site, build.values, build.site.only_rank()
    fewest, most = values["SWEEP_XGMI_MIN"], values["SWEEP_XGMI_MAX"]
    xgmi_only = fewest > 0 or most > 0
    executors = _executors(site, rank, values.texts["SWEEP_EXE"])
    sources, destinations = (_ends(site, rank, values.texts[name]) for name in ("SWEEP_SRC", "SWEEP_DST"))
    if (count := len(executors) * len(sources) * len(destinations)) > MOST_IN_ROUND:
        raise UsageError(
            f"This would sweep {count:,} transfers, and the limit is {MOST_IN_ROUND:,}. Use fewer devices."
        )

    def usable(exe: Device, executor: str, ends: list[End]) -> Iterator[tuple[End, int]]:
        for end in ends:
            hops = _xgmi_hops(exe, site.devices[end[0].device] if end else exe)
            is_barred = site.obstacle(exe, end[0]) if end else EXECUTORS[executor].only_copies
            if not is_barred and not (xgmi_only and hops is None):
                yield end, hops or 0

    return [
        _Candidate(src, exe, dst, executor)
        for exe, executor in executors
        for (src, hops_in), (dst, hops_out) in itertools.product(
            usable(exe, executor, sources), usable(exe, executor, destinations)
        )
        if (src or dst) and fewest <= hops_in + hops_out and not 0 <= most < hops_in + hops_out
    ]


def _executors(site: Site, rank: int, letters: str) -> list[tuple[Device, str]]:
    """A stand-in is listed once, whatever it stands for."""
    found = {
        (device.name, "CPU" if site.backend == "cpu" else NAME_BY_LETTER[letter]): device
        for letter in letters
        for device in (site.cpus(rank) if letter == "C" else site.gpus(rank))
    }
    return [(device, executor) for (_, executor), device in found.items()]


def _ends(site: Site, rank: int, letters: str) -> list[End]:
    ends: list[End] = []
    for letter in letters:
        ends += [()] if letter == "N" else [(spot,) for spot in buffers(site, rank, letter)]
    return list(dict.fromkeys(ends))


def _xgmi_hops(exe: Device, owner: Device) -> int | None:
    """None where the way is not by XGMI."""
    if exe.ordinal is not None and exe.ordinal == owner.ordinal:
        return 0
    return next((peer.hops for peer in exe.peers if peer.ordinal == owner.ordinal and peer.link == "XGMI"), None)


PATTERN = SubsetsPattern
