"""Which metrics a rule selects, and which of them it pools."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from tbtui import regexes
from tbtui.errors import UsageError
from tbtui.rules.results import Results, benchmark_of

_RANK = re.compile(r":[0-9]+$")


class Pattern:
    """A regular expression from a rule file. Searches are given up on if they take too long."""

    def __init__(self, text: str, where: str) -> None:
        self.text = text
        self.where = where
        try:
            self._compiled = regexes.stoppable(text)
        except ValueError as error:
            raise UsageError(f"{where}: {text[:200]!r} is not a usable regular expression: {error}.") from None

    def search(self, names: Iterable[str]) -> Iterator["regex.Match[str] | None"]:
        try:
            yield from map(regexes.impatient(self._compiled), names)
        except TimeoutError:
            raise UsageError(
                f"{self.where}: {self.text!r} takes too long to match. Avoid repeats within repeats."
            ) from None


class Selection(NamedTuple):
    # In the order of the results.
    metrics: list[int]
    by_pattern: dict[str, list[int]]


def select(patterns: list[Pattern], results: Results, notices: list[str]) -> Selection:
    by_pattern = {pattern.text: _select(pattern, results, notices) for pattern in patterns}
    metrics = sorted({metric for found in by_pattern.values() for metric in found})
    notices += [
        f"{results.metrics[metric]} has text, as in {next(iter(results.texts[metric].values()))[:30]!r}, "
        "which is left out where a number is needed."
        for metric in metrics
        if metric in results.texts
    ]
    return Selection(metrics, by_pattern)


def without_rank(name: str) -> str:
    return _RANK.sub("", name)


def pool(metrics: list[int], results: Results, aggregate: Pattern | bool) -> dict[str, list[int]]:
    """The metrics of each pool, by its name."""
    names = [results.metrics[metric] for metric in metrics]
    if isinstance(aggregate, Pattern):
        matches = aggregate.search(names)
        names = [
            _starred(name, match) if match else without_rank(name) for name, match in zip(names, matches, strict=True)
        ]
    elif aggregate:
        names = list(map(without_rank, names))
    pools = defaultdict(list)
    for name, metric in zip(names, metrics, strict=True):
        pools[name].append(metric)
    return pools


def _starred(name: str, match: "regex.Match[str]") -> str:
    pieces, end = [], 0
    for start, stop in sorted(map(match.span, range(1, len(match.groups()) + 1)), key=lambda s: (s[0], -s[1])):
        # Not for a group that took no part, or that lies within another.
        if start >= end:
            pieces += [name[end:start], "*"]
            end = stop
    return "".join(pieces) + name[end:]


def _select(pattern: Pattern, results: Results, notices: list[str]) -> list[int]:
    text, benchmark = pattern.text, benchmark_of(pattern.text)
    if "/" not in text:
        notices.append(f"{pattern.where}: {text} selects nothing, as it has no /.{_nearest(text, results.metrics)}")
        return []
    if benchmark not in results.by_benchmark:
        notices.append(f"No metric belongs to the benchmark {benchmark}.{_nearest(benchmark, results.by_benchmark)}")
        return []

    candidates = results.by_benchmark[benchmark]
    names = [results.metrics[metric] for metric in candidates]
    found, split_number = [], None
    for metric, name, match in zip(candidates, names, pattern.search(names), strict=True):
        if match or name == text:
            found.append(metric)
        if match and name[match.end() - 1 : match.end()].isdigit() and name[match.end() :][:1].isdigit():
            split_number = split_number or name
    if not found:
        notices.append(f"{pattern.where}: {text} selects nothing.{_nearest(text, names)}")
    if split_number:
        notices.append(f"{pattern.where}: {text} ends inside a number, so it also selects {split_number}.")
    return found


def _nearest(text: str, names: Iterable[str]) -> str:
    from rapidfuzz import fuzz, process

    nearest = process.extractOne(text, list(names), scorer=fuzz.ratio, processor=str.casefold)
    return f" The nearest is {nearest[0]}." if nearest else ""
