from pathlib import Path

import click

from shakedown.cli.arguments import campaign_argument, expect_option
from shakedown.core import terminal
from shakedown.core.errors import InputError


@click.command("show")
@campaign_argument
@click.argument("run", required=False)
@click.option("--runs", "each_run", is_flag=True, help="List the runs, in place of their medians.")
@click.option("--workload", metavar="NAME", help="Only this one.")
@click.option(
    "--output", "only_output", is_flag=True, help="With RUN: all that it printed, and nothing else."
)
@expect_option
def show_command(
    campaign: Path,
    run: str | None,
    each_run: bool,
    workload: str | None,
    only_output: bool,
    expect: Path | None,
) -> None:
    """Show a campaign's values by configuration; or a run's command, proofs, counters and output.

    RUN is an id such as r000007, or its number.

    \b
    shakedown show latest
    shakedown show networks --runs --workload cg
    shakedown show networks 7 --output > run7.out
    """
    from shakedown import expected
    from shakedown.browse import run_page, values
    from shakedown.core import left_out
    from shakedown.core.campaign import Campaign

    if (each_run or workload or expect) if run else only_output:
        raise InputError("--output goes with a RUN, and the other options go without one")
    opened = Campaign(campaign)
    if run and only_output:
        terminal.write_data(opened.printed(opened.run(run)))
    elif run:
        terminal.say(terminal.page(run_page.page(opened, opened.run(run))))
    else:
        runs, expectations = values.chosen(opened, workload), expected.load(expect, opened)
        body = (
            values.listed(opened, runs) if each_run else values.by_configuration(opened, runs, expectations)
        )
        terminal.say(terminal.page([*values.heading(opened), *body]))
        for caution in (*left_out.cautions(opened), *(() if each_run else expectations.cautions())):
            terminal.warn(caution)
