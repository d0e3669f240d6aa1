"""Group runs by workload and configuration. The runs of a group are repeats of one another."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from shakedown.analysis.differences import Facts, facts
from shakedown.analysis.model import Position
from shakedown.core import results
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.results import BlockAttempt, Coordinates
from shakedown.core.schema import Better, Run
from shakedown.core.units import CommonUnits, is_time

CAMPAIGN = "campaign"
PROFILED = "profiled"

Per = Literal["node", "core"]


class MetricKey(NamedTuple):
    """A metric at one point, in one unit. Only values with equal keys are ever compared."""

    name: str
    at: Coordinates
    unit: str
    better: Better


@dataclass(eq=False)
class RunGroup:
    workload: str
    factors: dict[str, str]
    runs: list[Run] = field(default_factory=list)  # Those that are `ok`.
    blocks: list[BlockAttempt | None] = field(default_factory=list)  # Of each of `runs`.
    positions: list[Position] = field(default_factory=list)  # Of each of `runs`.
    values: dict[MetricKey, dict[int, float]] = field(default_factory=dict)  # By place in `runs`.
    not_ok: Counter[str] = field(default_factory=Counter)
    profiled: int = 0  # Runs of this configuration under the profiler, which are set aside.

    _facts: dict[frozenset[int], Facts] = field(default_factory=dict)

    def facts(self, places: Collection[int]) -> Facts:
        """What some of its runs ran on. Many comparisons ask about the same runs."""
        key = frozenset(places)
        if key not in self._facts:
            self._facts[key] = facts([self.runs[place] for place in places])
        return self._facts[key]

    @cached_property
    def flags(self) -> dict[int, Mapping[str, str]]:
        """By place in `runs`, for those that have any."""
        return {place: run["flags"] for place, run in enumerate(self.runs) if run.get("flags")}

    @cached_property
    def unproved(self) -> set[int]:
        """The places in `runs` of those with a claim that is `unknown`."""
        return {place for place, run in enumerate(self.runs) if results.unknown_claims(run)}


def _share(run: Run, per: Per) -> float:
    """How many nodes a run filled, or how many cores those have."""
    counts = {"nodes": results.nodes_filled(run)}
    if per == "core":
        counts["cores_per_node"] = results.shape_count(run, "cores_per_node")
    share = 1.0
    for name, count in counts.items():
        if not count:
            raise InputError(
                f"run {run['run']} of {run['workload']}: has no count of {name}, which a metric per {per} "
                f"needs; import it with --label {name}=COUNT"
            )
        share *= count
    return share


def per_share(metric: str, unit: str, better: str, per: Per) -> tuple[str, int] | None:
    """A metric's unit per node or per core, and the power of that count by which to multiply its value.

    A time becomes node-seconds, and a rate is divided among the nodes. Any other metric gives None.
    """
    if re.search(r"(/|per[ _])(node|core|rank|thread|pair|process|socket)\b", f"{metric} {unit}"):
        return None
    if re.match(r"(stream|ring|pingpong)_", metric):  # HPCC gives these for one rank or one link.
        return None
    if better == "lower" and is_time(unit):
        return f"{per}-{unit}", 1
    if better == "higher" and ("/" in unit or unit.lower().endswith(("flops", "ups"))):
        return f"{unit}/{per}", -1
    return None


def is_whole_job(workload: Mapping[str, object]) -> bool:
    """A micro-benchmark's metrics are one node's or one link's, unless it says that it scales."""
    return workload.get("kind") != "micro" or bool(workload.get("scaling"))


class _GroupFiller:
    """Adds runs to their groups, with each value under its metric's key."""

    def __init__(self, points: bool, per: Per | None) -> None:
        self.points, self.per = points, per
        self.units = CommonUnits()
        self.known: dict[object, tuple[MetricKey, float, int] | None] = {}

    def _identify(
        self, workload: str, name: str, unit: str, better: Better, point: Coordinates
    ) -> tuple[MetricKey, float, int] | None:
        unit, multiple = self.units.of(workload, name, unit)
        shared = per_share(name, unit, better, self.per) if self.per else (unit, 0)
        return shared and (MetricKey(name, point, shared[0], better), multiple, shared[1])

    def add(self, group: RunGroup, run: Run, block: BlockAttempt | None, position: Position) -> None:
        place = len(group.runs)
        group.runs.append(run)
        group.blocks.append(block)
        group.positions.append(position)
        share = _share(run, self.per) if self.per else 1
        for each in (results.one_each if self.points else results.headlines)(run["measurements"]):
            if "better" not in each:
                continue
            key = each["metric"], each["unit"], each["better"], results.point(each) if self.points else ()
            if found := self.known.get(key) or self.known.setdefault(
                key, self._identify(group.workload, *key)
            ):
                metric, multiple, power = found
                group.values.setdefault(metric, {})[place] = each["value"] * multiple * share**power


def _has_headline(run: Run) -> bool:
    return any("better" in each and not each.get("at") for each in run["measurements"])


def gather(
    campaigns: Mapping[str, Campaign], apart: bool = False, curves: bool = False, per: Per | None = None
) -> dict[str, list[RunGroup]]:
    """Each workload's groups. If `apart`, the campaign is one more factor; otherwise campaigns are pooled.

    Points on curves are read if `curves`, and for a workload that has no headline metric.
    """
    with_headline: set[str] = set()
    for run in (run for campaign in campaigns.values() for run in campaign.runs):
        if run["workload"] not in with_headline and results.is_timed(run) and _has_headline(run):
            with_headline.add(run["workload"])
    readers: dict[str, _GroupFiller] = {}
    groups: dict[str, dict[frozenset[tuple[str, str]], RunGroup]] = {}
    for name, campaign in campaigns.items():
        described = campaign.header.get("workloads", {})
        # For each block and attempt: its key, and how many runs it has had so far, of each workload and of any.
        met: dict[tuple[str, str], tuple[BlockAttempt | None, dict[str | None, int]]] = {}
        for run in campaign.runs:
            workload, factors = run["workload"], run["factors"]
            if (place := (run["block"], run["attempt"])) not in met:
                met[place] = results.block_attempt(name, *place), {None: 0}
            block, earlier = met[place]
            of_workload, of_any = position = Position(earlier.get(workload, 0), earlier[None])
            earlier[workload], earlier[None] = of_workload + 1, of_any + 1
            if per and not is_whole_job(described.get(workload, {})):
                continue
            if apart:
                factors = {**factors, CAMPAIGN: name}
            if run.get("profiled"):
                factors = {**factors, PROFILED: "yes"}
            if workload not in groups:
                groups[workload] = {}
                readers[workload] = _GroupFiller(curves or workload not in with_headline, per)
            key = frozenset(factors.items())
            group = groups[workload].get(key) or groups[workload].setdefault(key, RunGroup(workload, factors))
            if results.is_ok(run):
                readers[workload].add(group, run, block, position)
            else:
                group.not_ok[run["status"]] += 1
    listed = [
        workload for campaign in campaigns.values() for workload in campaign.header.get("workloads", ())
    ]
    return {workload: _unprofiled(groups[workload]) for workload in [*listed, *groups] if workload in groups}


def _unprofiled(groups: Mapping[frozenset[tuple[str, str]], RunGroup]) -> list[RunGroup]:
    """Drop each group of profiled runs whose configuration also ran without the profiler."""
    kept = []
    for key, group in groups.items():
        plain = groups.get(key - {(PROFILED, "yes")}, group)
        if plain is group or not all(run.get("profiled") for run in group.runs):
            kept.append(group)
        else:
            plain.profiled = len(group.runs) + group.not_ok.total()
    return kept
