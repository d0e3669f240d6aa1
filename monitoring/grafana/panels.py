"""The kinds of panel that the dashboards are made of, in Grafana's JSON. The tests check it against its schema."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from shakedown.core.colours import COLOURS, NEUTRAL

Json = dict[str, Any]

SOURCE = {"type": "prometheus", "uid": "${datasource}"}
# Such a panel shows the time that the variables of `variables.own_time` give.
OWN_TIME = {"timeFrom": "${span}s", "timeShift": "${ago}s", "hideTimeOverride": True}
_TOOLTIP = {"mode": "single", "sort": "none"}
_LEGEND = {"showLegend": True, "displayMode": "list", "placement": "bottom", "calcs": []}


def fixed(colour: str) -> Json:
    return {"mode": "fixed", "fixedColor": colour}


def mapped(options: Mapping[str, Json]) -> list[Json]:
    return [{"type": "value", "options": dict(options)}]


def override(matcher: str, options: str, properties: Mapping[str, Any]) -> Json:
    listed = [{"id": name, "value": value} for name, value in properties.items()]
    return {"matcher": {"id": matcher, "options": options}, "properties": listed}


def transformation(name: str, **options: Any) -> Json:
    return {"id": name, "options": options}


def _sorted_by(name: str) -> Json:
    """A name that starts with a minus sign puts the highest first."""
    return transformation("sortBy", sort=[{"field": name.lstrip("-"), "desc": name.startswith("-")}])


def as_times(*names: str) -> Json:
    steps = [{"targetField": name, "destinationType": kind} for name in names for kind in ("number", "time")]
    return transformation("convertFieldType", conversions=steps)


def _split_by(*names: str) -> Json:
    return transformation("partitionByValues", fields=names, keepFields=False, naming={"asLabels": True})


def _without(*names: str, order: Sequence[str] = ()) -> Json:
    places = {name: place for place, name in enumerate(order)}
    return transformation("organize", excludeByName=dict.fromkeys(names, True), indexByName=places)


def labelled(expr: str, **labels: str) -> str:
    for name, text in labels.items():
        expr = f'label_replace({expr}, "{name}", "{text}", "", "")'
    return expr


def instant(expr: str, legend: str = "") -> Json:
    return {"expr": expr, "instant": True, "range": False, "legendFormat": legend}


def rows(expr: str) -> Json:
    return {"expr": expr, "instant": True, "range": False, "format": "table"}


def over_time(expr: str, legend: str = "") -> Json:
    return {"expr": expr, "instant": False, "range": True, "legendFormat": legend}


class Frame(NamedTuple):
    """What every panel has."""

    title: str
    description: str
    width: int  # Of 24.
    height: int
    empty: str = "Nothing yet"  # What it says when there is nothing to show.


def _panel(
    kind: str,
    frame: Frame,
    targets: Sequence[Json],
    options: Json,
    defaults: Json,
    overrides: Sequence[Json] = (),
) -> Json:
    return {
        "type": kind,
        "title": frame.title,
        "description": frame.description,
        "gridPos": {"w": frame.width, "h": frame.height},
        "datasource": SOURCE,
        "targets": [{**target, "refId": name} for name, target in zip("ABCD", targets, strict=False)],
        "options": options,
        "fieldConfig": {
            "defaults": defaults | {"noValue": frame.empty},
            "overrides": list(overrides),
        },
    }


def figure(frame: Frame, target: Json, unit: str, text: str = "value", **defaults: Any) -> Json:
    options = {
        "reduceOptions": {"calcs": ["lastNotNull"]},
        "textMode": text,
        "colorMode": "value",
        "graphMode": "none",
        "justifyMode": "center",
        "orientation": "vertical",
        "wideLayout": True,
        "showPercentChange": False,
        "percentChangeColorMode": "standard",
        "text": {"titleSize": 14, "valueSize": 14 if text == "name" else 26},
    }
    return _panel("stat", frame, [target], options, {"unit": unit, "color": fixed("text"), **defaults})


def _coloured_by_label() -> list[Json]:
    """Series take the colour that their label `colour` gives."""
    return [
        override("byRegexp", f'/.*colour="{each}".*/', {"color": fixed(each)}) for each in (*COLOURS, NEUTRAL)
    ]


def _named_by_label(label: str) -> Json:
    return override("byType", "number", {"displayName": f"${{__field.labels.{label}}}"})


def key(frame: Frame, expr: str) -> Json:
    """Each series' label `level`, on its colour."""
    panel = figure(frame, instant(expr), "none", "name")
    panel["options"]["colorMode"] = "background_solid"
    panel["fieldConfig"]["overrides"] = [*_coloured_by_label(), _named_by_label("level")]
    return panel


