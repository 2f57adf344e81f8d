"""Input past each limit of docs/limits.md, given to the real command under a cap on memory and CPU time."""

import gzip
import os

import pytest
from harness import PROGRAM, ROOT, Command
from printed import table

pytestmark = pytest.mark.system

CAPPED = ["sh", "-c", 'ulimit -v 2000000 && ulimit -t 30 && exec "$@"', "sh"]
HEADER = (ROOT / "docs/h100.jsonl").read_text().partition("\n")[0] + "\n"
RESULTS = '{"node": "n1", "b/' + "a" * 60 + '!": 1}\n'
RULE = "superbench:\n rules:\n  r: {categories: c, metrics: %r, statistics: mean, function: value, criteria: %r}\n"
MATRIX = "%%MatrixMarket matrix coordinate real general\n"
DRY = "--dry-run --ranks 64 --devices 8"
RUN, CHECK, SPARSE = f"run in {DRY}", "check in", f"run sparse --set SPARSE_MATRIX=in {DRY}"
RULES, DATA = "result summary -d results -r in", "result summary -d in -r rules"
SWITCHES = f"check {ROOT}/docs/h100.jsonl --switches in"


def aliases(levels, leaf="x"):
    more = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(levels))
    return f"a0: &a0 {leaf}\n{''.join(more)}"


def endless_line(start):
    """It takes no room on the disk."""

    def write(path):
        path.write_text(start)
        os.truncate(path, 3 * 2**30)

    return write


def gzipped(start, filler, mebibytes):
    return lambda path: path.write_bytes(
        gzip.compress(start.encode()) + gzip.compress(filler * (2**20 // len(filler))) * mebibytes
    )


CASES = {
    "yaml size": (RULES, endless_line(""), "over 512 KiB"),
    "yaml aliases": (RULES, aliases(12), "aliases expand"),
    "yaml aliases of a long text": (RUN, "pattern: 1\n" + aliases(5, "x" * 100_000), "aliases expand"),
    "yaml nesting": (RUN, "pattern: " + "[" * 400_000, "beyond 50 levels"),
    "criterion": (RULES, RULE % ("b/a", "lambda x: " + "(" * 100_000), "longer than 2000"),
    "runaway rule": (RULES, RULE % ("b/(a|aa)+$", "lambda x: x > 0"), "takes too long"),
    "repeats": (RULES, RULE % ("b/(a{99999}){99999}", "lambda x: x > 0"), "multiply to more"),
    "config size": (RUN, endless_line(""), "over 32 MiB"),
    "config lines": (RUN, lambda path: path.write_text("\n" * 30_000_000), "over 4,194,304 lines"),
    "config word": (RUN, lambda path: path.write_text("1 4 " + "G0" * 15_000_000), "1,024 sources"),
    "config count": (RUN, "99999999999 4 (G0->G0->G1)", "from 1 to 1,048,576"),
    "config wildcards": (RUN, "1 4 (R*G*R*G*->R*G*->R*G*R*G*)", "limit is 1,048,576"),
    "devices": ("run podring --dry-run --ranks 999999999 --devices 8", "", "1,000,000 devices"),
    "list": (f"run gfxsweep --set UNROLLS=1-999999999 {DRY}", "", "at most 4096 entries"),
    "hosts": (SWITCHES, "n[1-999999999] leaf", "more than 100,000 hosts"),
    "switches": (SWITCHES, endless_line(""), "over 4 MiB"),
    "baseline": ("result diagnosis -d results -r rules -b in", endless_line("{"), "over 32 MiB"),
    "gzip": (CHECK, gzipped(HEADER, b"\0", 128), "unpacks to more than"),
    "blank record": (CHECK, gzipped(HEADER, b"\n", 60), "blank or damaged lines"),
    "blank log": (CHECK, gzipped(table(), b"\n", 60), "over 4,194,304 lines"),
    "first line": (CHECK, endless_line(""), "first line of in is over 64 MiB"),
    "record line": (CHECK, endless_line(HEADER), "line of over 256 MiB"),
    "results line": (DATA, endless_line(RESULTS), "line of over 256 MiB"),
    "results nesting": (DATA, RESULTS + '{"node": "n2", "b/a": ' + "[" * 1_000_000 + "}", "nested too deeply"),
    "log size": (CHECK, endless_line(table()), "over 128 MiB"),
    "log ranks": (f"{CHECK} --name rccl-bw:allreduce-r999999", table(hosts=(), ranks=999_999), "limit is 200,000"),
    "matrix rows": (SPARSE, MATRIX + "999999999999 3 1\n1 1 1\n", "limit is 67,108,864"),
    "matrix entries": (SPARSE, MATRIX + "9999999 9999999 250000000\n1 1 1\n", "cannot be read"),
    "matrix line": (SPARSE, MATRIX + "%" * 2**21, "line of over 1 MiB"),
    "matrix gzip": (SPARSE, gzipped(MATRIX, b" " * 4095 + b"\n", 128), "unpacks to more than"),
}


@pytest.mark.parametrize(("words", "content", "cause"), CASES.values(), ids=CASES)
def test_input_past_a_limit_is_refused(tmp_path, words, content, cause):
    (tmp_path / "results").write_text(RESULTS)
    (tmp_path / "rules").write_text(RULE % ("b/a", "lambda x: x > 0"))
    content(tmp_path / "in") if callable(content) else (tmp_path / "in").write_text(content)
    result = Command(tmp_path, [*CAPPED, *PROGRAM])(words)
    (tmp_path / "in").unlink()
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    assert cause in result.stderr and len(result.stderr) < 1000


def test_the_screen_outlives_a_runaway_filter(tmp_path):
    (tmp_path / "run.jsonl").write_text((ROOT / "docs/h100.jsonl").read_text())
    command = Command(tmp_path, ["sh", "-c", 'ulimit -t 30 && exec "$@"', "sh", *PROGRAM])
    try:
        terminal = command.on_terminal("--replay run.jsonl")
        terminal.wait_for("2 Links")
        terminal.press("2/")
        terminal.wait_for("a regular expression")
        # Pasted, as one change.
        terminal.press("\x1b[200~(?s)(.|..|...)+[~^]\x1b[201~")
        terminal.wait_for("[~^]", "0 of ")
        terminal.press("\x03")
        assert terminal.status() in (0, 130)
    finally:
        command.clean_up()
