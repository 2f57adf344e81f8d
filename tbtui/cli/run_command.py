"""The flags of `tbtui run`."""

import re
from typing import Any

import click

from tbtui.cli import completion
from tbtui.cli.completion import FIRST_WORD, LISTINGS, TAKE_A_TEST
from tbtui.cli.launch_options import launch_options
from tbtui.cli.options import PATH, backend_option, baseline_run_option, ring_option, switches_option
from tbtui.errors import Status, UsageError
from tbtui.units import parse_duration


class _Seconds(click.ParamType):  # type: ignore[type-arg]
    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        try:
            return parse_duration(str(value))
        except UsageError as error:
            self.fail(str(error), param, ctx)


class _RunCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[FIRST_WORD] = next((word for word in args[:1] if not word.startswith("-")), None)
        start = next((at for at, word in enumerate(args) if word in TAKE_A_TEST), len(args))
        # A space keeps -2 or -> from being taken for a flag.
        guarded = [f" {word}" if re.match(r"-[\d\s>]", word) else word for word in args[start:]]
        return super().parse_args(ctx, args[:start] + guarded)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from tbtui.cli.listings import add_help

        what = ctx.meta.get(FIRST_WORD)
        add_help(formatter, None if what in LISTINGS else what)


@click.command(cls=_RunCommand, short_help="Run a preset or a config, live or headless.")
@click.argument("what", shell_complete=completion.presets)
@click.argument("size", required=False)
@click.argument("words", nargs=-1)
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="NAME=VALUE",
    shell_complete=completion.variables,
    help="Set a variable. May be repeated.",
)
@backend_option(help="auto takes the GPUs, and cpu only where there are none.")
@launch_options
@click.option("--devices", type=click.IntRange(1, 256), metavar="M", help="Devices a rank. Default: all, or 4 on cpu.")
@click.option("--fold", is_flag=True, help="Let several devices share one GPU.")
@click.option("--headless", is_flag=True, help="Print tables instead of opening the screen.")
@click.option("--check", is_flag=True, help="Let the verdict be the status: 1 on findings, 3 if it is unknown.")
@baseline_run_option
@switches_option
@ring_option
@click.option("--duration", type=_Seconds(), help="Cycle through the rounds for this long, as in 30s or 10m.")
@click.option("--interval", type=_Seconds(), help="Seconds between figures. Default: 0.1, more with many links.")
@click.option("--timeout", type=_Seconds(), default="60", help="Silence before the ranks count as lost. Default: 60.")
@click.option(
    "--record", type=PATH, metavar="FILE", help="Where to record. Default: under $XDG_STATE_HOME/tbtui/runs/."
)
@click.option("--force", is_flag=True, help="Replace the --record file if it exists.")
@click.option("--keep-going", is_flag=True, help="Run without a host that lacks a GPU or is busy, and report it.")
@click.option("--dry-run", is_flag=True, help="Only print the plan. With --ranks and --devices, start no ranks.")
def run(what: str, words: tuple[str, ...], **flags: Any) -> Status:
    """Run WHAT with transfers of SIZE bytes (256M; on cpu 16M).

    \b
    tbtui run a2a 64M                          a preset, by name or YAML file
    tbtui run my.cfg 0                         a config; size 0 sweeps the sizes
    tbtui run cmdline 64M "1 4 (G0->G0->G1)"   one line of a config
    tbtui run dryrun 64M "1 4 (G0->G0->G*)"    the same, with --dry-run
    tbtui run help | envvars | presets         the grammar, variables, presets
    """
    if what in LISTINGS:
        from tbtui.cli.console import show
        from tbtui.cli.listings import listing

        show(listing(what, flags["size"]))
        return Status.DONE

    from tbtui.cli.request import Request
    from tbtui.cli.run import run_request

    flags["dry_run"] |= what == "dryrun"
    return run_request(Request(what=what, words=tuple(word.strip() for word in words), **flags))
