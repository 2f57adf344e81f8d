"""The flags of `tbtui result`, which are those of `sb result`."""

from collections.abc import Callable
from typing import Any

import click

from tbtui.cli.log_options import log_options
from tbtui.cli.options import PATH, baseline_option, rule_file_option
from tbtui.errors import Status

_rule_option = rule_file_option("--rule-file", "-r", required=True, help="A path, or a bundled name.")


def _shared_options(command: Callable[..., Status]) -> Callable[..., Status]:
    data = click.option(
        "--data-file",
        "-d",
        "data_files",
        type=PATH,
        multiple=True,
        required=True,
        help="A results file, a record, a log, or a folder of them. May be repeated.",
    )
    places = click.option(
        "--decimal-place-value",
        "places",
        type=click.IntRange(0, 100),
        metavar="N",
        default=2,
        help="Decimal places. Default: 2.",
    )
    folder = click.option("--output-dir", type=PATH, help="Where to write. Default: outputs/YYYY-MM-DD_HH-MM-SS.")
    return data(log_options(places(folder(command))))


def _format_option(*formats: str) -> Callable[[Callable[..., Status]], Callable[..., Status]]:
    choice = click.Choice(formats, case_sensitive=False)
    text = f"Of the file that is written. Default: {formats[0]}."
    return click.option("--output-file-format", "format_", type=choice, default=formats[0], help=text)


@click.group(short_help="Apply SuperBench's rules to results and runs.")
def result() -> None:
    """Summarise, diagnose or make a baseline, with the flags and files of `sb result`."""


@result.command(short_help="Print and write statistics over the nodes.")
@_shared_options
@_rule_option
@_format_option("md", "html", "excel")
@click.option(
    "--order",
    type=click.Choice(["main", "natural"]),
    default="main",
    help="Of the rows. main is SuperBench's; natural sorts by size, as its Hygon fork does.",
)
def summary(**flags: Any) -> Status:
    """Print statistics over the nodes, and write them to results-summary.*."""
    from tbtui.cli.result import write_summary

    return write_summary(**flags)


@result.command(short_help="Print and write the nodes that break a rule.")
@_shared_options
@_rule_option
@baseline_option
@_format_option("excel", "json", "jsonl", "md", "html")
@click.option("--output-all", is_flag=True, help="Write every node with all its metrics, not only flagged ones.")
def diagnosis(**flags: Any) -> Status:
    """Print the nodes that break a rule, and write them to diagnosis_summary.*."""
    from tbtui.cli.result import write_diagnosis

    return write_diagnosis(**flags)


@result.command("generate-baseline")
@_shared_options
@rule_file_option("--summary-rule-file", "-sr", required=True, help="Selects and pools the metrics.")
@rule_file_option("--diagnosis-rule-file", "-dr", help="Drops the samples that break its rules.")
@baseline_option
def generate_baseline(**flags: Any) -> Status:
    """Write each metric's mean to baseline.json."""
    from tbtui.cli.result import write_baseline

    return write_baseline(**flags)
