"""The pattern of a config: a round for each of its lines, each size of a sweep and each count that is tried."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from tbtui.errors import UsageError
from tbtui.plan.grammar.expansion import Expansion
from tbtui.plan.grammar.lines import Config, Line, parse
from tbtui.plan.grammar.remarks import remarks
from tbtui.plan.grammar.words import ALL
from tbtui.plan.limits import require_within_limits
from tbtui.plan.patterns import Pattern
from tbtui.plan.rounds import RoundBuilder
from tbtui.record.events import Round, Transfer

_SIZE_OPTIONS = ["SAMPLING_FACTOR", "SWEEP_MIN_POW2", "SWEEP_MAX_POW2"]
_COUNT_OPTIONS = ["MIN_VAR_SUBEXEC", "MAX_VAR_SUBEXEC"]


class LinesPattern(Pattern, frozen=True):
    # The text itself, which is far smaller than what it expands to.
    lines: str | list[str]
    # For messages.
    file: str = "lines"

    @property
    def text(self) -> str:
        return self.lines if isinstance(self.lines, str) else "\n".join(self.lines)

    @property
    def config(self) -> Config:
        return parse(self.text, self.file)

    @property
    def option_names(self) -> list[str]:
        return _SIZE_OPTIONS + _COUNT_OPTIONS

    @property
    def default_ranks(self) -> int | None:
        legs = [leg for _, leg in self.config.legs()]
        named = {leg.executor.ranks for leg in legs} | {p.ranks for leg in legs for p in leg.sources + leg.destinations}
        last = max((ranks[-1][-1] for ranks in named if ranks), default=0)
        return None if ALL in named and not last else last + 1

    def rounds(self, build: RoundBuilder) -> Iterator[Round]:
        config, expansion = self.config, Expansion(build)
        swept = [build.size] if build.size else _sweep(build)
        tests = [(line, swept if _takes_the_size(line) else swept[:1], expansion.count(line)) for line in config.lines]
        rounds, total = sum(len(sizes) for _, sizes, _ in tests), sum(len(sizes) * count for _, sizes, count in tests)
        require_within_limits(0, rounds, total)
        # How many counts a line tries depends on where its transfers fall.
        tried = {line.where: _counts(build, expansion.transfers(line)) for line in config.lines if line.tries_counts}
        for line, sizes, count in tests:
            more = len(sizes) * (len(tried.get(line.where, [0])) - 1)
            rounds, total = rounds + more, total + more * count
        require_within_limits(0, rounds, total)
        build.notices += remarks(config, build.site.backend)
        if build.size:
            build.without_effect("unless the size is 0", *_SIZE_OPTIONS)
        if not tried:
            build.without_effect("unless a line has 0 sub-executors", *_COUNT_OPTIONS)

        number = 0
        for line, sizes, _ in tests:
            transfers, notes = expansion.transfers(line), line.notes
            for size in sizes:
                number += 1
                labels = {"test": number} | ({"size": size} if len(sizes) > 1 else {})
                sized = [transfer if transfer.bytes else replace(transfer, bytes=size) for transfer in transfers]
                for count in tried.get(line.where, [0]):
                    tuned = [t if t.laps else replace(t, sub_execs=count) for t in sized] if count else sized
                    try:
                        yield build.round(tuned, labels=labels | ({"sub_execs": count} if count else {}), notes=notes)
                    except UsageError as error:
                        raise UsageError(f"{line.where}:1: {error}") from None
                    notes = ()


def _takes_the_size(line: Line) -> bool:
    return any(not (entry.size or entry.laps) for entry in line.entries)


def _sweep(build: RoundBuilder) -> list[int]:
    factor, low, high = (build.values[name] for name in _SIZE_OPTIONS)
    if low > high:
        raise UsageError(f"SWEEP_MIN_POW2={low} is above SWEEP_MAX_POW2={high}. Swap them.")
    sizes = (2**power + step * 2**power // factor for power in range(low, high + 1) for step in range(factor))
    return sorted({size - size % 4 for size in sizes})


def _counts(build: RoundBuilder, transfers: list[Transfer]) -> range:
    low, high = (build.values[name] for name in _COUNT_OPTIONS)
    if 0 < high < low:
        raise UsageError(f"MIN_VAR_SUBEXEC={low} is above MAX_VAR_SUBEXEC={high}. Swap them.")
    if not high:
        devices = [build.site.devices[transfer.exe] for transfer in transfers if not transfer.laps]
        load = Counter((device.rank, device.ordinal) for device in devices)
        high = min((device.compute_units or 0) // load[device.rank, device.ordinal] for device in devices)
        if not all(device.compute_units for device in devices):
            build.notice(f"With no count of CUs to go by, 0 sub-executors tries only {low}. Set MAX_VAR_SUBEXEC.")
    return range(low, max(low, high) + 1)


PATTERN = LinesPattern
