"""What the comparisons themselves can't show: runs that are not on record, and why there are none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from shakedown.analysis.selected import WithoutSelected
from shakedown.core import formatting, left_out
from shakedown.core.campaign import Campaign


def cautions(campaigns: Sequence[Campaign]) -> Iterator[str]:
    for campaign in campaigns:
        if isinstance(campaign, WithoutSelected):
            yield f"{campaign.directory}: {campaign.note}"
        yield from left_out.cautions(campaign)


def why_empty(campaigns: Sequence[Campaign], by: str | None, per: str | None) -> str:
    where = ", ".join(str(campaign.directory) for campaign in campaigns)
    runs = [run for campaign in campaigns for run in campaign.runs]
    if not runs and any("search" in campaign.header for campaign in campaigns):
        return f"{where}: its search has no fresh runs of a winner; see `shakedown search`"
    if not runs:
        return f"{where}: has no runs yet; submit it, or import results into it"
    if not any("better" in each for run in runs for each in run["measurements"]):
        return (
            f"{where}: no measurement says which way is better; give its metrics `better: higher` or `lower`"
        )
    if per:
        return f"{where}: has no time or rate at two levels of a factor; leave out --per"
    if by:
        levels = sorted({run["factors"][by] for run in runs if by in run["factors"]}, key=formatting.natural)
        return f"{where}: has only {by} {', '.join(levels)}; add results at another level, or change --by"
    return f"{where}: no factor varies within a workload; name a second campaign, or import with --label"
