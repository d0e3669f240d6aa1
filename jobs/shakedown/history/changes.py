"""Campaigns in order of time: when a metric stepped, and what else changed then."""

from __future__ import annotations

import json
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

from shakedown.analysis.differences import Facts, differences, facts
from shakedown.analysis.groups import gather
from shakedown.analysis.selected import without_selected
from shakedown.core import formatting, terminal
from shakedown.core.campaign import HEADER, Campaign
from shakedown.history import steps
from shakedown.outliers import measurements, peers
from shakedown.outliers.measurements import NodeMetric
from shakedown.outliers.threshold import FEWEST

_SHOWN, _MOST_STEPS = 10, 50


@dataclass
class _Reading:
    """What is kept of a campaign. A node of "" is the whole system."""

    name: str
    started: float
    values: dict[tuple[NodeMetric, str], float] = field(default_factory=dict)
    by_workload: dict[str, Facts] = field(default_factory=dict)
    by_node: dict[str, Facts] = field(default_factory=lambda: defaultdict(dict))


@dataclass(frozen=True)
class Mark:
    campaign: str
    date: str
    figure: str  # The metric, with its workload and levels.
    node: str | None
    before: float
    after: float
    unit: str
    change: float  # Of performance; for a node, of its performance relative to its peers'.
    held: int  # The campaigns that have shown the new level. One alone may be an accident.
    changed: list[str]


@dataclass
class StepHistory:
    campaigns: list[str]
    marks: list[Mark] = field(default_factory=list)
    # The values of each metric of the whole system, with | where it stepped.
    lines: list[str] = field(default_factory=list)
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
    for metric, samples in found.metrics.items():
        own = {node: median(values) for (node, *peer), values in samples.items() if not peer}
        if own and peers.is_comparable(metric):
            # Ignore the node count, so that a series goes on through a day when another node is down.
            metric = metric._replace(factors=tuple(pair for pair in metric.factors if pair[0] != "nodes"))
            whole = {"": median(own.values())} if len(own) >= FEWEST else {}
            reading.values |= {(metric, node): value for node, value in (own | whole).items()}
    by_node = {metric.workload for metric in found.metrics}
    for workload, groups in gather({"": campaign}).items():
        reading.by_workload[workload] = facts([run for group in groups for run in group.runs])
        for group in groups:
            if workload in by_node and all(len(run.get("hosts", ())) > 1 for run in group.runs):
                continue
            for (name, at, unit, better), values in group.values.items():
                metric = NodeMetric(workload, name, unit, better, (*sorted(group.factors.items()), *at))
                reading.values.setdefault((metric, ""), median(values.values()))
    for trait, values_by_node in found.traits.items():
        for node, value in values_by_node.items():
            reading.by_node[node][trait] = {value}
    return reading


def _changes(before: _Reading, after: _Reading, metric: NodeMetric, node: str) -> list[str]:
    """What else changed. A step relative to a node's peers can only come from a change on that node."""
    own = [] if not node else differences(before.by_node[node], after.by_node[node])
    if node and (metric, "") in after.values:
        return list(map(str, own))
    shared = differences(before.by_workload[metric.workload], after.by_workload[metric.workload])
    return list({each.what: str(each) for each in (*shared, *own)}.values())


def _slownesses(readings: Sequence[_Reading], metric: NodeMetric, node: str) -> list[float]:
    beside = node and all((metric, "") in each.values for each in readings)
    return [
        peers.slowness(metric, each.values[metric, node])
        - (peers.slowness(metric, each.values[metric, ""]) if beside else 0)
        for each in readings
    ]


def _marks(
    own: Sequence[_Reading], metric: NodeMetric, node: str, least: float, usual: float
) -> Iterator[Mark]:
    slownesses = _slownesses(own, metric, node)
    for place, before, after in steps.find(slownesses, least, usual):
        yield Mark(
            campaign=own[place].name,
            date=time.strftime("%Y-%m-%d %H:%M", time.gmtime(own[place].started)),
            figure=str(metric),
            node=node or None,
            before=median(own[each].values[metric, node] for each in before),
            after=median(own[each].values[metric, node] for each in after),
            unit=metric.unit,
            change=math.expm1(
                median(slownesses[each] for each in before) - median(slownesses[each] for each in after)
            ),
            held=len(after),
            changed=_changes(own[place - 1], own[place], metric, node),
        )


def trace(paths: Iterable[Path], margin: float = 0.05) -> StepHistory:
    peers.require_margin(margin)
    readings, cautions = [], []
    for path in campaigns_in(paths):
        campaign = without_selected(Campaign(path))
        if starts := [run["started"] for run in campaign.runs if "started" in run]:
            readings.append(_read(campaign, min(starts)))
        else:
            cautions.append(f"{path}: is left out, since it has no run that says when it started")
    readings.sort(key=lambda each: each.started)
    series: dict[NodeMetric, dict[str, list[_Reading]]] = defaultdict(lambda: defaultdict(list))
    for reading in readings:
        for metric, node in reading.values:
            series[metric][node].append(reading)
    history = StepHistory([each.name for each in readings], cautions=cautions)
    for metric, by_node in series.items():
        of_nodes = [
            jump for n, own in by_node.items() if n for jump in steps.jumps(_slownesses(own, metric, n))
        ]
        usual = steps.scatter(of_nodes)
        for node, own in by_node.items():
            marks = list(_marks(own, metric, node, -math.log1p(-margin), usual if node else 0))
            history.marks += marks
            if not node or "" not in by_node:
                stepped = {mark.campaign for mark in marks}
                values = (
                    f"{'| ' * (r.name in stepped)}{formatting.number(r.values[metric, node])}"
                    for r in own[-_SHOWN:]
                )
                history.lines.append(f"{metric}{node and f' on {node}'}, {metric.unit}: {' '.join(values)}")
    if not any(len(own) >= steps.FEWEST for by_node in series.values() for own in by_node.values()):
        cautions.append(f"no metric is in {steps.FEWEST} campaigns yet, which it takes to show a step")
    history.marks.sort(key=lambda mark: (mark.date, mark.node or "", mark.figure))
    return history


def describe(marks: Sequence[Mark]) -> Iterator[str]:
    """The system's steps, and as many of the nodes' latest as a person would read."""
    of_nodes = [mark for mark in marks if mark.node]
    hidden = set(map(id, of_nodes[:-_MOST_STEPS]))
    for mark in (mark for mark in marks if id(mark) not in hidden):
        held = f"held for {mark.held} campaigns" if mark.held > 1 else "seen once, so perhaps an accident"
        yield terminal.printable(
            f"{mark.date} UTC  {mark.node or 'all nodes'}: {mark.figure} went from {formatting.number(mark.before)} to "
            f"{formatting.number(mark.after)} {mark.unit}, "
            f"{formatting.percent(100 * abs(mark.change))} {'better' if mark.change > 0 else 'worse'}; {held}"
        )
        yield terminal.printable(f"    changed then: {'; '.join(mark.changed) or 'nothing that is recorded'}")
    if hidden:
        yield f"and {len(hidden):,} earlier steps of nodes, which `shakedown history --format json` lists"


def as_table(history: StepHistory) -> str:
    total = f"{formatting.count(len(history.marks), 'step')} in {formatting.count(len(history.campaigns), 'campaign')}."
    return terminal.page([*history.lines, *describe(history.marks), total])


def as_json(history: StepHistory) -> str:
    return json.dumps([asdict(mark) for mark in history.marks], indent=2, allow_nan=False)
