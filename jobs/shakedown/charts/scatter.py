"""One ratio against another, a point for each configuration."""

from collections.abc import Sequence
from dataclasses import dataclass

from shakedown.charts import scales
from shakedown.charts.canvas import EDGE, HALF, Canvas, Chart
from shakedown.charts.colours import MUTED, Style
from shakedown.core import formatting

_HEIGHT = 260
Span = tuple[float, float | None, float | None]  # A ratio and its interval.


@dataclass(frozen=True)
class Spot:
    label: str
    style: Style
    x: Span
    y: Span


def draw(title: str, subtitle: str, spots: Sequence[Spot], x_label: str, y_label: str) -> Chart:
    canvas = Canvas(HALF, title, subtitle)
    canvas.legend([(spot.label, spot.style) for spot in spots], "marker")
    canvas.top += 6
    x_scale = scales.ratios(value for spot in spots for value in spot.x if value)
    y_scale = scales.ratios(value for spot in spots for value in spot.y if value)
    right, bottom = HALF - EDGE - 14, canvas.top + _HEIGHT
    left = canvas.y_axis(y_scale, right, bottom, y_label)
    canvas.x_axis(x_scale, left, right, bottom, x_label)
    x_of, y_of = x_scale.onto(left, right), y_scale.onto(bottom, canvas.top)
    canvas.line([(left, y_of(1)), (right, y_of(1))], MUTED, 1, "4 3")
    canvas.line([(x_of(1), canvas.top), (x_of(1), bottom)], MUTED, 1, "4 3")
    for spot in spots:
        (x, *across), (y, *up) = spot.x, spot.y
        for ends in (
            [(x_of(end), y_of(y)) for end in across if end],
            [(x_of(x), y_of(end)) for end in up if end],
        ):
            if ends:
                canvas.line(ends, spot.style.colour, 1.2)
        canvas.marker(
            x_of(x), y_of(y), spot.style, f"{spot.label}: {formatting.ratio(x)}, {formatting.ratio(y)}"
        )
    return canvas.finish(bottom + 48)
