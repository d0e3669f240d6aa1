"""Values over calendar time: a panel for each series, one above the other, with its changes marked."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from shakedown.charts import scales
from shakedown.charts.canvas import EDGE, FULL, HALO, Canvas, Chart, width_of
from shakedown.charts.colours import MUTED, RULE, nth

_HEIGHT, _LEFT, _RIGHT = 120, 90, FULL - EDGE - 40
_ROW = 14
_MOST_MARKERS, _MOST_LABELS = 120, 4


@dataclass(frozen=True)
class Point:
    moment: float  # Seconds since the epoch.
    value: float
    tip: str


@dataclass(frozen=True)
class Change:
    """A rule at `end`. If it was gradual, the time from `start` is shaded."""

    start: float
    end: float
    label: str
    is_worse: bool
    tip: str

    @property
    def colour(self) -> str:
        return "#b3401a" if self.is_worse else "#0b7152"


@dataclass(frozen=True)
class Panel:
    title: str
    points: Sequence[Point]
    changes: Sequence[Change]


def _named_moments(names: Sequence[tuple[float, str]], scale: scales.Scale) -> list[tuple[float, str, str]]:
    """The place, date and name of as many as have room, from the latest back."""
    form = "%Y-%m-%d" if scale.high - scale.low > 7 * 86400 else "%Y-%m-%d %H:%M"
    x_of = scale.onto(_LEFT, _RIGHT)
    ticks: list[tuple[float, str, str]] = []
    for moment, name in sorted(names, reverse=True):
        if not ticks or ticks[-1][0] - x_of(moment) > 124:
            ticks.append((x_of(moment), time.strftime(form, time.gmtime(moment)), name))
    return ticks


def _panel(
    canvas: Canvas, panel: Panel, scale: scales.Scale, ticks: Sequence[tuple[float, str, str]]
) -> None:
    canvas.text(EDGE, canvas.top + 16, panel.title, extra='font-weight="600"', room=FULL - 2 * EDGE)
    labelled = panel.changes[-_MOST_LABELS:]
    labels_top = canvas.top + 24
    top = labels_top + _ROW * len(labelled) + 8
    bottom = top + _HEIGHT
    values = scales.linear((point.value for point in panel.points), 4)
    x_of, y_of = scale.onto(_LEFT, _RIGHT), values.onto(bottom, top)
    for change in panel.changes:
        if change.start < change.end:
            left = x_of(change.start)
            canvas.box(left, top, x_of(change.end) - left, _HEIGHT, "#f4f1e6", change.tip)
    for value, text in values.ticks:
        canvas.line([(_LEFT, y_of(value)), (_RIGHT, y_of(value))], MUTED if value == 0 else RULE)
        canvas.text(_LEFT - 8, y_of(value) + 4, text, "end", MUTED)
    for x, date, name in ticks:
        canvas.line([(x, top), (x, bottom + 4)], RULE)
        canvas.text(x, bottom + 17, date, "middle", MUTED)
        canvas.text(x, bottom + 31, name, "middle", MUTED, room=116)
    for change in panel.changes:
        x, colour = x_of(change.end), change.colour
        y = labels_top + _ROW * labelled.index(change) if change in labelled else top
        canvas.add("path", f'd="M{x:.1f} {y}V{bottom}" stroke="{colour}" stroke-dasharray="4 3"', change.tip)
    for row, change in enumerate(labelled, 1):
        x, colour = x_of(change.end), change.colour
        fits = x + width_of(change.label) < FULL - EDGE or x < FULL / 2
        room = FULL - EDGE - x if fits else x - EDGE
        place = x + (5 if fits else -5), labels_top + _ROW * row - 3
        canvas.text(*place, change.label, "start" if fits else "end", colour, HALO, room - 5)
    style = nth(0)
    canvas.line([(x_of(point.moment), y_of(point.value)) for point in panel.points], style.colour, 1.8)
    for point in panel.points if len(panel.points) <= _MOST_MARKERS else ():
        canvas.marker(x_of(point.moment), y_of(point.value), style, point.tip)
    canvas.top = bottom + 46


def draw(title: str, subtitle: str, panels: Sequence[Panel], names: Sequence[tuple[float, str]]) -> Chart:
    """`names` has a name for each moment at which any panel has a point. All panels share their time axis."""
    canvas = Canvas(FULL, title, subtitle)
    first, last = min(names)[0], max(names)[0]
    pad = (last - first) * 0.02 or 1
    scale = scales.Scale(first - pad, last + pad, [])
    ticks = _named_moments(names, scale)
    for panel in panels:
        _panel(canvas, panel, scale, ticks)
    return canvas.finish(canvas.top)
