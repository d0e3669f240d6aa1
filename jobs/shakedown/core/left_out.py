"""What every answer about a campaign must say that it does not rest on."""

from __future__ import annotations

from collections.abc import Iterator

from shakedown.core import amendments, formatting
from shakedown.core.campaign import Campaign
from shakedown.core.progress import STOPPED, WHY_STOPPED

LOST_AMENDMENTS = "a note, an exclusion or a correction may be lost; `shakedown show` lists those that hold"
MOST_REASONS = 10


def exclusions(campaign: Campaign) -> Iterator[str]:
    """Such as "r000003 and r000007 (a backup was running)"."""
    by_reason: dict[str, list[str]] = {}
    for run, reason in campaign.excluded:
        by_reason.setdefault(reason, []).append(run["run"])
    for reason, runs in list(by_reason.items())[:MOST_REASONS]:
        yield f"{formatting.series(runs)} ({reason})"
    if rest := sum(map(len, list(by_reason.values())[MOST_REASONS:])):
        yield f"{formatting.count(rest, 'more run')} (`shakedown show --runs` has the reasons)"


def of_amendments(campaign: Campaign) -> Iterator[str]:
    amended = campaign.amendments
    yield from (f"{campaign.directory}: excluded by hand: {text}" for text in exclusions(campaign))
    for name, patterns in amended.patterns.items():
        current = amendments.checksum(patterns)
        ok = (run for run in campaign.runs if run["workload"] == name and run["status"] == "ok")
        if stale := [run["run"] for run in ok if run.get("patterns") != current]:
            yield (
                f"{campaign.directory}: {name}'s earlier patterns read {formatting.series(stale)}, so their values "
                "may mean something else than the rest; run `shakedown reread` again"
            )
    if amended.damaged:
        yield f"{amended.path}: line {amended.damaged[0]} is damaged, so {LOST_AMENDMENTS}"


def of_records(campaign: Campaign) -> Iterator[str]:
    for attempt in campaign.attempts:
        if attempt.damaged:
            lines = formatting.series(map(str, attempt.damaged), 10, ", ")
            yield f"{attempt.path}: damaged lines are left out: {lines}"
    yield from of_amendments(campaign)


def cautions(campaign: Campaign) -> Iterator[str]:
    yield from of_records(campaign)
    if stopped := len(campaign.stopped):
        runs = f"{formatting.count(stopped, 'run')} {formatting.plural(stopped, 'was', 'were')} {STOPPED}"
        yield f"{campaign.directory}: {runs}, since {WHY_STOPPED}; see `shakedown status`"
    known = campaign.recorded.keys() | campaign.stopped.keys()
    if waiting := sum(planned["run"] not in known for planned in campaign.planned()):
        yield f"{campaign.directory}: planned runs with no record: {waiting}; see `shakedown status`"
