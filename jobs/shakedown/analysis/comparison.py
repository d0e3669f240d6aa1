"""Comparing each level of a factor with its baseline."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median

from shakedown.analysis.differences import Difference, differences
from shakedown.analysis.estimate import Sample, estimate
from shakedown.analysis.groups import CAMPAIGN, PROFILED, MetricKey, Per, RunGroup, gather
from shakedown.analysis.matching import Lineup, Match, line_up, matches, sample_values
from shakedown.analysis.question import ask
from shakedown.analysis.selected import open_without_selected
from shakedown.analysis.sources import CampaignSource
from shakedown.analysis.verdicts import ComparisonVerdict, decide, interval_miss
from shakedown.core.schema import Better


@dataclass(frozen=True)
class Side:
    """Every run of the side is either `used` or counted in `left_out`."""

    typical: float | None  # The median of the runs used.
    used: int
    left_out: Mapping[str, int]  # By status; also `unpartnered`, `unmeasured` and `profiled`.
    unknown_proofs: int  # Runs used that have a claim neither proved nor refuted.
    factors: Mapping[str, str]  # The side's whole configuration; empty if it has no runs.


@dataclass(frozen=True)
class Comparison:
    workload: str
    metric: str  # Empty if neither side measured anything.
    unit: str
    better: Better | None
    by: str
    level: str
    baseline: str
    factors: Mapping[str, str]  # The other factors' levels, a curve's coordinates, and `profiled`.
    at: Mapping[str, str]  # The coordinates alone; empty for a headline metric.
    level_side: Side
    baseline_side: Side
    paired: bool
    margin: float
    ratio: float | None = None  # Above 1 is better. If it is None, `note` says why.
    low: float | None = None
    high: float | None = None
    p: float | None = None  # After allowing for the number of comparisons and looks.
    verdict: ComparisonVerdict = "undecided"
    note: str = ""  # Why there is no ratio, or no interval.
    # Some of the level's runs are not ok where all the baseline's are, or none is ok where some of those are.
    newly_failing: bool = False
    flags: Mapping[str, str] = field(default_factory=dict)  # Name to a sentence for the reader.
    differences: tuple[Difference, ...] = ()

    @property
    def unknown_proofs(self) -> int:
        return self.level_side.unknown_proofs + self.baseline_side.unknown_proofs

    @property
    def regressed(self) -> bool:
        return self.verdict == "worse" or self.newly_failing


@dataclass(frozen=True)
class _Context:
    """What the comparisons of two groups share, as long as the same runs measured the metric."""

    lineup: Lineup
    counts: tuple[tuple[int, dict[str, int], int], ...]  # For the level and the baseline, as in `Side`.
    flags: dict[str, str]
    differences: tuple[Difference, ...]


def _context(
    group: RunGroup, base: RunGroup, metric: MetricKey | None, tied: Sequence[str], by: str
) -> _Context:
    measured = [side.values.get(metric, {}) if metric else {} for side in (group, base)]
    lineup = line_up(group.blocks, measured[0], base.blocks, measured[1])
    counts, known = [], []
    flags: dict[str, str] = {}
    for side, values, samples in zip((group, base), measured, (lineup.ours, lineup.theirs), strict=True):
        used = [place for sample in samples for place in sample]
        spare = {"unpartnered": len(values) - len(used), "unmeasured": len(side.runs) - len(values)}
        left_out = {
            why: count for why, count in {**side.not_ok, **spare, PROFILED: side.profiled}.items() if count
        }
        counts.append((len(used), left_out, len(side.unproved.intersection(used))))
        known.append(side.facts(used))
        for place in used:
            flags.update(side.runs[place].get("flags", ()))
    found = [
        Difference(name, base.factors.get(name, "none"), group.factors.get(name, "none")) for name in tied
    ]
    if lineup.ours and lineup.theirs:
        found += [each for each in differences(known[1], known[0]) if each.what not in tied]
        if tied:
            flags["tied"] = f"{', '.join(tied)} changed along with {by}, so the ratio is their joint effect."
        if by != "nodes" and any(each.what == "nodes" for each in found):
            flags["node-counts"] = "The two sides ran on different numbers of nodes."
    return _Context(lineup, tuple(counts), flags, tuple(found))


def _why_missing(group: RunGroup, metric: MetricKey | None, name: str) -> str:
    """Why a side has no value for a metric."""
    if not group.runs:
        failures = ", ".join(f"{count} {status}" for status, count in group.not_ok.items())
        return f"no run of {name} is ok ({failures})" if failures else f"{name} has no such runs"
    for other in group.values:
        if metric and other[:2] == metric[:2]:
            if other.unit != metric.unit:
                return f"{name} measured it in {other.unit}, which does not convert to {metric.unit}"
            return f"{name} says that {other.better} is better"
    return f"{name} did not measure it"


def _draft(match: Match, by: str, baseline: str, margin: float) -> Iterator[tuple[Comparison, Sample | None]]:
    """The comparisons of two groups, each with the sample that will give its interval."""
    present = match.group or match.base
    assert present is not None
    group, base = (side or RunGroup(present.workload, {}) for side in (match.group, match.base))
    others = {name: level for name, level in present.factors.items() if name != by}
    failing = bool(group.not_ok and base.runs and not (base.not_ok and group.runs))
    metrics: list[MetricKey | None] = list(base.values | group.values)
    if not metrics and (group.not_ok or base.not_ok):
        metrics = [None]
    contexts: dict[object, _Context] = {}
    for metric in metrics:
        measured = [side.values.get(metric, {}) if metric else {} for side in (group, base)]
        key = tuple(measured[0]), tuple(measured[1])
        context = contexts.get(key) or contexts.setdefault(key, _context(group, base, metric, match.tied, by))
        ours = sample_values(context.lineup.ours, measured[0])
        theirs = sample_values(context.lineup.theirs, measured[1])
        ratio, sample, note = None, None, ""
        if metric is None or not (ours and theirs):
            sides = (group, match.level, ours), (base, baseline, theirs)
            note = "; ".join(_why_missing(side, metric, name) for side, name, values in sides if not values)
        elif min(ours) <= 0 or min(theirs) <= 0:
            note = "zero and negative values have no ratio"
        else:
            top, bottom = (ours, theirs) if metric.better == "higher" else (theirs, ours)
            if min(len(top), len(bottom)) > 1:
                sample = Sample(top, bottom, context.lineup.paired)
            else:
                ratio, note = median(top) / median(bottom), "one run on a side gives no interval"
        at = dict(metric.at) if metric else {}
        point = {f"at.{name}" if name in present.factors else name: value for name, value in at.items()}
        comparison = Comparison(
            workload=present.workload,
            metric=metric.name if metric else "",
            unit=metric.unit if metric else "",
            better=metric.better if metric else None,
            by=by,
            level=match.level,
            baseline=baseline,
            factors=others | point,
            at=at,
            level_side=Side(median(ours) if ours else None, *context.counts[0], group.factors),
            baseline_side=Side(median(theirs) if theirs else None, *context.counts[1], base.factors),
            paired=context.lineup.paired,
            margin=margin,
            ratio=ratio,
            note=note,
            newly_failing=failing,
            flags=context.flags,
            differences=context.differences,
        )
        yield comparison, sample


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
    micro-benchmarks. The verdicts allow for all the comparisons that one call returns.
    """
    named = open_without_selected(campaigns)
    question = ask(named, by, baseline, margin)
    workloads = gather(named, question.apart, curves, per)
    drafts: list[tuple[Comparison, Sample | None]] = []
    seen: set[frozenset[RunGroup | None]] = set()
    for factor, base_level in question.baselines.items():
        for groups in workloads.values():
            met = {group.factors.get(factor) for group in groups} - {None}
            # A factor that only tells workloads apart is no question about any of them.
            if len(met) < 2 and by is None and factor != CAMPAIGN and factor not in question.crossed:
                continue
            for match in matches(groups, factor, question.levels[factor], base_level, question.crossed):
                pair = frozenset([match.group, match.base])
                if (match.group or question.apart) and not (match.tied and pair in seen):
                    seen.add(pair)
                    drafts += _draft(match, factor, base_level, question.margin)
    estimates = estimate([sample for _, sample in drafts if sample], interval_miss(question.looks))
    judged = iter(decide(estimates, question.margin, question.looks))
    return [
        Comparison(**vars(draft) | next(judged)._asdict()) if sample else draft for draft, sample in drafts
    ]
