"""The conditions under which a result was measured: its levels, and the work that they came to."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from shakedown.core import formatting, results
from shakedown.core.campaign import PLAN, Campaign
from shakedown.core.configuration import Configuration
from shakedown.core.errors import InputError
from shakedown.core.factors import SCALE, configure, find
from shakedown.core.factors.size import usual_size
from shakedown.core.levels import Unavailable
from shakedown.core.model.plan import Plan
from shakedown.core.schema import Measurement, Run

_COUNTS: tuple[results.ShapeKey, ...] = ("nodes", "ranks", "threads")
_OF_THE_SITE = ("mpi", "runtime")  # They change no work, but may decide whether a workload can run.


def sets_work(factor: str) -> bool:
    """Whether it says how much is computed, or on how many CPUs, and not just in which way."""
    return find(factor).sets_problem or factor in (*_COUNTS, "ranks_per_node")


def _levels(config: Configuration) -> dict[str, str]:
    counts = {name: config.placeholders[name] for name in (*_COUNTS, "ranks_per_node")}
    given = (name for name in config.parameters if name not in config.workload["computed"])
    return config.levels | counts | {f"param.{name}": config.parameters[name] for name in given}


def _work(config: Configuration) -> dict[str, str]:
    """A micro-benchmark that sends nothing gives one node's figure, on however many it runs."""
    work = {name: level for name, level in _levels(config).items() if sets_work(name)}
    is_per_node = config.workload["kind"] == "micro" and not config.workload["traffic"]
    return {name: work[name] for name in work if name not in (SCALE if is_per_node else ["ranks_per_node"])}


@dataclass(frozen=True)
class Conditions:
    workload: str
    factors: Mapping[str, str]  # As the study gives them.
    levels: Mapping[str, str]  # Those, and all else that is known: defaults, counts and parameters.
    work: Mapping[str, str]  # The levels that two results must share to be of the same problem and scale.
    config: Configuration | None = None  # An imported result has none.

    def __str__(self) -> str:
        return formatting.labelled(self.workload, self.factors)

    def _usual_work(self, named: Collection[str]) -> Mapping[str, str]:
        """That of a study that gives only the `named` factors, at this result's levels."""
        if not self.config:
            return {}
        own = self.config.workload.copy()
        own["size"] = usual_size(own["sizes"])
        own["fixed"] = {}
        plan: Plan = {**self.config.plan, "workloads": {self.workload: own}}
        given = {name: self.levels[name] for name in (*named, *_OF_THE_SITE)}
        try:
            return _work(configure(plan, self.workload, given))
        except Unavailable:
            return {}

    def unnamed(self, named: Collection[str]) -> dict[str, str]:
        """The levels that a figure must name, beside `named`, to be of this result's problem and scale.

        One level may settle others, as a size does its parameters, so they are added one at a time.
        """
        missing: dict[str, str] = {}
        order = sorted(self.work, key=lambda name: (name != "size", name not in _COUNTS))
        while True:
            given = [*named, *missing]
            usual = self._usual_work(given)
            name = next((n for n in order if n not in given and usual.get(n) != self.work[n]), None)
            if name is None:
                return missing
            missing[name] = self.work[name]


@dataclass(frozen=True)
class Result:
    """One configuration's headline metrics, with each run's value."""

    conditions: Conditions
    measurements: dict[tuple[str, str], list[Measurement]]  # By metric and unit.


class Configurations:
    """Those of one campaign, each worked out once."""

    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign
        self._known: dict[results.ConfigurationKey, Conditions] = {}

    @cached_property
    def _plan(self) -> Plan | None:
        with contextlib.suppress(InputError):  # An edited plan no longer says what ran.
            return self.campaign.plan() if (self.campaign.directory / PLAN).exists() else None
        return None

    @cached_property
    def _searched(self) -> dict[str, dict[str, str]]:
        """Each run's own factors. Comparisons give a search's runs one factor in place of those."""
        planned = Campaign(self.campaign.directory).planned() if "search" in self.campaign.header else ()
        return {run["run"]: run["factors"] for run in planned}

    def _work_out(self, run: Run, factors: Mapping[str, str]) -> Conditions:
        if self._plan and run["workload"] in self._plan["workloads"] and "imported" not in run:
            with contextlib.suppress(Unavailable):
                config = configure(self._plan, run["workload"], factors)
                return Conditions(run["workload"], factors, _levels(config), _work(config), config)
        counts = {str(name): str(count) for name in _COUNTS if (count := results.shape_count(run, name))}
        size = {name: level for name, level in run.get("provenance", {}).items() if name == "size"}
        levels = {**counts, **size, **factors}
        work = {name: level for name, level in levels.items() if sets_work(name)}
        return Conditions(run["workload"], factors, levels, work)

    def conditions(self, run: Run) -> Conditions:
        factors = self._searched.get(run["run"], run["factors"])
        key = results.configuration_key(run["workload"], factors)
        if key not in self._known:
            self._known[key] = self._work_out(run, factors)
        return self._known[key]

    def of(self, runs: Collection[Run]) -> list[Result]:
        found: dict[int, Result] = {}
        for run in runs:
            if not results.is_selected(self.campaign.header, run["block"]):
                conditions = self.conditions(run)
                result = found.setdefault(id(conditions), Result(conditions, {}))
                for each in results.headlines(run["measurements"]):
                    result.measurements.setdefault((each["metric"], each["unit"]), []).append(each)
        return list(found.values())

    @cached_property
    def valid(self) -> list[Result]:
        return self.of(list(filter(results.is_ok, self.campaign.runs)))
