"""The dashboard Campaign, and the tables that Compare shares with it."""

from monitoring.grafana import layout, panels, variables
from monitoring.grafana.layout import CAMPAIGN_TIME, THIS_CAMPAIGN, address, button, cell
from monitoring.grafana.panels import OWN_TIME, SWATCH, Column, Frame, Json, instant, number
from monitoring.grafana.variables import of_campaign

WORKLOADS = 'workload=~"$workload"'
FACTOR = 'factor="$factor"'
ITS_TIME = f"from={cell('from')}&to={cell('to')}"
_TO_RUN = panels.link(
    "Open the run", address("run", "${campaign:queryparam}", f"var-run={cell('run')}", ITS_TIME)
)
_RUN = (Column("run", "Run", 150, _TO_RUN), Column("from"), Column("to"))


def factor() -> Json:
    return variables.choice("factor", of_campaign("campaign_factor"))


def keyed(expr: str) -> str:
    """With each configuration's short name, place and colour."""
    return f"{expr} * on (workload, config) group_left (levels, place, colour) {of_campaign('config_key', FACTOR)}"


def medians(frame: Frame, results: str, *leading: Column) -> Json:
    by = "max by (workload, metric, levels, place, colour, unit, better)"
    values = keyed(f"({results})")
    counted = keyed(f"({results}) ^ 0 * on (workload, config) group_left () {of_campaign('config_runs')}")
    shares = f"{by} ({values}) / on (workload, metric, unit) group_left () max by (workload, metric, unit) ({values})"
    columns = [
        *leading,
        SWATCH,
        Column("levels", "Configuration"),
        Column("Value #A", "Median", 110, number()),
        Column("unit", "Unit", 110),
        Column("Value #B", "Beside the largest", 260, panels.bar(max=1)),
        Column("better", "Better if", 90),
        Column("Value #C", "Valid runs", 95, number()),
        Column("place"),
    ]
    order = [*(column.name for column in leading), "place"]
    return panels.table(frame, [f"{by} ({values})", shares, f"{by} ({counted})"], columns, order)


def _progress() -> list[Json]:
    recorded, planned = f"sum({of_campaign('campaign_runs')})", f"max({of_campaign('campaign_planned_runs')})"
    live = f"max({of_campaign('campaign_live_blocks')})"
    left = f"max({of_campaign('campaign_remaining_seconds')}) or ({recorded} >= {planned} and {live} == 0) * 0 - 1"
    not_valid = of_campaign("campaign_runs", 'status!="ok"')
    pace = "By the pace so far, if as many blocks keep running. Time in the queue is not counted."
    return [
        panels.progress(
            Frame("Progress", "Runs recorded, whatever their status, over runs planned.", 7, 3, "no plan"),
            f"floor(100 * {recorded} / {planned}) / 100",
        ),
        panels.figure(
            Frame("Time left", pace, 5, 3, "not known"),
            instant(left),
            "dtdurations",
            decimals=1,
            mappings=panels.mapped({"-1": {"text": "done"}}),
        ),
        panels.figure(Frame("Runs recorded", "Each counts once.", 3, 3), instant(recorded), "locale"),
        panels.figure(Frame("Runs planned", "So far.", 3, 3, "no plan"), instant(planned), "locale"),
        panels.figure(
            Frame("Blocks running", "A killed job counts for up to 90 s.", 3, 3), instant(live), "locale"
        ),
        panels.alarm(
            Frame("Runs not valid", "Also those excluded or not launched.", 3, 3),
            f"sum({not_valid})",
        ),
    ]


def _campaigns() -> Json:
    labels = (
        "max by (campaign, study, from, to) "
        "(shakedown_campaign_window * on (campaign) group_left (study) shakedown_campaign_info)"
    )

    def of_each(expr: str) -> str:
        return f"{labels} * on (campaign) group_left () sum by (campaign) (shakedown_campaign_{expr})"

    to_it = panels.link(
        "Open the campaign", address("campaign", f"var-campaign={cell('campaign')}", ITS_TIME)
    )
    columns = [
        Column("campaign", "Campaign", 0, to_it),
        Column("Value #A", "Began", 180, number("dateTimeAsIso")),
        Column("Value #B", "Progress", 320, panels.bar("percentunit", max=1, decimals=0)),
        Column("Value #C", "Blocks running", 130, number()),
        Column("Value #D", "Runs not valid", 130, number()),
        Column("from"),
        Column("to"),
    ]
    exprs = [
        f"1000 * {of_each('start_timestamp_seconds')}",
        f"floor(100 * {of_each('runs')} / on (campaign) group_left () shakedown_campaign_planned_runs) / 100",
        of_each("live_blocks"),
        of_each('runs{status!="ok"}'),
    ]
    frame = Frame(
        "Recent campaigns", "Those of the week before the end of the time shown.", 24, 7, "None yet"
    )
    return panels.table(frame, exprs, columns, ["-Value #A"])


