"""The counters that differ most between a level and its baseline. They are leads; `explain` weighs causes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from shakedown.analysis import Comparison
from shakedown.analysis.experiment import Analysis
from shakedown.analysis.groups import PROFILED
from shakedown.core import formatting, results
from shakedown.core.counters import COUNTERS, wording
from shakedown.node.exporter.analyst import Row

SHOWN = 4  # For each level and workload.
LEAST_RATIO = 1.1
# It is added to both sides, so that 3 events against none don't come before 3 GB against none.
_SMALL = {"": 1000, "s": 0.5, "B": 2**20, "J": 10}
_REPEATING = ("_rx_bytes", "_packets")  # They follow the bytes sent.

_Values = Mapping[str, Sequence[float]]  # Each counter's, over a configuration's runs.


class _Difference(NamedTuple):
    size: float
    counter: str
    level: float
    baseline: float
    comparison: Comparison


def naming(each: Comparison) -> dict[str, str]:
    sides = {"factor": each.by, "level": each.level, "baseline": each.baseline}
    return {"workload": each.workload, **sides, "where": formatting.levels(each.factors) or "throughout"}


def _differences(each: Comparison, ours: _Values, theirs: _Values) -> Iterator[_Difference]:
    """Only where every run of one side is above every run of the other."""
    for name in ours.keys() & theirs.keys():
        if min(ours[name]) > max(theirs[name]) or max(ours[name]) < min(theirs[name]):
            level, baseline, small = (
                median(ours[name]),
                median(theirs[name]),
                _SMALL.get(COUNTERS[name].unit, 0),
            )
            if min(level, baseline) + small > 0:
                size = abs(math.log((level + small) / (baseline + small)))
                if size >= math.log(LEAST_RATIO):
                    yield _Difference(size, name, level, baseline, each)


def rows(analysis: Analysis) -> Iterator[Row]:
    values: dict[results.ConfigurationKey, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for run in (run for each in analysis.campaigns.values() for run in each.runs if results.is_timed(run)):
        for name, value in run.get("counters", {}).items():
            if name in COUNTERS and not name.endswith(_REPEATING):
                values[results.configuration_of(run)][name].append(value)
    found: dict[tuple[str, str, str], list[_Difference]] = defaultdict(list)
    compared = set()
    for each in analysis.comparisons:
        sides = tuple(
            results.configuration_key(each.workload, s.factors) for s in (each.level_side, each.baseline_side)
        )
        if PROFILED not in each.factors and sides not in compared:
            compared.add(sides)
            found[each.workload, each.by, each.level] += _differences(each, *(values[side] for side in sides))
    for own in found.values():
        # Each counter once, in the setting where it differs most.
        largest = {each.counter: each for each in sorted(own, key=lambda each: each[:2])}
        for top in sorted(largest.values(), key=lambda each: (-each.size, each.counter))[:SHOWN]:
            counter = COUNTERS[top.counter]
            labels = {
                **naming(top.comparison),
                "counter": counter.label,
                "with_level": wording.text(top.level, counter.unit),
                "with_baseline": wording.text(top.baseline, counter.unit),
            }
            yield "shakedown_effect_counter", labels, top.size
