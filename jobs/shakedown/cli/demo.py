import sys
from pathlib import Path

import click

from shakedown.cli.lab import become_root, give_to_caller, nodes_option, refuse_with_vm, vm_option


@click.command("demo")
@vm_option
@nodes_option
@click.option("--out", type=click.Path(path_type=Path), default="shakedown-demo.html", show_default=True)
@click.option("--grafana/--no-grafana", default=True, help="Whether to try to download Grafana.")
def demo_command(vm: bool, nodes: int, out: Path, grafana: bool) -> None:
    """Do the whole job on the lab: deploy, run, watch and answer (needs root or sudo).

    \b
    shakedown demo
    shakedown demo --vm
    """
    if vm:
        refuse_with_vm("nodes")
    become_root()
    from shakedown.lab import demo

    went_well = demo.run(nodes, out, grafana, vm)
    give_to_caller(out)
    sys.exit(0 if went_well else 1)
