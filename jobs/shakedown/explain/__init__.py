"""Why one side of a comparison is slower. docs/explaining.md gives the method."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from shakedown.analysis import Comparison, compare
from shakedown.analysis.groups import CAMPAIGN
from shakedown.analysis.selected import open_without_selected
from shakedown.analysis.sources import CampaignSource
from shakedown.core import results
from shakedown.core.campaign import Campaign
from shakedown.core.factors import AMOUNTS
from shakedown.explain import apportion, changes
from shakedown.explain.result import Cause, Change, Evidence, Explanation
from shakedown.explain.sides import SideIndex, SideRuns
from shakedown.explain.suspects import EXAMINERS, Suspect
from shakedown.predict.benchmarks import applications

__all__ = ["Cause", "Change", "Evidence", "Explanation", "explain", "explain_each", "main_comparisons"]

_MOST_MISMATCH = 3  # The largest ratio between the extra time in the profiles and that in the timed runs.


def _explain(comparison: Comparison, fast: SideRuns, slow: SideRuns) -> Explanation:
    assert comparison.ratio
    levels = (comparison.level, comparison.baseline)[:: 1 if comparison.ratio > 1 else -1]
    timed = slow.time - fast.time if slow.time and fast.time else None
    parts, gaps = [], []
    if fast.profiles and slow.profiles:
        parts = changes.by_part(fast, slow)
        seen = sum(each.extra for each in parts)
        if seen <= 0 or (timed and timed > 0 and not timed / _MOST_MISMATCH < seen < timed * _MOST_MISMATCH):
            parts = []
            gaps.append("the split (the profiled runs don't differ as the timed ones do; use `profile: all`)")
    else:
        gaps.append("the split (run the study with `profile: true`)")
    extra = sum(each.extra for each in parts) if parts else timed if timed and timed > 0 else None
    listed = changes.by_call(fast, slow) if parts else changes.by_own_phase(fast, slow)
    findings = [found for examine in EXAMINERS for found in examine(fast, slow)]
    suspects = [each for each in findings if isinstance(each, Suspect)]
    budget = {each.part: each.extra for each in parts if each.part}
    # Without a split, nothing shows that computing took longer.
    claiming = [each for each in suspects if parts or "moving" in each.parts]
    return Explanation(
        comparison,
        faster=levels[0],
        slower=levels[1],
        slowdown=max(comparison.ratio, 1 / comparison.ratio),
        extra_seconds=extra,
        parts=tuple(parts),
        changes=tuple(sorted(listed, key=lambda each: -abs(each.extra))),
        evidence=tuple(each.evidence for each in suspects),
        causes=apportion.causes(claiming, extra, budget) if extra else (),
        gaps=(*gaps, *(each for each in findings if isinstance(each, str))),
    )


def explain_each(
    campaigns: Mapping[str, Campaign], comparisons: Iterable[Comparison]
) -> Iterator[Explanation]:
    """Explain each comparison whose verdict is `better` or `worse`."""
    indexes: dict[bool, SideIndex] = {}
    own_factor = any(CAMPAIGN in run["factors"] for each in campaigns.values() for run in each.runs)
    for each in comparisons:
        if each.verdict in ("better", "worse") and each.ratio:
            apart = each.by == CAMPAIGN and not own_factor
            sides = indexes.get(apart) or indexes.setdefault(apart, SideIndex(campaigns, apart))
            level, baseline = (
                sides.of(each.workload, s.factors) for s in (each.level_side, each.baseline_side)
            )
            yield _explain(each, level, baseline) if each.ratio > 1 else _explain(each, baseline, level)


def main_comparisons(
    campaigns: Mapping[str, Campaign], by: str | None, baseline: str | None, workloads: Collection[str]
) -> list[Comparison]:
    """Those of `compare`'s comparisons that are of an application's main metric.

    Factors that change the time by design, such as `nodes`, are compared only if `by` names them.
    """
    wanted = applications(campaigns, workloads)
    metrics = results.main_metrics(
        run for each in campaigns.values() for run in each.runs if run["workload"] in wanted
    )
    return [
        each
        for each in compare(list(campaigns.values()), by, baseline)
        if each.metric == metrics.get(each.workload) and not each.at and (by or each.by not in AMOUNTS)
    ]


def explain(
    campaigns: CampaignSource | Sequence[CampaignSource],
    by: str | None = None,
    baseline: str | None = None,
    workloads: Collection[str] = (),
) -> list[Explanation]:
    """Explain each difference in an application's main metric. `by` and `baseline` are as for `compare`."""
    named = open_without_selected(campaigns)
    return list(explain_each(named, main_comparisons(named, by, baseline, workloads)))
