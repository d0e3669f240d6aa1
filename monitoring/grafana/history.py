"""The dashboard History. The exporter serves every campaign's medians all the time, with its date as a label."""

from monitoring.grafana import layout, panels, variables
from monitoring.grafana.compare import METRIC, WORKLOAD
from monitoring.grafana.panels import OWN_TIME, WRAPPED, Column, Frame, Json, number

from shakedown.core.results import PREFERRED_METRICS

_LEAD_SECONDS = 3600


def _served(name: str, matchers: str = "") -> str:
    return f"shakedown_history_{name}{{{matchers}}} @ $seen"


def board() -> Json:
    results = _served("result", METRIC + ', config=~"$config"')
    steps = (
        _served("step", WORKLOAD + ', metric="$metric"') + " or " + _served("step", WORKLOAD + ', metric=""')
    )
    in_unit = _served("result", METRIC + ', config=~"$config", unit="$unit"')
    notes = panels.labelled(f"{_served('note')} * $seen", kind="note")
    first = _served("start_timestamp_seconds", WORKLOAD)
    shown = [
        panels.points(
            Frame(
                "$workload: $metric ($unit)",
                "Each campaign's median, when it began.",
                24,
                11,
                "No campaign yet",
            ),
            f"max by (campaign, start, config) ({in_unit})",
            "config",
            joined=True,
        )
        | OWN_TIME,
        panels.table(
            Frame(
                "Changes",
                "As `shakedown history` finds them, the latest first.",
                24,
                6,
                "None has been found",
            ),
            [f"1000 * ({steps} or {notes})"],
            [
                Column("Value", "When", 170, {"unit": "dateTimeAsIso"}),
                Column("kind", "Kind", 90),
                Column("text", "What", 0, WRAPPED),
                Column("changed", "What else changed then", 520),
            ],
            ["-Value"],
        ),
        panels.table(
            Frame("By campaign", "The latest first.", 24, 10, "No campaign yet"),
            [results],
            [
                Column("start", "Began", 170, {"unit": "dateTimeAsIso"}),
                Column("campaign", "Campaign"),
                Column("config", "Configuration"),
                Column("Value", "Median", 110, number()),
                Column("unit", "Unit", 110),
                Column("better", "Better if", 90),
            ],
            ["-start", "config"],
        ),
    ]
    shown[2]["transformations"].insert(0, panels.as_times("start"))
    # The workload with the most points comes first, and its main metric.
    preferred = _served("result", f'{WORKLOAD}, metric=~"{"|".join(PREFERRED_METRICS)}"')
    by_number = f"-count by (metric) ({_served('result', WORKLOAD)})"
    return layout.board(
        "history",
        "Has a benchmark changed over the years?",
        since="10y",
        refresh="1m",
        variables=[
            variables.seen("seen", "shakedown_history_seen_timestamp_seconds"),
            variables.choice("workload", f"-count by (workload) ({_served('result')})"),
            variables.choice("metric", f"-1e9 * count by (metric) ({preferred}) or {by_number}"),
            variables.choices("config", _served("result", METRIC)) | {"label": "Configuration"},
            variables.choice("unit", f"-count by (unit) ({_served('result', METRIC)})"),
            *variables.own_time(first, "vector(time())", _LEAD_SECONDS),
        ],
        buttons=[layout.button("campaign")],
        annotations=[layout.moments("Changes", steps, "{{text}}", "Changed then: {{changed}}", "orange")],
        panels=shown,
    )
