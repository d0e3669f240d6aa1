"""`repeats: auto`: which configurations need another wave of blocks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from shakedown.analysis.comparison import compare
from shakedown.analysis.groups import PROFILED
from shakedown.analysis.question import waves
from shakedown.core import results
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError


@dataclass(frozen=True)
class UndecidedConfiguration:
    workload: str
    factors: Mapping[str, str]


def undecided(campaign: Campaign) -> list[UndecidedConfiguration]:
    """Both sides of every undecided comparison that more runs could decide, so that the new runs pair up.

    Call it when a wave has ended. The verdicts are those that `compare` gives, which allow for every look
    that the header's `adaptive` permits. A comparison is given up once a side has had `most` runs, if a side
    has no ok run, or if its values have no ratio. An empty list means that the campaign is finished.
    """
    plan = waves(campaign)
    if plan is None:
        raise InputError(f"{campaign.directory}: has a fixed number of repeats; plan it with `repeats: auto`")
    tried = Counter(results.configuration_of(run) for run in campaign.runs if not run.get("profiled"))
    wanted = {}
    for each in compare(campaign):
        if each.verdict == "undecided" and each.ratio is not None and PROFILED not in each.factors:
            sides = {
                results.configuration_key(each.workload, side.factors): UndecidedConfiguration(
                    each.workload, side.factors
                )
                for side in (each.baseline_side, each.level_side)
            }
            if all(tried[side] < plan[-1] for side in sides):
                wanted.update(sides)
    return list(wanted.values())
