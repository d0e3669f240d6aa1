"""Compare one metric of each node or link with its peers, and with the site's limits."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median, median_high
from typing import NamedTuple

from shakedown.core import formatting, results
from shakedown.core.errors import InputError
from shakedown.outliers import threshold
from shakedown.outliers.findings import Reason, ReasonFacts
from shakedown.outliers.limits import Limit
from shakedown.outliers.measurements import NodeMetric, Samples, Subject

_TINY = 1e-30


class SlowSubject(NamedTuple):
    named: bool  # Or else only suspected.
    reason: Reason


@dataclass
class PeerComparison:
    slow: dict[Subject, SlowSubject] = field(default_factory=dict)
    faster: list[Subject] = field(default_factory=list)
    losses: dict[Subject, float] = field(default_factory=dict)
    centre: float = 0.0
    resolution: float = 0.0  # The smallest slowdown that would be named.


def require_margin(margin: float) -> None:
    if not 0 < margin < 1:
        raise InputError(
            f"--margin: {formatting.share(margin, 6)} is not between 0 and 100%; write it like 5% or 0.05"
        )


def _is_noise(metric: NodeMetric) -> bool:
    return (metric.workload, metric.name) == ("os-noise", "noise_share")


def slowness(metric: NodeMetric, value: float) -> float:
    """The logarithm of a value, signed so that more is slower."""
    if _is_noise(metric):  # Doubling a tiny share of noise is no fault, so judge the time left for work.
        return -math.log(max(1 - value / 100, _TINY))
    return -results.log_performance(max(value, _TINY), metric.better)


def _value(metric: NodeMetric, of_slowness: float) -> float:
    if _is_noise(metric):
        return 100 * -math.expm1(-of_slowness)
    return math.exp(of_slowness if metric.better == "lower" else -of_slowness)


def is_comparable(metric: NodeMetric) -> bool:
    """The rest of os-noise's metrics scatter by multiples on healthy nodes."""
    return metric.workload != "os-noise" or _is_noise(metric)


def _reason(
    metric: NodeMetric, value: float, clause: str, slow: int, repeats: int, facts: ReasonFacts
) -> Reason:
    retest = f"in {slow} of {repeats} repeats" if repeats > 1 else "measured once, not retested"
    common: ReasonFacts = {
        "workload": metric.workload,
        "metric": metric.name,
        "unit": metric.unit,
        "better": metric.better,
        "factors": dict(metric.factors),
        "value": value,
    }
    return Reason(
        f"{metric}: {formatting.number(value, 5)} {metric.unit}, {clause}; {retest}",
        {**common, **facts, "slow_repeats": slow, "repeats": repeats},
    )


def against_peers(
    metric: NodeMetric,
    samples: Samples,
    margin: float,
    chance: float,
    repeats: Mapping[Subject, int],
    true_centre: float | None = None,
) -> PeerComparison:
    """`true_centre` is given when `samples` are only the worst links, and so understate the spread."""
    slownesses = {
        subject: [slowness(metric, value) for value in values] for subject, values in samples.items()
    }
    middles = {subject: median(each) for subject, each in slownesses.items()}
    least = -math.log1p(-margin)
    of_medians = threshold.fit(list(middles.values()), least, chance)
    usual = median_high(map(len, slownesses.values()))
    of_runs = threshold.fit([each for own in slownesses.values() for each in own], least, chance / usual)
    centre = of_medians.centre if true_centre is None else min(true_centre, of_medians.centre)
    bias = 2 * (of_medians.centre - centre)
    typical = _value(metric, centre)
    compared = PeerComparison(centre=centre, resolution=-math.expm1(-of_medians.limit - bias))
    for subject, own in slownesses.items():
        excess = middles[subject] - centre
        compared.losses[subject] = -math.expm1(-excess)
        limit = bias + (of_medians.limit if len(own) >= usual else max(of_medians.limit, of_runs.limit))
        slow = sum(each - centre > least for each in own)
        stands_out = excess > min(limit, bias + max(of_medians.bulk, 2 * least))
        if stands_out or max(own) - centre > bias + max(of_runs.limit, of_medians.limit):
            value = median(samples[subject]) if stands_out else samples[subject][own.index(max(own))]
            loss = -math.expm1(centre - slowness(metric, value))
            clause = (
                f"{formatting.percent(100 * loss)} slower than the typical {formatting.number(typical, 5)}"
            )
            if stands_out and excess <= limit:
                clause += ", which could be chance"
            reason = _reason(
                metric,
                value,
                clause,
                slow,
                repeats[subject],
                {"typical": typical, "slower_by": loss, "like": len(slownesses)},
            )
            compared.slow[subject] = SlowSubject(excess > limit and slow >= repeats[subject], reason)
        elif excess < -max(limit, 2 * least):
            compared.faster.append(subject)
    return compared


def against_limits(
    metric: NodeMetric, samples: Samples, limits: Sequence[Limit], repeats: Mapping[Subject, int]
) -> dict[Subject, SlowSubject]:
    found: dict[Subject, SlowSubject] = {}
    for limit in limits:
        for subject, values in samples.items():
            missed = [value for value in values if not limit.allows(value, metric.unit)]
            if missed and not (subject in found and found[subject].named):
                clause = f"misses the limit {limit.text}"
                reason = _reason(
                    metric, median(missed), clause, len(missed), repeats[subject], {"limit": limit.text}
                )
                found[subject] = SlowSubject(len(missed) >= repeats[subject], reason)
    return found
