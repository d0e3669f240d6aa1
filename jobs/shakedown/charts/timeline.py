"""MPI calls along time, a lane for each rank."""

from collections import defaultdict
from collections.abc import Mapping

from shakedown.charts import scales
from shakedown.charts.canvas import EDGE, FULL, Canvas, Chart
from shakedown.charts.colours import MUTED, Style
from shakedown.core.colours import NEUTRAL
from shakedown.profiles.timeline import Window

_OUTSIDE = "#edf0f4"


def draw(title: str, subtitle: str, window: Window, styles: Mapping[str, Style]) -> Chart:
    """Functions without a style are drawn together as other calls."""
    canvas = Canvas(FULL, title, subtitle)
    called = {call.function for call in window.calls}
    entries = [(name, style) for name, style in styles.items() if name in called]
    entries += [("other calls", Style(NEUTRAL))] if called - set(styles) else []
    canvas.legend([*entries, ("outside MPI", Style(_OUTSIDE))])
    seconds = window.end - window.start
    factor, unit = (1, "s") if seconds >= 2 else (1e3, "ms") if seconds >= 2e-3 else (1e6, "us")
    ticks = [tick for tick in scales.linear([seconds * factor], 10).ticks if tick[0] <= seconds * factor]
    scale = scales.Scale(0, seconds * factor, ticks)
    left, right, pitch = EDGE + 74, FULL - EDGE - 16, 26 if len(window.ranks) <= 8 else 14
    bottom = canvas.top + pitch * len(window.ranks) + 2
    canvas.x_axis(scale, left, right, bottom, f"time ({unit}), from {window.start:g} s after MPI_Init")
    x_of = scale.onto(left, right)
    lanes = {rank: canvas.top + pitch * index for index, rank in enumerate(window.ranks)}
    for rank, y in lanes.items():
        canvas.text(left - 8, y + pitch / 2 + 3, f"rank {rank}", "end", MUTED)
        canvas.box(left, y, right - left, pitch - 2, _OUTSIDE)
    # True to scale: were short calls widened to be seen, many of them would look like a busy rank.
    shapes = defaultdict(list)
    for call in window.calls:
        start, end = (
            x_of((moment - window.start) * factor) for moment in (call.start, call.start + call.seconds)
        )
        colour = styles[call.function].colour if call.function in styles else NEUTRAL
        shapes[colour].append(f"M{start:.2f} {lanes[call.rank]:.1f}H{end:.2f}v{pitch - 2}H{start:.2f}z")
    for colour, paths in shapes.items():
        canvas.add("path", f'd="{"".join(paths)}" fill="{colour}"')
    return canvas.finish(bottom + 48)
