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
    from shakedown.plan import catalog
    from shakedown.site import model

    offered = catalog.summaries(kind, model.load(site) if site else None)
    width = max(map(len, offered))
    for name, summary in offered.items():
        click.echo(f"{name:{width}}  {summary}")
