"""What the user adds to logs: --name, --host and --in-place."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tbtui.errors import UsageError
from tbtui.record.logs.draft import Draft
from tbtui.record.logs.work import Work, unlisted_devices
from tbtui.record.operations import ALIASES, COLLECTIVES

_NAME = re.compile(r"([\w.+-]{1,100})(?::([\w.+=-]{1,200}))?", re.ASCII)
_KINDS = {
    "rccl-bw": "collective",
    "nccl-bw": "collective",
    "mpi-bw": "collective",
    "gpu-hpcg": "hpcg",
    "sparse": "sparse",
}
_COLLECTIVES = (*COLLECTIVES, "alltoallv", "gather", "scatter", "sendrecv", "hypercube")
_OPERATION = re.compile(rf"(?<![a-z])(?:{'|'.join(_COLLECTIVES)})(?![a-z])")
_SPLIT_WORD = re.compile(r"all[_-](?=reduce|gather)|all[_-]to[_-]|reduce[_-](?=scatter)")
_RANKS = re.compile(r"(?:^|-)r([1-9][0-9]{0,8})(?:-|$)")


class NamelessError(UsageError):
    """A log needs --name."""


class Hints(NamedTuple):
    """Names and hosts: one for all files, or one for each. An empty one says nothing."""

    names: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    in_place: bool = False


class Name:
    """The part of metrics' names before the slash, and what it says of a run."""

    def __init__(self, text: str) -> None:
        if not (parts := _NAME.fullmatch(text.strip())):
            raise UsageError(
                f"--name {text!r} is no name. Give what comes before the slash, as in rccl-bw:allreduce-r8."
            )
        self.text, self.family, self.annotation = parts[0], parts[1], parts[2] or ""
        words = _SPLIT_WORD.sub(lambda word: re.sub("[_-]", "", word[0]), self.annotation.lower())
        self.collective = found[0] if (found := _OPERATION.search(words)) else ""
        self.ranks = int(found[1]) if (found := _RANKS.search(words)) else 0

    def suits(self, work: Work) -> bool:
        if _KINDS.get(self.family, work.kind) != work.kind:
            return False
        return not self.collective or (work.kind == "collective" and self.collective in (work.possible or _COLLECTIVES))

    def counts_as(self, work: Work) -> bool:
        return not (self.ranks and work.ranks) or self.ranks == work.ranks


def give_name(name: Name, drafts: Sequence[Draft]) -> None:
    """To the runs that it suits, and of those to the ones with its count of ranks, if any has it."""
    works = [(draft, draft.work) for draft in drafts if draft.work]
    if not works:
        raise UsageError("--name is for the logs of rccl-tests, nccl-tests, rocHPCG and rocsparse-bench. Leave it out.")
    if not (suited := [(draft, work) for draft, work in works if name.suits(work)]):
        held = dict.fromkeys(work.benchmark or " or ".join(work.possible) or draft.tool for draft, work in works)
        raise UsageError(f"--name {name.text} is not what ran: {', '.join(list(held)[:5])}. Give a name that fits.")
    for draft, work in [pair for pair in suited if name.counts_as(pair[1])] or suited:
        if not name.counts_as(work):
            draft.remarks.append(f"--name says {name.ranks} ranks, and the log has {work.ranks}.")
        _fill_in(name, draft, work)


def named(path: Path, drafts: Sequence[Draft]) -> list[Draft]:
    """It asks for a name that is lacking. Beside transfers, a sound run without one is only left out."""
    kept = []
    of_transfers = next((draft for draft in drafts if not draft.work), None)
    for draft in drafts:
        if not ((work := draft.work) and work.results and not work.benchmark):
            kept.append(draft)
            continue
        lack = f"does not tell {work.untold}, in the run from line {draft.line}"
        cure = f"Say it with --name, as in --name {work.example}."
        if draft.wrong_data or not of_transfers:
            raise NamelessError(f"{path} {lack}. {cure}")
        of_transfers.remarks.append(f"The log {lack}, which is left out. {cure}")
    return kept


def choose_placement(drafts: Sequence[Draft], in_place: bool) -> None:
    """With `in_place`, or where there are no others, a collective's in-place figures take the plain names."""
    works = [(draft, draft.work) for draft in drafts if draft.work and draft.work.kind == "collective"]
    if in_place and not works:
        raise UsageError("--in-place is for the logs of rccl-tests and nccl-tests. Leave it out.")
    for draft, work in works:
        stated = {name for row in work.results for name in row.stated}
        if in_place and stated and "in_place_busbw" not in stated:
            raise UsageError(f"The table from line {draft.line} has no in-place columns. Leave out --in-place.")
        if "in_place_busbw" in stated and (in_place or "busbw" not in stated):
            draft.remarks.append("The figures are those of the in-place columns.")
            for row in work.results:
                pairs = ((name.partition("in_place_")[2], figure) for name, figure in row.stated.items())
                row.stated = {name: figure for name, figure in pairs if name}


def _fill_in(name: Name, draft: Draft, work: Work) -> None:
    operation = name.collective if work.kind == "collective" else name.annotation.partition("-")[0]
    operation = ALIASES.get(operation, operation)
    for row in work.results:
        row.operation = row.operation or operation
        row.labels = {label: value or operation for label, value in row.labels.items()}
    draft.preset = draft.preset or operation
    try:
        work.devices = work.devices or unlisted_devices(name.ranks)
    except UsageError as error:
        raise UsageError(f"The log {error}") from None
    if not work.library and name.family in ("rccl-bw", "nccl-bw"):
        work.library, draft.tool = name.family[:4].upper(), f"{name.family[:4]}-tests"
    if work.devices and all(row.operation for row in work.results):
        work.benchmark = "-".join([name.text, *work.variant])
