"""Several campaigns taken together: their names, and the order of their factors and levels."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from shakedown.core import results
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.schema import Run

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


def _values(run: Run) -> list[float]:
    return sorted(each["value"] for each in run["measurements"])


def refuse_copies(campaigns: Mapping[str, Campaign]) -> None:
    """Pooling a campaign with itself, or with its own export, would count each run twice, and shrink every interval."""
    holders: dict[str, list[tuple[Campaign, Run]]] = {}
    for campaign in campaigns.values() if len(campaigns) > 1 else ():
        for run in campaign.runs:
            earlier = holders.setdefault(results.imported_name(campaign.header["id"], run["run"]), [])
            for first, twin in earlier:
                if (
                    twin["measurements"]
                    and _values(twin) == _values(run)
                    and twin["factors"] == run["factors"]
                ):
                    raise InputError(
                        f"{campaign.directory}: holds the same runs as {first.directory}, "
                        "which would count twice; name only one of them"
                    )
            earlier.append((campaign, run))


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
