import sys
from pathlib import Path

import click

from shakedown.cli.arguments import find_site, site_option
from shakedown.core import terminal
from shakedown.core.errors import InputError


def _parse_levels(ctx: click.Context, argument: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    levels: dict[str, str] = {}
    for text in texts:
        factor, _, level = text.partition("=")
        if not (factor and level) or factor in levels:
            raise InputError(
                f"{text}: write FACTOR=LEVEL, once for each factor, as in nodes=2 interconnect=tcp"
            )
        levels[factor] = level
    return levels


@click.command("try")
@click.argument("workload")
@click.argument("levels", metavar="[FACTOR=LEVEL]...", nargs=-1, callback=_parse_levels)
@site_option
@click.option(
    "--output",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Try the patterns on this, and run nothing.",
)
def try_command(workload: str, levels: dict[str, str], site: Path | None, output: Path | None) -> None:
    """Run a workload once, now, and show what its patterns make of its output.

    WORKLOAD is a file, or a name from `shakedown list workloads`. It runs in the allocation that you are in, or
    else in a short job. Exits 1 unless the run is ok.

    \b
    shakedown try solver.yml
    shakedown try cg nodes=2 interconnect=tcp size=smoke
    shakedown try solver.yml --output slurm-4711.out
    """
    if output:
        from shakedown.spec import catalog
        from shakedown.tryout import saved

        described = catalog.find_workload(workload).as_dict()
        record, text = saved.read(described, levels, output)
        lines = saved.page(described, record, text)
    else:
        from shakedown.spec import site as site_file
        from shakedown.tryout import job

        tried = job.run(site_file.load(find_site(site)), workload, levels, terminal.say)
        record, lines = tried.record, job.page(tried)
    terminal.say(terminal.page(lines))
    sys.exit(0 if record["status"] == "ok" else 1)
