"""What monitoring adds to a report: links to the dashboards, and the time series saved with a run."""

from collections.abc import Iterator, Sequence

from shakedown.charts import lines
from shakedown.charts.colours import Palette
from shakedown.core import formatting
from shakedown.core.campaign import Campaign
from shakedown.core.schema import Run
from shakedown.monitor import links
from shakedown.monitor.series import Series
from shakedown.report.dataset import grouped
from shakedown.report.elements import CsvRow, Plot

_SCALED = {"ratio": (100, "%"), "Hz": (1e-9, "GHz"), "B": (2**-30, "GiB"), "B/s": (1e-6, "MB/s")}


def _grafana(campaign: Campaign) -> str:
    """Only a web address, since a link to `javascript:` would run."""
    url = str(campaign.header.get("system", {}).get("grafana_url") or "")
    return url if url.startswith(("http://", "https://")) else ""


def campaign_links(campaign: Campaign) -> list[tuple[str, str]]:
    grafana = _grafana(campaign)
    return list(links.campaign_urls(grafana, campaign).items()) if grafana else []


def run_links(campaign: Campaign, run: Run) -> list[tuple[str, str]]:
    grafana = _grafana(campaign) if "started" in run else ""
    return [("This run in Grafana", links.run_url(grafana, campaign.header["id"], run))] if grafana else []


def draw(saved: Sequence[Series], run: Run) -> Iterator[Plot]:
    palette = Palette()
    for (title, unit), group in grouped(saved, lambda each: (each["title"], each["unit"])).items():
        factor, shown_unit = _SCALED.get(unit, (1, unit))
        drawn = []
        data: list[CsvRow] = []
        for each in group:
            label = " ".join(each["labels"].values())
            if points := [lines.Point(moment, value * factor) for moment, value in each["points"]]:
                drawn.append(lines.Line(label, palette.style(" ".join(each["labels"]), label), points))
            data += [
                {**each["labels"], "seconds": t, "value": value, "unit": unit} for t, value in each["points"]
            ]
        if drawn:
            axes = "time into the run (s)", formatting.axis(title, shown_unit)
            yield Plot(lines.draw(title, f"{run['workload']}, run {run['run']}", drawn, *axes, "time"), data)
