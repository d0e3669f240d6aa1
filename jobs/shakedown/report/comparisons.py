"""Which comparisons a report makes. The analysis makes them."""

from dataclasses import replace

from shakedown.analysis import Comparison, compare
from shakedown.analysis.cells import CAMPAIGN, PROFILED
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.report import words
from shakedown.report.blocks import Record
from shakedown.report.material import AMOUNTS, Material, labelled


def is_per_node(comparison: Comparison) -> bool:
    return comparison.unit.startswith("node-") or comparison.unit.endswith("/node")


def _within(campaign: Campaign) -> list[Comparison]:
    """Where a level changes the node count, as a layout can, a time or rate is compared per node."""

    def key(each: Comparison) -> object:
        return each.workload, each.metric, each.by, each.level, frozenset(each.factors.items())

    plain = [each for each in compare(campaign) if each.by not in AMOUNTS]
    uneven = {each.by for each in plain if "node-counts" in each.flags}
    if not uneven:
        return plain
    try:
        per_node = {key(each): each for each in compare(campaign, per="node") if each.by in uneven}
    except InputError:  # Some run has no node count. The flag then warns the reader.
        return plain
    return [per_node.get(key(each), each) for each in plain]


def make(material: Material) -> list[Comparison]:
    """Each factor within each campaign, and each campaign against the first."""
    found = []
    if material.campaign_factor == CAMPAIGN:
        found += compare(list(material.campaigns.values()), by=CAMPAIGN)
    for name, campaign in material.campaigns.items():
        own = _within(campaign)
        if factor := material.campaign_factor:
            own = [replace(each, factors={factor: name, **each.factors}) for each in own]
        found += own
    return sorted(found, key=lambda each: material.workloads[each.workload])


def timed(comparisons: list[Comparison]) -> list[Comparison]:
    """Those with a ratio, of runs that the profiler did not slow."""
    return [each for each in comparisons if each.ratio is not None and PROFILED not in each.factors]


def where(material: Material, comparison: Comparison) -> str:
    """The other factors' levels, and the point on the curve."""
    others = [pair for pair in comparison.factors.items() if pair[0] not in comparison.at]
    return ", ".join(filter(None, [material.label(comparison.workload, others), words.levels(comparison.at)]))


def subject(material: Material, comparison: Comparison) -> str:
    """ "cg time (nodes=2)"."""
    place = where(material, comparison)
    measure = comparison.metric + (" per node" if is_per_node(comparison) else "")
    return f"{comparison.workload} {measure}".strip() + (f" ({place})" if place else "")


def record(comparison: Comparison) -> Record:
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
    return labelled(own, comparison.factors.items())
