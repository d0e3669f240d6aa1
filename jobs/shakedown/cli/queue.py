import sys
from pathlib import Path

import click

campaign_argument = click.argument("campaign", type=click.Path(path_type=Path))
follow_option = click.option(
    "--follow",
    is_flag=True,
    help="Stay until it ends, adding the waves of `repeats: auto`, `search` or `retest`.",
)
interval_option = click.option(
    "--interval", type=click.FloatRange(0.5), default=10, show_default=True, help="Seconds between looks."
)


def _submit(campaign: Path, retry: bool, follow: bool, interval: float) -> None:
    from shakedown.node import queue

    queue.submit(campaign, click.echo, retry)
    while follow:
        from shakedown.adaptive.waves import add_wave
        from shakedown.monitor.watch import watch

        went_well = watch(campaign, interval)
        follow, news = add_wave(campaign)
        if news:
            click.echo(news)
        if not follow:
            sys.exit(0 if went_well else 1)
        queue.submit(campaign, click.echo)


@click.command("submit")
@campaign_argument
@follow_option
@interval_option
def submit_command(campaign: Path, follow: bool, interval: float) -> None:
    """Queue a campaign's arrays, feeding them in under a submit limit. Plain sbatch works too.

    \b
    shakedown submit campaigns/networks
    """
    _submit(campaign, False, follow, interval)


@click.command("resume")
@campaign_argument
@click.option("--retry", is_flag=True, help="Also run again what failed, timed out or was invalid.")
@follow_option
@interval_option
def resume_command(campaign: Path, retry: bool, follow: bool, interval: float) -> None:
    """Queue what is missing, each run with a fresh baseline to pair it with.

    \b
    shakedown resume campaigns/networks --retry
    """
    _submit(campaign, retry, follow, interval)


@click.command("cancel")
@campaign_argument
def cancel_command(campaign: Path) -> None:
    """Cancel a campaign's jobs. Finished runs are kept.

    \b
    shakedown cancel campaigns/networks
    """
    from shakedown.node import queue

    queue.cancel(campaign, click.echo)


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
