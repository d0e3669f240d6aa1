"""A history as one SVG picture."""

from shakedown.charts import dated
from shakedown.core import formatting
from shakedown.core.errors import InputError
from shakedown.history.changes import Mark, Series, StepHistory
from shakedown.history.formats import in_brief, what_happened

MOST_PANELS = 24


def _change(series: Series, mark: Mark) -> dated.Change:
    end = next(point.started for point in series.points if point.shows(mark))
    since = (point.started for point in series.points if point.date == mark.since)
    label = f"{mark.campaign}: {in_brief(mark)}"
    if mark.changed:
        label += f"; changed then: {formatting.series(mark.changed, 2)}"
    start = next(since) if mark.kind == "drift" else end
    return dated.Change(start, end, label, mark.change < 0, what_happened(mark))


def _panel(series: Series) -> dated.Panel:
    figure = series.figure
    points = [
        dated.Point(
            each.started,
            each.value,
            f"{each.date} {each.campaign}: {formatting.number(each.value)} {figure.unit}",
        )
        for each in series.points
    ]
    title = formatting.axis(series.name, figure.unit, figure.better)
    return dated.Panel(title, points, [_change(series, mark) for mark in series.marks])


def as_svg(history: StepHistory, in_full: bool = False) -> str:
    """What changed comes first, and the system before its nodes. `in_full` adds steady points of curves."""
    wanted = [each for each in history.series if in_full or each.marks or not each.on_curve] or history.series
    if not wanted:
        raise InputError("no campaign has a dated result to draw; name campaigns that have run")
    shown = sorted(wanted, key=lambda each: (not each.marks, bool(each.node), each.on_curve))[:MOST_PANELS]
    names = list({(point.started, point.campaign) for each in shown for point in each.points})
    subtitle = "A point is a campaign's median, at its start (UTC). A dashed rule marks a change, and shading a drift."
    if more := len(history.series) - len(shown):
        subtitle += f" Not drawn: {formatting.count(more, 'figure')}; choose with --workload and --metric."
    title = f"History of {formatting.count(len(names), 'campaign')}"
    return dated.draw(title, subtitle, list(map(_panel, shown)), names).svg
