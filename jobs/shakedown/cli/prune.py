from pathlib import Path

import click

from shakedown.cli.arguments import find_site, site_option

_DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("prune")
@click.argument("directories", metavar="[DIR]...", nargs=-1, type=_DIRECTORY)
@site_option
@click.option(
    "--finished",
    is_flag=True,
    help="Also the images that only finished campaigns use. Their results stay, but they can't be retried.",
)
@click.option(
    "--cache",
    type=click.Path(path_type=Path),
    help="Also this build cache's images with programs of your own, apart from those that are kept.",
)
@click.option("--delete", is_flag=True, help="Remove them. Without this, they are only listed.")
def prune_command(
    directories: tuple[Path, ...], site: Path | None, finished: bool, cache: Path | None, delete: bool
) -> None:
    """List the images that neither the site nor a campaign uses, and remove them with --delete.

    It reads the campaigns in shakedown_dir and in this directory. Name each DIR where you have planned others.

    \b
    shakedown prune
    shakedown prune /scratch/me/trials --delete
    shakedown prune --finished --cache ~/.cache/shakedown --delete
    """
    from shakedown.adaptive.finished import is_finished
    from shakedown.image.prune import prune

    prune(
        find_site(site),
        directories,
        is_finished,
        keep_finished=not finished,
        build_cache=cache,
        delete=delete,
    )
