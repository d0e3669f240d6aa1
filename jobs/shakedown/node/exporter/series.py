"""The series that the followed campaigns give, within the limits."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Hashable, Iterable, Sequence

from shakedown.core import formatting
from shakedown.node.exporter import relayed, run_series
from shakedown.node.exporter.analyst import Analyst, Answer
from shakedown.node.exporter.campaign_series import Standing
from shakedown.node.exporter.page import Memo, Page, Part, pairs
from shakedown.node.exporter.runs import FollowedRun
from shakedown.node.exporter.watch import FollowedAttempt, FollowedCampaign, Watcher

CPU_SHARE = 0.015  # For the analysis of campaigns that are still growing.
_RUN_SEEN = "shakedown_run_seen_timestamp_seconds"

_Runs = Sequence[tuple[str, FollowedRun]]  # Each with its campaign's id.


def _findings(standing: Standing, answer: Answer | None) -> Part:
    page, campaign = Page(), standing.campaign
    if not campaign.runs:
        caution = "No run has ended yet."
    elif not standing.legend.varied:
        caution = "No factor varies, so there is nothing to compare."
    elif answer is None:
        caution = "The analysis is on its way."
    elif answer.lack:
        caution = f"There are no verdicts here: {answer.lack}. `shakedown findings` gives them."
    elif answer.runs < (whole := max((campaign.planned or 0) - len(campaign.stopped), len(campaign.runs))):
        caution = (
            f"So far, from {answer.runs:,} of {formatting.count(whole, 'run')}. Verdicts may yet change."
        )
    else:
        caution = ""
    if caution:
        first = {"campaign": campaign.id, "place": "00", "kind": "advice"}
        page.add("shakedown_finding", {**first, "text": caution}, 1)
    for name, labels, value in answer.rows if answer else ():
        colour = standing.legend.colour(labels["factor"], labels["level"]) if "level" in labels else ""
        page.add(name, {"campaign": campaign.id, **labels, "colour": colour}, value)
    return page.part()


def _under_way(live: Iterable[tuple[str, FollowedRun, FollowedAttempt]], memo: Memo) -> Part:
    """A killed job looks live for a little while. If its node has a newer run, that is the one."""
    page, taken = Page(), set[str]()
    for campaign, run, followed in sorted(live, key=lambda each: -each[1].ended):
        hosts = tuple(host for host in followed.hosts if host not in taken)
        page.include(memo.get((run, hosts), run_series.under_way, campaign, run, hosts))
        taken.update(hosts)
    return page.part()


def _details(runs: _Runs, memo: Memo) -> tuple[Part, list[bytes]]:
    """Also the lines that say when each run was seen, up to their value."""
    memo.sweep()
    page = Page()
    for campaign, run in runs:
        page.include(memo.get(run, run_series.details, campaign, run))
    named = (pairs({"campaign": campaign, "run": run.run}) for campaign, run in runs)
    return page.part(), [f"{_RUN_SEEN}{{{each}}} ".encode(errors="replace") for each in named]


class Results:
    def __init__(self, watcher: Watcher, is_relayed: bool = False, python: str = "") -> None:
        self._watcher, self._is_relayed = watcher, is_relayed
        self._memo, self._of_details = Memo(), Memo()
        self._of_campaign: dict[FollowedCampaign, Memo] = {}
        self.analyst = Analyst(python, CPU_SHARE)

    def _standing(self, campaign: FollowedCampaign, live: tuple[FollowedAttempt, ...]) -> Standing:
        self._of_campaign[campaign].sweep()
        return Standing(campaign, live, self._of_campaign[campaign])

    def _analysed(self, standing: Standing, now: float) -> Part:
        campaign, key = standing.campaign, str(standing.campaign.directory)
        version: Hashable = campaign.header_time, campaign.amended_time, campaign.recorded
        if campaign.runs and standing.legend.varied:
            self.analyst.ask(key, version, ["findings", key], now, campaign.is_complete and not standing.live)
        answer = self.analyst.answers.get(key)
        return self._memo.get((standing, answer and answer.version), _findings, standing, answer)

    def _summaries(self, page: Page, standings: Sequence[Standing], now: float) -> None:
        """A campaign is served whole or not at all, so the last sight of it is whole. The first may be cut."""
        limits, omitted = self._watcher.limits, 0
        configurations, spans = limits.configurations, limits.timeline
        for standing in standings:
            wanted = len(standing.campaign.configurations)
            fits = standing is standings[0] or (wanted <= configurations and standing.spans <= spans)
            page.include(standing.progress)
            standing.add_present(page, now, fits)
            if fits:
                most = limits.configurations, limits.timeline
                page.include(self._memo.get(standing, Standing.summary, standing, *most))
                page.include(self._analysed(standing, now))
                omitted += max(wanted - configurations, 0)
                configurations, spans = max(configurations - wanted, 0), max(spans - standing.spans, 0)
            else:
                omitted += wanted
        page.add("shakedown_exporter_omitted_configurations", {}, omitted)

    def _runs(self, page: Page, standings: Sequence[Standing], now: float) -> None:
        limits = self._watcher.limits
        live = [(s.campaign.id, each.running, each) for s in standings for each in s.live if each.running]
        page.include(_under_way(live, self._memo))
        latest = (zip(itertools.repeat(s.campaign.id), s.over) for s in standings)
        over = heapq.merge(*latest, key=lambda pair: -pair[1].ended)
        runs = [(s.campaign.id, run) for s in standings for run in s.running.values()]
        recent = itertools.takewhile(lambda pair: now - pair[1].ended < limits.run_seconds, over)
        runs += itertools.islice(recent, limits.runs)
        part, seen = self._memo.get(tuple(runs), _details, runs, self._of_details)
        page.include(part)
        page.include({_RUN_SEEN: f"{now!r}\n".encode().join([*seen, b""])} if seen else {})

    def render(self, now: float) -> bytes:
        page, campaigns, known = Page(), self._watcher.campaigns, self._of_campaign
        self._memo.sweep()
        self._of_campaign = {campaign: known.get(campaign) or Memo() for campaign in campaigns}
        for key in self.analyst.answers.keys() - {str(campaign.directory) for campaign in campaigns}:
            del self.analyst.answers[key]
        standings = []
        for campaign in campaigns:
            live = campaign.live(now)
            standings.append(self._memo.get((campaign.version, live), self._standing, campaign, live))
        page.add("shakedown_exporter_unreadable_campaigns", {}, len(self._watcher.unreadable))
        self._summaries(page, standings, now)
        self._runs(page, standings, now)
        if self._is_relayed:
            page.include(relayed.counters((each.attempt for s in standings for each in s.live), self._memo))
        return page.encode()
