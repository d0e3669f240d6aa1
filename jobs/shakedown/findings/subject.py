"""Which effects the findings are about."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from shakedown.analysis import Comparison, Effect
from shakedown.analysis.experiment import Analysis, analyse
from shakedown.analysis.groups import CAMPAIGN, PROFILED
from shakedown.analysis.mix import Mix, weigh
from shakedown.analysis.selected import open_without_selected
from shakedown.analysis.sources import CampaignSource, factor_levels
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.factors import AMOUNTS, find


@dataclass(frozen=True)
class Subject:
    analysis: Analysis
    effects: list[Effect]
    choices: list[str]  # The factors among them whose levels are alternatives.
    per_node: Analysis | None = None  # If some of the effects are from it.
    mix: Mix | None = None

    def basis(self, factor: str) -> Analysis:
        """The analysis that a factor's effects are from."""
        is_uneven = any(each.overall.by == factor and is_per_node(each.overall) for each in self.effects)
        return self.per_node if self.per_node and is_uneven else self.analysis


def is_choice(factor: str, campaigns: Collection[Campaign]) -> bool:
    """Whether a factor's levels are alternatives to rank.

    A parameter that `import` found in a file describes the problem, unless the user gave it a baseline.
    """
    if find(factor).sets_problem or factor == "threads":
        named = any(
            factor in {**c.header.get("factors", {}), **c.header.get("baseline", {})} for c in campaigns
        )
        return named and factor not in AMOUNTS
    return factor not in AMOUNTS


def is_per_node(comparison: Comparison) -> bool:
    return comparison.unit.startswith("node-") or comparison.unit.endswith("/node")


def _per_node(subject: Subject, by: str | None, baseline: str | None) -> Subject:
    """Where a level changes the node count, as a layout can, its times and rates are compared per node."""
    analysis, effects = subject.analysis, subject.effects
    uneven = {
        e.overall.by for e in effects if "node-counts" in e.overall.flags and e.overall.by not in AMOUNTS
    }
    if not uneven:
        return subject
    try:
        again = analyse(list(analysis.campaigns.values()), by, baseline, analysis.question.margin, per="node")
    except InputError:  # Some run has no count of nodes.
        return subject
    better = [each for each in again.effects if each.overall.by in uneven]
    replaced = {(each.overall.by, each.overall.workload, each.overall.metric) for each in better}
    kept = [e for e in effects if (e.overall.by, e.overall.workload, e.overall.metric) not in replaced]
    return replace(subject, effects=kept + better, per_node=again)


def study(
    campaigns: CampaignSource | Sequence[CampaignSource],
    by: str | None = None,
    baseline: str | None = None,
    margin: float | None = None,
) -> Subject:
    """Node counts and sizes are the subject only if `by` names one, or if nothing else varies."""
    named = open_without_selected(campaigns)
    opened = list(named.values())
    if by is None and len(opened) > 2:
        varying = [name for name, levels in factor_levels(named).items() if len(levels) > 1]
        by = None if any(is_choice(name, opened) for name in varying) else CAMPAIGN
    analysis = analyse(opened, by, baseline, margin)
    timed = {e.overall.workload for e in analysis.effects if PROFILED not in e.settings[0].factors}
    effects = [
        each
        for each in analysis.effects
        if PROFILED not in each.settings[0].factors or each.overall.workload not in timed
    ]
    choices = [name for name in dict.fromkeys(each.overall.by for each in effects) if is_choice(name, opened)]
    effects = [each for each in effects if each.overall.by in choices] or effects
    return _per_node(Subject(analysis, effects, choices, mix=weigh(opened, by, baseline)), by, baseline)
