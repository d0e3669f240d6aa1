"""Everything that is not in the figures, and why: nothing is dropped in silence."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath

from shakedown.core import formatting
from shakedown.core.campaign import Attempt, Campaign
from shakedown.report.dataset import Material, source
from shakedown.report.elements import Block, Section, Table, Text, Value


@dataclass(frozen=True)
class Gap:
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
        cause = "its block ended, but no sound record of it is left"
    else:
        cause = f"its block stopped: {attempt.end.get('reason') or attempt.end.get('outcome')}"
    return "unfinished", f"{cause}; `shakedown resume` runs it again"


def _gaps(campaign: Campaign) -> Iterator[Gap]:
    for run in campaign.runs:
        if run["status"] != "ok":
            why = run.get("reason") or "its record gives no reason"
            yield Gap(
                run["status"],
                run["workload"],
                PurePath(source(run)).name or formatting.levels(run["factors"]),
                why,
            )
    for attempt in campaign.attempts:
        if attempt.damaged:
            lines = formatting.series(map(str, attempt.damaged), 6)
            why = f"the checksum fails on line {lines}, as after a crash or a full disk"
            yield Gap(
                "damaged", "", f"{attempt.path.parent.name}/{attempt.path.name}", why, len(attempt.damaged)
            )
    recorded, now = {run["run"] for run in campaign.runs}, time.time()
    latest = {attempt.begin.get("block"): attempt for attempt in campaign.attempts if attempt.begin}
    for planned in campaign.planned():
        if planned["run"] not in recorded:
            what, why = _unfinished(latest.get(planned["block"]), now)
            yield Gap(what, planned["workload"], formatting.levels(planned["factors"]), why)
    for skip in campaign.header.get("skipped", []):
        yield Gap("skipped", skip["workload"], formatting.levels(skip["factors"]), skip["reason"])
    for run in campaign.superseded:
        why = f"a later attempt made it again; this record was {run['status']}"
        yield Gap("superseded", run["workload"], formatting.levels(run["factors"]), why)


def gaps(material: Material) -> list[Gap]:
    return [
        replace(gap, where=f"{name}: {gap.where}") if material.campaign_factor else gap
        for name, campaign in material.campaigns.items()
        for gap in _gaps(campaign)
    ]


def tally(found: list[Gap]) -> str:
    """Such as "3 runs failed and 2 configurations were skipped"."""
    counts: Counter[str] = Counter()
    for gap in found:
        counts[gap.what] += gap.count
    nouns = {"skipped": "configuration", "damaged": "record line", "superseded": "record"}
    verbs = {"failed": "failed", "timeout": "timed out"}
    return formatting.series(
        (
            f"{formatting.count(count, nouns.get(what, 'run'))} "
            + verbs.get(what, f"{'is' if count == 1 else 'are'} {what}")
            for what, count in counts.items()
        ),
        most=12,
    )


def section(found: list[Gap]) -> Section:
    if not found:
        return Section("left-out", "Left out", [Text("Nothing was skipped or lost, and every run counts.")])
    alike: dict[tuple[str, str], list[Gap]] = defaultdict(list)
    for gap in found:
        alike[gap.what, gap.why].append(gap)
    order = list(dict.fromkeys(gap.what for gap in found))
    rows: list[list[str | Value]] = []
    for (what, why), group in sorted(alike.items(), key=lambda item: order.index(item[0][0])):
        places = list(dict.fromkeys(gap.where for gap in group))
        rows.append(
            [
                Value(what, tone="quiet" if what in ("skipped", "superseded", "not yet run") else "worse"),
                formatting.series(dict.fromkeys(gap.workload for gap in group)),
                "; ".join(places[:2]) + (f"; and {len(places) - 2:,} more" if len(places) > 2 else ""),
                why,
                f"{sum(gap.count for gap in group):,}",
            ]
        )
    blocks: list[Block] = [
        Text(f"{tally(found)}. None of these is in any figure of this report."),
        Table(
            "What was left out, and why",
            ["what", "workload", "where", "why", "how many"],
            rows,
            labels=4,
            data=[vars(gap) for gap in found],
        ),
    ]
    return Section("left-out", "Left out", blocks)
