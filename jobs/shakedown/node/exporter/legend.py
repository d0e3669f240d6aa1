"""How the dashboards name, order and colour a campaign's configurations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from shakedown.core import formatting
from shakedown.core.colours import NEUTRAL, nth_colour
from shakedown.core.factors import AMOUNTS
from shakedown.core.schema import Header
from shakedown.node.exporter.runs import FollowedRun

# The one factor where none varies, and in a search, whose findings call it this too.
WHOLE = "configuration"


def describe(factors: Mapping[str, str]) -> str:
    return formatting.levels(dict(sorted(factors.items()))) or "default"


class Legend:
    def __init__(self, header: Header, runs: Iterable[FollowedRun]) -> None:
        self._examples = {(run.workload, *run.factors.items()): run for run in runs}.values()
        places: dict[str, dict[str, int]] = {}
        planned = ((name, str(level)) for name, own in header.get("factors", {}).items() for level in own)
        for name, level in (*planned, *(pair for run in self._examples for pair in run.factors.items())):
            own = places.setdefault(name, {})
            own.setdefault(level, len(own))
        self._places = {name: own for name, own in places.items() if len(own) > 1}
        self.varied, self._workloads = tuple(self._places), header.get("workloads", {})
        # Those whose levels are alternatives come first.
        by_interest = sorted(self.varied, key=AMOUNTS.__contains__)
        self.factors = by_interest if by_interest and "search" not in header else [WHOLE]

    def name(self, run: FollowedRun) -> str:
        """Its levels, without those that all runs share."""
        own = {name: run.factors[name] for name in self.varied if name in run.factors}
        return formatting.levels(own) or (run.workload if not self.varied else "default")

    def colour(self, factor: str, level: str) -> str:
        place = self._places.get(factor, {}).get(level)
        return NEUTRAL if place is None else nth_colour(place)

    def keys(self) -> Iterator[dict[str, str]]:
        """The labels of each configuration that has begun, for each factor."""
        met = {name: place for place, name in enumerate(() if self.varied else self._workloads)}
        for run in self._examples:
            name = self.name(run)
            place = ".".join(f"{own.get(run.factors.get(f, ''), 0):04}" for f, own in self._places.items())
            labels = {"workload": run.workload, "config": describe(run.factors), "levels": name}
            for factor in self.factors:
                level = run.factors.get(factor, "")
                colour = self.colour(factor, level)
                if factor not in self._places:
                    level, colour = name, nth_colour(met.setdefault(name, len(met)))
                yield {**labels, "place": place or "0", "factor": factor, "level": level, "colour": colour}
