"""Campaigns in order of time: when a figure stepped, and what else changed then."""

from __future__ import annotations

import json
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

from shakedown.analysis.cells import gather
from shakedown.analysis.differences import Facts, differences, facts
from shakedown.analysis.selected import fair
from shakedown.core.campaign import HEADER, Campaign
from shakedown.core.errors import InputError
from shakedown.history import steps
from shakedown.outliers import measurements, peers
from shakedown.outliers.formats import printable
from shakedown.outliers.measurements import Figure
from shakedown.outliers.threshold import FEWEST

_SHOWN, _MOST_STEPS = 10, 50


@dataclass
class _Reading:
    """What is kept of a campaign. A node of "" is the whole system."""

    name: str
    started: float
    values: dict[tuple[Figure, str], float] = field(default_factory=dict)
    by_workload: dict[str, Facts] = field(default_factory=dict)
    by_node: dict[str, Facts] = field(default_factory=lambda: defaultdict(dict))


@dataclass(frozen=True)
class Mark:
    campaign: str
    date: str
    figure: str
    node: str | None
    before: float
    after: float
    unit: str
    change: float  # Of performance; for a node, of its performance beside the others'.
    held: int  # The campaigns that have shown the new level. One alone may be an accident.
    changed: list[str]


@dataclass
class History:
    campaigns: list[str]
    marks: list[Mark] = field(default_factory=list)
    lines: list[str] = field(
        default_factory=list
    )  # Each figure of the whole system, with | where it stepped.
    cautions: list[str] = field(default_factory=list)


def campaigns_in(paths: Iterable[Path]) -> list[Path]:
    """Each path is a campaign, or a directory of them."""
    found = []
    for path in paths:
        inside = (
            [] if (path / HEADER).exists() else [each.parent for each in sorted(path.glob(f"*/{HEADER}"))]
        )
        found += inside or [path]
    return list({each.resolve(): each for each in found}.values())


def _read(campaign: Campaign, started: float) -> _Reading:
    reading, found = _Reading(campaign.directory.name, started), measurements.read(campaign)
    for figure, samples in found.figures.items():
        own = {node: median(values) for (node, *peer), values in samples.items() if not peer}
        if own and peers.is_comparable(figure):
            # A node's figure is the same figure on a day when another is down.
            figure = figure._replace(factors=tuple(pair for pair in figure.factors if pair[0] != "nodes"))
            whole = {"": median(own.values())} if len(own) >= FEWEST else {}
            reading.values |= {(figure, node): value for node, value in (own | whole).items()}
    by_node = {figure.workload for figure in found.figures}
    for workload, cells in gather({"": campaign}).items():
        reading.by_workload[workload] = facts([run for cell in cells for run in cell.runs])
        for cell in cells:
            if workload in by_node and all(len(run.get("hosts", ())) > 1 for run in cell.runs):
                continue
            for (metric, at, unit, better), values in cell.values.items():
                figure = Figure(workload, metric, unit, better, (*sorted(cell.factors.items()), *at))
                reading.values.setdefault((figure, ""), median(values.values()))
    for trait, values_by_node in found.traits.items():
        for node, value in values_by_node.items():
            reading.by_node[node][trait] = {value}
    return reading


def _changes(before: _Reading, after: _Reading, figure: Figure, node: str) -> list[str]:
    """Beside its like, a node can only have stepped by something of its own."""
    own = [] if not node else differences(before.by_node[node], after.by_node[node])
    if node and (figure, "") in after.values:
        return list(map(str, own))
    shared = differences(before.by_workload[figure.workload], after.by_workload[figure.workload])
    return list({each.what: str(each) for each in (*shared, *own)}.values())


def _costs(readings: Sequence[_Reading], figure: Figure, node: str) -> list[float]:
    beside = node and all((figure, "") in each.values for each in readings)
    return [
        peers.cost(figure, each.values[figure, node])
        - (peers.cost(figure, each.values[figure, ""]) if beside else 0)
        for each in readings
    ]


