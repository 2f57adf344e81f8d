"""The flags that say how a screen looks."""

import os
import re

import click

from tbtui.report.glyphs import ASCII_VARIABLE

_COLUMNS, _ROWS = range(20, 501), range(6, 401)


def read_size(ctx: click.Context, param: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    match = re.fullmatch(r"\s*([0-9]{1,3})\s*[xX×]\s*([0-9]{1,3})\s*", value)
    if not (match and int(match[1]) in _COLUMNS and int(match[2]) in _ROWS):
        limits = f"{_COLUMNS[0]}x{_ROWS[0]} to {_COLUMNS[-1]}x{_ROWS[-1]}"
        raise click.BadParameter(f"{value!r} is no size from {limits}. Write it like 200x50.")
    return int(match[1]), int(match[2])


def _export(ctx: click.Context, param: click.Parameter, value: str | bool | None) -> None:
    """Its variable holds for every screen, and for a run that follows."""
    if value:
        os.environ[str(param.envvar or ASCII_VARIABLE)] = str(value)


theme_option = click.option(
    "--theme",
    type=click.Choice(["dark", "light"], case_sensitive=False),
    envvar="TBTUI_THEME",
    show_envvar=True,
    expose_value=False,
    callback=_export,
    help="The screen's colours. Default: dark.",
)
ascii_option = click.option(
    "--ascii", is_flag=True, expose_value=False, callback=_export, help="Draw with ASCII only, whatever the locale."
)
