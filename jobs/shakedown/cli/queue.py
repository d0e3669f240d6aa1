import sys
from pathlib import Path

import click

from shakedown.cli.arguments import campaign_argument
from shakedown.core import terminal

follow_option = click.option(
    "--follow",
    is_flag=True,
    help="Wait until it ends, and submit the further runs of `repeats: auto`, `search`, `retest` or `every_node`.",
)
interval_option = click.option(
    "--interval", type=click.FloatRange(0.5), default=10, show_default=True, help="Seconds between checks."
)


def _submit(campaign: Path, retry: bool, follow: bool, interval: float, again: str = "") -> None:
    from shakedown.core.campaign import Campaign
    from shakedown.node import queue

    is_fleet = "fleet" in Campaign(campaign).header
    if is_fleet or again:
        from shakedown.adaptive import make_up

        make_up.before_submitting(campaign, again, terminal.say)
    queue.submit(campaign, terminal.say, retry)
    while follow:
        from shakedown.adaptive.waves import add_wave
        from shakedown.monitor.watch import watch

        if is_fleet:
            went_well = watch(campaign, interval, make_up.Tender(campaign, terminal.say))
        else:
            went_well = watch(campaign, interval)
        follow, news = add_wave(campaign)
        if news:
            terminal.say(news)
        if not follow:
            sys.exit(0 if went_well else 1)
        queue.submit(campaign, terminal.say)


@click.command("submit")
@campaign_argument
@follow_option
@interval_option
def submit_command(campaign: Path, follow: bool, interval: float) -> None:
    """Submit a campaign's job arrays, in parts if Slurm limits queued jobs. Plain sbatch works too.

    \b
    shakedown submit campaigns/networks
    """
    _submit(campaign, False, follow, interval)


@click.command("resume")
@campaign_argument
@click.option("--retry", is_flag=True, help="Also run again what failed, timed out or was invalid.")
@click.option("--nodelist", metavar="LIST", default="", help="In an acceptance, test these nodes afresh.")
@follow_option
@interval_option
def resume_command(campaign: Path, retry: bool, nodelist: str, follow: bool, interval: float) -> None:
    """Submit the runs that are missing, and their baselines again so that they can be paired.

    An acceptance goes on with the untested nodes that are up.

    \b
    shakedown resume campaigns/networks --retry
    shakedown resume acceptance --follow --nodelist 'n[017,203]'
    """
    _submit(campaign, retry, follow, interval, nodelist)


@click.command("cancel")
@campaign_argument
def cancel_command(campaign: Path) -> None:
    """Cancel a campaign's jobs. Finished runs are kept.

    \b
    shakedown cancel campaigns/networks
    """
    from shakedown.node import queue

    queue.cancel(campaign, terminal.say)


@click.command("status")
@campaign_argument
@click.option("--watch", is_flag=True, help="Follow it until its jobs have ended.")
@interval_option
def status_command(campaign: Path, watch: bool, interval: float) -> None:
    """Show progress, what went wrong, and the next step. Exits 1 if anything went wrong.

    \b
    shakedown status --watch campaigns/networks
    """
    from shakedown.node import queue

    if watch:
        from shakedown.monitor import watch as following

        sys.exit(0 if following.watch(campaign, interval) else 1)
    sys.exit(queue.main(["status", "--", str(campaign)]))
