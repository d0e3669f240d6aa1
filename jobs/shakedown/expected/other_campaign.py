"""Expected values from another campaign: the medians of its valid runs without the profiler."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median

from shakedown.core import formatting
from shakedown.core.campaign import Campaign
from shakedown.core.errors import InputError
from shakedown.core.results import is_timed
from shakedown.core.units import in_base
from shakedown.expected.conditions import Conditions, Configurations, Result, sets_work
from shakedown.expected.source import TOLERANCE, Entry, converts

_PROBLEM = "command, inputs or scaling"


def _problem(conditions: Conditions) -> object:
    """Two studies may give one name to different workloads."""
    workload = conditions.config and conditions.config.workload
    return workload and (workload["command"], workload["inputs"], workload["scaling"])


def _obstacles(ours: Conditions, theirs: Conditions) -> list[str]:
    """What keeps their result from describing ours: other work, or another level of a factor of both studies."""
    shared = ours.factors.keys() & theirs.factors.keys() - filter(sets_work, ours.factors)
    names = dict.fromkeys([*theirs.work, *sorted(shared)])
    if differing := [name for name in names if ours.levels.get(name) != theirs.levels[name]]:
        return sorted(differing, key=lambda name: name != "size")
    if ours.config and theirs.config:
        return [] if _problem(ours) == _problem(theirs) else [_PROBLEM]
    return list(ours.unnamed([name for name in theirs.levels if name in ours.levels]))


def _differences(ours: Conditions, theirs: Conditions) -> dict[str, str]:
    """Their levels that are not ours, where nothing is an obstacle."""
    listed = (name for name in theirs.levels if name in theirs.factors or name in ours.factors)
    return {name: theirs.levels[name] for name in listed if ours.levels.get(name) != theirs.levels[name]}


class OtherCampaign:
    def __init__(self, directory: Path, ours: Campaign) -> None:
        if directory.resolve() == ours.directory.resolve():
            raise InputError(f"--expect {directory}: is the campaign itself; name another, or a file")
        other = Campaign(directory)
        self._results: dict[str, list[Result]] = {}
        for result in Configurations(other).of(list(filter(is_timed, other.runs))):
            self._results.setdefault(result.conditions.workload, []).append(result)
        if not self._results:
            raise InputError(
                f"--expect {directory}: has no valid run without the profiler; name another campaign, or a file"
            )
        self._name = directory.resolve().name
        self._source = self._name + ", in the lab" * other.header.get("system", {}).get("lab", False)

    def _closest(self, ours: Conditions) -> list[Result]:
        alike = (
            each for each in self._results.get(ours.workload, ()) if not _obstacles(ours, each.conditions)
        )
        distances = [(len(_differences(ours, each.conditions)), each) for each in alike]
        least = min((distance for distance, _ in distances), default=0)
        return [each for distance, each in distances if distance == least]

    def entry_for(self, conditions: Conditions, metric: str, unit: str) -> Entry | None:
        if len(closest := self._closest(conditions)) != 1:
            return None
        values = [
            each["value"] * in_base(own)[1] / in_base(unit)[1]
            for (name, own), repeats in closest[0].measurements.items()
            if name == metric and converts(own, unit)
            for each in repeats
        ]
        if not values or not (middle := median(values)):
            return None
        source = formatting.labelled(self._source, _differences(conditions, closest[0].conditions))
        return Entry(middle, unit, TOLERANCE, source)

    def _why_none(self, ours: Result) -> str:
        """Empty if some metric of the result has an expected value."""
        conditions, closest = ours.conditions, self._closest(ours.conditions)
        if conditions.workload not in self._results:
            return "it has no valid run of that without the profiler"
        if not closest:
            obstacles = (
                _obstacles(conditions, each.conditions) for each in self._results[conditions.workload]
            )
            fewest = min(obstacles, key=len)
            return f"its runs differ in {formatting.series(fewest)}"
        if len(closest) > 1:
            levels: list[Mapping[str, str]] = [_differences(conditions, each.conditions) for each in closest]
            return f"it has several: {formatting.series(map(formatting.levels, levels), 3, ' or ')}"
        if not any(self.entry_for(conditions, *metric) for metric in ours.measurements):
            return "it has none of the metrics, in a unit that converts"
        return ""

    def cautions(self, results: Sequence[Result]) -> Iterator[str]:
        lacking: dict[str, list[Conditions]] = {}
        for result in results:
            lacking.setdefault(self._why_none(result), []).append(result.conditions)
        for why, alike in lacking.items():
            if why:
                yield f"{self._name} gives no value for {formatting.series(map(str, alike), 2)}: {why}"
