import json
import sys

import click


@click.command("stage", hidden=True)
@click.argument("name", type=click.Choice(["prepare", "build", "plan", "tuning"]))
def stage_command(name: str) -> None:
    """A step of the playbooks: JSON in, JSON out."""
    from shakedown.deploy.stages import STAGES

    json.dump(STAGES[name](json.load(sys.stdin)), sys.stdout)
