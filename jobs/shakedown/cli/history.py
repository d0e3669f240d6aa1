from pathlib import Path

import click

from shakedown.cli.arguments import find_campaign
from shakedown.cli.outliers import margin_option
from shakedown.core import terminal


@click.command("history")
@click.argument("campaigns", metavar="[CAMPAIGN]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--workload", "workloads", metavar="NAME", multiple=True, help="Only this workload.")
@click.option(
    "--metric", "metrics", metavar="NAME", multiple=True, help="Only this metric, in every campaign."
)
@margin_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "csv", "svg"]),
    default="table",
    show_default=True,
    help="json lists the changes, csv every value, and svg is a chart.",
)
def history_command(
    campaigns: tuple[Path, ...],
    workloads: tuple[str, ...],
    metrics: tuple[str, ...],
    margin: float,
    form: str,
) -> None:
    """Show each figure over time, when it stepped or drifted or runs began to fail, and what else changed then.

    A directory stands for the campaigns in it. With none named, they are this inventory's.

    \b
    shakedown history campaigns/patrol
    shakedown history --workload stream --metric triad --format svg > triad.svg
    """
    from shakedown.history import changes, chart, formats, selection

    found = changes.trace([find_campaign(name) for name in campaigns] or selection.campaigns_nearby(), margin)
    for caution in found.cautions:
        terminal.warn(caution)
    found = selection.narrowed(found, workloads, metrics)
    if form == "csv":
        terminal.write_data(formats.as_csv(found))
    elif form == "svg":
        terminal.write_data(chart.as_svg(found, in_full=bool(metrics)) + "\n")
    elif form == "json":
        terminal.say(formats.as_json(found))
    else:
        terminal.say(formats.as_table(found, in_full=bool(metrics)))
