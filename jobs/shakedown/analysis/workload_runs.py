"""One workload's runs as the analysis needs them: its metrics, their models, and its share of the allowance."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Literal

from shakedown.analysis import metrics, model
from shakedown.analysis.groups import PROFILED, MetricKey, RunGroup
from shakedown.analysis.question import Question
from shakedown.analysis.verdicts import Standard
from shakedown.core import results
from shakedown.core.campaign import PLAN, Campaign
from shakedown.core.schema import Run, WorkloadSummary

Tier = Literal["primary", "other", "curve"]

# The campaign's allowance for false verdicts. A tier's part is kept for it even if nothing of it is asked, so that a
# verdict is the same whichever command, and whichever options, ask for it.
SHARES: Mapping[Tier, float] = {"primary": 0.8, "other": 0.1, "curve": 0.1}

NETWORK = "interconnect"


def describe(campaigns: Collection[Campaign]) -> dict[str, WorkloadSummary]:
    """What the campaigns say of each workload. Later ones add to the earlier."""
    described: dict[str, WorkloadSummary] = {}
    for campaign in campaigns:
        for name, summary in campaign.header.get("workloads", {}).items():
            described[name] = {**described.get(name, {}), **summary}
        is_old = any("traffic" not in each for each in campaign.header.get("workloads", {}).values())
        if is_old and (campaign.directory / PLAN).exists() and not campaign.is_edited(PLAN):
            for name, planned in campaign.plan()["workloads"].items():  # Release 0.1 had it only there.
                described.setdefault(name, {})["traffic"] = planned["traffic"] and planned["mpi"]
    return described


def sends_nothing(run: Run | None, described: WorkloadSummary) -> bool:
    """Whether a run puts no message on any network."""
    return not described.get("traffic", True) or (run is not None and results.shape_count(run, "nodes") == 1)


class WorkloadRuns:
    def __init__(self, groups: Sequence[RunGroup], described: WorkloadSummary, question: Question) -> None:
        self.groups, self._described, self._question = groups, described, question
        self.primary, self.repeats = metrics.classify(groups, described)
        self.with_positions = all("started" in run for group in groups for run in group.runs)
        self.first_differs: Callable[[], bool] = lambda: False
        self._models: dict[MetricKey, tuple[dict[RunGroup, model.FittedRuns], model.Scatter]] = {}
        self._shares: dict[Tier, float] = {}

        # Counted so that neither `--by` nor `--baseline` changes them.
        names = question.asked - {PROFILED}
        levels = [Counter(group.factors[name] for group in groups if name in group.factors) for name in names]
        pairs = math.comb(len(groups), 2)
        self._effects = min(sum(len(each) - 1 for each in levels if each), pairs)
        self._settings = min(sum(each.total() - min(each.values()) for each in levels if each), pairs)

    def tier(self, metric: MetricKey) -> Tier:
        metric = self.repeats.get(metric, metric)
        return "primary" if metric in self.primary else "curve" if metric.at else "other"

    def asked(self) -> Counter[Tier]:
        """How many of its metrics are compared."""
        met = {metric for group in self.groups for metric in group.values} if self._effects else set()
        return Counter(self.tier(metric) for metric in met if metric not in self.repeats)

    def share_among(self, asked: Counter[Tier]) -> None:
        """Each metric of a tier, over all the workloads, gets an equal part."""
        self._shares = {tier: share / max(asked[tier], 1) for tier, share in SHARES.items()}

    def standard(self, metric: MetricKey, pooled: bool) -> Standard:
        """A primary metric's part goes half to its pooled effects and half to single settings, if it has both."""
        tier = self.tier(metric)
        share = self._shares[tier] / max(self._effects if pooled else self._settings, 1)
        if tier == "primary" and self._settings > self._effects:
            share /= 2
        return Standard(self._question.margin, share, self._question.looks)

    def measured(self, metric: MetricKey) -> dict[RunGroup, model.Measured]:
        return {
            group: model.Measured(values, group.blocks, group.positions)
            for group in self.groups
            if (values := group.values.get(metric)) and min(values.values()) > 0
        }

    def model(self, metric: MetricKey) -> tuple[dict[RunGroup, model.FittedRuns], model.Scatter]:
        if metric not in self._models:
            measured = self.measured(metric)
            fitted = model.fit(
                list(measured.values()), metric.better, self.with_positions, self.first_differs
            )
            self._models[metric] = dict(zip(measured, fitted.configurations, strict=True)), fitted.scatter
        return self._models[metric]

    def sends_nothing(self, group: RunGroup) -> bool:
        return sends_nothing(group.runs[0] if group.runs else None, self._described)


def prepare(
    groups: Mapping[str, Sequence[RunGroup]], campaigns: Collection[Campaign], question: Question
) -> list[WorkloadRuns]:
    described = describe(campaigns)
    workloads = [WorkloadRuns(own, described.get(name, {}), question) for name, own in groups.items()]
    asked = sum((workload.asked() for workload in workloads), Counter[Tier]())
    imported = [workload for workload in workloads if not workload.with_positions]
    in_order = model.order_matters(
        list(workload.measured(metric).values()) for workload in imported for metric in workload.primary[:1]
    )

    @cache
    def first_differs() -> bool:
        return model.first_runs_differ(
            (measured, metric.better)
            for workload in workloads
            for metric in workload.primary[:1]
            if workload.with_positions and (measured := list(workload.measured(metric).values()))
        )

    for workload in workloads:
        workload.share_among(asked)
        workload.with_positions |= in_order
        workload.first_differs = first_differs
    return workloads
