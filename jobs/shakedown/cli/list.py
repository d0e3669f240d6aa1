from pathlib import Path

import click

from shakedown.cli.arguments import site_option
from shakedown.core import terminal
from shakedown.core.errors import InputError

_LEVELS = ("tunings", "interconnects", "layouts", "filesystems")


@click.command("list")
@click.argument("kind", type=click.Choice(["campaigns", "workloads", "studies", *_LEVELS]))
@click.argument("directory", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@site_option
def list_command(kind: str, directory: Path | None, site: Path | None) -> None:
    """List your campaigns, or the workloads, studies or levels on offer.

    DIR holds the campaigns; by default it is the site's. The levels include the site's own.

    \b
    shakedown list campaigns
    shakedown list workloads
    shakedown list interconnects --site site.json
    """
    from shakedown import nearby

    if kind == "campaigns":
        from shakedown.browse import listing

        home = directory or (site.parent / nearby.CAMPAIGNS if site else nearby.campaigns_directory())
        terminal.say(terminal.page(listing.lines(home)))
        return
    if directory:
        raise InputError(f"{directory}: only `list campaigns` takes a directory; leave it out")
    from shakedown.spec import catalog
    from shakedown.spec import site as site_file

    site = site or (nearby.site_file() if kind in _LEVELS else None)
    offered = catalog.summaries(kind, site_file.load(site) if site else None)
    terminal.say(terminal.page(terminal.columns(offered.items())))
