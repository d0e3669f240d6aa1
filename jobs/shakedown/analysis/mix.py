"""One figure for a system: its applications' speeds per node, as a geometric mean weighted by their shares.

Its interval is the same mean of the applications' intervals. That holds even if they all err together, as they
may on the same nodes.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from shakedown.analysis.distributions import t_limit
from shakedown.analysis.experiment import Analysis, analyse
from shakedown.analysis.groups import PROFILED
from shakedown.analysis.verdicts import FALSE_ALARMS
from shakedown.analysis.workload_runs import WorkloadRuns
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.units import in_base

NAME, UNIT = "mix", "runs per node-hour"
Span = tuple[float, "float | None", "float | None"]  # A value and its interval.


@dataclass(frozen=True)
class Figure:
    """Of one configuration; or with `by`, its ratio to the same at that factor's `baseline`."""

    factors: Mapping[str, str]
    value: float | None
    low: float | None
    high: float | None
    lacking: tuple[str, ...]  # Applications without a result. There is then no value.
    by: str = ""
    baseline: str = ""


@dataclass(frozen=True)
class Mix:
    shares: Mapping[str, float]
    figures: list[Figure]
    ratios: list[Figure]


def _speed(runs: WorkloadRuns, levels: Mapping[str, str]) -> Span | None:
    groups = [g for g in runs.groups if levels.items() <= g.factors.items() and PROFILED not in g.factors]
    for group, metric in ((g, m) for g in groups for m in g.values if m.name == "time"):
        if fitted := runs.model(metric)[0].get(group):
            logs = [log for run, log in fitted.logs.items() if run not in fitted.accidents]
            speed = 3600 * math.exp(fmean(logs)) / in_base(metric.unit)[1]
            if len(logs) < 2:
                return speed, None, None
            reach = math.exp(t_limit(len(logs) - 1, FALSE_ALARMS) * stdev(logs) / math.sqrt(len(logs)))
            return speed, speed / reach, speed * reach
    return None


class _Weigher:
    def __init__(self, analysis: Analysis, shares: Mapping[str, float]) -> None:
        self._analysis, self._shares = analysis, shares
        self._runs = {runs.groups[0].workload: runs for runs in analysis.workloads if runs.groups}
        self._varying: dict[str, list[str]] = {}
        for name in (name for name in shares if name in self._runs):
            given = [group.factors for group in self._runs[name].groups if PROFILED not in group.factors]
            factors = dict.fromkeys(factor for each in given for factor in each)
            self._varying[name] = [f for f in factors if len({each.get(f) for each in given}) > 1]

    def _own(self, name: str, setting: Mapping[str, str]) -> dict[str, str]:
        """An application that a factor doesn't vary is the same at all its levels."""
        return {factor: setting[factor] for factor in self._varying.get(name, ())}

    def settings(self) -> list[dict[str, str]]:
        question = self._analysis.question
        usual = {
            factor: question.baselines.get(factor, question.levels[factor][0])
            for factors in self._varying.values()
            for factor in factors
        }
        met = (
            tuple((usual | {f: group.factors[f] for f in factors if f in group.factors}).items())
            for name, factors in self._varying.items()
            for group in self._runs[name].groups
        )
        return [dict(each) for each in dict.fromkeys([tuple(usual.items()), *met])]

    def _weighed(self, setting: Mapping[str, str], parts: Mapping[str, Span | None], by: str = "") -> Figure:
        def mean(end: int) -> float | None:
            values = [part and part[end] for part in parts.values()]
            logs = [
                self._shares[name] * math.log(value)
                for name, value in zip(parts, values, strict=True)
                if value
            ]
            return math.exp(sum(logs)) if all(values) else None

        lacking = tuple(name for name, part in parts.items() if not part)
        return Figure(
            setting, mean(0), mean(1), mean(2), lacking, by, self._analysis.question.baselines.get(by, "")
        )

    def figure(self, setting: Mapping[str, str]) -> Figure:
        parts = {
            name: _speed(self._runs[name], self._own(name, setting)) if name in self._runs else None
            for name in self._shares
        }
        return self._weighed(setting, parts)

    def _ratio(self, name: str, by: str, setting: Mapping[str, str]) -> Span | None:
        own = self._own(name, setting)
        if by not in own:
            is_the_same = not self._analysis.question.apart  # Else it ran in only one of the campaigns.
            return (1, 1, 1) if is_the_same and name in self._runs else None
        for each in self._analysis.comparisons:
            is_it = (each.workload, each.metric, each.by) == (
                name,
                "time",
                by,
            ) and PROFILED not in each.factors
            if is_it and each.ratio and own.items() <= each.level_side.factors.items():
                return each.ratio, each.low, each.high
        return None

    def ratios(self, setting: Mapping[str, str]) -> Iterator[Figure]:
        for by, baseline in self._analysis.question.baselines.items():
            if setting.get(by, baseline) != baseline:
                yield self._weighed(
                    setting, {name: self._ratio(name, by, setting) for name in self._shares}, by
                )


def shares_of(campaigns: Sequence[Campaign]) -> dict[str, float]:
    """Those of the first campaign that has any."""
    described = (campaign.header.get("workloads", {}).items() for campaign in campaigns)
    return next(
        filter(None, ({n: own["share"] for n, own in each if "share" in own} for each in described)), {}
    )


def weigh(campaigns: Sequence[Campaign], by: str | None = None, baseline: str | None = None) -> Mix | None:
    """None unless a study gave shares, and every run has a count of nodes."""
    if not (shares := shares_of(campaigns)):
        return None
    try:
        weigher = _Weigher(analyse(campaigns, by, baseline, per="node"), shares)
    except InputError:
        return None
    settings = weigher.settings()
    return Mix(
        shares, list(map(weigher.figure, settings)), [r for each in settings for r in weigher.ratios(each)]
    )
