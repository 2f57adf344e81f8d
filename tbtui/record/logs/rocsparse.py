"""rocsparse-bench's output: for each call a line of names, and a line of values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from tbtui.record.events import Device, Notice
from tbtui.record.logs.draft import Draft
from tbtui.record.logs.endings import cut_short, refuse_mixed, said, with_figures
from tbtui.record.logs.lines import Line, Origin, quote
from tbtui.record.logs.work import Result, Work
from tbtui.record.operations import ALIASES

_HEADER = r"[A-Za-z][\w\s/]{0,800}msec\s+iter\b"
_DEVICE = r"Using device ID ([0-9]{1,4}) \((.{0,100})\) for rocSPARSE"
OPENING = re.compile(f"{_HEADER}|{_DEVICE}")

_HEADER_LINE, _DEVICE_LINE = re.compile(_HEADER), re.compile(_DEVICE)
_VERSION = re.compile(r"rocSPARSE version: (\S{1,60})")
_TWO_WORDS = re.compile(
    r"\b(?:(?:analysis|solve|gemm|nnz) msec|(?:analysis|solve) policy|(?:ELL|COO) nnz|ELL width|BSR dim"
    r"|diag type|fill mode)"
)
_NUMBER = re.compile(r"[0-9]{1,12}(?:\.[0-9]{1,9})?")
_WRONG = re.compile(r"ASSERT_(?:EQ|NEAR|TRUE)\(.*\) failed")
_ERROR = re.compile(r"rocSPARSE status error|Memory access fault by")
_ROUTINE = re.compile(r"[a-z][a-z0-9_]{1,40}")
_TIMES = ("msec", "solve_msec", "gemm_msec")
_OUTCOMES = ("iter", "verified", "GFlop/s", "GB/s", "function", "analysis", "analysis_msec", "nnz_msec", *_TIMES)


class _Printer:
    """The calls of one process or shell."""

    def __init__(self) -> None:
        self.drafts: list[Draft] = []
        self._device: Device | None = None
        self._version: str | None = None
        # The call that has begun, and has no values yet.
        self._open: Draft | None = None
        self._header: Line | None = None
        self._left_one_open = False

    def add(self, line: Line) -> None:
        text = line.text
        if device := _DEVICE_LINE.match(text):
            self._left_one_open |= bool(self._open)
            self.close()
            self._device = Device(f"R0:G{int(device[1])}", 0, int(device[1]), device[2], int(device[1]))
            self._begin(line)
        elif version := _VERSION.match(text):
            self._version = version[1]
        elif _HEADER_LINE.match(text):
            if self._left_one_open and not self._open:
                refuse_mixed(line.number)
            if self._header:
                self.close()
            self._begin(line)
            self._header = line
        elif self._open and (_WRONG.match(text) or _ERROR.match(text)):
            draft = self._open
            draft.wrong_data, draft.is_whole = bool(_WRONG.match(text)), True
            draft.failure = "" if draft.wrong_data else said(line)
            draft.messages.append(Notice(0, "error", "Wrong data. " * draft.wrong_data + said(line)))
            self.close()
        elif self._open and self._header and _is_a_row(text):
            _add_values(self._open, self._header, line, self._device)
            self._header = line
            self.close()

    def close(self) -> None:
        if draft := self._open:
            draft.version = self._version
            if not draft.is_whole:
                draft.remarks.append(cut_short(self._header.number if self._header else draft.line))
        self._open = self._header = None

    def _begin(self, line: Line) -> None:
        if not self._open:
            self._open = Draft("rocsparse-bench", line.number, line.task, line.host, preset="sparse", layout="sparse")
            self._open.work = Work("sparse", "rocSPARSE", untold="which routine ran", example="sparse:spmv", ranks=1)
            self.drafts.append(self._open)


def read(lines: Iterable[Line]) -> list[Draft]:
    printers: dict[Origin, _Printer] = {}
    for line in lines:
        if line.origin not in printers:
            printers[line.origin] = _Printer()
        printers[line.origin].add(line)
    for one in printers.values():
        one.close()
    return with_figures([draft for one in printers.values() for draft in _joined(one.drafts)])


def _joined(calls: list[Draft]) -> list[Draft]:
    """A call joins the run in which other devices did the same work, or else the latest run, if it fits there."""
    runs: list[Draft] = []
    # By routine and problem: the runs that have it, and how often each device has done it.
    having: dict[tuple[str, str], list[Draft]] = defaultdict(list)
    turns: dict[tuple[str, str], Counter[str | None]] = defaultdict(Counter)
    for call in calls:
        if not (call.work and call.work.benchmark):
            runs.append(call)
            continue
        (row,) = call.work.results
        key = row.operation, row.note
        turn = turns[key][row.device]
        peers, turns[key][row.device] = having[key][turn : turn + 1], turn + 1
        if home := next((run for run in (*peers, *runs[-1:]) if _fits(row, run)), None):
            _add_call(home, call)
        else:
            runs.append(home := call)
        if not peers:
            having[key].append(home)
    return runs


def _fits(row: Result, run: Draft) -> bool:
    """Not if the call repeats one of the run's, or gives a routine other work than it had on other devices."""
    if not (run.work and run.work.benchmark and run.is_whole):
        return False
    alike = (other for other in run.work.results if other.operation == row.operation)
    # A line without its end has lost its last cell.
    return all(other.device != row.device and f"{other.note} ".startswith(f"{row.note} ") for other in alike)


