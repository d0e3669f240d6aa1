"""Curves over message size, or whatever else a workload sweeps within one run."""

from collections.abc import Callable, Iterable, Sequence

from shakedown.report import plots, words
from shakedown.report.blocks import Block, Figure, Figures, Section, Text
from shakedown.report.charts.lines import Mark, Point
from shakedown.report.material import Material, Result, Setting, grouped

RANGE_NOTE = "A point is the median of its runs, and a whisker spans the least to the greatest."
COLUMNS = ("metric", "unit", "value", "min", "max", "runs")


def swept(results: Sequence[Result]) -> str | None:
    """The coordinate to put along the axis: bytes, or else the number that takes the most values."""
    values: dict[str, set[float]] = {}
    for result in results:
        for name, value in result.at.items():
            if not isinstance(value, str):
                values.setdefault(name, set()).add(value)
    moving = [name for name in values if len(values[name]) > 1]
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


def figures(
    material: Material,
    results: Iterable[Result],
    x_marks: Callable[[list[plots.Dot]], Sequence[Mark]] = lambda _: (),
) -> list[list[Figure]]:
    """The charts of each workload and metric."""
    found = []
    by_figure = grouped(results, lambda r: (r.workload, r["metric"], r["unit"], r["better"], tuple(r.at)))
    for (workload, metric, unit, better, _), group in by_figure.items():
        title, axis = f"{material.title(workload)}: {metric}", words.axis(metric, unit, better)
        along = swept(group)
        if along is None:
            amounts = [
                plots.Amount(
                    words.point(r.at), r.setting, r["value"], words.number(r["value"]), r.record(*COLUMNS)
                )
                for r in group
            ]
            found.append(plots.side_by_side(material, workload, title, amounts, axis))
            continue
        dots = [
            plots.Dot(
                curve_of(r, along),
                Point(r[f"at.{along}"], r["value"], r["min"], r["max"]),
                r.record(*COLUMNS),
            )
            for r in group
        ]
        x_label = along
        if along == "bytes":
            x_label = "working-set size" if "memory" in workload else "message size"
        found.append(plots.curves(material, workload, title, dots, x_label, axis, x_marks))
    return found


def section(material: Material) -> Section:
    charts = figures(material, material.points)
    blocks: list[Block] = [Text(RANGE_NOTE, quiet=True), Figures(plots.in_turn(charts), 12)] if charts else []
    return Section("curves", "Curves", blocks)
