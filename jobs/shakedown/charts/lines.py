"""Curves over message size or scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from shakedown.charts import scales
from shakedown.charts.canvas import EDGE, HALF, HALO, Canvas, Chart, width_of
from shakedown.charts.colours import MUTED, Style
from shakedown.core import formatting

Along = Literal["bytes", "count", "time"]

_HEIGHT = 235


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Line:
    label: str
    style: Style
    points: Sequence[Point]


@dataclass(frozen=True)
class ReferenceLine:
    """A labelled rule across the plot."""

    value: float
    label: str
    colour: str = MUTED


def draw(
    title: str,
    subtitle: str,
    lines: Sequence[Line],
    x_label: str,
    y_label: str,
    along: Along = "count",
    x_marks: Sequence[ReferenceLine] = (),
    y_marks: Sequence[ReferenceLine] = (),
) -> Chart:
    canvas = Canvas(HALF, title, subtitle)
    canvas.legend([(line.label, line.style) for line in lines if line.label], "line")
    canvas.top += 6
    points = [point for line in lines for point in line.points]
    xs = [point.x for point in points]
    ys = [y for point in points for y in (point.y, point.low, point.high) if y is not None]
    ys += [mark.value * 1.06 for mark in y_marks]  # With room for the label.
    steep = along != "time" and 0 < 30 * min(ys) < max(ys)
    y_scale = scales.logarithmic(ys) if steep else scales.linear(ys)
    doubling = along != "time" and (min(xs) > 0 or (along == "bytes" and min(xs) == 0 < max(xs)))
    x_scale = scales.counts(xs, along == "bytes") if doubling else scales.linear(xs, whole=True)

    right, bottom = HALF - EDGE - 14, canvas.top + _HEIGHT
    left = canvas.y_axis(y_scale, right, bottom, y_label)
    canvas.x_axis(x_scale, left, right, bottom, x_label)
    x_of, y_of = x_scale.onto(left, right), y_scale.onto(bottom, canvas.top)
    for index, mark in enumerate(x_marks):
        x = x_of(mark.value)
        canvas.line([(x, canvas.top), (x, bottom)], mark.colour, 1, "4 3")
        fits = x + width_of(mark.label) < right
        canvas.text(
            x + (4 if fits else -4),
            canvas.top + 12 + 14 * index,
            mark.label,
            "start" if fits else "end",
            mark.colour,
            HALO,
        )
    for mark in y_marks:
        canvas.line([(left, y_of(mark.value)), (right, y_of(mark.value))], mark.colour, 1, "4 3")
        canvas.text(left + 4, y_of(mark.value) - 6, mark.label, "start", mark.colour, HALO)
    for line in lines:
        ordered = sorted(line.points, key=lambda point: point.x)
        canvas.line([(x_of(p.x), y_of(p.y)) for p in ordered], line.style.colour, 1.8, line.style.dash)
        for p in ordered:
            if p.low is not None and p.high is not None and y_of(p.low) - y_of(p.high) > 5:
                canvas.line([(x_of(p.x), y_of(p.low)), (x_of(p.x), y_of(p.high))], line.style.colour, 1.2)
            if len(ordered) <= 48:
                where = formatting.size(p.x) if along == "bytes" else formatting.number(p.x)
                canvas.marker(
                    x_of(p.x), y_of(p.y), line.style, f"{line.label} at {where}: {formatting.number(p.y)}"
                )
    return canvas.finish(bottom + 48)