def _add_call(run: Draft, call: Draft) -> None:
    assert run.work and call.work
    run.work.results += call.work.results
    run.work.devices += [new for new in call.work.devices if all(new.name != old.name for old in run.work.devices)]
    run.remarks += call.remarks
    run.is_whole = call.is_whole


def _is_a_row(text: str) -> bool:
    """Values begin with a size, or with the operation on the matrix."""
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in text.split(maxsplit=4)[:4]) >= 2


def _add_values(draft: Draft, header: Line, line: Line, device: Device | None) -> None:
    assert draft.work
    names = _TWO_WORDS.sub(lambda name: name[0].replace(" ", "_"), header.text).split()
    cells = line.text.split()
    if line.cut and cells[-1] not in ("yes", "no"):
        cells.pop()
    # A value that is wider than its column joins the next, so the figures are found from `verified`.
    verified = max((at for at, cell in enumerate(cells) if cell in ("yes", "no")), default=-1)
    if "verified" not in names or verified < 0:
        return
    shift = names.index("verified") - verified
    row = dict(zip(names[shift:], cells, strict=False)) if shift >= 0 else {}
    columns = {"gflops": "GFlop/s", "bandwidth": "GB/s", "time": next(filter(names.__contains__, _TIMES), "")}
    figures = {name: row.get(column, "") for name, column in columns.items() if column in names}
    decimals = all("." in figure and _NUMBER.fullmatch(figure) for figure in figures.values())
    if not (decimals and (count := row.get("iter", "")).isdecimal() and len(count) < 10):
        draft.remarks.append(f"Line {line.number} is damaged, and is left out: {quote(' '.join(cells))}")
        return
    routine = _routine(header, line, row)
    if "function" not in row and "function" in names:
        return
    stated = {name: float(f"{figure}e3" if name == "time" else figure) for name, figure in figures.items()}
    if not stated.get("time"):
        # It took less than the last digit.
        stated.pop("time", None)
    draft.work.devices = [device or Device("R0:G0", 0, 0, "", 0)]
    problem = " ".join(f"{name}={value}" for name, value in row.items() if name not in _OUTCOMES and not shift)
    name, checked = draft.work.devices[0].name, row["verified"] == "yes"
    draft.work.results = [
        Result(routine, {"routine": routine}, stated, 0, int(count), checked, device=name, note=problem)
    ]
    draft.work.benchmark = "sparse" * bool(routine)
    draft.remarks += ["The log does not say which device ran, so it counts as device 0, the default."] * (not device)
    draft.is_whole = len(cells) + shift >= len(names) - line.cut


def _routine(header: Line, line: Line, row: dict[str, str]) -> str:
    """Empty if it is not stated, or may have run into the next cell."""
    name = row.get("function", "")
    column = re.search(r"function {2,}", header.text)
    if not _ROUTINE.fullmatch(name) or (column and len(name) > len(column[0]) and "  " in line.text):
        return ""
    return ALIASES.get(name, name)
