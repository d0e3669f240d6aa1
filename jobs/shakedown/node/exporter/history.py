"""The medians of every campaign on disk, whatever its age.

They are served for as long as the campaign exists, with its date as a label. So the dashboard History depends on
neither what Prometheus has scraped before nor how long it keeps that.
"""

from __future__ import annotations

import time
from pathlib import Path
from typing import NamedTuple

from shakedown.core import formatting
from shakedown.node.exporter.analyst import Analyst
from shakedown.node.exporter.legend import describe
from shakedown.node.exporter.page import Memo, Page, Part
from shakedown.node.exporter.run_series import medians
from shakedown.node.exporter.watch import UNREADABLE, FollowedCampaign, Watcher

READING_SECONDS = 1  # In one scrape. Older campaigns are read in later ones.
CPU_SHARE = 0.005
_KEY = "the history"


class _Points(NamedTuple):
    campaign: str = ""  # Its id; empty if it can't be read, or has no run that says when it started.
    state: tuple[int, float] = 0, 0  # Its runs, and when it was amended.
    start: float = 0
    workloads: frozenset[str] = frozenset()
    number: int = 0
    part: Part = {}


def _points(campaign: FollowedCampaign) -> _Points:
    start = min((run.started for run in campaign.runs if run.started), default=0)
    if not start:
        return _Points()
    page, number = Page(), 0
    for (workload, factors), runs in campaign.configurations.items():
        labels = {"campaign": campaign.id, "workload": workload, "config": describe(dict(factors))}
        for metric, value in medians(runs):
            page.add(
                "shakedown_history_result", {**labels, **metric, "start": str(round(1000 * start))}, value
            )
            number += 1
    workloads = frozenset(workload for workload, _ in campaign.configurations)
    return _Points(
        campaign.id, (len(campaign.runs), campaign.amended_time), start, workloads, number, page.part()
    )


def _read(directory: str) -> _Points:
    try:
        campaign = FollowedCampaign(Path(directory))
        campaign.refresh()
    except UNREADABLE:
        return _Points()
    return _points(campaign)


def _joined(served: dict[str, _Points]) -> Part:
    page = Page()
    for points in sorted(served.values(), key=lambda points: -points.start):
        page.include(points.part)
        for workload in points.workloads:
            page.add("shakedown_history_start_timestamp_seconds", {"workload": workload}, points.start)
    return page.part()


class History:
    def __init__(self, watcher: Watcher, python: str = "") -> None:
        self._watcher, self._memo = watcher, Memo()
        self._known: dict[str, tuple[float, _Points]] = {}  # By directory, with the version that was read.
        self.analyst = Analyst(python, CPU_SHARE)

    def _gather(self, page: Page) -> dict[str, _Points]:
        """By directory, the most recently active first."""
        found, known = self._watcher.found, self._known
        followed = {str(campaign.directory): campaign for campaign in self._watcher.campaigns}
        served: dict[str, _Points] = {}
        room, ids, deadline = self._watcher.limits.history, {""}, time.monotonic() + READING_SECONDS
        for place, (path, changed) in enumerate(found.items()):
            version = followed[path].version if path in followed else changed
            is_due = path not in known or known[path][0] != version
            if is_due and time.monotonic() < deadline:
                known[path] = version, _points(followed[path]) if path in followed else _read(path)
            if path not in known or known[path][1].number > room:
                older = formatting.count(len(found) - place, "older campaign")
                why = (
                    "still to be read"
                    if path not in known
                    else "left out; raise the exporter's --max-history"
                )
                page.add("shakedown_history_note", {"text": f"{older} {why}."}, 1)
                break
            if (points := known[path][1]).campaign not in ids:  # Otherwise it is a copy.
                served[path], room = points, room - points.number
                ids.add(points.campaign)
        self._known = {path: known[path] for path in found if path in known}
        return served

    def _steps(self, page: Page, served: dict[str, _Points], now: float) -> None:
        running = {str(campaign.directory) for campaign in self._watcher.campaigns if campaign.live(now)}
        over = {path: points.state for path, points in served.items() if path not in running}
        if len(over) > 1:
            self.analyst.ask(_KEY, frozenset(over.items()), ["history", *over], now)
        if answer := self.analyst.answers.get(_KEY):
            for row in answer.rows:
                page.add(*row)
            if answer.lack:
                text = f"No steps are marked: {answer.lack}. `shakedown history` gives them."
                page.add("shakedown_history_note", {"text": text}, 1)

    def render(self, now: float) -> bytes:
        page = Page()
        served = self._gather(page)
        self._memo.sweep()
        page.include(self._memo.get(tuple((path, self._known[path][0]) for path in served), _joined, served))
        self._steps(page, served, now)
        page.add("shakedown_history_seen_timestamp_seconds", {}, now)
        return page.encode()
