"""The flags that say what a run is judged against, for every command that gives a verdict."""

import click

from tbtui.cli.result_commands import PATH

baseline_run_option = click.option("--baseline", type=PATH, metavar="RUN", help="Compare with this earlier run.")
ring_option = click.option(
    "--ring", type=PATH, metavar="RUN", help="Show a collective's busbw beside this ring run's slowest link."
)
switches_option = click.option(
    "--switches", type=PATH, metavar="FILE", help="Each host's leaf switch, as a table or Slurm's topology."
)
