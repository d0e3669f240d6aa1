"""The analysis of a whole experiment. Every command takes its ratios and verdicts from here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from shakedown.analysis import effects
from shakedown.analysis.comparison import Comparison, Effect
from shakedown.analysis.groups import CAMPAIGN, MetricKey, Per, RunGroup, gather
from shakedown.analysis.matching import matches
from shakedown.analysis.question import Question, ask
from shakedown.analysis.selected import open_without_selected
from shakedown.analysis.settings import Setting, compare_groups
from shakedown.analysis.sources import CampaignSource
from shakedown.analysis.workload_runs import WorkloadRuns, prepare
from shakedown.core.campaign import Campaign


@dataclass(frozen=True)
class Analysis:
    campaigns: Mapping[str, Campaign]
    question: Question
    comparisons: list[Comparison]  # For every metric, in each setting of the other factors.
    effects: list[Effect]  # For the primary metrics.
    workloads: Sequence[WorkloadRuns]

    def against(self, factor: str, baseline: str, levels: Sequence[str]) -> list[Effect]:
        """The effects of some levels of a factor against another baseline, from the same models."""
        question = replace(self.question, baselines={factor: baseline}, levels={factor: [baseline, *levels]})
        return _answer(self.workloads, question, named=True)[1]


def _settings(
    workload: WorkloadRuns,
    factor: str,
    question: Question,
    named: bool,
    seen: set[frozenset[RunGroup | None]],
) -> Iterator[Setting]:
    """`seen` holds the pairs of groups that were compared already, under a factor that is tied to this one."""
    met = {group.factors.get(factor) for group in workload.groups} - {None}
    # A factor that only tells workloads apart is no question about any of them.
    if len(met) < 2 and not named and factor != CAMPAIGN and factor not in question.crossed:
        return
    baseline = question.baselines[factor]
    for match in matches(workload.groups, factor, question.levels[factor], baseline, question.crossed):
        pair = frozenset([match.group, match.base])
        if (match.group or question.apart) and not (match.tied and pair in seen):
            seen.add(pair)
            yield from compare_groups(workload, match, factor, baseline, question.margin)


def _answer(
    workloads: Sequence[WorkloadRuns], question: Question, named: bool
) -> tuple[list[Comparison], list[Effect]]:
    settings: list[Setting] = []
    found: list[Effect] = []
    seen: set[frozenset[RunGroup | None]] = set()
    for factor in question.baselines:
        levels: dict[tuple[WorkloadRuns, MetricKey | None, str], list[Setting]] = {}
        for workload in workloads:
            for setting in _settings(workload, factor, question, named, seen):
                settings.append(setting)
                if setting.comparison.primary:
                    levels.setdefault((workload, setting.metric, setting.comparison.level), []).append(
                        setting
                    )
        found += effects.of_factor([effects.LevelSettings(*key[:2], own) for key, own in levels.items()])
    return [setting.comparison for setting in settings], found


def analyse(
    campaigns: CampaignSource | Sequence[CampaignSource],
    by: str | None = None,
    baseline: str | None = None,
    margin: float | None = None,
    *,
    curves: bool = False,
    per: Per | None = None,
) -> Analysis:
    """The arguments are those of `compare`."""
    named = open_without_selected(campaigns)
    question = ask(named, by, baseline, margin)
    workloads = prepare(gather(named, question.apart, curves, per), named.values(), question)
    return Analysis(named, question, *_answer(workloads, question, by is not None), workloads)


def compare(
    campaigns: CampaignSource | Sequence[CampaignSource],
    by: str | None = None,
    baseline: str | None = None,
    margin: float | None = None,
    *,
    curves: bool = False,
    per: Per | None = None,
) -> list[Comparison]:
    """Each level of the factor `by` against `baseline`, for every workload, metric and other setting.

    Without `by`, two campaigns are compared with each other (the first is the baseline), and otherwise
    every factor that varies is. `margin` is a fraction. `curves` adds every point of every curve. `per`
    compares times as node-seconds and rates per node (or per core), and leaves out other metrics and
    micro-benchmarks. The verdicts allow for all the comparisons that the campaigns pose, asked or not.
    """
    return analyse(campaigns, by, baseline, margin, curves=curves, per=per).comparisons
