"""Curves over message size, or whatever else a workload sweeps within one run."""

from collections.abc import Container, Iterable, Sequence

from shakedown.charts.lines import Point
from shakedown.core import formatting
from shakedown.report import plots
from shakedown.report.dataset import Material, Result, Setting, grouped
from shakedown.report.elements import Block, Figure, Figures, Section, Text

RANGE_NOTE = "A point is the median of its runs, and a whisker spans the least to the greatest."
_QUANTITIES = ("bytes", "cores", "pairs", "threads")  # Another number with few values may be a mere name.
COLUMNS = ("metric", "unit", "value", "min", "max", "runs")


def swept(results: Sequence[Result]) -> str | None:
    """The coordinate to put along the axis: bytes, or else the number that takes the most values."""
    values: dict[str, set[float]] = {}
    for result in results:
        for name, value in result.at.items():
            if not isinstance(value, str):
                values.setdefault(name, set()).add(value)
    moving = [name for name in values if len(values[name]) > (1 if name in _QUANTITIES else 4)]
    return "bytes" if "bytes" in moving else max(moving, key=lambda name: len(values[name]), default=None)


def curve_of(result: Result, along: str | None) -> Setting:
    """Its configuration, and its other coordinates."""
    factors = dict(result.setting)
    rest = {name: value for name, value in result.at.items() if name != along}
    texts = {name: value if isinstance(value, str) else f"{value:.12g}" for name, value in rest.items()}
    return (
        *result.setting,
        *((f"at.{name}" if name in factors else name, text) for name, text in texts.items()),
    )


def _named_points(material: Material, title: str, axis: str, group: list[Result]) -> list[Figure]:
    """Points that lie along no axis, such as nodes or links. Of many, the worst come first."""
    if len({formatting.point(each.at) for each in group}) > plots.MOST_BARS // 2 and group[0]["better"]:
        group = sorted(group, key=lambda each: each["value"], reverse=group[0]["better"] == "lower")
        title += ", worst first"
    amounts = [
        plots.Amount(
            formatting.point(each.at),
            each.setting,
            each["value"],
            formatting.number(each["value"]),
            each.record(*COLUMNS),
        )
        for each in group
    ]
    return plots.side_by_side(material, group[0].workload, title, amounts, axis)


def figures(
    material: Material, results: Iterable[Result], x_marks: plots.Marks = lambda _: None
) -> list[Figure]:
    """Each workload's two main charts come before any workload's others."""
    found: dict[str, list[list[Figure]]] = {}
    by_figure = grouped(results, lambda r: (r.workload, r["metric"], r["unit"], r["better"], tuple(r.at)))
    lesser = []
    for (workload, metric, unit, better, _), group in by_figure.items():
        title, axis = f"{material.title(workload)}: {metric}", formatting.axis(metric, unit, better)
        along = swept(group)
        if along is None:
            lesser.append(_named_points(material, title, axis, group))
            continue
        dots = [
            plots.Dot(
                curve_of(r, along),
                Point(r[f"at.{along}"], r["value"], r["min"], r["max"]),
                r.record(*COLUMNS),
            )
            for r in group
        ]
        if along == "bytes":
            x_label = "working-set size" if "memory" in workload else "message size"
            charts = plots.curves(material, workload, title, dots, x_label, axis, "bytes", x_marks)
        else:
            charts = plots.curves(material, workload, title, dots, along, axis)
        found.setdefault(workload, []).append(charts)
    return plots.in_turn([plots.in_turn(charts) for charts in found.values()], 2) + plots.in_turn(lesser)


def section(material: Material, elsewhere: Container[str]) -> Section:
    """`elsewhere` holds the SVG of the charts that a study's section shows."""
    charts = [each for each in figures(material, material.points) if each.chart.svg not in elsewhere]
    shown = min(max(4, 2 * len({each.workload for each in material.points})), 16)
    blocks: list[Block] = [Text(RANGE_NOTE, quiet=True), Figures(charts, shown)] if charts else []
    return Section("curves", "Curves", blocks)
