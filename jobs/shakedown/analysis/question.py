"""What a comparison asks: the user's choices, filled in from the campaigns and checked against them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from shakedown.analysis.groups import CAMPAIGN, PROFILED
from shakedown.analysis.sources import factor_levels, refuse_copies
from shakedown.analysis.verdicts import MARGIN
from shakedown.core import formatting
from shakedown.core.campaign import HEADER, Campaign
from shakedown.core.errors import InputError, suggest


@dataclass(frozen=True)
class Question:
    baselines: dict[str, str]  # Each factor to compare, and its baseline.
    levels: dict[str, list[str]]
    asked: set[
        str
    ]  # The factors that share the allowance for false verdicts, whether or not `by` names them.
    crossed: set[str]  # Factors that are varied on their own, and so never tied to another.
    apart: bool  # The campaigns themselves are compared.
    margin: float
    looks: int


def waves(campaign: Campaign) -> range | None:
    """The numbers of blocks at which an adaptive campaign may stop; None if its repeats are fixed."""
    plan = campaign.header.get("adaptive")
    if not plan:
        return None
    numbers = [plan.get(key) for key in ("first", "step", "most")]
    if not all(isinstance(number, int) and number > 0 for number in numbers):
        raise InputError(
            f"{campaign.directory / HEADER}: `adaptive` needs whole numbers for first, step and most; "
            "restore the file from a copy"
        )
    first, step, most = plan["first"], plan["step"], plan["most"]
    return range(first, first + step * math.ceil(max(most - first, 0) / step) + 1, step)


def looks(campaigns: Mapping[str, Campaign]) -> int:
    """At how many points the campaigns were allowed to stop and look at their results.

    Looks that were never taken count too, since how many were taken depends on the results.
    """
    return 1 + sum(len(plan) - 1 for campaign in campaigns.values() if (plan := waves(campaign)))


def choose_margin(campaigns: Mapping[str, Campaign], margin: float | None) -> float:
    if margin is None:
        margin = next(
            (each.header["margin"] for each in campaigns.values() if "margin" in each.header), MARGIN
        )
    if not 0 <= margin < 1:
        raise InputError(
            f"the margin is {formatting.share(margin, 6)}; give one of at least 0% and under 100%, such as 2%"
        )
    return margin


def _baseline(campaigns: Mapping[str, Campaign], factor: str, levels: list[str]) -> str:
    """The study's baseline, even if that has no run yet: another in its place would mislabel the answer."""
    for campaign in campaigns.values():
        if factor in campaign.header.get("baseline", {}):
            return campaign.header["baseline"][factor]
    return levels[0]


def ask(
    campaigns: Mapping[str, Campaign], by: str | None, baseline: str | None, margin: float | None
) -> Question:
    levels = factor_levels(campaigns)
    varying = [factor for factor, found in levels.items() if len(found) > 1]
    if by is None:
        apart = len(campaigns) == 2 or (len(campaigns) > 2 and not varying)
    else:
        apart = by == CAMPAIGN and CAMPAIGN not in levels
    where = ", ".join(str(campaign.directory) for campaign in campaigns.values())
    if apart:
        levels[CAMPAIGN], factors = list(campaigns), [CAMPAIGN]
        typed = {str(campaign.directory): name for name, campaign in campaigns.items()}
        baseline = baseline and typed.get(baseline.rstrip("/"), baseline)
    else:
        refuse_copies(campaigns)
        if by is not None and by not in levels and any(each.runs for each in campaigns.values()):
            raise InputError(f"{where}: has no factor '{by}'; {suggest(by, levels)}")
        factors = varying if by is None else [by] if by in levels else []
    if baseline is None or not factors:
        baselines = {factor: _baseline(campaigns, factor, levels[factor]) for factor in factors}
    else:
        baselines = {factor: baseline for factor in factors if baseline in levels[factor]}
        if not baselines:
            known = [level for factor in factors for level in levels[factor]]
            raise InputError(
                f"{where}: has no run with {' or '.join(factors)} '{baseline}'; {suggest(baseline, known)}"
            )
        if len(baselines) > 1:
            raise InputError(
                f"{where}: '{baseline}' is a level of {' and '.join(baselines)}; choose with --by"
            )
    crossed = {
        factor
        for campaign in campaigns.values()
        for factor, planned in campaign.header.get("factors", {}).items()
        if len(planned) > 1
    }
    asked = {CAMPAIGN} if apart else set(varying)
    margin = choose_margin(campaigns, margin)
    return Question(baselines, levels, asked, crossed | {PROFILED}, apart, margin, looks(campaigns))
