"""Choose the comparisons that a report shows. The analysis computes them."""

from collections.abc import Sequence
from dataclasses import replace

from shakedown.analysis import Comparison, compare
from shakedown.analysis.groups import CAMPAIGN, PROFILED, Per
from shakedown.core import formatting
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.results import PROFILER_METRICS
from shakedown.findings.subject import is_choice, is_per_node
from shakedown.report.dataset import Dataset, with_factors
from shakedown.report.elements import CsvRow, TableCell


def is_profiled(dataset: Dataset, each: Comparison) -> bool:
    """Whether it compares profiled runs of a workload that also has unprofiled ones."""
    return PROFILED in each.factors and each.factors[PROFILED] not in dataset.levels.get(PROFILED, ())


def _compare(campaigns: Sequence[Campaign], by: str | None, per: Per | None) -> list[Comparison]:
    try:
        found = compare(campaigns, by, per=per)
    except InputError:
        if per is None:
            raise
        return []  # Some run has no count of nodes or cores.
    choices = {factor for factor in {each.by for each in found} if is_choice(factor, campaigns)}
    return [each for each in found if each.by in choices]


def _key(each: Comparison) -> object:
    return each.workload, each.metric, each.by, each.level, frozenset(each.factors.items())


def _as_timed(dataset: Dataset, each: Comparison) -> Comparison:
    if each.workload not in dataset.only_profiled:
        return each
    return replace(each, factors={name: level for name, level in each.factors.items() if name != PROFILED})


class Comparisons:
    """Each factor within each campaign, and each campaign against the first.

    Where a level changes the node count, as a layout can, a time or a rate is compared per node.
    """

    def __init__(self, dataset: Dataset) -> None:
        self._material = dataset
        self._made: dict[Per | None, list[Comparison]] = {}
        self.all = self.per(None)
        uneven = {each.by for each in self.all if "node-counts" in each.flags}
        per_node = {_key(each): each for each in self.per("node") if each.by in uneven} if uneven else {}
        self.uneven = bool(per_node)
        self.all = [per_node.get(_key(each), each) for each in self.all]
        self.timed = [each for each in self.all if each.ratio is not None and not is_profiled(dataset, each)]

    def per(self, share: Per | None) -> list[Comparison]:
        if share not in self._made:
            dataset, factor = self._material, self._material.campaign_factor
            found = _compare(list(dataset.campaigns.values()), CAMPAIGN, share) if factor == CAMPAIGN else []
            for name, campaign in dataset.campaigns.items():
                own = _compare([campaign], None, share)
                found += [replace(c, factors={factor: name, **c.factors}) for c in own] if factor else own
            # A workload that was run at one level only is no failed comparison.
            found = [each for each in found if each.by == factor or dataset.varies(each.workload, each.by)]
            found = [_as_timed(dataset, each) for each in found if each.metric not in PROFILER_METRICS]
            found.sort(key=lambda each: dataset.order(each.workload, dataset.setting("", each.factors)))
            places = {name: place for place, name in enumerate(dataset.levels)}
            self._made[share] = sorted(found, key=lambda each: places[each.by])
        return self._made[share]


def where(dataset: Dataset, comparison: Comparison, *without: str) -> str:
    """The other factors' levels, and the point on the curve."""
    others = [pair for pair in comparison.factors.items() if pair[0] not in (*comparison.at, *without)]
    return ", ".join(
        filter(None, [dataset.label(comparison.workload, others), formatting.levels(comparison.at)])
    )


def subject(dataset: Dataset, comparison: Comparison, *without: str) -> str:
    """Such as "cg time (nodes=2)"."""
    place = where(dataset, comparison, *without)
    measure = comparison.metric
    if is_per_node(comparison):
        measure += " per node" if comparison.better == "higher" else f" {formatting.TIMES} nodes"
    return f"{comparison.workload} {measure}".strip() + (f" ({place})" if place else "")


def ratio_cell(each: Comparison) -> TableCell:
    if each.ratio is None:
        return TableCell(formatting.ABSENT, tone="quiet")
    interval = "" if each.low is None else f"{formatting.interval(each.low, each.high)}, {each.verdict}"
    return TableCell(formatting.ratio(each.ratio) + formatting.TIMES, interval, each.verdict)


def csv_row(comparison: Comparison) -> CsvRow:
    names = (
        "workload",
        "metric",
        "unit",
        "by",
        "level",
        "baseline",
        "ratio",
        "low",
        "high",
        "verdict",
        "note",
    )
    own = {name: getattr(comparison, name) for name in names} | {
        "level_value": comparison.level_side.typical,
        "baseline_value": comparison.baseline_side.typical,
        "level_runs": comparison.level_side.used,
        "baseline_runs": comparison.baseline_side.used,
        "paired": "yes" if comparison.paired else "no",
        "unknown_proofs": comparison.unknown_proofs,
        "also_differs": "; ".join(map(str, comparison.differences)),
    }
    return with_factors(own, comparison.factors.items())
