"""rocHPCG's output."""

import math
import re
from collections.abc import Iterable

from tbtui.record.logs.draft import Draft
from tbtui.record.logs.endings import cut_short, refuse_mixed, with_figures
from tbtui.record.logs.lines import Line, Origin, tells_of_a_death
from tbtui.record.logs.work import Result, Work, unlisted_devices

_NUMBER = r"([0-9]{1,12}(?:\.[0-9]{1,9})?(?:e[+-][01][0-9])?)"
_RATE = rf"{_NUMBER}\s*GF(?:lop|LOP)/s"
_PARTS = ("DDOT", "WAXPBY", "SpMV", "MG", "Total", "Final")
_PART = rf"({'|'.join(_PARTS)})\s*=\s*"
_BANNER = r"rocHPCG version: (\S{1,60})"
_DOMAIN = r"(Local|Process) domain:\s+([0-9]{1,6})\s+x\s+([0-9]{1,6})\s+x\s+([0-9]{1,6})$"
OPENING = re.compile(rf"{_BANNER}|{_DOMAIN}|{_PART}{_RATE}")

_FIGURES = re.compile(
    rf"{_PART}{_RATE}\s*\(\s*{_NUMBER}\s*GB/s\s*\)\s*{_RATE} per process\s*\(\s*{_NUMBER}\s*GB/s per process"
)
_TIME = re.compile(rf"(Total|Setup|Optimization) Time:\s+{_NUMBER}\s+sec")
_LINES = (re.compile(_BANNER), re.compile(_DOMAIN), _TIME, _FIGURES)
_INVALID = re.compile(r"\*\*\* WARNING \*\*\* (?:INVALID RUN|THIS IS NOT A VALID RUN)")
_TIMES = ("Total Time", "Setup Time", "Optimization Time")
# In the order in which they are printed.
_ORDER = ("version", "Local", "Process", *_TIMES, *_PARTS)
_RATES = ("flops", "bandwidth", "flops_per_process", "bandwidth_per_process")
# Half of the last digit of a rate.
_ROUNDING = 0.0501


class _Output:
    def __init__(self, line: Line) -> None:
        self.first, self.last = line, line.number
        self.found: dict[str, tuple[str, ...]] = {}
        self.invalid: Line | None = None
        self.death: Line | None = None

    def goes_on_with(self, key: str) -> bool:
        return all(_ORDER.index(had) < _ORDER.index(key) for had in self.found)


def read(lines: Iterable[Line]) -> list[Draft]:
    outputs: list[_Output] = []
    current: dict[Origin, _Output] = {}
    left_open: set[Origin] = set()
    for line in lines:
        output = current.get(line.origin)
        key, cells = _parse(line)
        if invalid := _INVALID.match(line.text):
            # Its first warning stands just above the rates.
            key = _PARTS[0] if invalid[0].endswith("INVALID RUN") or not output else ""
        if key and not (output and output.goes_on_with(key)):
            if output and "Local" in output.found and _PARTS[-1] not in output.found:
                left_open.add(line.origin)
            # The rest of a run, behind the start of another.
            if line.origin in left_open and key not in _ORDER[:2]:
                refuse_mixed(line.number)
            outputs.append(output := _Output(line))
            current[line.origin] = output
        if output and invalid:
            output.invalid = output.invalid or line
        elif output and key:
            output.found[key], output.last = cells, line.number
        elif output and tells_of_a_death(line.text):
            output.death = output.death or line
    # Some versions print their banner on every rank.
    reports = [output for output in outputs if output.found.keys() - {"version"} or not output.first.task]
    return with_figures([_draft(output) for output in reports])


def _parse(line: Line) -> tuple[str, tuple[str, ...]]:
    found = next(filter(None, (pattern.match(line.text) for pattern in _LINES)), None)
    if not found or (line.cut and found.re in _LINES[:2]):
        return "", ()
    if found.re is _LINES[0]:
        return "version", found.groups()
    return found[1] + " Time" * (found.re is _TIME), found.groups()[1:]


def _draft(output: _Output) -> Draft:
    found, first = output.found, output.first
    draft = Draft("rocHPCG", first.number, first.task, first.host, found.get("version", [None])[0], "hpcg", "hpcg")
    labels: dict[str, int | str] = {}
    if "Process" in found and "Local" in found:
        labels["grid"] = f"p{'x'.join(found['Process'])}_n{'x'.join(found['Local'])}"
    else:
        draft.remarks.append("The log does not state the grid, so the metrics' names lack it.")
    stated = {part.lower(): dict(zip(_RATES, map(float, found[part]), strict=True)) for part in _PARTS if part in found}
    ranks = math.prod(map(int, found["Process"])) if "Process" in found else _ranks_by_rates(stated.values())
    for time in filter(found.__contains__, _TIMES):
        stated.setdefault(time.split()[0].lower(), {})["time"] = float(found[time][0])
    results = [Result(part, labels, figures) for part, figures in stated.items()]
    benchmark = f"gpu-hpcg:r{ranks}" * bool(ranks)
    draft.work = Work("hpcg", "rocHPCG", benchmark, unlisted_devices(ranks), results, ranks)
    draft.work.untold, draft.work.example = "how many ranks took part", "gpu-hpcg:r8"
    if output.invalid:
        draft.invalid = True
        draft.remarks.insert(0, f"INVALID RUN: rocHPCG says so in line {output.invalid.number}. Its figures are kept.")
    draft.is_whole = _PARTS[-1] in found
    if not draft.is_whole:
        draft.remarks.append(cut_short(output.last, output.death))
    elif missing := [key for key in (*_TIMES, *_PARTS) if key not in found]:
        draft.remarks.append(f"The log lacks the lines of {', '.join(missing)}.")
    return draft


def _ranks_by_rates(parts: Iterable[dict[str, float]]) -> int:
    """The whole over one process, if rounding leaves only one number for it."""
    fewest, most = 1.0, math.inf
    for part in parts:
        for name in _RATES[:2]:
            if (each := part[f"{name}_per_process"]) > _ROUNDING:
                fewest = max(fewest, (part[name] - _ROUNDING) / (each + _ROUNDING))
                most = min(most, (part[name] + _ROUNDING) / (each - _ROUNDING))
    return math.ceil(fewest) if math.ceil(fewest) <= most < math.ceil(fewest) + 1 else 0
