from pathlib import Path

import click

from shakedown.cli.completion import complete_study
from shakedown.core import terminal


@click.command("plan")
@click.argument("study", shell_complete=complete_study)
@click.option(
    "--site", type=click.Path(path_type=Path), required=True, help="The site.json that the playbook wrote."
)
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="A new directory that the nodes can see."
)
@click.option("--size", help="Override the study's size: smoke, quick or study.")
@click.option("--repeats", help="Override the study's repeats: a number, or auto.")
def plan_command(study: str, site: Path, out: Path, size: str | None, repeats: str | None) -> None:
    """Turn a study into job arrays, and print its runs, skips and node-hours.

    STUDY is a file, or a name from `shakedown list studies`.

    \b
    shakedown plan networks.yml --site site.json --out campaigns/networks
    shakedown plan smt --size quick --site inventories/example/site.json --out /tmp/smt
    """
    from shakedown.plan import summary
    from shakedown.plan.design import design
    from shakedown.plan.write import write
    from shakedown.spec import catalog
    from shakedown.spec import site as site_file

    overrides = {key: value for key, value in (("size", size), ("repeats", repeats)) if value}
    header, _ = write(design(catalog.find_study(study), site_file.load(site), overrides), out)
    terminal.say(terminal.page(summary.summarise(header)))
