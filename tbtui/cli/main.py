"""The commands and their flags."""

import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

from tbtui import __version__
from tbtui.cli.appearance import ascii_option, read_size, theme_option
from tbtui.cli.doctor import doctor
from tbtui.cli.log_options import log_options
from tbtui.cli.options import PATH, baseline_option, baseline_run_option, ring_option, rule_file_option, switches_option
from tbtui.cli.result_commands import result
from tbtui.cli.run_command import run
from tbtui.errors import Status, UsageError
from tbtui.units import parse_clock

_rules_option = rule_file_option("--rules", help="A rule file, by its path or its bundled name.")
_run_option = click.option(
    "--run", "number", type=int, metavar="N", help="Only the Nth run of a log, or phase of a record."
)


def _subject_options(command: Callable[..., Status | None]) -> Callable[..., Status | None]:
    """Those that `subject_of` takes."""
    terms = baseline_run_option(switches_option(ring_option(command)))
    return _run_option(log_options(_rules_option(baseline_option(terms))))


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tbtui", message="%(prog)s %(version)s")
@click.option(
    "--replay", type=PATH, metavar="RUN", help="Play a record, follow a growing one, or open a log or results."
)
@click.option("--headless", is_flag=True, help="Print the text report instead of opening the screen.")
@_subject_options
@click.pass_context
def tbtui(ctx: click.Context, /, replay: Path | None, headless: bool, **flags: Any) -> Status | None:
    """Drive transfers over a GPU cluster's links, and watch their bandwidth live.

    On a terminal, tbtui alone lets you pick a preset. Or start with: tbtui run podring

    The options below are for --replay. Each command has its own: tbtui run --help
    """
    if ctx.invoked_subcommand:
        if replay or headless or any(flags.values()):
            raise UsageError("--replay stands alone, and a command's flags go after it: tbtui run podring --headless.")
        return None
    from tbtui.cli.console import has_terminal

    given = [value for value in flags.values() if value is not False and value not in (None, ())]
    is_plain = has_terminal() and not (headless or given)
    if not replay:
        from tbtui.protocol import launched_as

        if is_plain and not launched_as():
            from tbtui.cli.pick import pick

            return pick()
        click.echo(ctx.get_help())
        return Status.DONE
    from tbtui.record.opening import is_record

    if is_plain and is_record(replay):
        from tbtui.cli.play import play
        from tbtui.cli.terms import Terms

        return play(replay, Terms())
    from tbtui.cli.replay import replay_subject
    from tbtui.cli.subject import subject_of

    return replay_subject(subject_of(replay, **flags), headless)


@tbtui.command(short_help="Write a run, a log or results in another format.")
@click.argument("path", type=PATH, metavar="RUN")
@click.option("-o", "--output", type=PATH, required=True, metavar="OUT", help="Its suffix names the format.")
@click.option("--at", metavar="TIME", help="The run as it stood then, as in 90s, 10m or 01:30. Default: at its end.")
@click.option("--tab", metavar="TAB", help="For svg: a tab by its name, such as links or overview, or verdict.")
@click.option("--size", metavar="COLSxROWS", callback=read_size, help="For svg, as in 200x50. Default: 120 wide.")
@_subject_options
def export(
    path: Path, output: Path, at: str | None, tab: str | None, size: tuple[int, int] | None, **flags: Any
) -> Status:
    """Write RUN as txt, md, html, svg, csv, json, or jsonl (a SuperBench results file)."""
    from tbtui.cli.export import export_subject
    from tbtui.cli.subject import subject_of

    subject = subject_of(path, **flags)
    subject.tab, subject.size = tab and tab.strip().lower(), size
    if at is not None:
        subject.stop_at(parse_clock(at))
    return export_subject(subject, output)


@tbtui.command(short_help="Say whether a run is sound, and which parts are not.")
@click.argument("path", type=PATH, metavar="RUN")
@baseline_run_option
@switches_option
@_run_option
@log_options
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def check(path: Path, as_json: bool, **flags: Any) -> Status:
    """Judge RUN, a record or a log. The status is 0 for a pass, 1 on findings, and 3 if it is unknown."""
    from tbtui.cli.check import check_subject
    from tbtui.cli.subject import Subject

    return check_subject(Subject(path, None, None, **flags), as_json)


tbtui.add_command(run)
tbtui.add_command(result)
tbtui.add_command(doctor)
for _command in (tbtui, run, export):
    theme_option(_command)
for _command in (tbtui, run, export, check, doctor):
    ascii_option(_command)


def main() -> NoReturn:
    # NumPy would otherwise start a thread for every core of the login node, and none is ever used.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A large run is many objects that all stay. By default the collector spends a third of the start on them.
    gc.set_threshold(100_000, 50, 50)
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            # It was closed. The next file opened, perhaps the record, would take its place.
            setattr(sys, name, Path(os.devnull).open("r+"))  # noqa: SIM115
    try:
        status = tbtui.main(prog_name="tbtui", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = Status.USAGE
    except (UsageError, OSError) as error:
        from tbtui.cli.console import tell

        tell(f"Error: {error}")
        status = error.status if isinstance(error, UsageError) else Status.USAGE
    except (click.Abort, KeyboardInterrupt):
        status = Status.INTERRUPTED
    except Exception:
        # Python's own status for this is 1, which here means wrong data.
        sys.excepthook(*sys.exc_info())
        status = Status.BROKE_OFF
    sys.exit(int(status))
