"""`repeats: auto`: which configurations need another wave of blocks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from shakedown.analysis.experiment import analyse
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
    """All the configurations of every undecided effect that more runs could decide, so that the new runs pair up.

    Call it when a wave has ended. The verdicts are those that `findings` gives, which allow for every look
    that the header's `adaptive` permits. An effect is given up once a side has had `most` runs, if a side
    keeps failing, or if its values have no ratio. An empty list means that the campaign is finished.
    """
    plan = waves(campaign)
    if plan is None:
        raise InputError(f"{campaign.directory}: has a fixed number of repeats; plan it with `repeats: auto`")
    tried = Counter(results.configuration_of(run) for run in campaign.runs if not run.get("profiled"))
    wanted = {}
    for effect in analyse(campaign).effects:
        each = effect.overall
        is_open = each.verdict == "undecided" and each.ratio is not None and not each.often_slower
        if is_open and not (effect.level_fails or effect.baseline_fails):
            sides = {
                results.configuration_key(each.workload, side.factors): UndecidedConfiguration(
                    each.workload, side.factors
                )
                for setting in effect.settings
                if PROFILED not in setting.factors
                for side in (setting.baseline_side, setting.level_side)
            }
            if all(tried[side] < plan[-1] for side in sides):
                wanted.update(sides)
    return list(wanted.values())
