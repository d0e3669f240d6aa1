from pathlib import Path

import click

from shakedown.cli.arguments import find_site, site_option
from shakedown.cli.completion import complete_study
from shakedown.core import terminal
from shakedown.core.errors import InputError


@click.command("plan")
@click.argument("study", shell_complete=complete_study)
@site_option
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A new directory that the nodes can see.  [default: one in the site's campaigns/]",
)
@click.option("--size", help="Override the study's size: smoke, quick or study.")
@click.option("--repeats", help="Override the study's repeats: a number, or auto.")
@click.option("--nodelist", metavar="LIST", help="Run on these nodes only, such as n[001-032].")
@click.option("--contract", metavar="FILE", help="What `outliers` and the report hold the nodes to.")
@click.option("--soak", metavar="4h", help="Add a soak of this length.")
def plan_command(study: str, site: Path | None, out: Path | None, **given: str | None) -> None:
    """Turn a study into job arrays, and print its cost, its skips and any doubts.

    STUDY is a file, or a name from `shakedown list studies`.

    \b
    shakedown plan networks.yml
    shakedown plan acceptance --nodelist 'n[513-576]' --contract contract.yml --soak 4h
    shakedown plan smt --size quick --site inventories/example/site.json --out /tmp/smt
    """
    from shakedown.plan import summary
    from shakedown.plan.design import design
    from shakedown.plan.write import write
    from shakedown.spec import catalog
    from shakedown.spec import site as site_file

    overrides = {key: value for key, value in given.items() if value}
    described = site_file.load(find_site(site))
    planned, home = (
        design(catalog.find_study(study), described, overrides),
        f"{described.directory}/campaigns",
    )
    if not out and not Path(described.directory).is_dir():
        raise InputError(f"{described.directory}: the site's directory is not here; give --out")
    header, _ = write(planned, out) if out else write(planned, Path(home), home)
    terminal.say(terminal.page(summary.summarise(header, planned)))
