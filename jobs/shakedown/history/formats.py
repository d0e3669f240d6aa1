"""A history as text and as JSON."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from shakedown.core import formatting, terminal
from shakedown.history.changes import Mark, StepHistory

_MOST_OF_NODES = 50


def what_happened(mark: Mark) -> str:
    values = f"from {formatting.number(mark.before)} to {formatting.number(mark.after)} {mark.unit}"
    held = f"held for {mark.held} campaigns" if mark.held > 1 else "seen once, so perhaps an accident"
    if mark.kind in ("outage", "recovery"):
        return f"went {values}; {held}"
    size = f"{formatting.percent(100 * abs(mark.change))} {'better' if mark.change > 0 else 'worse'}"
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


def as_table(history: StepHistory) -> str:
    kinds = Counter(mark.kind for mark in history.marks) or {"step": 0}
    counts = (
        formatting.count(n, kind, "recoveries" if kind == "recovery" else "") for kind, n in kinds.items()
    )
    total = f"{formatting.series(counts)} in {formatting.count(len(history.campaigns), 'campaign')}."
    return terminal.page([*history.lines, *describe(history.marks), total])


def as_json(history: StepHistory) -> str:
    return json.dumps([asdict(mark) for mark in history.marks], indent=2, allow_nan=False)
