"""Campaigns in order of time: when a metric stepped or drifted, or runs began to fail, and what else changed then."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Literal, NamedTuple

from shakedown.analysis.differences import Facts, differences, facts
from shakedown.analysis.failures import Losses
from shakedown.analysis.groups import gather
from shakedown.analysis.selected import without_selected
from shakedown.core import formatting, left_out
from shakedown.core.campaign import HEADER, Campaign
from shakedown.core.units import CommonUnits
from shakedown.history import drifts, outages, steps
from shakedown.outliers import peers
from shakedown.outliers.measurements import NodeMetric
from shakedown.outliers.reading import read as read_fleet
from shakedown.outliers.threshold import FEWEST

DATE = "%Y-%m-%d %H:%M"  # In UTC.


def _date(moment: float) -> str:
    return time.strftime(DATE, time.gmtime(moment))


@dataclass
class _Reading:
    """What is kept of a campaign. A node of "" is the whole system."""

    name: str
    started: float
    values: dict[tuple[NodeMetric, str], float] = field(default_factory=dict)
    endings: dict[NodeMetric, Losses] = field(default_factory=dict)
    on_curves: set[NodeMetric] = field(default_factory=set)  # Without their units.
    by_workload: dict[str, Facts] = field(default_factory=dict)
    by_node: dict[str, Facts] = field(default_factory=lambda: defaultdict(dict))

    @property
    def date(self) -> str:
        return _date(self.started)

    def point(self, metric: NodeMetric, node: str) -> Point:
        value = self.values[metric, node]
        return Point(self.name, self.started, value, formatting.number(value))


@dataclass(frozen=True)
class Mark:
    """For an outage or a recovery, the figure is the share of runs that are ok, and `change` its difference."""

    campaign: str  # The first that shows the new level.
    date: str
    figure: str  # The metric, with its workload and levels.
    node: str | None
    before: float
    after: float
    unit: str
    change: float  # Of performance; for a node, of its performance relative to its peers'.
    held: int  # The campaigns that have shown the new level, or that a drift took. One alone may be an accident.
    changed: list[str]
    kind: Literal["step", "drift", "outage", "recovery"]
    since: str  # The date of the last campaign at the old level.
    workload: str
    metric: str


class Point(NamedTuple):
    campaign: str
    started: float
    value: float
    text: str  # The value, for people.

    @property
    def date(self) -> str:
        return _date(self.started)

    def shows(self, mark: Mark) -> bool:
        return self.campaign == mark.campaign and self.date == mark.date


@dataclass(frozen=True)
class Series:
    """One figure, in each campaign that has it."""

    figure: NodeMetric
    node: str
    points: list[Point]
    marks: list[Mark]
    on_curve: bool = False  # It is one point of a curve, such as one message size.
    in_fleet: bool = False  # It is a node's, and the whole system has a series too.
    of_endings: bool = False  # It is the share of runs that are ok.

    @property
    def name(self) -> str:
        return f"{self.figure}{self.node and f' on {self.node}'}"


@dataclass
class StepHistory:
    campaigns: list[str]
    marks: list[Mark] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)  # A fleet's nodes have one only if they changed.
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
    reading, found = _Reading(campaign.directory.name, started), read_fleet(campaign)
    for metric, samples in found.metrics.items():
        own = {node: median(values) for (node, *peer), values in samples.items() if not peer}
        if own and peers.is_comparable(metric):
            # Ignore the node count, so that a series goes on through a day when another node is down.
            metric = metric._replace(factors=tuple(pair for pair in metric.factors if pair[0] != "nodes"))
            whole = {"": median(own.values())} if len(own) >= FEWEST else {}
            reading.values |= {(metric, node): value for node, value in (own | whole).items()}
    by_node = {metric.workload for metric in found.metrics}
    for workload, groups in gather({"": campaign}).items():
        ok = [run for group in groups for run in group.runs]
        reading.by_workload[workload] = facts(ok or [r for r in campaign.runs if r["workload"] == workload])
        for group in groups:
            levels = tuple(sorted(pair for pair in group.factors.items() if pair[0] != "nodes"))
            key = NodeMetric(workload, "runs that are ok", "%", "higher", levels)
            reading.endings[key] = Losses.total([Losses.of(group), reading.endings.get(key, Losses())])
            if workload in by_node and all(len(run.get("hosts", ())) > 1 for run in group.runs):
                continue
            for (name, at, unit, better), values in group.values.items():
                metric = NodeMetric(workload, name, unit, better, (*sorted(group.factors.items()), *at))
                reading.values.setdefault((metric, ""), median(values.values()))
                if at:
                    reading.on_curves.add(metric._replace(unit=""))
    for trait, values_by_node in found.traits.items():
        for node, value in values_by_node.items():
            reading.by_node[node][trait] = {value}
    return reading


def _convert(readings: Sequence[_Reading]) -> Iterator[str]:
    """Puts each metric in the first unit that it had, and tells of those that don't convert."""
    units, met = CommonUnits(), defaultdict[tuple[str, str], dict[str, None]](dict)
    for reading in readings:
        values, reading.values = reading.values, {}
        for (metric, node), value in values.items():
            unit, multiple = units.of(metric.workload, metric.name, metric.unit)
            reading.values[metric._replace(unit=unit), node] = value * multiple
            met[metric.workload, metric.name][unit] = None
    for (workload, name), own in met.items():
        if len(own) > 1:
            yield f"{workload} {name} has the units {formatting.series(own)}, which don't convert, so each is a series"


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
    for found in drifts.among(slownesses, list(steps.find(slownesses, least, usual)), least):
        if isinstance(found, drifts.Drift):
            old, new, held = found.first, found.last, found.last - found.first
            before, after = range(old, old + 1), range(new, new + 1)
        else:
            (new, before, after), old, held = found, found.place - 1, len(found.after)
        rise = median(slownesses[each] for each in after) - median(slownesses[each] for each in before)
        yield Mark(
            campaign=own[new].name,
            date=own[new].date,
            figure=str(metric),
            node=node or None,
            before=median(own[each].values[metric, node] for each in before),
            after=median(own[each].values[metric, node] for each in after),
            unit=metric.unit,
            change=math.expm1(-rise),
            held=held,
            changed=_changes(own[old], own[new], metric, node),
            kind="drift" if isinstance(found, drifts.Drift) else "step",
            since=own[old].date,
            workload=metric.workload,
            metric=metric.name,
        )


