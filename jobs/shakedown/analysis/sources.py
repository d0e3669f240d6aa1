"""Several campaigns taken together: their names, and the order of their factors and levels."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError

CampaignSource = Campaign | str | os.PathLike[str]


def open_all(sources: CampaignSource | Sequence[CampaignSource]) -> dict[str, Campaign]:
    """Each campaign by its directory's name, or by as much of its path as tells it from the others."""
    listed = [sources] if isinstance(sources, Campaign | str | os.PathLike) else sources
    campaigns = [each if isinstance(each, Campaign) else Campaign(os.fspath(each)) for each in listed]
    paths = [campaign.directory.absolute().parts for campaign in campaigns]
    depth = 1
    while len({path[-depth:] for path in paths}) < len(set(paths)):
        depth += 1
    named: dict[str, Campaign] = {}
    for path, campaign in zip(paths, campaigns, strict=True):
        name = os.path.join(*path[-depth:])
        named[f"{name} ({len(named) + 1})" if name in named else name] = campaign
    return named


def refuse_copies(campaigns: Mapping[str, Campaign]) -> None:
    """Pooling a campaign with itself would count each run twice, and shrink every interval."""
    seen: dict[str, Campaign] = {}
    for campaign in campaigns.values():
        first = seen.setdefault(campaign.header["id"], campaign)
        if first is not campaign or sum(other is campaign for other in campaigns.values()) > 1:
            earlier = {run["run"]: run for run in first.runs}
            if any(earlier.get(run["run"]) == run for run in campaign.runs):
                raise InputError(
                    f"{campaign.directory}: holds the same runs as {first.directory}, "
                    "which would count twice; name only one of them"
                )


def factor_levels(campaigns: Mapping[str, Campaign]) -> dict[str, list[str]]:
    """The factors and levels that have runs: in the study's order, and then as first met."""
    met: dict[str, dict[str, None]] = {}
    for campaign in campaigns.values():
        for run in campaign.runs:
            for factor, level in run["factors"].items():
                met.setdefault(factor, {})[level] = None
    ordered: dict[str, list[str]] = {}
    planned = [campaign.header.get("factors", {}) for campaign in campaigns.values()]
    for listing in [*planned, {factor: list(levels) for factor, levels in met.items()}]:
        for factor, levels in listing.items():
            if factor in met:
                ordered.setdefault(factor, []).extend(level for level in levels if level in met[factor])
    return {factor: list(dict.fromkeys(levels)) for factor, levels in ordered.items()}
