"""The dashboards' variables.

The exporter serves a campaign for a week and a run's details for hours, and replaces series as things change. So a
panel reads the last scrape that had its subject (`@ $seen`), which is whole and has nothing out of date, whatever
time is chosen.
"""

from monitoring.grafana.panels import SOURCE, Json

from shakedown.node.exporter.window import LEAD_SECONDS, TAIL_SECONDS

CAMPAIGN = 'campaign="$campaign"'
BY_NAME = {"sort": 7}  # In natural order.
_ON_EACH_REFRESH = 2
_CLOCK_SLACK_SECONDS = 0.25  # By which the exporter's clock may be behind Prometheus'.
_SHORTEST_SECONDS = 60

DATASOURCE = {
    "type": "datasource",
    "name": "datasource",
    "label": "Data source",
    "query": "prometheus",
    "current": {"text": "Shakedown", "value": "shakedown"},
}


def _variable(name: str, query: str, regex: str = "") -> Json:
    fields = {"query": query, "regex": regex, "refresh": _ON_EACH_REFRESH, "sort": 0}
    return {"type": "query", "name": name, "datasource": SOURCE, **fields}


def _unseen(variable: Json) -> Json:
    return variable | {"hide": 2, "skipUrlSync": True}


def _many(variable: Json) -> Json:
    return variable | {"multi": True, "includeAll": True, "current": {"text": "All", "value": "$__all"}}


def choice(name: str, expr: str) -> Json:
    """One value of the label `name`, to be matched with =. It starts at the one whose series is lowest."""
    query = f"query_result(sort(min by ({name}) ({expr})))"
    return _variable(name, query, f'/{name}="(.*)"}}/') | {"label": name.capitalize()}


def choices(name: str, expr: str) -> Json:
    """Any values of the label `name`, to be matched with =~. It starts at all."""
    return _many(choice(name, expr)) | {"allValue": ".+"} | BY_NAME


def nodes(matchers: str = "") -> Json:
    query = f"label_values(shakedown_instance:node:info{{{matchers}}}, node)"
    return _many(_variable("node", query)) | {"label": "Node", "allValue": ".+"} | BY_NAME


def hidden_label(name: str, expr: str, label: str) -> Json:
    return _unseen(_variable(name, f"query_result(group by ({label}) ({expr}))", f'/{label}="(.*)"}}/'))


def hidden_number(name: str, expr: str, otherwise: str) -> Json:
    return _unseen(_variable(name, f"query_result(max({expr}) or vector({otherwise}))", r"/} (\S+) /"))


def hidden_list(name: str, expr: str) -> Json:
    """All the values of the label `value`, shown as the label `text`, for a panel to be repeated over."""
    regex = '/text="(?<text>[^"]*)",value="(?<value>[^"]*)"/'
    return _unseen(_many(_variable(name, f"query_result(sort({expr}))", regex)))


def seen(name: str, selector: str) -> Json:
    """The time of the last scrape that had `selector`, even if that is after the time shown."""
    return hidden_number(
        name, f"last_over_time({selector}[20y] offset -10y) + {_CLOCK_SLACK_SECONDS}", "time()"
    )


def own_time(start: str, end: str, lead: int = LEAD_SECONDS) -> list[Json]:
    """How far back `panels.OWN_TIME` moves the end of the time shown, and how much it shows before that.

    A time that has been picked by its dates keeps its length, and one such as "the last hour" is the most shown.
    """
    return [
        hidden_number("ago", f"clamp_min(floor(time() - max({end}) - {TAIL_SECONDS}), 0)", "0"),
        hidden_number(
            "span",
            f"clamp_max(clamp_min(ceil(time() - $ago - min({start}) + {lead}), {_SHORTEST_SECONDS}), $__range_s)",
            "3600",
        ),
    ]


def of_campaign(name: str, matchers: str = "") -> str:
    return f"shakedown_{name}{{{CAMPAIGN}{matchers and ', '}{matchers}}} @ $seen"


def campaign() -> list[Json]:
    """Those that are running come first, and then the newest."""
    start, end = (f"shakedown_campaign_{which}_timestamp_seconds" for which in ("start", "end"))
    running = f"(-1e10 - {start}) and shakedown_campaign_live_blocks > 0"
    earlier = f"-last_over_time({end}[$__range:10m]) or on (campaign) shakedown_campaign_info"
    return [
        choice("campaign", f"{running} or on (campaign) -{end} or on (campaign) {earlier}"),
        seen("seen", f"shakedown_campaign_seen_timestamp_seconds{{{CAMPAIGN}}}"),
        hidden_label("opens", of_campaign("campaign_window"), "from"),
        hidden_label("closes", of_campaign("campaign_window"), "to"),
    ]


def campaign_time() -> list[Json]:
    return own_time(*(of_campaign(f"campaign_{which}_timestamp_seconds") for which in ("start", "end")))
