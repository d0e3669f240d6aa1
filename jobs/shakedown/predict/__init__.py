"""What a workload would take on another network, or on more nodes. docs/predicting.md gives the method."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import dropwhile

from shakedown.analysis.failures import Losses
from shakedown.analysis.selected import open_without_selected
from shakedown.analysis.sources import CampaignSource, factor_levels
from shakedown.core import formatting, results
from shakedown.core.campaign import HEADER, Campaign
from shakedown.core.errors import InputError, suggest
from shakedown.core.factors import SCALE
from shakedown.core.schema import Run
from shakedown.core.units import in_base, is_time
from shakedown.predict import benchmarks, network, other_network, scaling
from shakedown.predict.network import Description, Network
from shakedown.predict.result import Estimate, Prediction, Refusal
from shakedown.profiles import stored

__all__ = ["Estimate", "Network", "Prediction", "networks", "on_network", "on_nodes"]

INTERCONNECT = "interconnect"

FactorLevels = Mapping[str, str]
Group = tuple[
    str, Campaign, FactorLevels, list[Run]
]  # A campaign and its name, a configuration and its ok runs.


def _groups(
    campaigns: Mapping[str, Campaign], wanted: Collection[str], without: Collection[str] = ()
) -> Iterator[Group]:
    for name, campaign in campaigns.items():
        groups: dict[tuple[str, tuple[tuple[str, str], ...]], list[Run]] = defaultdict(list)
        for run in campaign.runs:
            if results.is_ok(run) and run["workload"] in wanted:
                levels = tuple(sorted(item for item in run["factors"].items() if item[0] not in without))
                groups[run["workload"], levels].append(run)
        for key in sorted(groups, key=lambda key: formatting.natural(str(key))):
            yield name, campaign, dict(key[1]), groups[key]


def _tried(
    campaign: Campaign, workload: str, factors: FactorLevels, without: Collection[str] = ()
) -> list[Run]:
    """A configuration's runs, however they ended."""
    return [
        run
        for run in campaign.runs
        if run["workload"] == workload
        and factors == {k: v for k, v in run["factors"].items() if k not in without}
    ]


def _require_finishing(runs: Sequence[Run], where: str) -> None:
    """The runs that ended may be the fast ones, and a time says nothing of a run that doesn't end."""
    if (losses := Losses.among(runs)).exceed_accidents:
        raise Refusal(
            f"{losses.lost:,} of its {formatting.count(losses.tried, 'run')} {where} failed or timed out; "
            "find out why with `shakedown status`, and run them again"
        )


def _fit(campaign_name: str, campaign: Campaign, factors: FactorLevels) -> Network:
    return network.fit(factors.get(INTERCONNECT, campaign_name), campaign.runs, factors)


def networks(
    campaigns: CampaignSource | Sequence[CampaignSource],
) -> list[tuple[str, FactorLevels, Network | str]]:
    """For each configuration that ran a ping-pong: its campaign, its levels, and its model or a refusal."""
    found: list[tuple[str, FactorLevels, Network | str]] = []
    for name, campaign, factors, _ in _groups(open_without_selected(campaigns), benchmarks.PINGPONG):
        try:
            found.append((name, factors, _fit(name, campaign, factors)))
        except Refusal as refusal:
            found.append((name, factors, str(refusal)))
    return found


def _target(
    text: str, campaigns: Mapping[str, Campaign]
) -> Description | Callable[[Campaign, FactorLevels], Network]:
    """A level of `interconnect`, a campaign that measured one network, or a description."""
    levels = factor_levels(campaigns).get(INTERCONNECT, [])
    if text in levels:
        having = [
            each for each in campaigns.values() if text in factor_levels({"": each}).get(INTERCONNECT, ())
        ]
        return lambda own, factors: _fit(
            text, own if own in having else having[0], {**factors, INTERCONNECT: text}
        )
    if text and os.path.isfile(os.path.join(text, HEADER)):
        other = Campaign(text)
        if len(measured := factor_levels({text: other}).get(INTERCONNECT, [])) > 1:
            raise InputError(
                f"--network {text}: has {formatting.series(measured)}; list it among the campaigns, and name one"
            )
        return lambda _, factors: network.fit(
            text, other.runs, {k: v for k, v in factors.items() if k != INTERCONNECT}
        )
    try:
        return network.describe(text)
    except InputError as error:
        raise InputError(f"{error}; or name a measured network: {suggest(text, levels)}") from None


