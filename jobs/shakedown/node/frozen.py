"""A campaign runs its workloads as they were planned. This says so where a user might expect otherwise."""

from __future__ import annotations

import contextlib
import shlex
from pathlib import Path

from shakedown.core.campaign import Campaign
from shakedown.core.integrity import sha256


def _advice(campaign: Campaign) -> str:
    return (
        f"For corrected `metrics` or `check`, run `shakedown reread {shlex.quote(str(campaign.directory))}`. "
        "For any other change, plan the study again."
    )


def changes(campaign: Campaign) -> list[str]:
    """Of the workloads' files that can be seen from here."""
    edited: dict[str, None] = {}
    for name, source in campaign.header.get("sources", {}).items():
        path, known = Path(source["path"]), campaign.amendments.digests.get(name, source["sha256"])
        with contextlib.suppress(OSError):
            if path.is_file() and sha256(path) != known:
                edited[source["path"]] = None
    said = [f"{path} has changed, but this campaign runs the copy that was planned." for path in edited]
    return [*said, _advice(campaign)] if said else []


def reminder(campaign: Campaign) -> list[str]:
    """For a retry, where it is not known whether the files have changed."""
    sources = campaign.header.get("sources")
    if sources is not None and all(Path(source["path"]).exists() for source in sources.values()):
        return []
    return ["The workloads run as they were planned, whatever their files say now. " + _advice(campaign)]
