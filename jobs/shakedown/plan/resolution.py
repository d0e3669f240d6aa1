"""The smallest difference that a plan can be trusted to find, by the scatter of earlier runs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import variance

from shakedown.core import formatting, results
from shakedown.core.schema import Run
from shakedown.plan.design import Design
from shakedown.plan.schedule import PlannedConfig

LEAST_FREEDOM = 4  # Of the scatter's estimate.
MOST_COMPARED = 30  # Configurations of one block.
MOST_WORKLOADS = 12


def _pooled(samples: Sequence[Sequence[float]]) -> tuple[float, int]:
    """Their common variance, and its degrees of freedom."""
    usable = [sample for sample in samples if len(sample) > 1]
    freedom = sum(len(sample) - 1 for sample in usable)
    total = sum((len(sample) - 1) * variance(sample) for sample in usable)
    return (total / freedom, freedom) if freedom else (0, 0)


def _scatter(runs: Sequence[tuple[str, Run]], metric: str, is_paired: bool) -> float | None:
    """The standard deviation of the difference between two runs' logarithms. Each run is with its campaign."""
    logs: dict[tuple[str, object], dict[object, float]] = defaultdict(dict)
    for campaign, run in runs:
        if results.is_timed(run) and (value := results.base_value(run, metric) or 0) > 0:
            logs[campaign, results.configuration_of(run)][run["block"], run["attempt"]] = math.log(value)
    pairs = combinations(list(logs.items())[:MOST_COMPARED], 2)
    differences = [
        [ours[block] - theirs[block] for block in ours.keys() & theirs.keys()]
        for (first, ours), (second, theirs) in pairs
        if is_paired and first[0] == second[0]
    ]
    paired, freedom = _pooled(differences)
    if freedom >= LEAST_FREEDOM:
        return math.sqrt(paired)
    apart, freedom = _pooled([list(own.values()) for own in logs.values()])
    return math.sqrt(2 * apart) if freedom >= LEAST_FREEDOM else None


def _comparisons(configs: Sequence[PlannedConfig]) -> int:
    """Of each factor's levels with its baseline, in every setting of the others."""
    counts = Counter(name for name, _ in {pair for config in configs for pair in config.factors.items()})
    return sum(len(configs) * (levels - 1) // levels for levels in counts.values())


def lines(design: Design, earlier: Sequence[tuple[str, Run]]) -> Iterator[str]:
    if not earlier or design.search or design.fleet or design.study.repeats == "auto":
        return
    from shakedown.analysis.verdicts import smallest_difference
    from shakedown.analysis.workload_runs import SHARES

    by_workload = defaultdict(list)
    for config in (config for config in design.configs if not config.profiled):
        by_workload[config.workload].append(config)
    primary = {name: design.plan["workloads"][name]["primary"] for name in by_workload}
    questions = sum(_comparisons(own) * (len(primary[name]) or 1) for name, own in by_workload.items())
    share, found = SHARES["primary"] / 2 / max(questions, 1), []  # The other half is for pooled effects.
    for name, configs in by_workload.items():
        runs = [pair for pair in earlier if pair[1]["workload"] == name]
        metric = next(iter(primary[name]), None) or results.main_metrics(run for _, run in runs).get(name, "")
        scatter = _scatter(runs, metric, len({config.shape for config in configs}) == 1)
        if scatter is not None and len(configs) > 1 and configs[0].repeats > 1:
            least = max(smallest_difference(scatter, configs[0].repeats, share), design.study.margin)
            found.append(f"{formatting.share(least)} in {name}'s {metric}")
    if found:
        yield f"it can find a difference of {formatting.series(found, MOST_WORKLOADS)}, by the scatter of earlier runs"
