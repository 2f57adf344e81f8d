"""The checks pattern: eight kinds of copy, by DMA and by GFX, at several sizes. Only their data matters."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from tbtui.errors import UsageError
from tbtui.plan.limits import require_within_limits
from tbtui.plan.patterns import Pattern
from tbtui.plan.rounds import RoundBuilder
from tbtui.record.events import Device, Round, Spot

# Tests 1 to 8 are these by DMA, and 9 to 16 the same by GFX.
_KINDS = _TO_GPU, _TO_HOST, _WRITE, _READ, _BROADCAST, _GATHER, _ALL_WRITE, _ALL_READ = range(1, 9)
_SIZES, _CPU_SIZES = [2**10, 2**24, 2**28], [2**10, 2**20]
_CPU_THREADS = 2
# TransferBench's BLOCK_BYTES.
_LEAST_SHARE = 256


class _Copy(NamedTuple):
    src: Spot
    exe: Device
    dst: Spot


class _Variant(NamedTuple):
    test: int
    # The entry of GFX_SE_LIST, and what each transfer gets of it.
    listed: int
    sub_execs: int
    size: int


class ChecksPattern(Pattern, frozen=True):
    @property
    def option_names(self) -> list[str]:
        lists = ["GFX_SE_LIST", "SIZE_LIST", "TEST_LIST"]
        return sorted(["CPU_MEM_TYPE", "GPU_MEM_TYPE", "NUM_GPU_DEVICES", "RUN_PARALLEL", "SE_MAX_BYTES", *lists])

    @property
    def default_ranks(self) -> int:
        return 1

    def rounds(self, build: RoundBuilder) -> Iterator[Round]:
        if len(build.site.all_gpus) == 1:
            build.notice("There is one device, so the tests between devices stay within it.")
        counts, sizes, tests = _counts(build), _sizes(build), _tests(build)
        build.expect(1, len(counts) * len(sizes))
        variants = {kind: list(_variants(build, kind, tests, counts, sizes)) for kind in _KINDS}
        _require_few(build, variants)
        ran = False
        for kind in filter(variants.get, _KINDS):
            copies = [_copies(build, kind, position) for position in range(len(build.site.all_gpus))]
            obstacles = (build.site.obstacle(c.exe, end) for own in copies for c in own for end in (c.src, c.dst))
            if obstacle := next(filter(None, obstacles), None):
                build.notice(f"Tests {kind} and {kind + len(_KINDS)} are skipped. {obstacle}")
            else:
                ran = True
                yield from _rounds(build, kind, copies, variants[kind])
        if not ran:
            fitting = f"A GFX test needs from {_LEAST_SHARE} bytes to SE_MAX_BYTES for each sub-executor."
            reason = fitting if tests and not any(variants.values()) else build.notices[-1]
            raise UsageError(f"Every test would be skipped. {reason}")


def _tests(build: RoundBuilder) -> set[int]:
    asked = build.values.lists.get("TEST_LIST")
    kinds = _KINDS if len(build.site.ranks) == 1 else range(1, _BROADCAST)
    if not asked and kinds != _KINDS:
        build.notice("With several ranks, tests 5-8 and 13-16 run only if TEST_LIST names them.")
    tests = set(asked or [*kinds, *(kind + len(_KINDS) for kind in kinds)])
    if tests.issubset(_KINDS):
        build.without_effect("on tests by DMA", "GFX_SE_LIST", "SE_MAX_BYTES")
    if build.site.backend == "cpu" and not tests.isdisjoint(_KINDS):
        build.notice("Tests 1-8 are skipped: the cpu back end has no DMA engine.")
        return tests.difference(_KINDS)
    return tests


def _counts(build: RoundBuilder) -> list[int]:
    site, lists = build.site, build.values.lists
    most = _CPU_THREADS if site.backend == "cpu" else min(gpu.compute_units or 1 for gpu in site.all_gpus)
    lists["GFX_SE_LIST"] = list(dict.fromkeys(lists.get("GFX_SE_LIST") or [1, most]))
    return lists["GFX_SE_LIST"]


def _sizes(build: RoundBuilder) -> list[int]:
    lists = build.values.lists
    if build.size_is_given:
        build.without_effect("when the command gives a size", "SIZE_LIST")
    listed = lists.get("SIZE_LIST") or (_CPU_SIZES if build.site.backend == "cpu" else _SIZES)
    lists["SIZE_LIST"] = [build.size] if build.size_is_given else list(dict.fromkeys(listed))
    return lists["SIZE_LIST"]


def _variants(
    build: RoundBuilder, kind: int, tests: set[int], counts: list[int], sizes: list[int]
) -> Iterator[_Variant]:
    if kind in tests:
        yield from (_Variant(kind, 1, 1, size) for size in sizes)
    for count in counts if kind + len(_KINDS) in tests else ():
        each = max(count // len(build.site.all_gpus), 1) if kind >= _BROADCAST else count
        fitting = (size for size in sizes if each * _LEAST_SHARE <= size <= each * build.values["SE_MAX_BYTES"])
        yield from (_Variant(kind + len(_KINDS), count, each, size) for size in fitting)


def _goes_by_gpu(build: RoundBuilder, kind: int) -> bool:
    """Whether each GPU has a round of its own."""
    return kind in (_BROADCAST, _GATHER) or (kind < _BROADCAST and not build.values["RUN_PARALLEL"])


def _require_few(build: RoundBuilder, variants: dict[int, list[_Variant]]) -> None:
    gpus, widest, rounds, transfers = len(build.site.all_gpus), 0, 0, 0
    for kind in filter(variants.get, variants):
        total, parts = gpus ** (1 + (kind >= _BROADCAST)), gpus if _goes_by_gpu(build, kind) else 1
        widest = max(widest, total // parts)
        rounds += parts * len(variants[kind])
        transfers += total * len(variants[kind])
    require_within_limits(widest, rounds, transfers)


def _copies(build: RoundBuilder, kind: int, position: int) -> list[_Copy]:
    """One GPU's part in a test."""
    site, gpus, memory = build.site, build.site.all_gpus, build.values["GPU_MEM_TYPE"]
    gpu, after = gpus[position], gpus[(position + 1) % len(gpus)]
    own = site.spot(gpu, memory)
    if kind in (_TO_GPU, _TO_HOST):
        host = site.spot(site.nearest_cpu(gpu), build.values["CPU_MEM_TYPE"])
        return [_Copy(host, gpu, own) if kind == _TO_GPU else _Copy(own, gpu, host)]
    if kind in (_WRITE, _READ):
        return [_Copy(own, gpu if kind == _WRITE else after, site.spot(after, memory))]
    others = (site.spot(other, memory) for other in gpus)
    return [_Copy(own, gpu, other) if kind in (_BROADCAST, _ALL_WRITE) else _Copy(other, gpu, own) for other in others]


def _rounds(build: RoundBuilder, kind: int, copies: list[list[_Copy]], variants: list[_Variant]) -> Iterator[Round]:
    built = {
        gpu.name: [build.direct([c.src], c.exe, [c.dst], "GFX", 1) for c in own]
        for gpu, own in zip(build.site.all_gpus, copies, strict=True)
    }
    groups = built if _goes_by_gpu(build, kind) else {"ALL": [transfer for own in built.values() for transfer in own]}
    for test, listed, sub_execs, size in variants:
        for name, group in groups.items():
            sized = [
                replace(t, executor="DMA" if test in _KINDS else t.executor, sub_execs=sub_execs, bytes=size)
                for t in group
            ]
            yield build.round(sized, labels={"test": test, "gpu": name, "sub_execs": listed, "bytes": size})


PATTERN = ChecksPattern