def board() -> Json:
    spans, faults = (
        of_campaign("run_span", WORKLOADS),
        of_campaign("campaign_fault", 'workload=~"$workload|"'),
    )
    keys = f"{of_campaign('config_key', FACTOR)} and on (levels) {spans}"
    ranks = of_campaign("workload_metric")
    primary = f"{of_campaign('config_result', WORKLOADS)} and on (workload, metric) {ranks} < 1"
    to_compare = address(
        "compare", THIS_CAMPAIGN, f"var-workload={cell('workload')}", f"var-metric={cell('metric')}"
    )
    busy = f"{of_campaign('run_cpu_busy_ratio')} * on (run) group_left (workload, config, start) {spans} ^ 0"
    shown = [
        *_progress(),
        panels.timeline(
            Frame(
                "What ran where", "A bar for each run, in the colour of its level.", 24, 8, "No run has begun"
            ),
            f"1000 * max by (nodes, levels, start) ({spans})",
            f"group by (levels, colour) ({keys})",
        )
        | OWN_TIME,
        panels.key(
            Frame("Colours: $factor", "The same in every panel of this campaign.", 24, 2, "None yet"),
            f"sort(min by (level, colour) ({of_campaign('campaign_level', FACTOR)}))",
        ),
        panels.table(
            Frame(
                "What has gone wrong",
                "Runs that are not valid, and blocks that ended early.",
                24,
                7,
                "Nothing",
            ),
            [f"1000 * max without (job, instance) ({faults})"],
            [
                Column("Value", "When", 170, {"unit": "dateTimeAsIso"}),
                *_RUN,
                Column("block", "Block", 80),
                Column("workload", "Workload", 130),
                Column("levels", "Configuration", 360),
                Column("status", "Status", 100, panels.words({}) | {"color": panels.fixed("red")}),
                Column("reason", "Reason", 0, panels.WRAPPED),
            ],
            ["-Value"],
        ),
        medians(
            Frame(
                "Results so far",
                "Primary metrics, over valid runs. Compare gives verdicts.",
                24,
                11,
                "None yet",
            ),
            primary,
            Column("workload", "Workload", 160, panels.link("Compare its levels", to_compare)),
            Column("metric", "Metric", 180),
        ),
        panels.table(
            Frame("Runs", "The latest first.", 24, 9, "No run has begun"),
            [f"max by (run, workload, levels, nodes, status, from, to) ({spans})"],
            [
                *_RUN,
                Column("workload", "Workload", 120),
                Column("levels", "Configuration"),
                Column("nodes", "Nodes", 180),
                Column("status", "Status", 90, panels.STATUS),
                Column("Value"),
            ],
            ["-Value"],
        ),
        panels.points(
            Frame(
                "CPU in use under each run",
                "Of all its nodes' CPUs, from its record.",
                24,
                8,
                "No run has ended",
            ),
            f"max by (run, start, levels, place, colour) ({keyed(busy)})",
            "levels",
            "percentunit",
            min=0,
            max=1,
        )
        | OWN_TIME,
        _campaigns(),
    ]
    return layout.board(
        "campaign",
        "How far has the campaign come, and what has gone wrong?",
        since="7d",
        refresh="10s",
        variables=[
            *variables.campaign(),
            *variables.campaign_time(),
            variables.choices("workload", of_campaign("config_key")),
            factor() | {"label": "Colour by"},
        ],
        buttons=[
            button("compare", THIS_CAMPAIGN),
            button("fabric", CAMPAIGN_TIME),
            button("nodes", CAMPAIGN_TIME),
            button("history"),
        ],
        annotations=[layout.moments("Faults", faults, "{{run}}{{block}} {{status}}", "{{reason}}", "red")],
        panels=shown,
    )
