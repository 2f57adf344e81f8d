"""What the shell offers on Tab. Each press starts Python anew, so names load only when they are asked for."""

import contextlib
import os
from collections.abc import Iterable

import click
from click.shell_completion import CompletionItem

from tbtui.errors import UsageError

LISTINGS = ("help", "envvars", "presets")
TAKE_A_TEST = ("cmdline", "dryrun")
FIRST_WORD = "tbtui.what"


def presets(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    from tbtui.yamlfile import bundled

    return _names_or_files([*bundled("presets"), *TAKE_A_TEST, *LISTINGS], typed)


def rules(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    from tbtui.yamlfile import bundled

    return _names_or_files(bundled("rules"), typed)


def variables(ctx: click.Context, param: click.Parameter, typed: str) -> list[CompletionItem]:
    """Those that the preset on the line takes, or else all."""
    from tbtui.plan import sources
    from tbtui.plan.options import OPTIONS
    from tbtui.yamlfile import bundled

    names = list(OPTIONS)
    # A flag that awaits its value stops the parser before it has read the arguments.
    what = ctx.params.get("what") or ctx.meta.get(FIRST_WORD)
    # A pipe would hang the shell.
    if what and (what in bundled("presets") or os.path.isfile(what)):  # noqa: PTH113
        with contextlib.suppress(UsageError):
            names = sources.find(what).preset.option_names
    found = [CompletionItem(f"{name}=", help=OPTIONS[name].help) for name in names if name.startswith(typed.upper())]
    # After a single match bash and zsh would type a space.
    return [*found, CompletionItem(f"{found[0].value}VALUE")] if len(found) == 1 else found


def _names_or_files(names: Iterable[str], typed: str) -> list[CompletionItem]:
    """Not both: click's script for bash drops the names when it is given files."""
    found = [CompletionItem(name) for name in names if name.startswith(typed)]
    return found or [CompletionItem(typed, type="file")]
