"""A history as text, as JSON and as CSV."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from shakedown.core import formatting, spreadsheet, terminal
from shakedown.history.changes import Mark, Series, StepHistory

_MOST_OF_NODES = 50
_LATEST = 10


def _size(mark: Mark) -> str:
    return f"{formatting.percent(100 * abs(mark.change))} {'better' if mark.change > 0 else 'worse'}"


def in_brief(mark: Mark) -> str:
    return f"{mark.kind}, {_size(mark)}" if mark.kind in ("step", "drift") else mark.kind


def what_happened(mark: Mark) -> str:
    values = f"from {formatting.number(mark.before)} to {formatting.number(mark.after)} {mark.unit}"
    held = f"held for {mark.held} campaigns" if mark.held > 1 else "seen once, so perhaps an accident"
    if mark.kind in ("outage", "recovery"):
        return f"went {values}; {held}"
    size = _size(mark)
    if mark.kind == "drift":
        return f"drifted {values}, {size}, over the {mark.held} campaigns since {mark.since} UTC"
    return f"went {values}, {size}; {held}"


def describe(marks: Sequence[Mark]) -> Iterator[str]:
    """The system's changes, and as many of the nodes' latest as a person would read."""
    of_nodes = [mark for mark in marks if mark.node]
    hidden = set(map(id, of_nodes[:-_MOST_OF_NODES]))
    for mark in (mark for mark in marks if id(mark) not in hidden):
        yield terminal.printable(
            f"{mark.date} UTC  {mark.node or 'all nodes'}: {mark.figure} {what_happened(mark)}"
        )
        yield terminal.printable(f"    changed then: {'; '.join(mark.changed) or 'nothing that is recorded'}")
    if hidden:
        yield f"and {len(hidden):,} earlier changes of nodes, which `shakedown history --format json` lists"


def _at_a_glance(series: Series) -> str:
    """The latest values, with | where they stepped."""
    sudden = [mark for mark in series.marks if mark.kind != "drift"]
    values = ("| " * any(map(point.shows, sudden)) + point.text for point in series.points[-_LATEST:])
    return f"{series.name}{'' if series.of_endings else f', {series.figure.unit}'}: {' '.join(values)}"


def _dated(series: Series, in_full: bool) -> Iterator[str]:
    points = series.points if in_full else series.points[-_LATEST:]
    if earlier := len(series.points) - len(points):
        yield f"  and {formatting.count(earlier, 'earlier campaign')}, which --metric shows"
    rows = (
        [
            f"{point.date} UTC",
            point.campaign,
            point.text,
            "; ".join(map(in_brief, filter(point.shows, series.marks))),
        ]
        for point in points
    )
    yield from terminal.columns(rows, right=[2], indent="  ")


def _figures(history: StepHistory, in_full: bool) -> Iterator[str]:
    """A curve has many points, so each gets a line alone unless its metric was asked for."""
    shown = [each for each in history.series if not each.in_fleet]
    brief = [each for each in shown if each.on_curve and not in_full]
    if brief:
        yield from map(_at_a_glance, brief)
        yield from ("  --metric gives the dates of these points of curves", "")
    for series in shown:
        if in_full or not series.on_curve:
            yield from (_at_a_glance(series), *_dated(series, in_full), "")


def as_table(history: StepHistory, in_full: bool = False) -> str:
    kinds = Counter(mark.kind for mark in history.marks) or {"step": 0}
    counts = (
        formatting.count(n, kind, "recoveries" if kind == "recovery" else "") for kind, n in kinds.items()
    )
    total = f"{formatting.series(counts)} in {formatting.count(len(history.campaigns), 'campaign')}."
    return terminal.page([*_figures(history, in_full), *describe(history.marks), total])


def as_json(history: StepHistory) -> str:
    return json.dumps([asdict(mark) for mark in history.marks], indent=2, allow_nan=False)


def as_csv(history: StepHistory) -> str:
    header = ["date", "campaign", "workload", "metric", "levels", "node", "value", "unit", "change"]
    rows: Iterator[list[str | float]] = (
        [
            point.date,
            point.campaign,
            series.figure.workload,
            series.figure.name,
            formatting.levels(dict(series.figure.factors)),
            series.node,
            point.value,
            series.figure.unit,
            " ".join(mark.kind for mark in series.marks if point.shows(mark)),
        ]
        for series in history.series
        for point in series.points
    )
    return spreadsheet.as_csv(header, rows)
