"""How long the rest of a campaign will take, by the pace of its runs so far."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from shakedown.core import results
from shakedown.core.campaign import Campaign
from shakedown.node.exporter.watch import UNREADABLE, FollowedCampaign


def planned_runs(directory: Path) -> Counter[results.ConfigurationKey]:
    try:
        return Counter(map(results.configuration_of, Campaign(directory).planned()))
    except UNREADABLE:
        return Counter()


def work_left(campaign: FollowedCampaign, planned: Counter[results.ConfigurationKey]) -> float | None:
    """The seconds that one job would need. None before the first run has ended.

    A run costs the time from the end of the one before. A configuration that has not run yet is taken to cost what
    its workload's others do, or else what any run does.
    """
    costs: dict[object, list[float]] = defaultdict(list)
    for followed in campaign.attempts.values():
        last = followed.began
        for run in followed.runs if last else ():
            for kind in (results.configuration_key(run.workload, run.factors), run.workload, None):
                costs[kind].append(max(run.ended - (last or run.ended), 0))
            last = run.ended
    if not (costs and planned):
        return None
    usual = {kind: fmean(own) for kind, own in costs.items()}
    left = planned - Counter(results.configuration_key(run.workload, run.factors) for run in campaign.runs)
    left -= Counter(campaign.stopped)
    return sum(count * usual.get(key, usual.get(key[0], usual[None])) for key, count in left.items())