def alarm(frame: Frame, expr: str) -> Json:
    """A count that is red above zero."""
    steps = [{"color": "text", "value": None}, {"color": "red", "value": 1}]
    colour = {"color": {"mode": "thresholds"}, "thresholds": {"mode": "absolute", "steps": steps}}
    return figure(frame, instant(expr), "locale", **colour)


def progress(frame: Frame, expr: str) -> Json:
    options = {
        "reduceOptions": {"calcs": ["lastNotNull"]},
        "orientation": "horizontal",
        "displayMode": "basic",
        "valueMode": "text",
        "showUnfilled": True,
        "sizing": "auto",
        "namePlacement": "auto",
        "minVizWidth": 8,
        "minVizHeight": 16,
        "maxVizHeight": 300,
        "legend": _LEGEND | {"showLegend": False},
        "text": {"valueSize": 26},
    }
    defaults = {"unit": "percentunit", "min": 0, "max": 1, "decimals": 0, "color": fixed("blue")}
    return _panel("bargauge", frame, [instant(expr)], options, defaults)


class Column(NamedTuple):
    name: str  # A label; or Value, which is "Value #A" and so on where there are several queries.
    heading: str = ""  # Without one it is hidden, and serves for links and sorting.
    width: int = 0  # In pixels. Those without one share the rest.
    settings: Mapping[str, Any] = {}


def number(unit: str = "none") -> Json:
    return {"unit": unit, "custom.align": "right"}


def bar(unit: str = "", **scale: float) -> Json:
    """Without a unit, the value is not written."""
    cell = {"type": "gauge", "mode": "basic", "valueDisplayMode": "text" if unit else "hidden"}
    return {
        "unit": unit or "percentunit",
        "min": 0,
        "color": fixed("blue"),
        "custom.cellOptions": cell,
        **scale,
    }


def words(colours: Mapping[str, str]) -> Json:
    options = {word: {"color": colour} for word, colour in colours.items()}
    return {"mappings": mapped(options), "custom.cellOptions": {"type": "color-text"}}


def link(title: str, url: str) -> Json:
    return {"links": [{"title": title, "url": url}]}


# Grafana 12.2 moved both of these settings, so each is given in its old place and its new one.
WRAPPED = {"custom.cellOptions": {"type": "auto", "wrapText": True}, "custom.wrapText": True}
_HIDDEN = {"custom.hidden": True, "custom.hideFrom.viz": True}

_SQUARES = {colour: {"color": colour, "text": "\N{BLACK SQUARE}"} for colour in (*COLOURS, NEUTRAL)}
SWATCH = Column(
    "colour",
    "\N{NO-BREAK SPACE}",
    50,
    {"mappings": mapped(_SQUARES), "custom.cellOptions": {"type": "color-text"}},
)
STATUS = words(
    {"ok": "green", "running": "blue"}
    | dict.fromkeys(("failed", "timeout", "invalid", "truncated", "unfinished", "excluded"), "red")
)


def table(
    frame: Frame,
    exprs: Sequence[str],
    columns: Sequence[Column],
    order: Sequence[str] = (),
    header: bool = True,
) -> Json:
    """A row for each series, sorted by the columns in `order`. Several queries must give the same labels."""
    overrides = [override("byRegexp", "/.*/", {"noValue": " "})]  # Or a blank cell would say `frame.empty`.
    for column in columns:
        shown = {"displayName": column.heading, **column.settings} if column.heading else _HIDDEN
        overrides.append(
            override("byName", column.name, shown | ({"custom.width": column.width} if column.width else {}))
        )
    defaults = {
        "color": fixed("text"),
        "custom": {"align": "left", "cellOptions": {"type": "auto"}, "inspect": False},
    }
    options = {"showHeader": header, "cellHeight": "sm", "frameIndex": 0}
    names = [column.name for column in columns]
    steps = [
        *([transformation("merge")] if exprs[1:] else []),
        transformation("filterFieldsByName", include={"names": names}),
        *map(_sorted_by, reversed(order)),
        _without(order=names),
    ]
    return _panel("table", frame, [rows(expr) for expr in exprs], options, defaults, overrides) | {
        "transformations": steps
    }


