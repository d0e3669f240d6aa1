"""All that was recorded of one side of a comparison."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from statistics import fmean, median

from shakedown.analysis.groups import CAMPAIGN, PROFILED
from shakedown.core import results
from shakedown.core.campaign import Campaign
from shakedown.core.model.evidence import Nodes
from shakedown.core.profile import Profile
from shakedown.core.schema import Run
from shakedown.predict import benchmarks
from shakedown.profiles import stored
from shakedown.profiles.demand import Demand, demand
from shakedown.profiles.split import Split, SplitKey, split

_MOST_DETAILS = 12


class SideRuns:
    def __init__(self, runs: list[tuple[Campaign, Run]], micros: Mapping[object, list[Run]]) -> None:
        self._sources, self._micros = runs, micros
        self.runs = [run for _, run in runs]
        self.timed = results.timed_or_profiled(self.runs)

    @cached_property
    def profiles(self) -> list[Profile]:
        return [profile for _, profile in stored.some(self._sources)]

    @cached_property
    def splits(self) -> list[Split]:
        return [split(profile) for profile in self.profiles]

    @cached_property
    def seconds(self) -> dict[SplitKey, float]:
        """The median run's split (or the mean of the middle two), so that the parts add up to the median time."""
        middle = self.splits[(len(self.splits) - 1) // 2 : len(self.splits) // 2 + 1]
        places = dict.fromkeys(place for each in middle for place in each.seconds)
        return {place: fmean(each.seconds.get(place, 0.0) for each in middle) for place in places}

    @cached_property
    def demand(self) -> Demand | None:
        return demand(self.profiles[len(self.profiles) // 2]) if self.profiles else None

    @cached_property
    def nodes(self) -> list[Nodes]:
        """Each node's detail, for some of the runs."""
        sources = self._sources[:_MOST_DETAILS]
        return [nodes for campaign, run in sources if (nodes := campaign.evidence(run))]

    @cached_property
    def time(self) -> float | None:
        times = [time for run in self.timed if (time := results.base_value(run, "time"))]
        return median(times) if times else None

    def shape(self, key: results.ShapeKey) -> int:
        return results.shape_count(self.runs[0], key) or 1

    def counter(self, name: str) -> list[float]:
        return [run["counters"][name] for run in self.runs if name in run.get("counters", {})]

    def micro_runs(self, workloads: Collection[str]) -> list[Run]:
        firsts = (repeats[0] for repeats in self._micros.values())
        found = benchmarks.matching_runs(firsts, workloads, self.runs[0]["factors"])
        return self._micros[benchmarks.repeats_key(found[0])] if found else []

    def micro_values(self, workload: str, metric: str) -> list[float]:
        found = (results.base_value(run, metric) for run in self.micro_runs([workload]))
        return [value for value in found if value is not None]


class SideIndex:
    """Finds a side by its configuration. Many comparisons share a baseline, so each is read once."""

    _MICROS = (*benchmarks.PINGPONG, "stream", "peak-flops", "os-noise")

    def __init__(self, campaigns: Mapping[str, Campaign], apart: bool) -> None:
        self._apart = apart
        self._runs: dict[object, list[tuple[Campaign, Run]]] = defaultdict(list)
        self._micros: dict[str, dict[object, list[Run]]] = defaultdict(dict)
        self._made: dict[object, SideRuns] = {}
        for name, campaign in campaigns.items():
            for run in campaign.runs:
                if results.is_ok(run):
                    factors = {**run["factors"], CAMPAIGN: name} if apart else run["factors"]
                    self._runs[self._key(run["workload"], factors)].append((campaign, run))
                    if run["workload"] in self._MICROS:
                        self._micros[name if apart else ""].setdefault(
                            benchmarks.repeats_key(run), []
                        ).append(run)

    @staticmethod
    def _key(workload: str, factors: Mapping[str, str]) -> object:
        return results.configuration_key(workload, dict(factors.items() - {(PROFILED, "yes")}))

    def of(self, workload: str, factors: Mapping[str, str]) -> SideRuns:
        key = self._key(workload, factors)
        if key not in self._made:
            if len(self._made) > 16:  # Profiles are large.
                self._made.clear()
            self._made[key] = SideRuns(
                self._runs[key], self._micros[factors[CAMPAIGN] if self._apart else ""]
            )
        return self._made[key]
