import sys
from pathlib import Path

import click

from shakedown.cli.arguments import campaign_argument
from shakedown.core import terminal


@click.command("search")
@campaign_argument
@click.option("--workload", metavar="NAME", help="Only this one of the study's.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "sbatch", "tuned", "ansible"]),
    default="table",
    show_default=True,
    help="sbatch is the winner's job script. tuned and ansible keep its root tuning for good.",
)
def search_command(campaign: Path, workload: str | None, form: str) -> None:
    """Give the winner of a study that has `search: true`, with its srun options and environment.

    The exit status is 1 unless each winner is confirmed, or is the baseline.

    \b
    shakedown submit --follow campaigns/tune
    shakedown search campaigns/tune
    shakedown search campaigns/tune --format sbatch > best.sbatch
    """
    from shakedown.adaptive.search import outcome
    from shakedown.core import left_out
    from shakedown.core.campaign import Campaign

    opened = Campaign(campaign)
    found = outcome.outcomes(opened, workload)
    for caution in left_out.of_amendments(opened):
        terminal.warn(caution)
    if form == "sbatch":
        terminal.write_data(outcome.as_script(found) + "\n")
    elif form in ("tuned", "ansible"):
        terminal.write_data(outcome.as_root_tuning(opened, found, form) + "\n")
    else:
        terminal.say(outcome.FORMATS[form](found))
    if any(each.status not in ("confirmed", "baseline") for each in found):
        sys.exit(1)
