import sys
from pathlib import Path

import click

from shakedown.cli.lab import become_root, nodes_option


@click.command("demo")
@nodes_option
@click.option("--out", type=click.Path(path_type=Path), default="shakedown-demo.html", show_default=True)
@click.option("--grafana/--no-grafana", default=True, help="Whether to try to download Grafana.")
def demo_command(nodes: int, out: Path, grafana: bool) -> None:
    """Do the whole job on the lab: deploy, run, watch and answer (needs root or sudo).

    \b
    shakedown demo
    """
    become_root()
    from shakedown.lab import demo

    sys.exit(0 if demo.run(nodes, out, grafana) else 1)
