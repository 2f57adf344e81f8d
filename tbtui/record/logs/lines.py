"""A log's lines without what terminals, launchers and loggers have added. It knows no tool's output."""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

LONGEST_LINE = 2**20
LONGEST_MESSAGE = 400
_QUOTED = 60

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,512}(?:\x07|\x1b\\)|\(B)|[\ufeff\x00\x0f]")
_DATE = r"(?:\d{4}[-/]\d\d[-/]\d\d[T _]|(?:[A-Z][a-z]{2} ){1,2} ?\d\d? )"
_TIME = rf"{_DATE}?\d\d:\d\d:\d\d(?:[.,]\d{{1,9}})?(?:Z|[+-]\d\d:?\d\d| UTC)?(?: \d{{4}}(?=[\[\]<]))?"
_STREAM = r"<std(?:out|err|diag)>:"
_PREFIX = re.compile(
    rf"\[{_TIME}\]:?|{_TIME}(?:{_STREAM}|:? |:?$|(?=\[))|\[ {{0,8}}\d{{1,10}}\.\d{{3,9}}\]"
    rf"|\[[\w@.-]{{1,128}},(?P<ompi>\d{{1,7}})\](?:\[[\w.:-]{{1,128}}\])?(?:{_STREAM})?|{_STREAM}"
    r"|\[rank(?P<torch>\d{1,7})\]:|\[(?P<mpich>\d{1,7})\]|(?P<srun>\d{1,7}):(?!\d)"
)
# As pdsh, docker compose and kubectl put it.
_HOST = re.compile(
    r"(?:\[pod/)?([A-Za-z][\w.-]{0,252}|[0-9]{1,3}(?:\.[0-9]{1,3}){3})(?::| {1,64}\||/[\w.-]{1,63}\])(?: +|$)"
)
_MOST_PREFIXES = 4
_DEATH = re.compile(
    r"(?:srun|slurmstepd)[\w.-]{0,64}: error: (?:\S{1,256}: tasks? [0-9]|\*\*\* |Detected [0-9]+ oom)"
    r"|(?:mpirun|mpiexec|prterun) (?:noticed|detected)|Primary job +terminated|= +BAD TERMINATION"
    r"|\[\S{1,256}\] \*\*\* Process received signal|\^C"
    r"|(?:\S{1,256}: line [0-9]+: +[0-9]+ )?(?:Segmentation fault|Bus error|Aborted|Killed|Terminated)(?:$|  | \(core)"
)


# The task and the host that a line came from. The lines of several may be interleaved.
Origin = tuple[int | None, str | None]


@dataclass(slots=True)
class Line:
    number: int
    text: str
    # Who printed it, if a launcher or a parallel shell said so.
    task: int | None = None
    host: str | None = None
    # The file ends within it, or it is too long.
    cut: bool = False

    @property
    def origin(self) -> Origin:
        return self.task, self.host


def clean_lines(file: BinaryIO, opening: re.Pattern[str]) -> Iterator[Line]:
    """`opening` matches how a tool's output begins: a name before that is a host."""
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    hosts: set[str] = set()
    with io.TextIOWrapper(file, encoding, errors="replace") as reader:
        for number, raw in enumerate(iter(lambda: reader.readline(LONGEST_LINE), ""), 1):
            if not (text := raw.strip()).isprintable():
                # Wikis and tickets keep columns apart with spaces that do not break.
                text = _ESCAPES.sub("", text).replace("\xa0", " ").strip()
            line = Line(number, text, None, None, not raw.endswith("\n"))
            while len(raw) == LONGEST_LINE and not raw.endswith("\n"):
                raw = reader.readline(LONGEST_LINE)
            if _PREFIX.match(text):
                _take_prefixes(line)
            if (host := _HOST.match(line.text)) and (host[1] in hosts or opening.match(line.text, host.end())):
                hosts.add(host[1])
                line.host, line.text = host[1], line.text[host.end() :]
            if line.text:
                yield line


def tells_of_a_death(text: str) -> bool:
    """Whether a shell or a launcher says here that a program was killed, or failed. It may be any program."""
    return bool(_DEATH.match(text))


def quote(words: str, most: int = _QUOTED) -> str:
    return words if len(words) <= most else words[:most] + "…"


def head(file: BinaryIO) -> BinaryIO:
    """Enough to tell whose log it is."""
    return io.BytesIO(file.read(LONGEST_LINE))


def _take_prefixes(line: Line) -> None:
    for _ in range(_MOST_PREFIXES):
        if not (prefix := _PREFIX.match(line.text)):
            return
        if prefix.lastgroup:
            line.task = int(prefix[prefix.lastgroup])
        line.text = line.text[prefix.end() :].lstrip()
