"""Sorts a log's lines into runs: by who printed them, and by where the output begins anew."""

import re
from collections.abc import Iterable

from tbtui.record.events import Setting
from tbtui.record.logs.draft import Draft
from tbtui.record.logs.lines import LONGEST_MESSAGE, Line, Origin, quote, tells_of_a_death
from tbtui.record.logs.transferbench.details import TEST
from tbtui.record.logs.transferbench.presets import ANY_TITLE, Preset, announced_by
from tbtui.record.logs.transferbench.sheet import Row, Sheet, value_of, words_of

_VERSION = r"[0-9]{1,3}\.[0-9]{1,3}(?:\.[0-9]{1,3})?"
_BANNER = rf"TransferBench v(?P<version>{_VERSION})(?![0-9]).*|EnvVar,Value,Description(?:.* v(?P<csv>{_VERSION}))?.*"
_HEADING = r"\[(?P<heading>Common|[\w -]{1,40} Related)\].*|(?P<columns>Test#,.*)"
_TABLE = r"Executor: .*[0-9] GB/s|Transfer [0-9]+ \S+ GB/s"
OPENING = re.compile(rf"{_BANNER}|{_HEADING}|Test [0-9]+:$|{_TABLE}|{ANY_TITLE}")

_START = re.compile(rf"{_BANNER}|{_HEADING}|(?P<own>(?:# )?tbtui [^\s,]{{0,40}}, .*(?:back end|imported).*)")
_SETTING = re.compile(r"([A-Z][A-Z0-9_]{5,40})(?:\s+=\s+(\S{1,256})\s+:|\s*,\s*([^\s,]{1,256})\s*,)\s*(.{0,400})")
_TITLE = re.compile(ANY_TITLE)
_TEST_ROW = re.compile(_TABLE)
_PRESET_ROW = re.compile(r"Aggregate bandwidth|SRC[+\\]|Src Src|Ring[0-9]|Mem Device|NumCUs|#CUs|BlkS|Executing \(")
# Most presets print their errors without a mark.
_MESSAGE = re.compile(
    r"\[(?:WARN|ERROR)\]|Transfer [0-9]+: [A-Za-z]"
    r"|(?:HIP|HSA|CUDA) Error: |Encountered HIP error|Memory access fault by"
)
_OWN_END = re.compile(
    r"(?:# )?(?:[A-Z][a-z ]{4,20} after [0-9.]+ s\b.{0,120}[Vv]alidat|The log(?:ged run| does not show))"
)


class Section:
    """The lines of one run, or those between runs."""

    def __init__(self, line: Line) -> None:
        self.sheet = Sheet(Draft("TransferBench", line.number, line.task, line.host))
        self.messages: list[Line] = []
        # Where a shell or a launcher says that some program was killed or failed.
        self.deaths: list[Line] = []
        self.preset: Preset | None = None
        self.has_banner = False
        # It is tbtui's own text report, which looks much the same.
        self.is_own = False
        # 0 for tests without titles.
        self._last_test: int | None = None
        self._has_title = False
        self._headings: set[str] = set()
        self._common = False

    @property
    def has_begun(self) -> bool:
        return self.preset is not None or self._last_test is not None

    def add(self, line: Line) -> "Section":
        """Returns the section that got the line, which may be a new one."""
        text = line.text
        if _MESSAGE.match(text):
            self.messages.append(line)
            self.sheet.rows.append(Row(line.number, "", text, line.cut, read=True))
        elif text.startswith("##") and text.strip("# "):
            self.sheet.notes[line.number] = quote(text, LONGEST_MESSAGE)
        elif start := _START.fullmatch(text):
            return self._add_start(line, start)
        elif not self.has_begun and (setting := _SETTING.fullmatch(text)):
            value = self.sheet.values[setting[1]] = value_of(setting[2] or setting[3])
            self.sheet.draft.settings.append(Setting(setting[1], value, "log", setting[4], self._common))
        elif _OWN_END.match(text) and self.sheet.draft.version is None:
            self.is_own = True
            return Section(line)
        elif words := words_of(text):
            if tells_of_a_death(text):
                self.deaths.append(line)
            section = self if self.is_own else self._with_room_for(line, words)
            section.sheet.rows.append(Row(line.number, text, words, line.cut))
            return section
        return self

    def _add_start(self, line: Line, start: re.Match[str]) -> "Section":
        heading = start["heading"] or start["columns"]
        goes_on = heading and (self.is_own or not (self.has_begun or heading in self._headings))
        section = (self if goes_on else Section(line))._marked(line)
        section.has_banner = True
        if heading:
            section._headings.add(heading)
            section._common = heading == "Common"
        else:
            section.is_own = bool(start["own"])
            section.sheet.draft.version = start["version"] or start["csv"]
        return section

    def _with_room_for(self, line: Line, words: str) -> "Section":
        if _TITLE.fullmatch(words):
            preset, is_title = announced_by(words)
            anew = is_title or preset is not self.preset or (words in self._headings and not self._has_title)
            section = (Section(line) if self.has_begun and anew else self)._marked(line)
            section.preset = preset
            section._has_title |= is_title
            section._headings.add(words)
            return section
        if (test := TEST.fullmatch(words)) or (self._last_test is None and _TEST_ROW.match(words)):
            number = int(test[1]) if test else 0
            section = (self if self._goes_on_with_test(number) else self._next_run(line))._marked(line)
            section._last_test = number
            return section
        return self

    def _goes_on_with_test(self, number: int) -> bool:
        if self.preset is None:
            return self._last_test is None or 0 < self._last_test < number
        # A preset's details come before the table that sums them up, and perhaps once for each group.
        if self._last_test is not None:
            return self.preset.subtitle is not None
        return not any(_PRESET_ROW.match(row.words) for row in self.sheet.rows)

    def _next_run(self, line: Line) -> "Section":
        """The comments just above its first test are its own."""
        section, notes = Section(line), self.sheet.notes
        last = next((row.number for row in reversed(self.sheet.rows) if row.looks_like_figures), 0)
        section.sheet.notes = {number: notes.pop(number) for number in list(notes) if number > last}
        return section

    def _marked(self, line: Line) -> "Section":
        if not (self.has_banner or self.has_begun):
            self.sheet.draft.line = line.number
        return self


def split(lines: Iterable[Line]) -> list[Section]:
    sections: list[Section] = []
    current: dict[Origin, Section] = {}
    for line in lines:
        if (before := current.get(line.origin)) is None:
            sections.append(before := Section(line))
        section = current[line.origin] = before.add(line)
        if section is not before:
            sections.append(section)
    return sorted(sections, key=lambda section: section.sheet.draft.line)
