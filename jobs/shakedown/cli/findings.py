from pathlib import Path

import click

from shakedown.cli.arguments import campaigns_argument
from shakedown.cli.compare import keep_until_exit, parse_fraction, start_quickly
from shakedown.core import terminal
from shakedown.core.errors import InputError


@click.command("findings")
@campaigns_argument
@click.option(
    "--by", metavar="FACTOR", help="Only this factor.  [default: each whose levels are alternatives]"
)
@click.option("--baseline", metavar="LEVEL", help="The level to compare with.  [default: the study's]")
@click.option("--margin", metavar="2%", callback=parse_fraction, help="How close counts as the same.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "sbatch", "tuned", "ansible"]),
    default="text",
    show_default=True,
    help="sbatch is the job script of the configuration to use. tuned and ansible keep its root tuning for good.",
)
@click.option(
    "--workload", metavar="NAME", help="The one that the job script runs.  [default: an application]"
)
def findings_command(
    campaigns: tuple[Path, ...],
    by: str | None,
    baseline: str | None,
    margin: float | None,
    form: str,
    workload: str | None,
) -> None:
    """Say in a few sentences what the runs show, and which configuration to use.

    Two campaigns without --by are compared with each other, the first being the baseline. Of an acceptance,
    this says what `outliers` does.

    \b
    shakedown findings networks
    shakedown findings networks --format sbatch > best.sbatch
    shakedown findings tunings --format tuned > tuned.conf
    shakedown findings before-upgrade after-upgrade --format json
    """
    if workload and form != "sbatch":
        raise InputError("--workload chooses what the job script runs; add --format sbatch")
    if len(campaigns) == 1 and not by and form in ("text", "json"):
        from shakedown.core import results
        from shakedown.core.campaign import Campaign

        if results.is_acceptance((only := Campaign(campaigns[0])).header):
            from shakedown.cli.outliers import tell
            from shakedown.outliers.detection import find

            tell(only, find(only, margin=margin), "json" if form == "json" else "table")
    start_quickly()
    from shakedown import findings
    from shakedown.analysis.gaps import cautions, why_empty
    from shakedown.findings import formats, subject, winner

    asked = subject.study(campaigns, by, baseline, margin)
    opened = list(asked.analysis.campaigns.values())
    keep_until_exit(asked)
    for caution in cautions(opened):
        terminal.warn(caution)
    found = findings.of(asked) if asked.analysis.comparisons or asked.mix else None
    if form not in ("text", "json"):
        chosen, advice = (found.configuration, found.advice) if found else (None, "")
        terminal.write_data(winner.as_file(form, opened, chosen, advice, workload) + "\n")
    elif not found:
        raise InputError(why_empty(opened, by, None))
    elif form == "json":
        terminal.say(formats.as_json(found))
    else:
        given = {"--by": by, "--baseline": baseline, "--margin": margin}
        options = [f"{name}={value}" for name, value in given.items() if value is not None]
        command = formats.script_command(opened, found, options)
        terminal.say(formats.as_text(found, command, formats.tuning_advice(opened, found)))
