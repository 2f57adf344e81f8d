"""Variables that are set, but that a run will not heed: each is reported, or refused."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from tbtui.errors import UsageError
from tbtui.plan import foreign
from tbtui.plan import preset as presets
from tbtui.plan.choices import Choice
from tbtui.plan.job import Job
from tbtui.plan.options import OPTIONS
from tbtui.plan.patterns.lines import LinesPattern
from tbtui.record.events import Round
from tbtui.units import first_few

_FOREIGN = {*foreign.LACKING_PARTS, *foreign.LACKING_SWITCHES, *foreign.WITHOUT_EFFECT}
_KNOWN = {*OPTIONS, *_FOREIGN, *(name for names in foreign.KINDRED for name in names)}
_NAMED_PRESETS = 4
_OF_TRANSFERS = (
    "BYTE_OFFSET",
    "VALIDATE_SOURCE",
    "TB_DUMP_CFG_FILE",
    "TB_FORCE_SINGLE_POD",
    "SHOW_DETAILS",
    "SHOW_ITERATIONS",
    "SHOW_PERCENTILES",
)


def sort_out(
    preset: str, names: list[str], environment: Mapping[str, str], assignments: Iterable[str]
) -> tuple[list[str], list[str]]:
    """The assignments that are left for the preset, which takes `names`, and notices about other variables."""
    others = {
        name: text.strip()
        for name, text in environment.items()
        if name in _KNOWN and name not in names and text.strip() and _is_meant_for_us(name, text)
    }
    own = []
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals or (name := name.strip().upper()) not in _KNOWN or name in names:
            own.append(assignment)
        elif name in _FOREIGN:
            others[name] = text.strip()
        else:
            # The environment may be meant for several commands, but a flag is meant for this one.
            cure = _whose(name, names, "Did you mean {}?")
            raise UsageError(f"--set names {name}, which is no option of {preset}. {cure}")
    return own, [_notice(name, text, preset, names) for name, text in sorted(others.items())]


def by_back_end(job: Job) -> Iterator[str]:
    for name in _given(job.choices):
        if job.backend == "cpu" and OPTIONS[name].gpu_only:
            yield f"{name} is set, but has no effect on cpu."


def by_plan(job: Job, rounds: list[Round]) -> Iterator[str]:
    """Common variables about a kind of transfer that the plan does not have."""
    given = [name for name in _given(job.choices) if OPTIONS[name].common]
    transfers = [transfer for round_ in rounds for transfer in round_.transfers]
    # What an endless plan will come to is not known, but only one that checks has NICs.
    has_kernel = job.pattern.endless or any(t.executor == "GFX" and not t.laps for t in transfers)
    has_source = job.pattern.endless or any(transfer.sources for transfer in transfers)
    has_verbs = job.pattern.adaptive or any(transfer.path == "verbs" for transfer in transfers)
    for name in given:
        if name in _OF_TRANSFERS and not transfers:
            yield f"{name} is set, but has no effect: it is about transfers, and this preset has none."
        elif name.startswith(("IB_", "IP_", "ROCE_", "NIC_")) and not has_verbs:
            yield f"{name} is set, but has no effect: no transfer goes by verbs."
        elif OPTIONS[name].gpu_only and job.backend != "cpu" and not has_kernel:
            yield f"{name} is set, but has no effect: no transfer is copied by GFX kernel."
        elif name.startswith("FILL_") and not has_source:
            yield f"{name} is set, but has no effect: no transfer has a source."
        elif name == "FILL_COMPRESS" and job.choices["FILL_PATTERN"].value:
            yield f"{name} is set, but has no effect beside FILL_PATTERN."
        elif name == "TB_FORCE_SINGLE_POD" and not job.number(name):
            yield f"{name} is 0, and has no effect. TransferBench takes any value for 1: use 1 to force one pod."


def _given(choices: Mapping[str, Choice]) -> list[str]:
    return [name for name, choice in choices.items() if choice.source in ("--set", "environment")]


def _is_meant_for_us(name: str, text: str) -> bool:
    if name in foreign.COMMON_WORDS:
        try:
            OPTIONS[name].parse(text, "")
        except UsageError:
            return False
    return name not in foreign.ANYONES


def _notice(name: str, text: str, preset: str, names: list[str]) -> str:
    part = foreign.LACKING_PARTS.get(name) or foreign.LACKING_SWITCHES.get(name)
    if part and text and not (name in foreign.LACKING_SWITCHES and text == "0"):
        raise UsageError(f"{name} is set, but tbtui has no {part}. Unset it.")
    if reason := f"tbtui has no {part}" if part else foreign.WITHOUT_EFFECT.get(name):
        return f"{name} is set, but has no effect: {reason}."
    return f"{name} is set, but has no effect on {preset}. {_whose(name, names, 'It takes {}.')}"


def _whose(name: str, names: list[str], of_twins: str) -> str:
    """What to use in its place among `names`, or else where it belongs."""
    if twins := [other for kin in foreign.KINDRED if name in kin for other in kin if other in names]:
        return of_twins.format(" and ".join(twins) + " (1 is fine-grained)" * (name == "USE_FINE_GRAIN"))
    takers = [taker for taker, taken in _takers().items() if name in taken]
    if not takers:
        return f"It is an older name of {next(kin[0] for kin in foreign.KINDRED if name in kin)}."
    return f"It belongs to {first_few(takers, _NAMED_PRESETS)}."


@cache
def _takers() -> dict[str, list[str]]:
    bundled = {name: presets.load(path).option_names for name, path in presets.bundled().items()}
    return bundled | {"configs": LinesPattern("").option_names}
