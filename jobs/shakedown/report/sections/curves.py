"""Curves over message size, or whatever else a workload sweeps within one run."""

from collections.abc import Container, Iterable, Sequence

from shakedown.charts.lines import Point
from shakedown.core import formatting
from shakedown.report import plots
from shakedown.report.dataset import Dataset, ResultRow, Setting, grouped
from shakedown.report.elements import Element, Plot, PlotGrid, Section, Text

RANGE_NOTE = "A point is the median of its runs, and a whisker spans the least to the greatest."
_QUANTITIES = ("bytes", "cores", "pairs", "threads")  # Another number with few values may be a mere name.
COLUMNS = ("metric", "unit", "value", "min", "max", "runs")


def swept(results: Sequence[ResultRow]) -> str | None:
    """The coordinate to put along the axis: bytes, or else the number that takes the most values."""
    values: dict[str, set[float]] = {}
    for result in results:
        for name, value in result.at.items():
            if not isinstance(value, str):
                values.setdefault(name, set()).add(value)
    moving = [name for name in values if len(values[name]) > (1 if name in _QUANTITIES else 4)]
    return "bytes" if "bytes" in moving else max(moving, key=lambda name: len(values[name]), default=None)


def curve_of(result: ResultRow, along: str | None) -> Setting:
    """Its configuration, and its other coordinates."""
    factors = dict(result.setting)
    rest = {name: value for name, value in result.at.items() if name != along}
    texts = {name: value if isinstance(value, str) else f"{value:.12g}" for name, value in rest.items()}
    return (
        *result.setting,
        *((f"at.{name}" if name in factors else name, text) for name, text in texts.items()),
    )


def _named_points(dataset: Dataset, title: str, axis: str, group: list[ResultRow]) -> list[Plot]:
    """Points that lie along no axis, such as nodes or links. Of many, the worst come first."""
    if len({formatting.point(each.at) for each in group}) > plots.MOST_BARS // 2 and group[0].better:
        group = sorted(group, key=lambda each: each.value, reverse=group[0].better == "lower")
        title += ", worst first"
    bar_values = [
        plots.BarValue(
            formatting.point(each.at),
            each.setting,
            each.value,
            formatting.number(each.value),
            each.csv_row(*COLUMNS),
        )
        for each in group
    ]
    return plots.side_by_side(dataset, group[0].workload, title, bar_values, axis)


def draw(
    dataset: Dataset, results: Iterable[ResultRow], x_marks: plots.ReferenceLines = lambda _: None
) -> list[Plot]:
    """Each workload's two main charts come before any workload's others."""
    found: dict[str, list[list[Plot]]] = {}
    by_metric = grouped(results, lambda r: (r.workload, r.metric, r.unit, r.better, tuple(r.at)))
    lesser = []
    for (workload, metric, unit, better, _), group in by_metric.items():
        title, axis = f"{dataset.title(workload)}: {metric}", formatting.axis(metric, unit, better)
        along = swept(group)
        if along is None:
            lesser.append(_named_points(dataset, title, axis, group))
            continue
        curve_points = [
            plots.CurvePoint(
                curve_of(r, along),
                Point(r[f"at.{along}"], r.value, r.least, r.greatest),
                r.csv_row(*COLUMNS),
            )
            for r in group
        ]
        if along == "bytes":
            x_label = "working-set size" if "memory" in workload else "message size"
            charts = plots.curves(dataset, workload, title, curve_points, x_label, axis, "bytes", x_marks)
        else:
            charts = plots.curves(dataset, workload, title, curve_points, along, axis)
        found.setdefault(workload, []).append(charts)
    return plots.interleave([plots.interleave(charts) for charts in found.values()], 2) + plots.interleave(
        lesser
    )


def section(dataset: Dataset, elsewhere: Container[str]) -> Section:
    """`elsewhere` holds the SVG of the charts that a study's section shows."""
    charts = [each for each in draw(dataset, dataset.points) if each.chart.svg not in elsewhere]
    shown = min(max(4, 2 * len({each.workload for each in dataset.points})), 16)
    elements: list[Element] = [Text(RANGE_NOTE, quiet=True), PlotGrid(charts, shown)] if charts else []
    return Section("curves", "Curves", elements)
