from pathlib import Path

import click

from shakedown.core import terminal


@click.command("list")
@click.argument("kind", type=click.Choice(["workloads", "studies", "tunings", "interconnects", "layouts"]))
@click.option("--site", type=click.Path(path_type=Path), help="A site.json, to see its own levels too.")
def list_command(kind: str, site: Path | None) -> None:
    """List the workloads, studies or levels that are available.

    \b
    shakedown list workloads
    shakedown list interconnects --site site.json
    """
    from shakedown.spec import catalog
    from shakedown.spec import site as site_file

    offered = catalog.summaries(kind, site_file.load(site) if site else None)
    terminal.say(terminal.page(terminal.columns(offered.items())))
