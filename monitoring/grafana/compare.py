"""The dashboard Compare."""

from monitoring.grafana import campaign, layout, panels, variables
from monitoring.grafana.campaign import FACTOR
from monitoring.grafana.layout import CAMPAIGN_TIME, THIS_CAMPAIGN, button
from monitoring.grafana.panels import OWN_TIME, SWATCH, WRAPPED, Column, Frame, Json
from monitoring.grafana.variables import CAMPAIGN, of_campaign

WORKLOAD = 'workload="$workload"'
METRIC = WORKLOAD + ', metric="$metric"'
_SIDES = (
    SWATCH,
    Column("level", "Level", 170),
    Column("baseline", "Baseline", 170),
    Column("where", "Where", 340),
)
_VERDICTS = panels.words({"better": "green", "worse": "red", "same": "blue"})
_RATIO = panels.number() | {
    "decimals": 3,
    "mappings": [{"type": "special", "options": {"match": "nan", "result": {"text": "none"}}}],
}


def _each_run() -> Json:
    results = (
        f'last_over_time(shakedown_result{{{CAMPAIGN}, {METRIC}, unit="$unit", profiled=""}}[10y] @ $seen)'
    )
    valid = of_campaign("run_span", 'status="ok"')
    timed = f"max by (workload, config, run) ({results}) * on (run) group_left (start) {valid} ^ 0"
    frame = Frame(
        "Each run: $metric ($unit)", "Valid runs, as they began.", 24, 9, "Prometheus has none of its runs"
    )
    return (
        panels.points(
            frame, f"max by (run, start, levels, place, colour) ({campaign.keyed(timed)})", "levels"
        )
        | OWN_TIME
    )


def _sentences(frame: Frame, kind: str) -> Json:
    columns = [Column("text", frame.title, 0, WRAPPED), Column("place")]
    return panels.table(frame, [of_campaign("finding", f'kind="{kind}"')], columns, ["place"], header=False)


def board() -> Json:
    results = of_campaign("config_result", METRIC)
    effects = of_campaign("effect", f"{METRIC}, {FACTOR}")
    counters = of_campaign("effect_counter", f"{WORKLOAD}, {FACTOR}")
    shown = [
        _sentences(Frame("Advice", "Which configuration to use, and what to beware of.", 10, 10), "advice"),
        _sentences(
            Frame("Findings", "What `shakedown findings` says of the whole campaign.", 14, 10), "result"
        ),
        panels.table(
            Frame(
                "Against the baseline: $workload, $metric",
                "A ratio above 1 is better, whichever way the metric points. Settings that agree are pooled.",
                24,
                6,
                "No ratio yet; see Advice",
            ),
            [effects],
            [
                *_SIDES,
                Column("Value", "Ratio", 80, _RATIO),
                Column("interval", "95% interval", 140),
                Column("verdict", "Verdict", 100, _VERDICTS),
                Column("note", "Note", 0, WRAPPED),
                Column("place"),
            ],
            ["place"],
        ),
        panels.table(
            Frame(
                "Counters that differ most",
                "Medians, where no run of one side is like any of the other. `shakedown explain` weighs causes.",
                24,
                10,
                "None differs clearly",
            ),
            [counters],
            [
                *_SIDES,
                Column("counter", "Counter"),
                Column("with_level", "With the level", 150, {"custom.align": "right"}),
                Column("with_baseline", "With the baseline", 150, {"custom.align": "right"}),
                Column("Value"),
            ],
            ["level", "-Value"],
        ),
        _each_run(),
        campaign.medians(
            Frame("Medians: $workload, $metric", "Over valid runs.", 24, 9, "None yet"), results
        ),
    ]
    return layout.board(
        "compare",
        "How do a factor's levels differ, in the result and in the counters?",
        since="7d",
        refresh="30s",
        variables=[
            *variables.campaign(),
            *variables.campaign_time(),
            variables.choice("workload", of_campaign("workload_metric")) | variables.BY_NAME,
            variables.choice("metric", of_campaign("workload_metric", WORKLOAD)),
            campaign.factor(),
            variables.hidden_label("unit", results, "unit"),
        ],
        buttons=[
            button("campaign", THIS_CAMPAIGN),
            button("fabric", CAMPAIGN_TIME),
            button("nodes", CAMPAIGN_TIME),
            button("history", "${workload:queryparam}", "${metric:queryparam}"),
        ],
        panels=shown,
    )
