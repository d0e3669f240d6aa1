"""Everything that the results leave out, and why. Nothing is dropped silently."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath

from shakedown.core import formatting, left_out
from shakedown.core.amendments import EXCLUDED
from shakedown.core.campaign import Attempt, Campaign
from shakedown.core.progress import STOPPED, WHY_STOPPED
from shakedown.report.dataset import Dataset, source
from shakedown.report.elements import Element, Section, Table, TableCell, Text


@dataclass(frozen=True)
class Omission:
    what: str
    workload: str
    where: str
    why: str
    count: int = 1


def _unfinished(attempt: Attempt | None, now: float) -> tuple[str, str]:
    """What to say of a planned run that has no record, given the last attempt at its block."""
    if attempt is None:
        return "not yet run", "its block has not started"
    if attempt.is_live(now):
        return "not yet run", "its block is running"
    if attempt.end is None:
        cause = "its block went silent, as when a job is killed or a node dies"
    elif attempt.end.get("outcome") == "complete":
        cause = "its block ended, but no intact record of it is left"
    else:
        cause = f"its block stopped: {attempt.end.get('reason') or attempt.end.get('outcome')}"
    return "unfinished", f"{cause}; the resume command runs it again"


def _omissions(campaign: Campaign) -> Iterator[Omission]:
    for run in campaign.runs:
        if run["status"] != "ok":
            why = run.get("reason") or "its record gives no reason"
            yield Omission(
                run["status"],
                run["workload"],
                PurePath(source(run)).name or formatting.levels(run["factors"]),
                why,
            )
    for attempt in campaign.attempts:
        if attempt.damaged:
            lines = formatting.series(map(str, attempt.damaged), 6)
            why = f"the checksum fails on line {lines}, as after a crash or a full disk"
            yield Omission(
                "damaged", "", f"{attempt.path.parent.name}/{attempt.path.name}", why, len(attempt.damaged)
            )
    for run, reason in campaign.excluded:
        yield Omission(EXCLUDED, run["workload"], formatting.levels(run["factors"]), reason)
    if damaged := campaign.amendments.damaged:
        yield Omission("damaged", "", campaign.amendments.path.name, left_out.LOST_AMENDMENTS, len(damaged))
    now = time.time()
    latest = {attempt.begin.get("block"): attempt for attempt in campaign.attempts if attempt.begin}
    for planned in campaign.planned():
        if planned["run"] in campaign.stopped:
            yield Omission(STOPPED, planned["workload"], formatting.levels(planned["factors"]), WHY_STOPPED)
        elif planned["run"] not in campaign.recorded:
            what, why = _unfinished(latest.get(planned["block"]), now)
            yield Omission(what, planned["workload"], formatting.levels(planned["factors"]), why)
    for skip in campaign.header.get("skipped", []):
        yield Omission("skipped", skip["workload"], formatting.levels(skip["factors"]), skip["reason"])
    for run in campaign.superseded:
        why = f"a later attempt ran it again; this record was {run['status']}"
        yield Omission("superseded", run["workload"], formatting.levels(run["factors"]), why)


def omissions(dataset: Dataset) -> list[Omission]:
    return [
        replace(omission, where=f"{name}: {omission.where}") if dataset.campaign_factor else omission
        for name, campaign in dataset.campaigns.items()
        for omission in _omissions(campaign)
    ]


def tally(found: list[Omission]) -> str:
    """Such as "3 runs failed and 2 configurations were skipped"."""
    counts: Counter[str] = Counter()
    for omission in found:
        counts[omission.what] += omission.count
    nouns = {"skipped": "configuration", "damaged": "record line", "superseded": "record"}
    verbs = {"failed": "failed", "timeout": "timed out"}
    return formatting.series(
        (
            f"{formatting.count(count, nouns.get(what, 'run'))} "
            + verbs.get(what, f"{formatting.plural(count, 'is', 'are')} {what}")
            for what, count in counts.items()
        ),
        most=12,
    )


def section(found: list[Omission]) -> Section:
    if not found:
        return Section("left-out", "Left out", [Text("Nothing was skipped or lost, and every run counts.")])
    alike: dict[tuple[str, str], list[Omission]] = defaultdict(list)
    for omission in found:
        alike[omission.what, omission.why].append(omission)
    order = list(dict.fromkeys(omission.what for omission in found))
    rows: list[list[str | TableCell]] = []
    for (what, why), group in sorted(alike.items(), key=lambda item: order.index(item[0][0])):
        places = list(dict.fromkeys(omission.where for omission in group))
        rows.append(
            [
                TableCell(
                    what, tone="quiet" if what in ("skipped", "superseded", "not yet run") else "worse"
                ),
                formatting.series(dict.fromkeys(omission.workload for omission in group)),
                formatting.series((f"({place})" if ", " in place else place for place in places), 2),
                why,
                f"{sum(omission.count for omission in group):,}",
            ]
        )
    elements: list[Element] = [
        Text(f"{tally(found)}. None of these counts towards any result in this report."),
        Table(
            "What was left out, and why",
            ["what", "workload", "where", "why", "how many"],
            rows,
            labels=4,
            data=[vars(omission) for omission in found],
        ),
    ]
    return Section("left-out", "Left out", elements)
