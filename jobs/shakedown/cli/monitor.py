from pathlib import Path

import click

from shakedown.cli.arguments import campaign_argument
from shakedown.core import terminal
from shakedown.core.errors import InputError, suggest


@click.group("monitor")
def monitor_command() -> None:
    """A campaign's dashboards, and its runs' time series.

    \b
    shakedown monitor links campaigns/networks
    shakedown monitor save campaigns/networks
    """


@monitor_command.command()
@campaign_argument
@click.option("--run", "run_id", metavar="ID", help="Link to this run's dashboard alone.")
@click.option("--grafana", metavar="URL", help="By default, the one that the playbook set up.")
def links(campaign: Path, run_id: str | None, grafana: str | None) -> None:
    """Print the addresses of CAMPAIGN's dashboards.

    \b
    shakedown monitor links campaigns/networks --grafana https://grafana.example.org
    """
    from shakedown.core.campaign import Campaign
    from shakedown.monitor.links import campaign_urls, run_url
    from shakedown.monitor.prometheus import endpoints_beside

    opened, endpoints = Campaign(campaign), endpoints_beside(campaign)
    grafana = grafana or endpoints.get("grafana") or opened.header.get("system", {}).get("grafana_url")
    if not grafana:
        raise InputError(f"{campaign}: has no Grafana; run the monitoring playbook, or pass --grafana URL")
    if run_id is None:
        terminal.say(terminal.page(terminal.columns(campaign_urls(grafana, opened).items())))
        return
    runs = {run["run"]: run for run in opened.runs}
    if run_id not in runs:
        raise InputError(f"{campaign}: has no record of a run '{run_id}'; {suggest(run_id, runs)}")
    terminal.say(run_url(grafana, opened.header["id"], runs[run_id]))


@monitor_command.command()
@campaign_argument
@click.option("--prometheus", "url", metavar="URL", help="By default, the one that the playbook set up.")
@click.option("--user", default="shakedown", show_default=True, help="With --prometheus.")
@click.option("--password-file", type=click.Path(exists=True, dir_okay=False), help="With --prometheus.")
@click.option("--ca-file", type=click.Path(exists=True, dir_okay=False), help="With --prometheus.")
def save(campaign: Path, url: str | None, user: str, password_file: str | None, ca_file: str | None) -> None:
    """Copy each run's node counters from Prometheus into CAMPAIGN.

    \b
    shakedown monitor save campaigns/networks
    """
    from shakedown.core.campaign import Campaign
    from shakedown.monitor import series
    from shakedown.monitor.prometheus import Prometheus, endpoints_beside

    opened = Campaign(campaign)
    if url:
        prometheus = Prometheus(
            url, user, Path(password_file).read_text().strip() if password_file else "", ca_file
        )
    elif (endpoints := endpoints_beside(campaign)).get("prometheus"):
        prometheus = Prometheus.from_endpoints(endpoints)
    else:
        raise InputError(
            f"{campaign}: has no Prometheus; run the monitoring playbook, or pass --prometheus URL"
        )
    copied = series.save(opened, prometheus)
    terminal.say(f"Runs whose series were saved: {copied.new} now, {copied.already} before.")
    if copied.without:
        terminal.say(f"Runs without any: {copied.without} (too short, not monitored, or past retention).")
