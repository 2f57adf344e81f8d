"""Parses a config without knowing the hardware. Every error gives file, line and column."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from tbtui.errors import UsageError
from tbtui.plan.grammar import words
from tbtui.plan.grammar.scanner import Scanner
from tbtui.plan.grammar.words import Executor, Place
from tbtui.plan.limits import MOST_IN_ROUND, MOST_ROUNDS
from tbtui.record.executors import EXECUTORS, NAME_BY_LETTER
from tbtui.units import parse_size

_MOST_SUB_EXECS = 4096
_MOST_LAPS = 1_000_000
_SAYS_SOMETHING = re.compile(r"\s*(##|[^#\s])")
_OPENS_WITH_A_COUNT = re.compile(r"\s*(-\s*)?[0-9]")
_UNIT = re.compile(r"\s+([KMGT](?:I?B)?|B)(?![^\s)])", re.IGNORECASE)


class Leg(NamedTuple):
    sources: tuple[Place, ...]
    executor: Executor
    destinations: tuple[Place, ...]


class Entry(NamedTuple):
    column: int
    # Two in a ping-pong.
    legs: tuple[Leg, ...]
    # 0 tries every count.
    sub_execs: int
    # 0 is the command's size.
    size: int = 0
    laps: int = 0


class Line(NamedTuple):
    where: str
    entries: list[Entry]
    notes: tuple[str, ...] = ()

    @property
    def tries_counts(self) -> bool:
        return not all(entry.sub_execs for entry in self.entries)


class Config(NamedTuple):
    lines: list[Line]
    # Where there is text that is neither a test nor marked as a comment.
    passed_over: list[str]

    def legs(self) -> Iterator[tuple[str, Leg]]:
        """Each distinct one, with the position at which it first stands."""
        seen: set[Leg] = set()
        for line in self.lines:
            for entry in line.entries:
                for leg in entry.legs:
                    if leg not in seen:
                        seen.add(leg)
                        yield f"{line.where}:{entry.column}", leg


@lru_cache(maxsize=1)
def parse(text: str, file: str) -> Config:
    config, notes = Config([], []), []
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    filled = [(number, line) for number, line in enumerate(lines, 1) if _SAYS_SOMETHING.match(line)]
    if len(filled) > MOST_ROUNDS and sum(not line.lstrip().startswith("#") for _, line in filled) > MOST_ROUNDS:
        raise UsageError(f"{file} has over {MOST_ROUNDS:,} lines that are no comment. Split it.")
    for number, line in filled:
        if line.lstrip().startswith("##"):
            notes.append(line.strip())
            continue
        scanner = Scanner(line, f"{file}:{number}")
        if opening := _OPENS_WITH_A_COUNT.match(scanner.text):
            config.lines.append(Line(scanner.where, _entries(scanner, advanced=bool(opening[1])), tuple(notes)))
            notes.clear()
        elif _devices_in_a_row(scanner.rest(), 2):
            raise scanner.error(
                "This looks like a transfer, but does not open with the count of entries. Write it like "
                "1 4 (G0->G0->G1), or put # before it."
            )
        if scanner.word:
            config.passed_over.append(f"{scanner.where}:{scanner.column}")
    if not config.lines:
        raise UsageError(f"{file} holds no test. Write one like 1 4 (G0->G0->G1); tbtui run help has the grammar.")
    return config


def parse_entry(text: str, where: str, sub_execs: int, count: int = 1) -> Line:
    scanner = Scanner(text, f"{where}:1")
    entries = [Entry(scanner.column, (_leg(scanner),), sub_execs) for _ in range(count)]
    if scanner.word:
        cure = f"Give {_entry_count(count)} like G0->G0->G1, or raise NUM_TRANSFERS."
        raise scanner.error(f"{words.shown(scanner.word)} is one word too many. {cure}")
    return Line(scanner.where, entries)


def _entries(scanner: Scanner, advanced: bool) -> list[Entry]:
    count = scanner.take(lambda word: _count(word.removeprefix("-")), "the count")
    sub_execs = None if advanced else scanner.take(_sub_execs, "the number of sub-executors")
    entries: list[Entry] = []
    while len(entries) < count:
        if not scanner.word:
            raise scanner.error(f"The count is {count}, but the line ends after {_entry_count(len(entries))}.")
        entries.append(_entry(scanner, sub_execs))
    _require_no_surplus(scanner, count)
    copies = [entry for entry in entries if not entry.laps]
    if not all(entry.sub_execs for entry in copies):
        for entry in copies:
            if entry.sub_execs or entry.legs[0].executor.letter != "G":
                raise scanner.error(
                    "0 sub-executors tries every count, and for that all transfers of the line need 0 and the "
                    "executor G. Give each a count.",
                    entry.column,
                )
    return entries


def _entry(scanner: Scanner, sub_execs: int | None) -> Entry:
    column, leg = scanner.column, _leg(scanner)
    if scanner.word.startswith("+"):
        laps = scanner.take(lambda word: _laps(word[1:] or "1"), "")
        if scanner.word.isdigit() and scanner.text[: scanner.column - 1].rstrip().endswith("+"):
            laps = scanner.take(_laps, "")
        legs = leg, _leg(scanner)
        if any(side.executor.letter != "G" or len(side.destinations) != 1 for side in legs):
            raise scanner.error("Each side of a ping-pong has the executor G, and one destination as its flag.", column)
        return Entry(column, legs, 1, laps=laps)
    if sub_execs is not None:
        return Entry(column, (leg,), sub_execs)
    return Entry(column, (leg,), scanner.take(_sub_execs, "the number of sub-executors"), _size(scanner))


def _leg(scanner: Scanner) -> Leg:
    column = scanner.column
    leg = Leg(
        scanner.take(words.places, "a source"),
        scanner.take(words.executor, "an executor"),
        scanner.take(words.places, "a destination"),
    )
    ends = len(leg.sources), len(leg.destinations)
    if ends == (0, 0):
        raise scanner.error("A transfer needs a source or a destination, and both are N.", column)
    if leg.executor.letter in "IN" and ends != (1, 1):
        raise scanner.error("A NIC transfer has one source and one destination. Use the executor G.", column)
    name = NAME_BY_LETTER.get(leg.executor.letter)
    if name and EXECUTORS[name].only_copies and (ends[0] != 1 or not ends[1]):
        raise scanner.error(
            f"A {name} transfer has one source and at least one destination. Use the executor G.", column
        )
    return leg


def _size(scanner: Scanner) -> int:
    """Its unit may stand apart, as in 256 MB."""
    unit = scanner.follows(_UNIT)
    size = scanner.take(lambda word: parse_size(word + (unit[1] if unit else ""), or_zero=True), "a size, or 0,")
    if unit:
        scanner.take(str, "")
    return size


def _require_no_surplus(scanner: Scanner, count: int) -> None:
    """Prose may follow the last entry, as in TransferBench's own examples. What could be meant to run may not."""
    rest = scanner.rest()
    if rest and (not rest[0][0].isalpha() or words.names_a_device(rest[0]) or _devices_in_a_row(rest, 3)):
        raise scanner.error(
            f"The count is {count}, and {words.shown(rest[0])} is left over after {_entry_count(count)}. Mend the "
            "count, which is negative where entries have their own sub-executors and size, or put # before the rest."
        )


def _devices_in_a_row(found: list[str], count: int) -> bool:
    return b"\1" * count in bytes(map(words.names_a_device, found))


def _entry_count(count: int) -> str:
    return f"{count:,} {'entry' if count == 1 else 'entries'}"


def _whole(what: str, low: int, high: int) -> Callable[[str], int]:
    def read(word: str) -> int:
        if not (word.isascii() and word.isdigit() and len(word) < 19 and low <= int(word) <= high):
            raise UsageError(f"{words.shown(word)} stands where {what} should be: a number from {low} to {high:,}.")
        return int(word)

    return read


_count = _whole("the count of entries", 1, MOST_IN_ROUND)
_sub_execs = _whole("the number of sub-executors", 0, _MOST_SUB_EXECS)
_laps = _whole("the number of laps", 1, _MOST_LAPS)
