"""A mark for each test, count of sub-executors and size."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from tbtui.record.run import Run
from tbtui.record.totals import Rates
from tbtui.report.layouts import Layout
from tbtui.report.tables import grids
from tbtui.report.tables.boxes import boxed
from tbtui.report.tables.grids import Label
from tbtui.units import exact_size, plural

_NAMES = (
    "Copy (H2D)",
    "Copy (D2H)",
    "Copy (D2D) (Remote Write)",
    "Copy (D2D) (Remote Read)",
    "Broadcast (One to All)",
    "Gather (All to One)",
    "All To All (Remote Write)",
    "All To All (Remote Read)",
)
# Of several rounds under one mark, the first of these that any has.
_MARKS = _FAIL, _UNCHECKED, _PASS, _SKIP = "F", "?", "*", "."

# Test, GPU, count and size.
Key = tuple[Label, Label, Label, Label]


def _banner(run: Run) -> Iterator[str]:
    ranks = [rank for rank in run.header.ranks if not rank.left_out]
    count = sum(len(rank.devices[: _number(run.header.setting("NUM_GPU_DEVICES"))]) for rank in ranks)
    yield f"Running tests on {plural(count, grids.device_kind(run))} total across {plural(len(ranks), 'rank')}"


def _tables(run: Run, _: Rates) -> Iterator[str]:
    marks, on_cpu = _marks(run), run.header.backend == "cpu"
    sizes = _listed(run, "SIZE_LIST", [size for *_, size in marks])
    counts = _listed(run, "GFX_SE_LIST", [n for test, _, n, _ in marks if (_number(test) or 0) > len(_NAMES)])
    missing = _SKIP if _is_whole(run) else _UNCHECKED

    def cell(test: int, gpu: Label, count: Label) -> str:
        return "".join(marks.get((test, gpu, count, size), missing) for size in sizes)

    columns = [f"{'CPU' if on_cpu else 'GFX'} {count:0>3}" for count in counts]
    rows = [["Name", grids.device_kind(run), "Test", "DMA", "Test", *columns]]
    tally: Counter[str] = Counter()
    for by_dma, name in enumerate(_NAMES, 1):
        by_gfx = by_dma + len(_NAMES)
        for gpu in dict.fromkeys(gpu for test, gpu, _, _ in marks if test in (by_dma, by_gfx)) or ["ALL"]:
            dma, gfx = cell(by_dma, gpu, 1), [cell(by_gfx, gpu, count) for count in counts]
            rows.append([name, str(gpu), f"{by_dma:02}", dma, f"{by_gfx:02}", *gfx])
            tally.update(dma + "".join(gfx))
    named = ", ".join(exact_size(size) if isinstance(size, int) and size else str(size) for size in sizes)
    yield f"Legend: {_PASS}=Pass {_SKIP}=Skip {_FAIL}=Fail {_UNCHECKED}=Not run or not checked. Sizes: {named}"
    yield from boxed(run.header, rows, left=(0,))
    yield _summary(run, tally)


def _is_whole(run: Run) -> bool:
    """A round that the record has lost may belong to any mark."""
    return len(run.rounds) >= run.planned_rounds


def _marks(run: Run) -> dict[Key, str]:
    failed, found = {number for number, _ in run.mismatches}, defaultdict(list)
    apart = run.header.setting("RUN_PARALLEL") == 0
    for cell in grids.cells_of(run):
        number = cell.state.round.id
        key = cell.label("test"), cell.label("gpu") if apart else "ALL", cell.label("sub_execs"), cell.label("bytes")
        passed = run.round_passed(number) and _is_whole(run)
        found[key].append(_FAIL if number in failed else _PASS if passed else _UNCHECKED)
    return {key: min(marks, key=_MARKS.index) for key, marks in found.items()}


def _listed(run: Run, name: str, seen: list[Label]) -> list[Label]:
    """A setting's entries, of which some may have no round at all."""
    entries = str(run.header.setting(name)).split(",")
    return list(dict.fromkeys([*(int(entry) for entry in entries if entry.isdecimal() and len(entry) < 20), *seen]))


def _number(value: Label | None) -> int | None:
    return value if isinstance(value, int) else None


def _summary(run: Run, tally: Counter[str]) -> str:
    words = {_FAIL: "FAILED", _UNCHECKED: "not run or not checked", _PASS: "passed", _SKIP: "skipped"}
    counted = ", ".join(f"{tally[mark]:,} {word}" for mark, word in words.items() if tally[mark])
    all_passed = run.validation == "passed" and tally[_PASS] and not tally[_UNCHECKED]
    return f"{'All tests that ran passed' if all_passed else 'Tests'}: {counted or 'none'}."


LAYOUT = Layout("smoketest-preset", _tables, _banner)
