"""Which of a workload's metrics are primary, and which only repeat another."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from shakedown.analysis.groups import MetricKey, RunGroup
from shakedown.analysis.timer_step import relative_steps
from shakedown.core import results
from shakedown.core.schema import WorkloadSummary
from shakedown.core.units import is_time

_TOLERANCE = 1e-3


def _is_rate_of(groups: Sequence[RunGroup], rate: MetricKey, time: MetricKey) -> bool:
    """Whether the rate times the time is the same in all the repeats of each configuration, though they vary."""
    both = [
        [(rates[run], times[run]) for run in rates if run in times and min(rates[run], times[run]) > 0]
        for rates, times in ((group.values.get(rate, {}), group.values.get(time, {})) for group in groups)
    ]
    if not (both := list(filter(None, both))):
        return False

    def spread(values: Sequence[float]) -> float:
        return math.log(max(values)) - math.log(min(values))

    steps = (max(relative_steps([[run[side] for runs in both for run in runs]])) for side in (0, 1))
    tolerance = min(_TOLERANCE + sum(steps), 10 * _TOLERANCE)
    for samples in (
        both,
        [[run for runs in both for run in runs]],
    ):  # The second serves where no run is repeated.
        if any(
            spread([min(rate * time, 1e300) or 1e-300 for rate, time in runs]) > tolerance for runs in samples
        ):
            return False
        if any(spread([time for _, time in runs]) > 2 * tolerance for runs in samples):
            return True
    return False


def _named(headlines: Sequence[MetricKey], described: WorkloadSummary) -> list[MetricKey]:
    names = described.get("primary") or []
    if not names and described:
        main = results.main_metric(metric.name for metric in headlines)
        names = [main] if main in results.PREFERRED_METRICS else []
    return [metric for metric in headlines if metric.name in names]


def classify(
    groups: Sequence[RunGroup], described: WorkloadSummary
) -> tuple[list[MetricKey], Mapping[MetricKey, MetricKey]]:
    """The primary metrics; and each rate or time that only repeats another metric, with that other.

    A workload that names no primary metric has its time, or else all its metrics. So has an imported one.
    """
    met = dict.fromkeys(metric for group in groups for metric in group.values)
    own = [metric for metric in met if metric.name not in results.PROFILER_METRICS]
    headlines = [metric for metric in own if not metric.at]
    named = _named(headlines, described)
    repeats: dict[MetricKey, MetricKey] = {}
    times = [metric for metric in headlines if metric.better == "lower" and is_time(metric.unit)]
    for rate in (metric for metric in headlines if metric.better == "higher"):
        ordered = sorted(times, key=lambda time: time not in named)
        if time := next((time for time in ordered if _is_rate_of(groups, rate, time)), None):
            if rate not in named:
                repeats[rate] = repeats.get(time, time)
            elif time not in named:
                repeats |= {time: rate} | {other: rate for other in repeats if repeats[other] == time}
    return named or [metric for metric in headlines or own if metric not in repeats], repeats
