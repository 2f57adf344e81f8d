"""A command in the making: the fields of a preset's form, and what has been typed into them."""

import os
import shlex
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tbtui.errors import UsageError
from tbtui.plan import patterns, sources
from tbtui.plan.choices import choose
from tbtui.plan.kinds import FLAG
from tbtui.plan.options import OPTIONS
from tbtui.plan.preset import Preset
from tbtui.plan.sources import CMDLINE
from tbtui.units import parse_size

FILE = "file"
NO, YES = "no", "yes"
TEST, SIZE = "test", "size"
_OWN, _COMMON = "Transfers", "Common variables"
_FIRST_TEXTS = {CMDLINE: {TEST: "1 4 (G0->G0->G1)", SIZE: "64M"}}


class Field(NamedTuple):
    # A flag, a variable, or else a word of the command.
    name: str
    section: str
    help: str
    # Raises UsageError. It is given what was typed, even if that is nothing.
    check: Callable[[str], object]
    # What holds while nothing is typed, and where that comes from unless it is the default.
    fallback: str = ""
    source: str = ""
    choices: tuple[str, ...] = ()


class Draft:
    def __init__(self, what: str, flags: list[Field], flag_texts: Mapping[str, str]) -> None:
        """`what` is a bundled preset, CMDLINE or FILE."""
        self.what = what
        self._flags = flags
        self.texts = {**flag_texts, **_FIRST_TEXTS.get(what, {})}
        self._load()

    def set(self, name: str, text: str) -> None:
        self.texts[name] = text
        if name == FILE:
            self._load()
        else:
            self._check()

    def text(self, name: str) -> str:
        return self.texts.get(name, "").strip()

    @property
    def words(self) -> list[str]:
        """Of the command, after `tbtui`."""
        words = ["run", *filter(None, [self._source, self.text(SIZE), self.text(TEST)])]
        for field in self.fields:
            if text := self.text(field.name):
                if field.name in OPTIONS:
                    words += ["--set", f"{field.name}={text}"]
                elif field.choices == (NO, YES):
                    words += [field.name] * (text.lower() == YES)
                elif field in self._flags:
                    words += [field.name, os.path.expanduser(text)]  # noqa: PTH111
        return words

    @property
    def command_line(self) -> str:
        """With the variables of the environment that count."""
        inherited = [f for f in self.fields if f.source == "environment" and not self.text(f.name)]
        return " ".join([*(f"{f.name}={shlex.quote(f.fallback)}" for f in inherited), "tbtui", shlex.join(self.words)])

    def _load(self) -> None:
        self._unreadable: UsageError | None = None
        preset = None
        try:
            if self.what == FILE and not os.path.isfile(self._source):  # noqa: PTH113
                raise UsageError("Type the path of a config or of a preset's file. → completes it.")
            # Every test has the same variables, so any will do.
            preset = sources.find(self._source, [""] * (self.what == CMDLINE)).preset
        except UsageError as error:
            self._unreadable = error
        self.description = (preset and preset.description) or ""
        self.fields = self._fields(preset)
        self._check()

    @property
    def _source(self) -> str:
        return _as_path(self.text(FILE)) if self.what == FILE else self.what

    def _fields(self, preset: Preset | None) -> list[Field]:
        first = {
            FILE: Field(FILE, _OWN, "A TransferBench config, or a preset's YAML file", self._check_file),
            CMDLINE: Field(
                TEST, _OWN, "A line of a config: count, sub-executors, (source->executor->destination)", str
            ),
        }
        fields = [first[self.what]] if self.what in first else []
        if preset is None:
            return fields
        sweeps = "; 0 sweeps the sizes" * (preset.pattern["kind"] == "lines")
        about = f"Bytes a transfer{'' if preset.size else '; auto = 256M, or 16M on cpu'}{sweeps}"
        if preset.pattern["kind"] == "collective":
            about = "Bytes a collective; auto = a sweep from MIN_BYTES to MAX_BYTES"
        size = Field(SIZE, _OWN, about, self._check_size, preset.size or "auto", "preset" * bool(preset.size))
        variables = [_variable(name, preset) for name in dict.fromkeys(preset.option_names)]
        own, common = ([field for field in variables if field.section == section] for section in (_OWN, _COMMON))
        return [*fields, size, *own, *self._flags, *common]

    def _check_file(self, text: str) -> None:
        if self._unreadable:
            raise self._unreadable

    def _check_size(self, text: str) -> None:
        if text or self.what == CMDLINE:
            parse_size(text, or_zero=True)

    def _check(self) -> None:
        self.errors: dict[str, str] = {}
        for field in self.fields:
            try:
                field.check(self.text(field.name))
            except UsageError as error:
                self.errors[field.name] = str(error)


def _variable(name: str, preset: Preset) -> Field:
    option = OPTIONS[name]
    in_preset, on_hip = (
        {key: text for key, text in (texts or {}).items() if key.strip().upper() == name}
        for texts in (preset.options, preset.hip_options)
    )
    inherit = partial(choose, [name], in_preset, os.environ, [])
    try:
        choice = inherit()[name]
        fallback, source = option.text(choice.value), choice.source
    except UsageError:
        fallback = os.environ.get(name, "").strip()
        source = "environment" * bool(fallback)
    if on_hip and source != "environment":
        fallback += f" (AMD {next(iter(on_hip.values()))})"
    if name == "NUM_ITERATIONS" and source == "default" and not patterns.load(preset.pattern).endless:
        # As it is on a screen.
        fallback = "cycle"
    return Field(
        name,
        _COMMON if option.common else _OWN,
        option.help,
        lambda text: option.parse(text, "here") if text else inherit(),
        fallback,
        "" if source == "default" else source,
        ("0", "1") if option.kind is FLAG else (),
    )


def _as_path(text: str) -> str:
    """So that no file is taken for a flag, or for a preset of its name."""
    path = os.path.expanduser(text)  # noqa: PTH111
    is_plain = not text or os.sep in path or Path(path).suffix
    return path if is_plain and not path.startswith("-") else f".{os.sep}{path}"
