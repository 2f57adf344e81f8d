"""What `tbtui run` is given, as a preset: a bundled one, a YAML file, a config, or the words after `cmdline`."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tbtui import textfile
from tbtui.errors import UsageError, suggest
from tbtui.plan import patterns
from tbtui.plan import preset as presets
from tbtui.plan.foreign import LACKING_PRESETS
from tbtui.plan.patterns.lines import LinesPattern
from tbtui.plan.preset import Preset

CMDLINE, DRYRUN = "cmdline", "dryrun"
_LARGEST_BYTES = 32 * 2**20
_PRESET_KEY = re.compile(r"""^[{ "']*pattern["']? *:""", re.MULTILINE)


class Source(NamedTuple):
    name: str
    preset: Preset
    path: Path | None = None


def find(what: str, words: Sequence[str] = ()) -> Source:
    """A bundled name wins over a file of that name, as in TransferBench."""
    if what in (CMDLINE, DRYRUN):
        if not words:
            raise UsageError(f'{what} takes a size and then a test, as in: tbtui run {what} 64M "1 4 (G0->G0->G1)".')
        return Source(CMDLINE, _of_config(as_utf8(" ".join(words)), CMDLINE))
    if words:
        raise UsageError(f"{words[0]!r} is one word too many after the size. Set a variable with --set NAME=VALUE.")
    bundled = presets.bundled()
    path = bundled.get(what, Path(what))
    if not os.path.exists(path) or path.is_dir():  # noqa: PTH110
        if what in LACKING_PRESETS:
            raise UsageError(f"tbtui has no preset {what}: {LACKING_PRESETS[what]}.")
        raise UsageError(f"{what!r} is neither a bundled preset nor a file. {suggest(what, [*bundled, CMDLINE])}")
    text = textfile.read(path, _LARGEST_BYTES, "a config", errors="replace")
    name, file = as_utf8(path.stem), as_utf8(str(path))
    if text.startswith('{"type":"header"'):
        raise UsageError(f"{file} is the record of a run. Open it with tbtui --replay.")
    if path.suffix.lower() not in (".yaml", ".yml") and not _PRESET_KEY.search(text):
        return Source(name, _of_config(text, file), path)
    preset = presets.load(path)
    if isinstance(pattern := patterns.load(preset.pattern), LinesPattern):
        preset = replace(preset, pattern=_of_config(_as_in_file(pattern.text, text), file).pattern)
    return Source(name, preset, path)


def as_utf8(word: str) -> str:
    """A path need not be UTF-8, but JSON must."""
    return os.fsencode(word).decode(errors="replace")


def _of_config(text: str, file: str) -> Preset:
    return Preset({"kind": "lines", "lines": text, "file": file})


def _as_in_file(lines: str, file: str) -> str:
    """Each line at the line and column that it has in the YAML file, so that errors point there."""
    placed, at = [], max(file.find("lines"), 0)
    row = file.count("\n", 0, at)
    placed.append("\n" * row)
    for line in filter(None, map(str.strip, lines.splitlines())):
        found = file.find(line, at)
        breaks = file.count("\n", at, found)
        if found < 0 or (len(placed) > 1 and not breaks):
            # It was folded, escaped, or shares its line.
            return lines
        placed.append("\n" * breaks + " " * (found - file.rfind("\n", 0, found) - 1) + line)
        at = found + len(line)
    return "".join(placed)
