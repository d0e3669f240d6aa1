"""The comparison of a level with its baseline in one setting of the other factors."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from shakedown.analysis import failures
from shakedown.analysis.comparison import Comparison, Side, Topic
from shakedown.analysis.differences import Difference, differences
from shakedown.analysis.estimate import FIRST_RUN_COST, Estimate, Pair, estimate
from shakedown.analysis.failures import Losses
from shakedown.analysis.groups import PROFILED, MetricKey, RunGroup
from shakedown.analysis.matching import Lineup, Match, line_up, sample_values
from shakedown.analysis.model import FittedRuns
from shakedown.analysis.verdicts import FALSE_ALARMS, Standard, as_ratio
from shakedown.analysis.workload_runs import NETWORK, SHARES, WorkloadRuns
from shakedown.core import formatting

_SILENT: Mapping[Topic, str] = {
    "sends nothing": "these runs send nothing between nodes, so they don't rank networks"
}


@dataclass(eq=False)
class Setting:
    """A comparison, with what is needed to pool it with others."""

    comparison: Comparison
    metric: MetricKey | None
    groups: tuple[RunGroup, RunGroup]  # The level's and the baseline's.
    losses: tuple[Losses, Losses]
    sides: tuple[Side, Side]  # As they were before any accident was set aside.
    pair: Pair | None = None  # None if there is no interval.
    estimate: Estimate | None = None

    @property
    def others(self) -> Mapping[str, str]:
        return self.comparison.factors


@dataclass(frozen=True)
class _Context:
    """What the comparisons of two groups share, as long as the same runs measured the metric."""

    lineup: Lineup
    sides: tuple[Side, Side]  # Without their typical values.
    flags: dict[str, str]
    differences: tuple[Difference, ...]


def _context(
    group: RunGroup, base: RunGroup, metric: MetricKey | None, tied: Sequence[str], by: str
) -> _Context:
    measured = [side.values.get(metric, {}) if metric else {} for side in (group, base)]
    lineup = line_up(group.blocks, measured[0], base.blocks, measured[1])
    sides, known = [], []
    flags: dict[str, str] = {}
    for side, values, samples in zip((group, base), measured, (lineup.ours, lineup.theirs), strict=True):
        used = [place for sample in samples for place in sample]
        spare = {"unpartnered": len(values) - len(used), "unmeasured": len(side.runs) - len(values)}
        left_out = {
            why: count for why, count in {**side.not_ok, **spare, PROFILED: side.profiled}.items() if count
        }
        sides.append(Side(None, len(used), left_out, len(side.unproved.intersection(used)), side.factors))
        known.append(side.facts(used))
        for place in filter(side.flags.__contains__, used) if side.flags else ():
            flags.update(side.flags[place])
    found = [
        Difference(name, base.factors.get(name, "none"), group.factors.get(name, "none")) for name in tied
    ]
    if lineup.ours and lineup.theirs:
        found += [each for each in differences(known[1], known[0]) if each.what not in tied]
        if tied:
            flags["tied"] = f"{', '.join(tied)} changed along with {by}, so the ratio is their joint effect."
        if by != "nodes" and any(each.what == "nodes" for each in found):
            flags["node-counts"] = "The two sides ran on different numbers of nodes."
    return _Context(lineup, (sides[0], sides[1]), flags, tuple(found))


def _why_missing(group: RunGroup, metric: MetricKey | None, name: str) -> str:
    """Why a side has no value for a metric."""
    if not group.runs:
        statuses = ", ".join(f"{count} {status}" for status, count in group.not_ok.items())
        return f"no run of {name} is ok ({statuses})" if statuses else f"{name} has no such runs"
    for other in group.values:
        if metric and other[:2] == metric[:2]:
            if other.unit != metric.unit:
                return f"{name} measured it in {other.unit}, which does not convert to {metric.unit}"
            return f"{name} says that {other.better} is better"
    return f"{name} did not measure it"


def _value(log: float, metric: MetricKey) -> float:
    return as_ratio(log if metric.better == "higher" else -log)


def _two_groups(name: str, runs: FittedRuns, metric: MetricKey) -> Iterator[str]:
    if runs.two_groups:
        fast, slow = (
            f"{len(logs):,} near {formatting.number(_value(fmean(logs), metric), 3)} {metric.unit}".strip()
            for logs in (runs.two_groups.fast, runs.two_groups.slow)
        )
        yield f"the runs of {name} fall into two groups: {fast} and {slow}"


def _side(side: Side, found: Estimate, which: int, metric: MetricKey) -> Side:
    used, accidents, left_out = found.used[which], found.accidents[which], side.left_out
    if used < side.used:
        partners = left_out.get("unpartnered", 0) + side.used - used - accidents
        counts = {**left_out, "accident": accidents, "unpartnered": partners}
        left_out = {why: count for why, count in counts.items() if count}
    return Side(_value(found.means[which], metric), used, left_out, side.unknown_proofs, side.factors)


def judged(
    draft: Comparison,
    metric: MetricKey,
    found: Estimate,
    standard: Standard,
    losses: tuple[Losses, Losses],
) -> Comparison:
    """The draft with its ratio and verdict. A verdict that other evidence speaks against is withheld."""
    judgement = standard.judge(found)
    verdict, said = judgement.verdict, list(draft.remarks.values())
    sides = (draft.level, "better", *losses), (draft.baseline, "worse", *losses[::-1])
    for name, in_its_favour, own, other in sides:
        if own.flatter(other):
            said.append(
                f"{own.lost:,} of {own.tried:,} runs of {name} did not finish, and may be the slow ones"
            )
            verdict = "undecided" if verdict in (in_its_favour, "same") else verdict
    if draft.often_slower and verdict != "worse":
        verdict = "undecided"
    if "sends nothing" in draft.remarks and verdict != "same":
        verdict = "undecided"
    if found.order_doubt:
        said.append(
            f"one side always ran first, so the interval allows {formatting.share(FIRST_RUN_COST)} for that"
        )
    if found.timer_doubt > math.log1p(standard.margin) / 2:
        said.append("the values are too coarsely rounded to show their scatter, which widens the interval")
    return draft.but(
        level_side=_side(draft.level_side, found, 0, metric),
        baseline_side=_side(draft.baseline_side, found, 1, metric),
        note="; ".join(said),
        **judgement._asdict() | {"verdict": verdict},
    )


def _with_interval(setting: Setting, workload: WorkloadRuns, lineup: Lineup) -> None:
    draft, metric, (group, base) = setting.comparison, setting.metric, setting.groups
    assert metric
    fitted, scatter = workload.model(metric)
    ours, theirs = fitted[group], fitted[base]
    standard = workload.standard(metric, pooled=False)
    if split := [*_two_groups(draft.level, ours, metric), *_two_groups(draft.baseline, theirs, metric)]:
        draft = draft.but(remarks={**draft.remarks, "two groups": "; ".join(split)})
    slow = failures.slow_runs(ours, theirs)
    # This is no verdict, so it has an allowance of its own, which is divided as that of the verdicts is.
    if slow and slow.p * standard.looks < FALSE_ALARMS * standard.share / SHARES["primary"]:
        said = (
            f"{slow.ours:,} of {len(ours.logs):,} runs of {draft.level} are far slower than the rest, "
            f"and {slow.theirs:,} of {len(theirs.logs):,} of {draft.baseline} are as slow"
        )
        draft = draft.but(often_slower=True, remarks={**draft.remarks, "far slower": said})
    setting.pair = Pair(ours, theirs, lineup)
    setting.estimate = estimate([setting.pair], scatter)
    setting.comparison = judged(draft, metric, setting.estimate, standard, setting.losses)


def _without_interval(setting: Setting, lineup: Lineup) -> None:
    draft, metric, (group, base) = setting.comparison, setting.metric, setting.groups
    measured = [side.values.get(metric, {}) if metric else {} for side in (group, base)]
    ours, theirs = sample_values(lineup.ours, measured[0]), sample_values(lineup.theirs, measured[1])
    ratio, remarks = None, dict(draft.remarks)
    if metric is None or not (ours and theirs):
        sides = (group, draft.level, ours), (base, draft.baseline, theirs)
        note = "; ".join(_why_missing(side, metric, name) for side, name, values in sides if not values)
    elif min(*measured[0].values(), *measured[1].values()) <= 0:
        note = "zero and negative values have no ratio"
        if zeros := failures.zeros(metric, measured[0].values(), measured[1].values()):
            remarks["zeros"] = (
                f"{zeros:,} of {len(measured[0]):,} runs of {draft.level} measured zero or less"
            )
    else:
        top, bottom = (ours, theirs) if metric.better == "higher" else (theirs, ours)
        ratio, note = median(top) / median(bottom), "one run on a side gives no interval"
    setting.comparison = replace(
        draft,
        level_side=replace(draft.level_side, typical=median(ours) if ours else None),
        baseline_side=replace(draft.baseline_side, typical=median(theirs) if theirs else None),
        ratio=ratio,
        note="; ".join([note, *remarks.values()]),
        remarks=remarks,
        newly_failing=draft.newly_failing or "zeros" in remarks,
    )


def compare_groups(
    workload: WorkloadRuns, match: Match, by: str, baseline: str, margin: float
) -> list[Setting]:
    """A comparison for each metric of two groups."""
    present = match.group or match.base
    assert present is not None
    group, base = (side or RunGroup(present.workload, {}) for side in (match.group, match.base))
    others = {name: level for name, level in present.factors.items() if name != by}
    losses = Losses.of(group), Losses.of(base)
    failing = losses[0].are_new(losses[1])
    is_silent = by == NETWORK and workload.sends_nothing(group) and workload.sends_nothing(base)
    metrics: list[MetricKey | None] = list(base.values | group.values)
    if not metrics and (group.not_ok or base.not_ok):
        metrics = [None]
    contexts: dict[object, _Context] = {}
    made: dict[MetricKey | None, Setting] = {}
    for metric in metrics:
        measured = [side.values.get(metric, {}) if metric else {} for side in (group, base)]
        key = tuple(measured[0]), tuple(measured[1])
        context = contexts.get(key) or contexts.setdefault(key, _context(group, base, metric, match.tied, by))
        at = dict(metric.at) if metric else {}
        point = {f"at.{name}" if name in present.factors else name: value for name, value in at.items()}
        draft = Comparison(
            workload=present.workload,
            metric=metric.name if metric else "",
            unit=metric.unit if metric else "",
            better=metric.better if metric else None,
            by=by,
            level=match.level,
            baseline=baseline,
            factors=others | point,
            at=at,
            level_side=context.sides[0],
            baseline_side=context.sides[1],
            paired=context.lineup.paired,
            margin=margin,
            newly_failing=failing,
            flags=context.flags,
            differences=context.differences,
            primary=(metric is None or metric in workload.primary) and not is_silent,
            remarks=_SILENT if is_silent else {},
        )
        made[metric] = Setting(draft, metric, (group, base), losses, context.sides)
        is_repeated = min(len(context.lineup.ours), len(context.lineup.theirs)) > 1
        if is_repeated and min(*measured[0].values(), *measured[1].values()) > 0:
            _with_interval(made[metric], workload, context.lineup)
        else:
            _without_interval(made[metric], context.lineup)
    for repeat, original in workload.repeats.items():
        if repeat in made and original in made:
            _follow(made[repeat], made[original].comparison)
    return list(made.values())


def _follow(repeat: Setting, original: Comparison) -> None:
    """A rate and its time are one comparison, unless the level changes the amount of work."""
    own = repeat.comparison
    if own.ratio and original.ratio and own.p != original.p and abs(own.ratio / original.ratio - 1) < 0.01:
        repeat.comparison = replace(own, p=original.p, verdict=original.verdict)
