"""Rule files. Every mistake that can be seen without data is refused here, with its line."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

from tbtui import yamlfile
from tbtui.errors import UsageError, suggest
from tbtui.rules.criteria import Criterion, CriterionError, Kind, parse_criterion
from tbtui.rules.patterns import Pattern
from tbtui.rules.results import Results, benchmark_of
from tbtui.yamlfile import Located, Text

DEFAULT_FOR_RUNS, _FOR_OPERATIONS = "transfers", "operations"

_FUNCTIONS = ("value", "variance", "failure_check", "multi_rules")
_STATISTICS = ("mean", "std", "min", "max", "count")


@dataclass(frozen=True)
class SummaryRule:
    category: str
    patterns: list[Pattern]
    statistics: list[str]
    aggregate: Pattern | bool = False


@dataclass(frozen=True)
class DiagnosisRule:
    name: str
    where: str
    category: str
    patterns: list[Pattern]
    # Both are None for a rule that only stores its metrics.
    function: str | None
    criterion: Criterion | None
    store: bool


@dataclass(frozen=True)
class Rules:
    """A rule with `statistics` summarises, and one with `function` or `store` diagnoses. It may do both."""

    summary: list[SummaryRule] = field(default_factory=list)
    diagnosis: list[DiagnosisRule] = field(default_factory=list)


def bundled() -> dict[str, Path]:
    return yamlfile.bundled("rules")


def find(what: str) -> Path:
    return yamlfile.find(what, "rules", "rule file")


def everything(results: Results) -> Rules:
    """For results that come without rules: a category for each benchmark."""
    return Rules(
        [
            SummaryRule(name, [_Benchmark(name)], ["mean", "min", "max", "count"], aggregate=True)
            for name in results.by_benchmark
        ]
    )


class _Benchmark(Pattern):
    """Selects all of a benchmark, whatever characters its name has."""

    def __init__(self, name: str) -> None:
        super().__init__("/", where=name)
        self.text = f"{name}/"


def load(path: Path) -> Rules:
    document = yamlfile.load(path)
    for key in ("superbench", "rules"):
        document = document.get(key) if isinstance(document, Located) else None
    if not isinstance(document, Located) or not document:
        raise UsageError(f"{path} has no rules. They go under superbench: and then rules:, each by its name.")

    rules = Rules()
    labels: dict[str, Kind] = {}
    for name, body in document.items():
        entry = _Entry(path, name, document.lines[name], body)
        diagnoses = any(entry.has(key) for key in ("function", "criteria")) or entry.flag("store")
        if entry.has("statistics") or not diagnoses:
            rules.summary.append(_summary_rule(entry))
        if diagnoses:
            rules.diagnosis.append(rule := _diagnosis_rule(entry, labels))
            if rule.store:
                labels[name] = Kind.NUMBER if rule.criterion else Kind.METRICS
    return rules


def load_for(path: Path, results: Results) -> Rules:
    """The default for runs takes in the rules for operations, if there are any. Both keep just what was run."""
    if path != find(DEFAULT_FOR_RUNS) and path != find(_FOR_OPERATIONS):
        return load(path)
    files = [_narrowed(load(one), results) for one in dict.fromkeys([path, find(_FOR_OPERATIONS)])]
    if not files[-1].summary:
        return load(path)
    return Rules([r for rules in files for r in rules.summary], [r for rules in files for r in rules.diagnosis])


def _narrowed(rules: Rules, results: Results) -> Rules:
    def kept(patterns: list[Pattern]) -> list[Pattern]:
        return [pattern for pattern in patterns if benchmark_of(pattern.text) in results.by_benchmark]

    return Rules(
        [replace(rule, patterns=patterns) for rule in rules.summary if (patterns := kept(rule.patterns))],
        [replace(rule, patterns=patterns) for rule in rules.diagnosis if (patterns := kept(rule.patterns))],
    )


class _Entry:
    """A rule as it stands in its file."""

    def __init__(self, path: Path, name: str, line: int, body: Any) -> None:
        self.name = name
        self._path = path
        self._line = line
        if not isinstance(body, Located):
            raise UsageError(f"{path}:{line}: rule {name} has no keys. Give it categories, metrics and the rest.")
        self.body = body

    def has(self, key: str) -> bool:
        return self.body.get(key) is not None

    def where(self, key: str = "") -> str:
        return f"{self._path}:{self.body.lines.get(key, self._line)}"

    def refuse(self, key: str, problem: str) -> NoReturn:
        raise UsageError(f"{self.where(key)}: rule {self.name} {problem}")

    def texts(self, key: str) -> list[str]:
        value = self.body.get(key)
        if value is None or value == []:
            self.refuse(key, f"needs {key}.")
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(text, str) for text in values):
            self.refuse(key, f"has something other than text in {key}. Put it in quotes.")
        return values

    def text(self, key: str) -> str:
        if isinstance(self.body.get(key), list):
            self.refuse(key, f"has a list in {key}. Give one value.")
        return self.texts(key)[0]

    def flag(self, key: str) -> bool:
        if self.has(key) and not isinstance(self.body[key], bool):
            self.refuse(key, f"must have true or false in {key}.")
        return bool(self.body.get(key))

    def patterns(self) -> list[Pattern]:
        return [
            Pattern(str(text), f"{self._path}:{text.line}" if isinstance(text, Text) else self.where("metrics"))
            for text in dict.fromkeys(self.texts("metrics"))
        ]


def _summary_rule(entry: _Entry) -> SummaryRule:
    if not entry.has("statistics"):
        entry.refuse("", "needs statistics (to summarise) or a function (to diagnose).")
    statistics = list(map(str, entry.texts("statistics")))
    for name in statistics:
        if name not in _STATISTICS and not re.fullmatch(r"p[0-9][0-9]?", name):
            entry.refuse(
                "statistics",
                f"has the unknown statistic {name!r}. Use {', '.join(_STATISTICS)} or p1 to p99.",
            )

    aggregate: Pattern | bool
    if isinstance(text := entry.body.get("aggregate"), str):
        if not re.search(r"\(.*\)", text):
            entry.refuse("aggregate", "must have true, false or an expression with parentheses in aggregate.")
        aggregate = Pattern(text, entry.where("aggregate"))
    else:
        aggregate = entry.flag("aggregate")
    return SummaryRule(entry.text("categories"), entry.patterns(), statistics, aggregate)


def _diagnosis_rule(entry: _Entry, labels: dict[str, Kind]) -> DiagnosisRule:
    store = entry.flag("store")
    function = criterion = None
    if entry.has("function") or entry.has("criteria") or not store:
        function = entry.text("function")
        if function not in _FUNCTIONS:
            entry.refuse("function", f"has the unknown function {function!r}. {suggest(function, _FUNCTIONS)}")
    if store and not entry.has("criteria"):
        function = None
    else:
        try:
            criterion = parse_criterion(entry.text("criteria"), dict(labels) if function == "multi_rules" else None)
        except CriterionError as error:
            entry.refuse("criteria", f"has bad criteria: {error}{'' if str(error).endswith('?') else '.'}")
    patterns = [] if function == "multi_rules" else entry.patterns()
    return DiagnosisRule(entry.name, entry.where(), entry.text("categories"), patterns, function, criterion, store)