def _attempt(group: Group, target: str, metric: str, unit: str, make: Callable[[], Estimate]) -> Prediction:
    name, _, factors, runs = group
    subject = name, runs[0]["workload"], factors, target, metric, unit
    try:
        return Prediction(*subject, make())
    except Refusal as refusal:
        return Prediction(*subject, None, str(refusal))


def on_network(
    campaigns: CampaignSource | Sequence[CampaignSource],
    target: str,
    workloads: Collection[str] = (),
    source: str | None = None,
) -> list[Prediction]:
    """Each configuration's time on `target`. `source` keeps to those on one level of `interconnect`."""
    named = open_without_selected(campaigns)
    levels = factor_levels(named).get(INTERCONNECT, [])
    if source is not None and source not in levels:
        raise InputError(f"--from {source}: no run has that interconnect; {suggest(source, levels)}")
    wanted, other = benchmarks.applications(named, workloads), _target(target, named)

    def estimate(name: str, campaign: Campaign, factors: FactorLevels, runs: list[Run]) -> Estimate:
        if not (profiled := stored.some((campaign, run) for run in runs)):
            raise Refusal("it has no MPI profile; run the study with `profile: true`")
        workload = runs[0]["workload"]
        _require_finishing(_tried(campaign, workload, factors), "with these levels")
        for each in named.values():
            _require_finishing(_tried(each, workload, {**factors, INTERCONNECT: target}), f"on {target}")
        own = _fit(name, campaign, factors)
        theirs = other.applied_to(own) if isinstance(other, Description) else other(campaign, factors)
        return other_network.on_network(runs, profiled, own, theirs)

    found = []
    for group in _groups(named, wanted):
        level = group[2].get(INTERCONNECT)
        if level != target and source in (None, level):
            metric = "time" if results.base_value(group[3][0], "time") else "wall_time"
            found.append(_attempt(group, target, metric, "s", partial(estimate, *group)))
    if not found:
        raise InputError(f"--network {target}: every result is on that network already; name another")
    return found


def _finishing(tried: Sequence[Run]) -> list[Run]:
    """The ok runs of a series. It starts at the first count that is enough: fewer nodes may lack time or memory."""
    by_count = defaultdict(list)
    for run in tried:
        by_count[results.shape_count(run, "nodes") or 0].append(run)
    counts = sorted(by_count.keys() - {0})
    counts = list(dropwhile(lambda count: Losses.among(by_count[count]).exceed_accidents, counts)) or counts
    for count in counts:
        _require_finishing(by_count[count], f"on {formatting.count(count, 'node')}")
    return [run for count in counts for run in by_count[count] if results.is_ok(run)]


def _series(runs: Sequence[Run], metric: str) -> dict[int, list[float]]:
    series = defaultdict(list)
    for run in results.timed_or_profiled(runs):
        if "oversubscribed" in run.get("flags", {}):
            raise Refusal("its ranks shared cores, so its times show no scaling; give each a core")
        nodes, value = results.shape_count(run, "nodes"), results.base_value(run, metric)
        if nodes and value and value > 0:
            series[nodes].append(value)
    return series


def on_nodes(
    campaigns: CampaignSource | Sequence[CampaignSource],
    counts: Sequence[int],
    workloads: Collection[str] = (),
) -> list[Prediction]:
    """The main metric of each scaling series at each of `counts`. That metric must be a time."""
    named = open_without_selected(campaigns)
    main = results.main_metrics(run for campaign in named.values() for run in campaign.runs)

    def estimate(runs: list[Run], metric: str, nodes: int) -> Estimate:
        if not metric:
            raise Refusal("it has no metric `time` with `better: lower`; add one to the workload")
        return scaling.on_nodes(_series(_finishing(runs), metric), nodes)

    found = []
    for group in _groups(named, benchmarks.applications(named, workloads), without=SCALE):
        first = group[3][0]
        measured = results.find(first["measurements"], main.get(first["workload"], ""))
        metric, unit = "", "s"
        if measured and measured.get("better") == "lower" and is_time(measured["unit"]):
            metric, unit = measured["metric"], in_base(measured["unit"])[0]
        tried = _tried(group[1], first["workload"], group[2], without=SCALE)
        for nodes in counts:
            make = partial(estimate, tried, metric, nodes)
            found.append(_attempt(group, formatting.count(nodes, "node"), metric, unit, make))
    return found
