"""Which leaf switch each host hangs on: from a file, or as Slurm told the run."""

import csv
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from tbtui import hostlist, textfile
from tbtui.errors import UsageError
from tbtui.record.events import Header

_LARGEST_BYTES = 4 * 2**20
_FORMS = "Write a host and its switch on each line, or give topology.conf or the output of scontrol show topology."
_TITLES_WITHIN = 20
_TITLES = (
    re.compile(r"(host|node)[ _]?(s|names?|list)?", re.IGNORECASE),
    re.compile(r"(leaf|switch|leaf[ _]?switch)[ _]?(name)?", re.IGNORECASE),
)


def load(path: Path) -> dict[str, str]:
    """By host, as the file names it."""
    lines = _lines(path)
    is_slurms = any(re.match(r"(switch|block)name\s*=", line, re.IGNORECASE) for _, line in lines)
    leaves: dict[str, list[str]] = {}
    named = 0
    for number, hosts, switch in (_slurm_rows if is_slurms else _table_rows)(path, lines):
        try:
            names = hostlist.expand(hosts)
        except UsageError as error:
            raise UsageError(f"{path}:{number}: {error}") from None
        for host in names:
            leaves.setdefault(host, []).append(switch)
        if (named := named + len(names)) > hostlist.MOST_HOSTS:
            raise UsageError(f"{path} names more than {hostlist.MOST_HOSTS:,} hosts. Check its ranges.")
    if not leaves:
        raise UsageError(f"{path} names no leaf switch. {_FORMS}")
    # A host with a NIC on each of several leaves can be told only from hosts on other leaves.
    return {host: "+".join(sorted(set(switches))) for host, switches in leaves.items()}


def of_hosts(header: Header, given: Mapping[str, str] | None = None) -> dict[str, str]:
    """By the run's own names for its hosts. What is given replaces what was recorded."""
    if not given:
        return {rank.host: rank.switch for rank in header.ranks if rank.switch}
    return {host: given[name] for host, name in hostlist.match((rank.host for rank in header.ranks), given).items()}


def unswitched(header: Header, leaves: Mapping[str, str]) -> list[str]:
    """A sentence for the coverage, if some hosts have no switch."""
    hosts = {rank.host for rank in header.ranks} - leaves.keys()
    return [f"The file of switches lacks {hostlist.fold(hosts)}."] if hosts else []


def _lines(path: Path) -> list[tuple[int, str]]:
    """With their numbers, and without comments."""
    # It is read more than once.
    if not path.is_file():
        raise UsageError(f"{path} is no plain file. {_FORMS}")
    text = textfile.read(path, _LARGEST_BYTES, "a file of switches")
    lines, pieces = [], []
    # The empty one ends a last line that has a backslash.
    for number, line in enumerate([*text.splitlines(), ""], 1):
        piece = line.partition("#")[0].strip()
        pieces.append(piece.removesuffix("\\"))
        if not piece.endswith("\\"):
            if (whole := "".join(pieces).strip()).strip(",;"):
                lines.append((number, whole))
            pieces.clear()
    return lines


def _slurm_rows(path: Path, lines: list[tuple[int, str]]) -> Iterator[tuple[int, str, str]]:
    for number, line in lines:
        fields = {key.lower(): value.strip('"') for key, value in re.findall(r"\b(\w+)\s*=\s*(\S*)", line)}
        if "include" in line.lower().split()[:1]:
            raise UsageError(f"{path}:{number}: Include is not followed. Give the output of scontrol show topology.")
        # scontrol also lists the hosts below a switch of switches.
        is_leaf = fields.get("level", "0") == "0" and fields.get("switches", "(null)") == "(null)"
        if is_leaf and fields.get("switchname") and fields.get("nodes", "(null)") != "(null)":
            yield number, fields["nodes"], fields["switchname"]


def _table_rows(path: Path, lines: list[tuple[int, str]]) -> Iterator[tuple[int, str, str]]:
    """A row of titles says which columns count, and what stands above it does not."""
    columns, delimiter = (0, 1), None
    for at, (_, line) in enumerate(lines[:_TITLES_WITHIN]):
        sign = next((sign for sign in "\t;," if sign in line), " ")
        titles = _cells(line, sign)
        host, switch = ([n for n, title in enumerate(titles) if like.fullmatch(title)] for like in _TITLES)
        if host and switch:
            lines, columns, delimiter = lines[at + 1 :], (host[0], switch[0]), sign if len(titles) > 2 else None
            break
    for number, line in lines:
        cells = _cells(line, delimiter) if delimiter else _two_cells(line)
        if len(cells) <= max(columns) or not all(cells[column] for column in columns):
            raise UsageError(f"{path}:{number}: {line[:80]!r} is not a host and a switch. {_FORMS}")
        hosts, leaf = (cells[column] for column in columns)
        if "[" in leaf or "," in leaf:
            raise UsageError(f"{path}:{number}: {leaf[:80]!r} is not one switch. Put the hosts first.")
        yield number, hosts, leaf


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return []


def _two_cells(line: str) -> list[str]:
    """Where something else parts the two, commas are those of a host list."""
    splits = (re.findall(rf'"[^"]*"|(?:[^\s{comma};:=\["]|\[[^\]]*\]?)+', line) for comma in (",", ""))
    return [cell.strip("\"', ") for cell in next((split for split in splits if len(split) == 2), [])]
