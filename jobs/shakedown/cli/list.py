from pathlib import Path

import click


@click.command("list")
@click.argument("kind", type=click.Choice(["workloads", "studies", "tunings", "interconnects", "layouts"]))
@click.option("--site", type=click.Path(path_type=Path), help="A site.json, to see its own levels too.")
def list_command(kind: str, site: Path | None) -> None:
    """Show what is on offer.

    \b
    shakedown list workloads
    shakedown list interconnects --site site.json
    """
    from shakedown.spec import catalog
    from shakedown.spec import site as site_file

    offered = catalog.summaries(kind, site_file.load(site) if site else None)
    width = max(map(len, offered))
    for name, summary in offered.items():
        click.echo(f"{name:{width}}  {summary}")
