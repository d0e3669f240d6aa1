"""A whole dashboard: its grid, its links and its annotations."""

from collections.abc import Sequence

from monitoring.grafana.panels import SOURCE, Json
from monitoring.grafana.variables import DATASOURCE

TITLES = {
    "campaign": "Campaign",
    "run": "Run",
    "compare": "Compare",
    "fabric": "Fabric",
    "nodes": "Nodes and noise",
    "history": "History",
}
CAMPAIGN_TIME = "from=$opens&to=$closes"
THIS_CAMPAIGN = "${campaign:queryparam}&" + CAMPAIGN_TIME


def cell(name: str) -> str:
    """In a table's link, the row's value in that column."""
    return f"${{__data.fields.{name}:percentencode}}"


def address(name: str, *parameters: str) -> str:
    """A link names what it carries, since a variable may mean something else where it leads."""
    return "&".join([f"/d/shakedown-{name}?${{datasource:queryparam}}", *parameters])


def button(name: str, *parameters: str) -> Json:
    plain = {"type": "link", "icon": "dashboard", "tooltip": "", "tags": []}
    flags = dict.fromkeys(("asDropdown", "targetBlank", "includeVars", "keepTime"), False)
    return {"title": TITLES[name], "url": address(name, *parameters), **plain, **flags}


def moments(name: str, expr: str, title: str, text: str, colour: str, is_on: bool = True) -> Json:
    """An annotation at the time that each series gives. They are fixed with @, so one step finds them all.

    One that lasts while a series is there would fall apart wherever its step is not Grafana's.
    """
    query = {"datasource": SOURCE, "expr": f"1000 * ({expr})", "useValueForTime": True, "step": "3650d"}
    words = {"titleFormat": title, "textFormat": text}
    return {"name": name, "enable": is_on, "iconColor": colour, **query, **words}


def board(
    name: str,
    question: str,
    *,
    since: str,
    refresh: str,
    variables: Sequence[Json],
    buttons: Sequence[Json],
    panels: Sequence[Json],
    annotations: Sequence[Json] = (),
) -> Json:
    placed, x, y, tallest = [], 0, 0, 0
    for number, panel in enumerate(panels, 1):
        size = panel["gridPos"]
        if x + size["w"] > 24:
            x, y, tallest = 0, y + tallest, 0
        placed.append(panel | {"id": number, "gridPos": {**size, "x": x, "y": y}})
        x, tallest = x + size["w"], max(tallest, size["h"])
    return {
        "uid": f"shakedown-{name}",
        "title": f"Shakedown: {TITLES[name]}",
        "description": question,
        "tags": ["shakedown"],
        "schemaVersion": 39,
        "graphTooltip": 1,  # One crosshair in all graphs.
        "time": {"from": f"now-{since}", "to": "now"},
        "refresh": refresh,
        "templating": {"list": [DATASOURCE, *variables]},
        "annotations": {"list": list(annotations)},
        "links": list(buttons),
        "panels": placed,
    }