def graph(frame: Frame, target: Json, overrides: Sequence[Json], with_peaks: bool) -> Json:
    peaks = {"displayMode": "table", "calcs": ["max"], "sortBy": "Max", "sortDesc": True}
    legend = _LEGEND | {"placement": "right"} | (peaks if with_peaks else {})
    defaults = {"min": 0, "color": {"mode": "palette-classic-by-name"}, "custom": {"showPoints": "auto"}}
    options = {"legend": legend, "tooltip": _TOOLTIP}
    return _panel("timeseries", frame, [target], options, defaults, overrides) | {"maxDataPoints": 300}


def points(
    frame: Frame, expr: str, name: str, unit: str = "none", joined: bool = False, **scale: float
) -> Json:
    """A point for each series, at the time in its label `start`. The label `name` says which line it is on.

    Unless they are `joined` by lines, the label `colour` gives their colour.
    """
    custom = {
        "drawStyle": "line" if joined else "points",
        "showPoints": "always",
        "pointSize": 7,
        "spanNulls": True,
    }
    defaults = {"unit": unit, "color": {"mode": "palette-classic"}, "custom": custom, **scale}
    overrides = [*([] if joined else _coloured_by_label()), _named_by_label(name)]
    steps = [_without("Time", "run", "campaign"), as_times("start"), _sorted_by("start"), _sorted_by("place")]
    steps += [_without("place"), _split_by(name, *["colour"] * (not joined))]
    options = {"legend": _LEGEND, "tooltip": _TOOLTIP}
    return _panel("timeseries", frame, [rows(expr)], options, defaults, overrides) | {
        "transformations": steps
    }


def timeline(frame: Frame, spans: str, key: str) -> Json:
    """A row for each value of `nodes`, and a bar from `start` to the value. `key` gives each of `levels` a `colour`."""
    options = {
        "mergeValues": False,
        "showValue": "auto",
        "alignValue": "center",
        "rowHeight": 0.85,
        "perPage": 12,
    }
    defaults = {"color": fixed(NEUTRAL), "custom": {"fillOpacity": 100, "lineWidth": 0}}
    names = [override("byType", "string", {"displayName": "${__field.labels.nodes}"})]
    meanings = {"levels": "mappings.value", "colour": "mappings.color"}
    steps = [
        transformation(
            "configFromData",
            configRefId="B",
            applyTo={"id": "byName", "options": "levels"},
            mappings=[
                {"fieldName": f, "handlerKey": use, "reducerId": "allValues"} for f, use in meanings.items()
            ],
        ),
        _without("Time", order=("start", "Value #A", "levels", "nodes")),
        as_times("start", "Value #A"),
        _sorted_by("start"),
        _sorted_by("nodes"),
        _split_by("nodes"),
    ]
    options |= {"legend": _LEGEND | {"showLegend": False}, "tooltip": _TOOLTIP}
    return _panel("state-timeline", frame, [rows(spans), rows(key)], options, defaults, names) | {
        "transformations": steps
    }


def heat_map(frame: Frame, expr: str, unit: str) -> Json:
    """How many of the series had each value, over time."""
    options = {
        "calculate": True,
        "calculation": {"yBuckets": {"mode": "count", "value": "20"}},
        "color": {
            "mode": "scheme",
            "scheme": "Blues",
            "steps": 64,
            "reverse": False,
            "fill": "blue",
            "exponent": 0.5,
        },
        "yAxis": {"unit": unit, "min": 0},
        "cellValues": {"unit": "suffix: nodes"},
        "cellGap": 1,
        "filterValues": {"le": 1e-9},
        "showValue": "never",
        "exemplars": {"color": "blue"},
        "legend": {"show": True},
        "tooltip": {"mode": "single"},
    }
    return _panel("heatmap", frame, [over_time(expr, "{{node}}")], options, {}) | {"maxDataPoints": 90}
