"""From results to charts: which share a chart, and the colour of each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from shakedown.report import words
from shakedown.report.blocks import Figure, Record
from shakedown.report.charts import bars, lines
from shakedown.report.charts.colours import DASHES, SHAPES, Style, nth
from shakedown.report.material import AMOUNTS, SCALE, Item, Material, Setting, grouped, varying, without

MOST_BARS = 30


@dataclass(frozen=True)
class Dot:
    setting: Setting
    point: lines.Point
    record: Record


@dataclass(frozen=True)
class Amount:
    label: str
    setting: Setting
    value: float
    text: str
    record: Record


def _largest_first(groups: dict[Setting, list[Item]]) -> list[tuple[Setting, list[Item]]]:
    """The most nodes first, since differences show best there and later charts may be folded away."""

    def scale(setting: Setting) -> list[int]:
        return [-int(level) for factor, level in setting if factor in SCALE and level.isdecimal()]

    return sorted(groups.items(), key=lambda item: scale(item[0]))


def main_factor(settings: Sequence[Setting]) -> str | None:
    """The one that gets the colours."""
    names = varying(settings)
    return next((name for name in names if name not in AMOUNTS), names[0] if names else None)


def level_style(material: Material, setting: Setting, factor: str | None = None) -> Style:
    """By `factor`, or else by the first that varies anywhere, so that a lone level keeps its colour."""
    levels = dict(setting)
    factor = factor or next(
        (name for name in levels if name not in AMOUNTS and len(material.levels.get(name, ())) > 1), None
    )
    return material.palette.style(factor, levels.get(factor, "")) if factor else nth(0)


def _only(setting: Setting, factors: Sequence[str]) -> Setting:
    return tuple(pair for pair in setting if pair[0] in factors)


def panels(
    material: Material, workload: str, dots: Sequence[Dot]
) -> Iterator[tuple[str, list[lines.Line], list[Dot]]]:
    """Each chart's subtitle, lines and dots. Over four curves are split among charts."""
    settings = list(dict.fromkeys(dot.setting for dot in dots))
    main = main_factor(settings)
    split = grouped(dots, lambda dot: without(dot.setting, main) if len(settings) > 4 else ())
    for _, group in _largest_first(split):
        curves = grouped(group, lambda dot: dot.setting)
        differing = varying(curves) or ([main] if main else [])
        drawn = []
        for alike in grouped(curves, lambda setting: dict(setting).get(main or "")).values():
            for place, setting in enumerate(alike):
                style = level_style(material, setting, main)
                if place:
                    shape = SHAPES[(SHAPES.index(style.shape) + place) % len(SHAPES)]
                    style = replace(style, dash=DASHES[place % len(DASHES)], shape=shape)
                label = words.levels(dict(_only(setting, differing)))
                drawn.append(lines.Line(label, style, [dot.point for dot in curves[setting]]))
        yield material.label(workload, without(group[0].setting, *differing)), drawn, group


def curves(
    material: Material,
    workload: str,
    title: str,
    dots: Sequence[Dot],
    x_label: str,
    y_label: str,
    x_marks: Callable[[list[Dot]], Sequence[lines.Mark]] = lambda _: (),
    y_marks: Sequence[lines.Mark] = (),
) -> list[Figure]:
    """An `x_label` that ends in "size" is taken to be in bytes."""
    return [
        Figure(
            lines.draw(
                title, subtitle, drawn, x_label, y_label, x_label.endswith("size"), x_marks(group), y_marks
            ),
            [dot.record for dot in group],
        )
        for subtitle, drawn, group in panels(material, workload, dots)
    ]


def side_by_side(
    material: Material,
    workload: str,
    title: str,
    amounts: Sequence[Amount],
    axis: str,
    reference: float | None = None,
) -> list[Figure]:
    """Under each label, a bar for each level of the main factor. The other factors get a chart each."""
    main = main_factor([amount.setting for amount in amounts])
    figures = []
    for rest, group in _largest_first(grouped(amounts, lambda amount: without(amount.setting, main))):
        labels = list(grouped(group, lambda amount: amount.label).values())
        step = max(1, MOST_BARS // max(map(len, labels)))
        for first in range(0, len(labels), step):
            shown = [amount for label in labels[first : first + step] for amount in label]
            drawn = []
            for amount in shown:
                name = words.levels(dict(_only(amount.setting, [main or ""])))
                part = bars.Part(name, amount.value, level_style(material, amount.setting, main))
                drawn.append(bars.Bar(amount.label, [part], amount.text))
            chart = bars.lying(title, material.label(workload, rest), drawn, axis, reference)
            figures.append(Figure(chart, [amount.record for amount in shown]))
    return figures


def in_turn(groups: Sequence[Sequence[Item]]) -> list[Item]:
    """The first of each group, then the second..., so that the charts on show cover every group."""
    return [figure for turn in zip_longest(*groups) for figure in turn if figure]
