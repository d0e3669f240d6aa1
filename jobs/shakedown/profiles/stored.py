"""The profiles that a campaign holds."""

from collections.abc import Iterable
from typing import cast

from shakedown.core.campaign import Campaign
from shakedown.core.profile import Profile
from shakedown.core.schema import FORMAT, Run


def read(campaign: Campaign, run: Run) -> Profile | None:
    """None if the run has none, or it is gone."""
    stored = campaign.unpack(run.get("profile"))
    return cast(Profile, stored) if stored.get("format") == FORMAT and stored.get("ranks") else None


def wall_seconds(profile: Profile) -> float:
    return sum(rank["seconds"] for rank in profile["ranks"]) / len(profile["ranks"])


def some(runs: Iterable[tuple[Campaign, Run]], most: int = 9) -> list[tuple[Run, Profile]]:
    """Up to `most` of the runs' profiles that can be read, from the quickest to the slowest."""
    found: list[tuple[Run, Profile]] = []
    for campaign, run in runs:
        if len(found) < most and (profile := read(campaign, run)):
            found.append((run, profile))
    return sorted(found, key=lambda pair: wall_seconds(pair[1]))
