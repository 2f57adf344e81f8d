"""What can be said of a config from its text and the back end alone."""

from collections.abc import Iterator

from tbtui.errors import UsageError
from tbtui.plan.grammar.lines import Config
from tbtui.plan.grammar.words import MEMORY
from tbtui.plan.site import BackendName, require_memory
from tbtui.record.executors import NAME_BY_LETTER, ON_GPU
from tbtui.units import first_few

_OLD_U = "U is uncached GPU memory. Up to TransferBench 1.59 it was pageable host memory, which is now H."
_NAMED = 3


def require_memories(config: Config, backend: BackendName) -> None:
    for where, leg in config.legs():
        for place in leg.sources + leg.destinations:
            try:
                require_memory(backend, MEMORY[place.letter])
            except UsageError:
                others = "G or M" if backend == "cuda" else "G"
                cure = _OLD_U if place.letter == "U" else f"Use {others} on a device, and C or H on the host."
                lack = f"The {backend} back end has no {MEMORY[place.letter]} memory (letter {place.letter})."
                raise UsageError(f"{where}: {lack} {cure}") from None


def remarks(config: Config, backend: BackendName) -> Iterator[str]:
    legs = [leg for _, leg in config.legs()]
    memories = {place.letter for leg in legs for place in leg.sources + leg.destinations}
    executors = {NAME_BY_LETTER.get(leg.executor.letter) for leg in legs}
    if backend == "cpu" and (memories & set("GP") or executors & ON_GPU):
        yield "On cpu a config's GPUs are the CPU stand-ins too: G0 runs as C0, with a thread for each sub-executor."
    if "U" in memories:
        yield _OLD_U
    if any(leg.sources for line in config.lines for entry in line.entries if entry.laps for leg in entry.legs):
        yield "A ping-pong writes only its flags, so the sources that it names are not read."
    if skipped := config.passed_over:
        yield f"Taken as a comment, although it lacks the #: the text at {first_few(skipped, _NAMED)}."
