"""A campaign without its selected runs, for the comparisons and reports that must not see them.

`results.is_selected` says which they are: a search's rounds, and retests of suspect nodes.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from shakedown.analysis.sources import CampaignSource, open_all
from shakedown.core import formatting, results
from shakedown.core.campaign import Campaign
from shakedown.core.schema import PlannedRun, Run

FACTOR, BASELINE = "configuration", "baseline"

_Record = TypeVar("_Record", Run, PlannedRun)


def changed_levels(factors: Mapping[str, str], baseline: Mapping[str, str]) -> str:
    return formatting.levels({name: level for name, level in factors.items() if baseline[name] != level})


def _note(campaign: Campaign, left_out: list[Run]) -> str:
    bad = sum(not results.is_ok(run) for run in left_out)
    runs = formatting.count(len(left_out), "run") + (f" ({bad:,} not ok)" if bad else "")
    if "search" in campaign.header:
        return (
            "This is a search, and only the fresh runs that set its winner against the baseline are compared. "
            f"The {runs} that chose the winner are left out, and another combination may be better. "
            "`shakedown search` gives the result."
        )
    return f"The {runs} that retested suspect nodes are left out. `shakedown outliers` reads them."


class WithoutSelected(Campaign):
    """A campaign without its selected runs. A search's two configurations become the levels of one factor."""

    def __init__(self, whole: Campaign) -> None:
        super().__init__(whole.directory)
        self._whole, self.header = whole, copy.deepcopy(whole.header)
        self.attempts = whole.attempts
        self.note = _note(whole, [run for run in whole.runs if not self._keeps(run)])
        self.header["notes"] = [*self.header.get("notes", ()), self.note]
        if search := self.header.get("search"):
            states = search["workloads"].values()
            winners = (changed_levels(each.get("winner") or {}, each["baseline"]) for each in states)
            self.header["factors"] = {FACTOR: [BASELINE, *dict.fromkeys(filter(None, winners))]}
            self.header["baseline"] = {FACTOR: BASELINE}
            self.header["sections"] = []

    def _keeps(self, run: Run | PlannedRun) -> bool:
        return not results.is_selected(self._whole.header, run["block"])

    def _labelled(self, run: _Record) -> _Record:
        if "search" not in self.header:
            return run
        level = changed_levels(
            run["factors"], self.header["search"]["workloads"][run["workload"]]["baseline"]
        )
        labelled = copy.copy(run)
        labelled["factors"] = {FACTOR: level or BASELINE}
        return labelled

    def planned(self) -> Iterator[PlannedRun]:
        return (self._labelled(run) for run in self._whole.planned() if self._keeps(run))

    @cached_property
    def runs(self) -> list[Run]:
        return [self._labelled(run) for run in self._whole.runs if self._keeps(run)]

    @cached_property
    def superseded(self) -> list[Run]:
        return [self._labelled(run) for run in self._whole.superseded if self._keeps(run)]


def without_selected(campaign: Campaign) -> Campaign:
    is_selective = "search" in campaign.header or "from" in campaign.header.get("retest", ())
    return (
        WithoutSelected(campaign) if is_selective and not isinstance(campaign, WithoutSelected) else campaign
    )


def open_without_selected(campaigns: CampaignSource | Sequence[CampaignSource]) -> dict[str, Campaign]:
    return {name: without_selected(campaign) for name, campaign in open_all(campaigns).items()}
