"""Turn results into plots: decide which results share a chart, and the colour of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from shakedown.charts import bars, lines
from shakedown.charts.colours import DASHES, SHAPES, Style, nth
from shakedown.core import formatting
from shakedown.core.factors import AMOUNTS, SCALE
from shakedown.report.dataset import (
    Dataset,
    Item,
    Setting,
    grouped,
    varying,
    without,
)
from shakedown.report.elements import CsvRow, Plot

MOST_BARS = 30


@dataclass(frozen=True)
class CurvePoint:
    setting: Setting
    point: lines.Point
    csv_row: CsvRow


@dataclass(frozen=True)
class BarValue:
    label: str
    setting: Setting
    value: float
    text: str
    csv_row: CsvRow


ReferenceLines = Callable[
    [CurvePoint], lines.ReferenceLine | None
]  # Given a point of a curve, a size to mark on that curve.


def _largest_first(groups: dict[Setting, list[Item]]) -> list[tuple[Setting, list[Item]]]:
    """The most nodes first, since differences show best there and later charts may be folded away."""

    def scale(setting: Setting) -> list[int]:
        return [-int(level) for factor, level in setting if factor in SCALE and level.isdecimal()]

    return sorted(groups.items(), key=lambda item: scale(item[0]))


def main_factor(settings: Sequence[Setting]) -> str | None:
    """The factor whose levels get the colours."""
    names = varying(settings)
    return next((name for name in names if name not in AMOUNTS), names[0] if names else None)


def level_style(dataset: Dataset, setting: Setting, factor: str | None = None) -> Style:
    """The style of the level of `factor`, or else of the first factor that varies in the dataset."""
    levels = dict(setting)
    factor = factor or next(
        (name for name in levels if name not in AMOUNTS and len(dataset.levels.get(name, ())) > 1), None
    )
    return dataset.palette.style(factor, levels.get(factor, "")) if factor else nth(0)


def _styles(dataset: Dataset, settings: Sequence[Setting], main: str | None) -> dict[Setting, Style]:
    if main is None:
        return {setting: level_style(dataset, setting) for setting in settings}
    levels = {setting: dict(setting).get(main, "") for setting in settings}
    styles = dataset.palette.together(main, levels.values())
    return {setting: styles[level] for setting, level in levels.items()}


def _name(setting: Setting, factors: Sequence[str]) -> str:
    own = {factor: level for factor, level in setting if factor in factors}
    return formatting.levels(own) if own or not factors else f"no {factors[0]}"


def curves(
    dataset: Dataset,
    workload: str,
    title: str,
    points: Sequence[CurvePoint],
    x_label: str,
    y_label: str,
    along: lines.Along = "count",
    x_marks: ReferenceLines = lambda _: None,
    y_marks: Sequence[lines.ReferenceLine] = (),
) -> list[Plot]:
    """Draw curves. More than four are split among several charts, by all factors but the main one."""
    settings = list(dict.fromkeys(each.setting for each in points))
    main, plots = main_factor(settings), []
    split = grouped(points, lambda each: without(each.setting, main) if len(settings) > 4 else ())
    for _, group in _largest_first(split):
        members = grouped(group, lambda each: each.setting)
        differing, styles = varying(members), _styles(dataset, list(members), main)
        drawn, marks = [], []
        for alike in grouped(members, lambda setting: dict(setting).get(main or "")).values():
            for place, setting in enumerate(alike):
                style = styles[setting]
                shape = SHAPES[(SHAPES.index(style.shape) + place) % len(SHAPES)]
                style = Style(style.colour, shape, DASHES[place % len(DASHES)])
                drawn.append(
                    lines.Line(_name(setting, differing), style, [each.point for each in members[setting]])
                )
                if mark := x_marks(members[setting][0]):
                    marks.append(replace(mark, colour=style.colour))
        subtitle = dataset.label(workload, without(group[0].setting, *differing))
        chart = lines.draw(title, subtitle, drawn, x_label, y_label, along, marks, y_marks)
        plots.append(Plot(chart, [each.csv_row for each in group]))
    return plots


def side_by_side(
    dataset: Dataset,
    workload: str,
    title: str,
    values: Sequence[BarValue],
    axis: str,
    reference: float | None = None,
) -> list[Plot]:
    """Under each label, a bar for each level of the main factor. The other factors get a chart each."""
    main = main_factor([value.setting for value in values])
    plots = []
    for rest, group in _largest_first(grouped(values, lambda value: without(value.setting, main))):
        styles = _styles(dataset, [value.setting for value in group], main)
        labels = list(grouped(group, lambda value: value.label).values())
        step = max(1, MOST_BARS // max(map(len, labels)))
        for first in range(0, len(labels), step):
            shown = [value for label in labels[first : first + step] for value in label]
            drawn = [
                bars.Bar(
                    each.label,
                    [
                        bars.Part(
                            _name(each.setting, [main] if main else []), each.value, styles[each.setting]
                        )
                    ],
                    each.text,
                )
                for each in shown
            ]
            chart = bars.horizontal(title, dataset.label(workload, rest), drawn, axis, reference)
            plots.append(Plot(chart, [value.csv_row for value in shown]))
    return plots


def interleave(groups: Sequence[Sequence[Item]], each: int = 1) -> list[Item]:
    """The first of each group, then the second..., so that the charts on show cover every group."""
    longest = max(map(len, groups), default=0)
    return [
        item for first in range(0, longest, each) for group in groups for item in group[first : first + each]
    ]
