"""Stacked bar charts: horizontal, with a name for each bar, or vertical, over sizes or ranks."""

from collections.abc import Sequence
from dataclasses import dataclass

from shakedown.charts import scales
from shakedown.charts.canvas import EDGE, FULL, HALF, HALO, Canvas, Chart, width_of
from shakedown.charts.colours import INK, MUTED, Style

_ROW = 22


@dataclass(frozen=True)
class Part:
    name: str  # For the legend. Empty if the bar's label says it all.
    value: float
    style: Style
    text: str = ""  # Written inside, if it fits.


@dataclass(frozen=True)
class Bar:
    label: str  # Written once for neighbours that share it.
    parts: Sequence[Part]
    text: str  # Written at its end.


def _ink_on(colour: str) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return INK if 0.3 * red + 0.59 * green + 0.11 * blue > 135 else "#fff"


def horizontal(
    title: str, subtitle: str, bars: Sequence[Bar], label: str, reference: float | None = None
) -> Chart:
    """Only a bar of one part may be negative."""
    longest = max(width_of(bar.label) for bar in bars)
    tail = max(width_of(bar.text) for bar in bars)
    canvas = Canvas(FULL if longest + tail > 270 else HALF, title, subtitle)
    canvas.legend(list({part.name: part.style for bar in bars for part in bar.parts if part.name}.items()))
    room = min(longest, 480)
    left, right = EDGE + room + 10, canvas.width - EDGE - 6 - tail
    grouped = len({bar.label for bar in bars}) < len(bars)
    pitch, gap = (16, 8) if grouped else (_ROW, 0)
    opens = [index == 0 or bar.label != bars[index - 1].label for index, bar in enumerate(bars)]
    bottom = canvas.top + pitch * len(bars) + gap * sum(opens) + 6
    totals = [sum(part.value for part in bar.parts) for bar in bars]
    scale = scales.linear([*totals, reference or 0], 5)
    canvas.x_axis(scale, left, right, bottom, label)
    x_of = scale.onto(left, right)
    if reference is not None:
        canvas.line([(x_of(reference), canvas.top), (x_of(reference), bottom)], MUTED, 1, "4 3")
    y, thickness = canvas.top + 4, 14 if grouped else 17
    for bar, first in zip(bars, opens, strict=True):
        y += gap * first
        if first:
            canvas.text(left - 8, y + thickness / 2 + 4, bar.label, "end", room=room)
        done = 0.0
        for part in bar.parts:
            start, end = sorted((x_of(done), x_of(done + part.value)))
            canvas.box(
                start, y, end - start, thickness, part.style.colour, f"{part.name} {part.text or bar.text}"
            )
            if part.text and width_of(part.text, 11) + 4 < end - start:
                ink = _ink_on(part.style.colour)
                canvas.text(
                    (start + end) / 2, y + thickness / 2 + 4, part.text, "middle", ink, 'font-size="11"'
                )
            done += part.value
        canvas.text(x_of(max(done, 0)) + 5, y + thickness / 2 + 4, bar.text, extra=HALO)
        y += pitch
    return canvas.finish(bottom + 48)


def vertical(title: str, subtitle: str, bars: Sequence[Bar], x_label: str, y_label: str) -> Chart:
    """Labels that would collide are thinned out."""
    canvas = Canvas(HALF, title, subtitle)
    canvas.legend(list({part.name: part.style for bar in bars for part in bar.parts if part.name}.items()))
    canvas.top += 6
    right, bottom = HALF - EDGE - 10, canvas.top + 200
    scale = scales.linear([sum(part.value for part in bar.parts) for bar in bars])
    left = canvas.y_axis(scale, right, bottom, y_label)
    y_of, pitch = scale.onto(bottom, canvas.top), (right - left) / len(bars)
    thickness = min(pitch * (0.8 if pitch > 4 else 1), 60)
    stride = int((max(width_of(bar.label) for bar in bars) + 10) / pitch) + 1
    stride = next((step for step in (1, 2, 4, 5, 10, 20) if step >= stride), stride)
    for index, bar in enumerate(bars):
        x, done = left + pitch * (index + 0.5), 0.0
        for part in bar.parts:
            if part.value > 0:
                top, tip = y_of(done + part.value), f"{bar.label}: {part.name} {part.text or bar.text}"
                canvas.box(x - thickness / 2, top, thickness, y_of(done) - top, part.style.colour, tip)
                done += part.value
        if index % stride == 0:
            canvas.line([(x, bottom), (x, bottom + 4)], MUTED)
            canvas.text(x, bottom + 17, bar.label, "middle", MUTED)
    canvas.text((left + right) / 2, bottom + 36, x_label, "middle")
    return canvas.finish(bottom + 48)
