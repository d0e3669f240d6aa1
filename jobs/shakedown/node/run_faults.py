"""What `status` says of the runs that give no result."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from shakedown.core import formatting, left_out, progress
from shakedown.core.campaign import Campaign
from shakedown.core.run import failures
from shakedown.core.schema import Run

MOST_SHOWN = 5


def quotation(campaign: Campaign, run: Run) -> str:
    """An invalid run ended well, so its output does not say why."""
    return "" if run["status"] in ("ok", "invalid") else failures.telling_line(campaign.printed(run))


def lines(campaign: Campaign, bad: Sequence[Run]) -> Iterator[str]:
    alike: dict[tuple[str, str, str], list[Run]] = {}
    for run in bad:
        alike.setdefault((run["workload"], run["status"], run.get("reason", "")), []).append(run)
    for (workload, status, reason), runs in list(alike.items())[:MOST_SHOWN]:
        first = runs[0]
        shared = {n: v for n, v in first["factors"].items() if all(r["factors"].get(n) == v for r in runs)}
        names = formatting.series((run["run"] for run in runs), 3)
        yield f"  {names} {formatting.labelled(workload, shared)} {status}: {reason}"
        if said := quotation(campaign, first):
            yield f"    > {said}"
    if rest := sum(map(len, list(alike.values())[MOST_SHOWN:])):
        yield f"  and {rest:,} more, which `shakedown show --runs` lists"
    stops = Counter(
        formatting.labelled(stop["workload"], stop["factors"]) for stop in campaign.stopped.values()
    )
    for label, count in stops.most_common(MOST_SHOWN):
        yield f"  {formatting.count(count, 'run')} of {label} {progress.STOPPED}: {progress.WHY_STOPPED}"
    yield from (f"  excluded by hand: {text}" for text in left_out.exclusions(campaign))