def _add_outages(history: StepHistory, own: Sequence[_Reading], key: NodeMetric) -> None:
    endings = [each.endings[key] for each in own]
    marks = []
    for place, *spans in outages.find(endings):
        before, after = (outages.share_ok([endings[each] for each in span]) for span in spans)
        marks.append(
            Mark(
                campaign=own[place].name,
                date=own[place].date,
                figure=str(key),
                node=None,
                before=100 * before,
                after=100 * after,
                unit=key.unit,
                change=after - before,
                held=len(spans[1]),
                changed=_changes(own[place - 1], own[place], key, ""),
                kind="outage" if after < before else "recovery",
                since=own[place - 1].date,
                workload=key.workload,
                metric=key.name,
            )
        )
    history.marks += marks
    if any(each.not_ok for each in endings):
        points = [
            Point(r.name, r.started, 100 * outages.share_ok([e]), f"{e.tried - e.not_ok}/{e.tried}")
            for r, e in zip(own, endings, strict=True)
        ]
        history.series.append(Series(key, "", points, marks, of_endings=True))
    if not outages.share_ok(endings):
        history.cautions.append(f"{key}: none in any campaign; see `shakedown status {own[-1].name}`")


def trace(paths: Iterable[Path], margin: float = 0.05) -> StepHistory:
    peers.require_margin(margin)
    readings, cautions = [], list[str]()
    for path in campaigns_in(paths):
        campaign = without_selected(Campaign(path))
        cautions += left_out.of_amendments(campaign)
        starts = [run["started"] for run in campaign.runs if "started" in run]
        # A run that could not be launched has no start.
        if starts := starts or [each.begin["time"] for each in campaign.attempts if each.begin and each.runs]:
            readings.append(_read(campaign, min(starts)))
        else:
            cautions.append(f"{path}: is left out, since it has no run that says when it started")
    readings.sort(key=lambda each: each.started)
    cautions += _convert(readings)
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
            in_fleet = bool(node) and "" in by_node
            if marks or not in_fleet:
                on_curve = metric._replace(unit="") in own[0].on_curves
                points = [each.point(metric, node) for each in own]
                history.series.append(Series(metric, node, points, marks, on_curve, in_fleet))
    for key in dict.fromkeys(key for reading in readings for key in reading.endings):
        _add_outages(history, [reading for reading in readings if key in reading.endings], key)
    if not any(len(own) >= steps.FEWEST for by_node in series.values() for own in by_node.values()):
        cautions.append(f"no metric is in {steps.FEWEST} campaigns yet, which it takes to show a step")
    history.marks.sort(key=lambda mark: (mark.date, mark.node or "", mark.figure))
    return history
