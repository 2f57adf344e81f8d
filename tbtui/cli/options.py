"""The flags that several commands share."""

from functools import partial
from pathlib import Path

import click

from tbtui.cli import completion

PATH = click.Path(path_type=Path, readable=False)

rule_file_option = partial(click.option, metavar="RULES", shell_complete=completion.rules)
baseline_option = click.option("--baseline-file", "-b", type=PATH, help="A JSON object of metrics and their baselines.")
backend_option = partial(
    click.option, "--backend", type=click.Choice(["auto", "hip", "cuda", "cpu"], case_sensitive=False), default="auto"
)
baseline_run_option = click.option("--baseline", type=PATH, metavar="RUN", help="Compare with this earlier run.")
ring_option = click.option(
    "--ring", type=PATH, metavar="RUN", help="Show a collective's busbw beside this ring run's slowest link."
)
switches_option = click.option(
    "--switches", type=PATH, metavar="FILE", help="Each host's leaf switch, as a table or Slurm's topology."
)
