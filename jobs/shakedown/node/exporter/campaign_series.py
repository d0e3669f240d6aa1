"""The series of one campaign. What follows from its files is made again only when they, or its live jobs, change."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import get_args

from shakedown.core import results
from shakedown.core.endings import ending
from shakedown.core.progress import STOPPED
from shakedown.core.schema import Status
from shakedown.node.exporter import pace, run_series
from shakedown.node.exporter.legend import Legend
from shakedown.node.exporter.page import Memo, Page, Part
from shakedown.node.exporter.runs import MOST_CHARACTERS, UNFINISHED, FollowedRun
from shakedown.node.exporter.watch import UNREADABLE, FollowedAttempt, FollowedCampaign
from shakedown.node.exporter.window import window

MOST_FAULTS = 200
MOST_SPANS = 2000  # The latest.


def _ending(followed: FollowedAttempt) -> tuple[str, str]:
    try:
        state, reason = ending(followed.attempt)
    except UNREADABLE:
        return "lost", "its records can't be read"
    return state, str(reason)[:MOST_CHARACTERS]


def _ended(followed: FollowedAttempt) -> float:
    end = followed.attempt.end.get("time") if followed.attempt.end else None
    return end if isinstance(end, (int, float)) else followed.attempt.touched


def _unfinished(run: FollowedRun, followed: FollowedAttempt, reason: str) -> FollowedRun:
    return replace(run, status=UNFINISHED, reason=reason, ended=max(_ended(followed), run.ended))


class Standing:
    """How a campaign stands, with these attempts live."""

    def __init__(self, campaign: FollowedCampaign, live: Sequence[FollowedAttempt], memo: Memo) -> None:
        self.campaign, self.live, self._memo = campaign, live, memo
        self._named = {"campaign": campaign.id}
        last = {each.block: each for each in campaign.attempts.values() if each.attempt.begin}
        self._stopped = {
            each: memo.get((each, len(each.runs), bool(each.attempt.end)), _ending, each)
            for each in last.values()
            if each not in live and (each.attempt.end or {"outcome": ""}).get("outcome") != "complete"
        }
        self.running = {each.running.run: each.running for each in live if each.running}
        cut_off = [
            memo.get((each.running, reason), _unfinished, each.running, each, reason)
            for each, (_, reason) in self._stopped.items()
            if each.running
        ]
        over = {run.run: run for run in (*cut_off, *campaign.runs) if run.run not in self.running}
        self.over = sorted(over.values(), key=lambda run: -run.ended)  # The latest first.
        self.legend = Legend(campaign.header, [*campaign.runs, *cut_off, *self.running.values()])
        begins = [each.began for each in campaign.attempts.values() if each.began]
        begins += [run.started or run.ended for run in self.over]
        self.start = min(begins, default=campaign.header_time)
        self.end = max([self.start, *(run.ended for run in self.over[:1]), *map(_ended, self._stopped)])
        self.spans = min(len(self.over), MOST_SPANS)
        self.work_left = None
        if live:
            planned = memo.get(campaign.manifest_time, pace.planned_runs, campaign.directory)
            self.work_left = pace.work_left(campaign, planned)
        self.progress = self._progress()

    def _progress(self) -> Part:
        page, campaign, named = Page(), self.campaign, self._named
        page.add("shakedown_campaign_info", {**named, "study": campaign.study}, 1)
        if campaign.planned is not None:
            page.add("shakedown_campaign_planned_runs", named, campaign.planned)
        statuses = Counter(run.status for run in campaign.runs)
        statuses += Counter({STOPPED: len(campaign.stopped)})
        for status in dict.fromkeys([*get_args(Status), *statuses]):
            page.add("shakedown_campaign_runs", {**named, "status": status}, statuses[status])
        page.add("shakedown_campaign_live_blocks", named, len(self.live))
        damaged = sum(len(each.attempt.damaged) for each in campaign.attempts.values())
        page.add("shakedown_campaign_damaged_records", named, damaged)
        page.add("shakedown_campaign_start_timestamp_seconds", named, self.start)
        is_open = self.live or not campaign.attempts
        page.add(
            "shakedown_campaign_window", {**named, **window(self.start, None if is_open else self.end)}, 1
        )
        return page.part()

    def add_present(self, page: Page, now: float, is_whole: bool) -> None:
        """The few series that change with the clock."""
        named = self._named
        if self.campaign.attempts:
            page.add("shakedown_campaign_activity_timestamp_seconds", named, self.campaign.touched)
        page.add("shakedown_campaign_end_timestamp_seconds", named, now if self.live else self.end)
        if self.work_left is not None:
            done = sum(max(now - run.ended, 0) for run in self.running.values())
            left = max(self.work_left - done, 0) / len(self.live)
            page.add("shakedown_campaign_remaining_seconds", named, round(left))
        if is_whole:
            page.add("shakedown_campaign_seen_timestamp_seconds", named, now)
            for run in self.running.values():
                labels = run_series.span_labels(self.campaign.id, run, self.legend.name(run))
                page.add("shakedown_run_span", labels, max(now, run.ended))

    def _faults(self) -> Iterator[tuple[dict[str, str], float]]:
        for followed, (state, reason) in self._stopped.items():
            yield {"block": followed.block, "status": state, "reason": reason}, _ended(followed)
        for run in self.over:
            if run.status not in ("ok", UNFINISHED):
                what = {"run": run.run, "workload": run.workload, "levels": self.legend.name(run)}
                yield (
                    {**what, "status": run.status, "reason": run.reason, **run_series.window_of(run)},
                    run.ended,
                )

    def _metrics(self) -> Iterator[tuple[dict[str, str], float]]:
        measured: dict[str, dict[str, str]] = {}
        for (workload, _), runs in self.campaign.configurations.items():
            measured.setdefault(workload, {}).update({metric: better for metric, _, better in runs[0].values})
        for workload, metrics in measured.items():
            main = results.main_metric(name for name, better in metrics.items() if better)
            named = self.campaign.header.get("workloads", {}).get(workload, {}).get("primary") or ()
            primary = [name for name in metrics if name in named] or [main or next(iter(metrics), "")]
            for place, name in enumerate(metrics):
                yield {"workload": workload, "metric": name}, (name not in primary) + place / 100

    def summary(self, most_configurations: int, most_spans: int) -> Part:
        """What the dashboards Campaign and Compare show."""
        page, campaign, named = Page(), self.campaign, self._named
        for runs in list(campaign.configurations.values())[:most_configurations]:
            page.include(self._memo.get(tuple(runs), run_series.configuration, campaign.id, runs))
        for run in self.over[: min(self.spans, most_spans)]:
            key = run, self.legend.varied
            page.include(self._memo.get(key, run_series.span, campaign.id, run, self.legend.name(run)))
        keys = islice(self.legend.keys(), most_configurations * len(self.legend.factors))
        # A series keeps its last value, and so each level the place of its first configuration.
        for place, labels in reversed(list(enumerate(sorted(keys, key=lambda labels: labels["place"])))):
            level = {"factor": labels["factor"], "level": labels.pop("level"), "colour": labels["colour"]}
            page.add("shakedown_campaign_level", {**named, **level}, place)
            page.add("shakedown_config_key", {**named, **labels}, 1)
        for place, factor in enumerate(self.legend.factors):
            page.add("shakedown_campaign_factor", {**named, "factor": factor}, place)
        for labels, rank in self._metrics():
            page.add("shakedown_workload_metric", {**named, **labels}, rank)
        for labels, when in islice(self._faults(), MOST_FAULTS):
            page.add("shakedown_campaign_fault", {**named, **labels}, when)
        return page.part()
