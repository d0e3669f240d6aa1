"""Copying each run's time series into its campaign, where they outlive Prometheus' retention.

series/ATTEMPT.json.gz is {"format": 1, "runs": {run id: [Series...]}}, for the records file of that name.
"""

import gzip
import json
import math
import zlib
from pathlib import Path
from typing import NamedTuple, TypedDict

from shakedown.core import records
from shakedown.core.campaign import Attempt, Campaign
from shakedown.core.errors import InputError
from shakedown.core.schema import FORMAT, Run
from shakedown.monitor.prometheus import Prometheus, any_of

DIRECTORY = "series"
MOST_POINTS = 240
MOST_NODES = 8  # A larger run keeps the mean and the highest over its nodes.

# Recording rules, with the title and unit of each.
KEPT = {
    "shakedown_node:cpu_busy:ratio": ("CPU in use", "ratio"),
    "shakedown_node:cpu_frequency_hertz:avg": ("CPU frequency", "Hz"),
    "shakedown_node:context_switches:irate": ("Context switches", "1/s"),
    "shakedown_node:pressure:ratio": ("Pressure stalls", "ratio"),
    "shakedown_node:memory_used_bytes:sum": ("Memory in use", "B"),
    "shakedown_node:power_watts:irate": ("Package power", "W"),
    "shakedown_node:temperature_celsius:max": ("CPU temperature", "°C"),
    "shakedown_node:tcp_retransmits:irate": ("TCP retransmits", "1/s"),
    "shakedown_port:transmit_bytes:irate": ("Sent", "B/s"),
    "shakedown_port:transmit_waits:irate": ("Ticks waiting to send", "1/s"),
}


class Series(TypedDict):
    title: str
    unit: str
    labels: dict[str, str]  # node, or over_nodes (mean, highest); and device or resource.
    points: list[list[float]]  # Seconds into the run, and the value.


class Copied(NamedTuple):
    new: int
    already: int
    without: int  # Runs of which Prometheus has nothing.


def _fetch(prometheus: Prometheus, run: Run) -> list[Series]:
    if not (run.get("hosts") and "started" in run and run.get("seconds", 0) >= 1):
        return []
    start, step = run["started"], max(1, math.ceil(run["seconds"] / MOST_POINTS))
    selector = f"{{__name__=~{any_of(KEPT)}, node=~{any_of(run['hosts'])}}}"
    queries = {"": selector}
    if len(run["hosts"]) > MOST_NODES:
        kept = f"by (__name__, device, resource) ({selector})"
        queries = {"mean": f"avg {kept}", "highest": f"max {kept}"}
    found: list[Series] = []
    for over_nodes, expr in queries.items():
        for series in prometheus.query_range(expr, start + step, start + run["seconds"], step):
            title, unit = KEPT[series["metric"].pop("__name__")]
            labels = {**series["metric"], **({"over_nodes": over_nodes} if over_nodes else {})}
            values = [(time, float(value)) for time, value in series["values"]]
            points = [[round(t - start, 1), float(f"{v:.6g}")] for t, v in values if math.isfinite(v)]
            found.append({"title": title, "unit": unit, "labels": labels, "points": points})
    return found


def _path(campaign: Campaign, attempt: Attempt) -> Path:
    return campaign.directory / DIRECTORY / f"{attempt.path.stem}.json.gz"


def _stored(path: Path) -> dict[str, list[Series]]:
    try:
        content = json.loads(gzip.decompress(path.read_bytes()))
        records.require_format(content["format"], path)
        return dict(content["runs"])
    except FileNotFoundError:
        return {}
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, KeyError, TypeError):
        raise InputError(f"{path}: is damaged; delete it and run `shakedown monitor save` again") from None


def save(campaign: Campaign, prometheus: Prometheus) -> Copied:
    """Add the runs that have no series yet. What is stored is never replaced."""
    new = already = without = 0
    for attempt in campaign.attempts:
        path = _path(campaign, attempt)
        stored = _stored(path)
        wanted = [run for run in attempt.runs if run["run"] not in stored]
        fetched = {run["run"]: series for run in wanted if (series := _fetch(prometheus, run))}
        new, already, without = (
            new + len(fetched),
            already + len(stored),
            without + len(wanted) - len(fetched),
        )
        if fetched:
            path.parent.mkdir(exist_ok=True)
            content = json.dumps({"format": FORMAT, "runs": {**stored, **fetched}}, separators=(",", ":"))
            records.replace(path, gzip.compress(content.encode(), mtime=0))
    return Copied(new, already, without)


def load(campaign: Campaign) -> dict[str, list[Series]]:
    """The saved series of the runs that count, by run id. Series of a superseded attempt are never used."""
    found = {}
    for attempt in campaign.attempts:
        stored = _stored(_path(campaign, attempt))
        found.update({run["run"]: stored.get(run["run"], []) for run in attempt.runs})
    return {run: series for run, series in found.items() if series}
