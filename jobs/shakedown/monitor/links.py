"""Addresses of the dashboards, opened at a campaign's or a run's time."""

from urllib.parse import quote, urlencode

from shakedown.core.campaign import Campaign
from shakedown.core.schema import Run
from shakedown.node.exporter.window import window

DASHBOARDS = ("campaign", "run", "compare", "fabric", "nodes", "history")


def _span(runs: list[Run]) -> tuple[float, float] | None:
    times = [(run["started"], run["started"] + run.get("seconds", 0)) for run in runs if "started" in run]
    return (min(start for start, _ in times), max(end for _, end in times)) if times else None


def dashboard_url(grafana: str, name: str, span: tuple[float, float] | None = None, **variables: str) -> str:
    query = {f"var-{variable}": value for variable, value in variables.items()} | (
        window(*span) if span else {}
    )
    return f"{grafana.rstrip('/')}/d/shakedown-{name}?{urlencode(query, quote_via=quote)}".rstrip("?")


def run_url(grafana: str, campaign_id: str, run: Run) -> str:
    return dashboard_url(grafana, "run", _span([run]), campaign=campaign_id, run=run["run"])


def campaign_urls(grafana: str, campaign: Campaign) -> dict[str, str]:
    """Each dashboard's address. It shows the present until every planned run is recorded, then their span."""
    recorded = {run["run"] for run in campaign.runs}
    span = _span(campaign.runs) if all(run["run"] in recorded for run in campaign.planned()) else None
    return {
        name: dashboard_url(
            grafana, name, None if name == "history" else span, campaign=campaign.header["id"]
        )
        for name in DASHBOARDS
    }
