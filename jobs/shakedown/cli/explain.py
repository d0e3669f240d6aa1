from pathlib import Path

import click

from shakedown.cli.arguments import campaigns_argument
from shakedown.core import terminal
from shakedown.core.errors import InputError


@click.command("explain")
@campaigns_argument
@click.option("--by", metavar="FACTOR", help="The factor whose levels differ.  [default: each that varies]")
@click.option("--baseline", metavar="LEVEL", help="The level to compare with.  [default: the study's]")
@click.option("--workload", "workloads", metavar="NAME", multiple=True, help="Only this one.  [default: all]")
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", show_default=True)
def explain_command(
    campaigns: tuple[Path, ...], by: str | None, baseline: str | None, workloads: tuple[str, ...], form: str
) -> None:
    """Say where an application's extra time went, and what moved with it.

    It says most about a study that has `profile: true` and runs pingpong and stream beside the application.
    Two campaigns without --by are compared with each other.

    \b
    shakedown explain networks --by interconnect --workload lattice
    shakedown explain before-upgrade after-upgrade --format json
    """
    from shakedown.analysis.gaps import cautions, why_empty
    from shakedown.analysis.selected import open_without_selected
    from shakedown.explain import explain_each, formats, main_comparisons

    named = open_without_selected(campaigns)
    for caution in cautions(list(named.values())):
        terminal.warn(caution)
    comparisons = main_comparisons(named, by, baseline, workloads)
    if not comparisons:
        raise InputError(why_empty(list(named.values()), by, None))
    found = list(explain_each(named, comparisons))
    terminal.say(formats.as_json(found) if form == "json" else formats.as_table(found, comparisons))
