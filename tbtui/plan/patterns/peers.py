"""The peers pattern: one GPU with each subset of the others, a transfer a peer."""

import itertools
from collections.abc import Iterator

from tbtui.errors import UsageError
from tbtui.plan.limits import require_within_limits
from tbtui.plan.patterns import Pattern
from tbtui.plan.picks import buffers, count_subsets, picked_gpu, subset_sizes
from tbtui.plan.rounds import RoundBuilder
from tbtui.record.events import Device, Round, Spot, Transfer
from tbtui.units import plural


class PeersPattern(Pattern, frozen=True):
    @property
    def option_names(self) -> list[str]:
        swept = [f"SWEEP_{name}" for name in ("DIR", "DST", "EXE", "MAX", "MIN", "SRC")]
        return ["EXE_INDEX", "NUM_GPU_DEVICES", "NUM_GPU_SE", *swept]

    @property
    def default_ranks(self) -> int:
        return 1

    def rounds(self, build: RoundBuilder) -> Iterator[Round]:
        exe = picked_gpu(build, "EXE_INDEX")
        peers = [gpu.index for gpu in build.site.gpus(exe.rank) if gpu != exe]
        if (fewest := build.values["SWEEP_MIN"]) > len(peers):
            raise UsageError(
                f"SWEEP_MIN is {fewest}, but {exe.name} has {plural(len(peers), 'peer')}. Use more devices."
            )
        counts = subset_sizes(build, len(peers), len(peers) + 1)
        tables = {_title(build, exe, *letters): letters for letters in _letters(build)}
        _require_few_subsets(len(peers), counts, len(tables))
        # By ascending bit mask.
        subsets = [s for n in counts for s in sorted(itertools.combinations(peers, n), key=lambda s: s[::-1])]
        for title, letters in tables.items():
            transfers = {peer: _transfer(build, exe, peer, *letters) for peer in peers}
            for subset in subsets:
                labels = {"executing": title, "peers": ",".join(map(str, subset))}
                yield build.round([transfers[peer] for peer in subset], labels=labels)


def _letters(build: RoundBuilder) -> list[tuple[str, str, str]]:
    sources, executors, destinations = (build.values.texts[f"SWEEP_{end}"] for end in ("SRC", "EXE", "DST"))
    if "C" in executors:
        raise UsageError("SWEEP_EXE has C, but in this preset a GPU executes. Use G, D or both.")
    if executors == "D" and build.site.backend != "cpu":
        build.without_effect("with SWEEP_EXE=D", "NUM_GPU_SE")
    possible = [
        (src, exe, dst)
        for src, exe, dst in itertools.product(sources, executors, destinations)
        if (src + dst).count("N") <= (exe != "D")
    ]
    if not possible:
        raise UsageError("SWEEP_SRC and SWEEP_DST leave no transfer: one needs memory, and with D both do.")
    return possible


def _require_few_subsets(peers: int, counts: range, tables: int) -> None:
    subsets, members = count_subsets(peers, counts)
    try:
        require_within_limits(counts[-1], tables * subsets, tables * members)
    except UsageError as error:
        raise UsageError(f"{error} SWEEP_MAX and NUM_GPU_DEVICES limit the subsets.") from None


def _title(build: RoundBuilder, exe: Device, *letters: str) -> str:
    """As in G0 -> G0 -> G*."""
    ends = ("*", exe.index, exe.index) if build.values["SWEEP_DIR"] else (exe.index, exe.index, "*")
    named = (("C" if build.site.backend == "cpu" else letter, end) for letter, end in zip(letters, ends, strict=True))
    return " -> ".join("N" if was == "N" else f"{now}{end}" for was, (now, end) in zip(letters, named, strict=True))


def _transfer(build: RoundBuilder, exe: Device, peer: int, src: str, executor: str, dst: str) -> Transfer:
    source, destination = (peer, exe.index) if build.values["SWEEP_DIR"] else (exe.index, peer)
    ends = _end(build, exe.rank, src, source), exe, _end(build, exe.rank, dst, destination)
    if build.site.backend == "cpu":
        return build.direct(*ends, "CPU", 1)
    return build.direct(*ends, "DMA" if executor == "D" else "GFX", build.values["NUM_GPU_SE"])


def _end(build: RoundBuilder, rank: int, letter: str, index: int) -> list[Spot]:
    if letter == "N":
        return []
    if not (found := buffers(build.site, rank, letter)[index : index + 1]):
        raise UsageError(f"{letter}{index} would be on NUMA node {index}, which is not there. P is a GPU's nearest.")
    return found


PATTERN = PeersPattern
