from pathlib import Path

import click

from shakedown.core import terminal


@click.command("init")
@click.argument("directory", metavar="DIR", type=click.Path(path_type=Path))
def init_command(directory: Path) -> None:
    """Write an inventory and a first study to edit. On a login node, they are filled in from Slurm.

    \b
    shakedown init /scratch/me/bench
    """
    from shakedown.deploy import starter

    for line in starter.write(directory):
        terminal.say(line)