def _marks(own: Sequence[_Reading], figure: Figure, node: str, least: float, usual: float) -> Iterator[Mark]:
    costs = _costs(own, figure, node)
    for place, before, after in steps.find(costs, least, usual):
        yield Mark(
            campaign=own[place].name,
            date=time.strftime("%Y-%m-%d %H:%M", time.gmtime(own[place].started)),
            figure=str(figure),
            node=node or None,
            before=median(own[each].values[figure, node] for each in before),
            after=median(own[each].values[figure, node] for each in after),
            unit=figure.unit,
            change=math.expm1(median(costs[each] for each in before) - median(costs[each] for each in after)),
            held=len(after),
            changed=_changes(own[place - 1], own[place], figure, node),
        )


def trace(paths: Iterable[Path], margin: float = 0.05) -> History:
    if not 0 < margin < 1:
        raise InputError(f"--margin: {margin:.0%} is not between 0 and 100%; write it like 5% or 0.05")
    readings, cautions = [], []
    for path in campaigns_in(paths):
        campaign = fair(Campaign(path))
        if starts := [run["started"] for run in campaign.runs if "started" in run]:
            readings.append(_read(campaign, min(starts)))
        else:
            cautions.append(f"{path}: is left out, since it has no run that says when it started")
    readings.sort(key=lambda each: each.started)
    series: dict[Figure, dict[str, list[_Reading]]] = defaultdict(lambda: defaultdict(list))
    for reading in readings:
        for figure, node in reading.values:
            series[figure][node].append(reading)
    history = History([each.name for each in readings], cautions=cautions)
    for figure, by_node in series.items():
        of_nodes = [jump for n, own in by_node.items() if n for jump in steps.jumps(_costs(own, figure, n))]
        usual = steps.scatter(of_nodes)
        for node, own in by_node.items():
            marks = list(_marks(own, figure, node, -math.log1p(-margin), usual if node else 0))
            history.marks += marks
            if not node or "" not in by_node:
                stepped = {mark.campaign for mark in marks}
                values = (f"{'| ' * (r.name in stepped)}{r.values[figure, node]:.4g}" for r in own[-_SHOWN:])
                history.lines.append(f"{figure}{node and f' on {node}'}, {figure.unit}: {' '.join(values)}")
    if not any(len(own) >= steps.FEWEST for by_node in series.values() for own in by_node.values()):
        cautions.append(f"no figure is in {steps.FEWEST} campaigns yet, which it takes to show a step")
    history.marks.sort(key=lambda mark: (mark.date, mark.node or "", mark.figure))
    return history


def describe(marks: Sequence[Mark]) -> Iterator[str]:
    """The system's steps, and as many of the nodes' latest as a person would read."""
    of_nodes = [mark for mark in marks if mark.node]
    hidden = set(map(id, of_nodes[:-_MOST_STEPS]))
    for mark in (mark for mark in marks if id(mark) not in hidden):
        held = f"held for {mark.held} campaigns" if mark.held > 1 else "seen once, so perhaps an accident"
        yield printable(
            f"{mark.date} UTC  {mark.node or 'all nodes'}: {mark.figure} went from {mark.before:.4g} to "
            f"{mark.after:.4g} {mark.unit}, {abs(mark.change):.1%} {'better' if mark.change > 0 else 'worse'}; {held}"
        )
        yield printable(f"    changed then: {'; '.join(mark.changed) or 'nothing that is recorded'}")
    if hidden:
        yield f"and {len(hidden):,} earlier steps of nodes, which `shakedown history --format json` lists"


def as_table(history: History) -> str:
    total = f"{len(history.marks):,} step(s) in {len(history.campaigns):,} campaign(s)."
    return "\n".join([*map(printable, history.lines), *describe(history.marks), total])


def as_json(history: History) -> str:
    return json.dumps([asdict(mark) for mark in history.marks], indent=2, allow_nan=False)
