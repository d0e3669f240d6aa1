"""One workload's search, as its campaign's records tell it."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from functools import cached_property
from statistics import fmean

from shakedown.analysis.search.strategy import Leaderboard, Trial
from shakedown.analysis.search.surrogate import Space
from shakedown.core import results
from shakedown.core.campaign import Campaign
from shakedown.core.schema import Run
from shakedown.core.walltime import LAUNCH_SECONDS


class WorkloadSearch:
    def __init__(self, campaign: Campaign, workload: str) -> None:
        self.workload, self.state = workload, campaign.header["search"]["workloads"][workload]
        levels = self.state["factors"]
        skipped = {self._key(s["factors"]) for s in campaign.header["skipped"] if s["workload"] == workload}
        self._combinations = [row for row in itertools.product(*levels.values()) if row not in skipped]
        self._places = {row: place for place, row in enumerate(self._combinations)}
        self.runs = [
            r
            for r in campaign.runs
            if r["workload"] == workload and results.is_selected(campaign.header, r["block"])
        ]

    def _key(self, factors: Mapping[str, str]) -> tuple[str, ...]:
        return tuple(factors[name] for name in self.state["factors"])

    def place(self, factors: Mapping[str, str]) -> int:
        return self._places[self._key(factors)]

    def factors(self, place: int) -> dict[str, str]:
        return dict(zip(self.state["factors"], self._combinations[place], strict=True))

    def _score(self, run: Run) -> float | None:
        found = results.find(run["measurements"], self.state["metric"])
        if not results.is_ok(run) or not found or "better" not in found or found["value"] <= 0:
            return None
        return results.log_performance(found["value"], found["better"])

    @cached_property
    def leaderboard(self) -> Leaderboard:
        space = Space.of(list(self.state["factors"].values()), self._combinations)
        trials = [
            Trial(
                self.place(r["factors"]), results.block_attempt("", r["block"], r["attempt"]), self._score(r)
            )
            for r in self.runs
        ]
        return Leaderboard(space, trials)

    @property
    def runs_left(self) -> int:
        """The runs that later rounds may still use, with the confirmation's set aside."""
        return int(
            self.state["runs"] - 2 * self.state["blocks"] - sum(r["runs"] for r in self.state["rounds"])
        )

    def cost(self, factors: Mapping[str, str] | None = None) -> float:
        """The node-hours of one run, from the earlier runs of this combination, or else of all."""
        timed = [run for run in self.runs if "shape" in run]
        repeats = [run for run in timed if run["factors"] == factors] or timed
        if not repeats:
            return float(self.state["node_hours"] / self.state["runs"])
        return fmean(run["shape"]["nodes"] * (run["seconds"] + LAUNCH_SECONDS) for run in repeats) / 3600
