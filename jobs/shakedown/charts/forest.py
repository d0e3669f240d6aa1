"""Ratios with their intervals, a row each."""

from collections.abc import Sequence
from dataclasses import dataclass

from shakedown.charts import scales
from shakedown.charts.canvas import EDGE, FULL, Canvas, Chart, width_of
from shakedown.charts.colours import INK, MUTED, Style
from shakedown.core import formatting

_ROW = 20


@dataclass(frozen=True)
class RatioRow:
    label: str  # Written once for neighbours that share it.
    level: str
    style: Style
    ratio: float
    low: float | None
    high: float | None
    verdict: str


def draw(title: str, subtitle: str, rows: Sequence[RatioRow], baseline: str, margin: float) -> Chart:
    canvas = Canvas(FULL, title, subtitle)
    canvas.top += 18
    label_room = min(max(width_of(row.label) for row in rows), 450)
    level_room = min(max(width_of(row.level) for row in rows), 150)
    left, right = EDGE + label_room + level_room + 32, FULL - 275
    bottom = canvas.top + _ROW * len(rows) + 4

    # One wild interval must not squeeze every other row into a dot: it ends in an arrow instead.
    centres = [1 / (1 + margin), 1 + margin, *(row.ratio for row in rows)]
    ends = [end for row in rows for end in (row.low, row.high) if end is not None]
    scale = scales.ratios([*centres, *(min(max(end, min(centres) / 2), max(centres) * 2) for end in ends)])
    x_of = scale.onto(left, right)
    canvas.box(
        x_of(centres[0]), canvas.top, x_of(centres[1]) - x_of(centres[0]), bottom - canvas.top, "#edf0f4"
    )
    canvas.x_axis(scale, left, right, bottom, f"performance relative to {baseline}, higher is better")
    canvas.line([(x_of(1), canvas.top), (x_of(1), bottom)], INK)
    for offset, heading, anchor in (
        (60, "ratio", "end"),
        (72, "95% interval", "start"),
        (195, "verdict", "start"),
    ):
        canvas.text(right + offset, canvas.top - 5, heading, anchor, MUTED)

    for index, row in enumerate(rows):
        y = canvas.top + _ROW * (index + 0.5) + 2
        if index == 0 or row.label != rows[index - 1].label:
            canvas.line([(EDGE, y - _ROW / 2), (FULL - EDGE, y - _ROW / 2)], "#e9ecf0", 0.7)
            canvas.text(EDGE, y + 4, row.label, room=label_room)
        canvas.text(left - 10, y + 4, row.level, "end", MUTED, room=level_room)
        interval = "none"
        if row.low is not None and row.high is not None:
            interval = formatting.interval(row.low, row.high)
            canvas.line([(x_of(row.low), y), (x_of(row.high), y)], row.style.colour, 2)
            for beyond, x, back in ((row.low < scale.low, left, 5), (row.high > scale.high, right, -5)):
                if beyond:
                    canvas.line([(x + back, y - 4), (x, y), (x + back, y + 4)], row.style.colour, 1.5)
        canvas.marker(x_of(row.ratio), y, row.style, hollow=row.verdict == "undecided")
        weight = 'font-weight="600"' if row.verdict in ("better", "worse") else ""
        canvas.text(right + 60, y + 4, formatting.ratio(row.ratio) + formatting.TIMES, "end", extra=weight)
        canvas.text(right + 72, y + 4, interval, colour=MUTED, room=118)
        canvas.text(right + 195, y + 4, row.verdict, colour=INK if weight else MUTED, extra=weight)
    return canvas.finish(bottom + 48)
