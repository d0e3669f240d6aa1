"""Compare one metric of each node or link with its peers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median, median_high
from typing import NamedTuple

from shakedown.core import formatting, results
from shakedown.core.errors import InputError
from shakedown.outliers import threshold
from shakedown.outliers.findings import Reason, ReasonFacts, describe
from shakedown.outliers.measurements import NodeMetric, Samples, Subject
from shakedown.outliers.threshold import Threshold

_TINY = 1e-30


class Criteria(NamedTuple):
    margin: float
    chance: float  # How often one healthy node or link may be named...
    chance_of_groups: float  # ...and one metric of a healthy fleet be taken for two groups.


class SlowSubject(NamedTuple):
    named: bool  # Or else only suspected.
    reason: Reason
    more: tuple[Reason, ...] = ()

    @property
    def reasons(self) -> tuple[Reason, ...]:
        return self.reason, *self.more


@dataclass
class PeerComparison:
    slow: dict[Subject, SlowSubject] = field(default_factory=dict)
    faster: list[Subject] = field(default_factory=list)
    losses: dict[Subject, float] = field(default_factory=dict)
    healthy: int = 0  # How many the faster group has, if there are two.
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


def slowed(metric: NodeMetric, value: float, share: float) -> float:
    """The value at this share of the speed."""
    return _value(metric, slowness(metric, value) - math.log(share))


def is_comparable(metric: NodeMetric) -> bool:
    """The rest of os-noise's metrics scatter by multiples on healthy nodes. Cycles and tests are counts and no
    speeds: a faster clock counts more of the one, and DCGM skips those of the other that do not apply."""
    return _is_noise(metric) if metric.workload == "os-noise" else metric.unit not in ("cycles", "tests")


def _fewest_healthy(count: int) -> int:
    """Fewer than a tenth of the nodes are taken for lucky ones, and not for the only healthy ones."""
    return -(-count // 10)


def _thresholds(
    slownesses: Mapping[Subject, list[float]],
    middles: Mapping[Subject, float],
    criteria: Criteria,
    of_nodes: bool,
) -> tuple[Threshold, Threshold, int]:
    """For medians and for single runs; and the size of the faster group, if nodes form two. Links always may,
    since some paths are longer."""
    least, ranked = -math.log1p(-criteria.margin), sorted(middles, key=middles.__getitem__)
    of_medians, healthy = threshold.fit(list(middles.values()), least, criteria.chance), 0
    if of_nodes:
        bulk = [value for value in middles.values() if value <= of_medians.centre + of_medians.limit]
        fewest = _fewest_healthy(len(ranked))
        if healthy := threshold.faster_group(bulk, least, criteria.chance_of_groups, fewest):
            of_medians = threshold.of_group(bulk, healthy, least, criteria.chance)
    usual = median_high(map(len, slownesses.values()))
    runs = [each for subject in ranked[: healthy or None] for each in slownesses[subject]]
    of_runs = threshold.fit(runs, least, criteria.chance / usual) if len(runs) > 1 else of_medians
    return of_medians, of_runs, healthy


def _add_steadily_slow(
    metric: NodeMetric,
    samples: Samples,
    slownesses: Mapping[Subject, list[float]],
    least: float,
    into: PeerComparison,
) -> None:
    """Where nodes are too few or too unlike for a threshold, one whose every run is far behind the fastest tenth
    must still not pass."""
    ranked = sorted(slownesses.values(), key=median)
    reference = ranked[max(_fewest_healthy(len(ranked)), 2) - 1]  # The very fastest is likely lucky.
    typical = _value(metric, median(reference))
    for subject, own in slownesses.items():
        is_steady = min(len(own), len(reference)) > 1 and min(own) - max(reference) > least
        if (
            is_steady
            and (excess := median(own) - median(reference)) > 1.5 * least
            and subject not in into.slow
        ):
            loss = -math.expm1(-excess)
            clause = f"{formatting.percent(100 * loss)} slower than the fastest nodes' {formatting.number(typical, 5)}"
            facts: ReasonFacts = {
                "typical": typical,
                "slower_by": loss,
                "like": len(ranked),
                "of_fastest": True,
            }
            reason = describe(metric, median(samples[subject]), clause, len(own), len(own), facts)
            into.slow[subject] = SlowSubject(False, reason)


def against_peers(
    metric: NodeMetric,
    samples: Samples,
    criteria: Criteria,
    repeats: Mapping[Subject, int],
    true_centre: float | None = None,
) -> PeerComparison:
    """`true_centre` is given when `samples` are only the worst links, and so understate the spread."""
    slownesses = {
        subject: [slowness(metric, value) for value in values] for subject, values in samples.items()
    }
    middles = {subject: median(each) for subject, each in slownesses.items()}
    least, of_nodes = -math.log1p(-criteria.margin), len(next(iter(samples))) == 1
    of_medians, of_runs, healthy = _thresholds(slownesses, middles, criteria, of_nodes)
    usual = median_high(map(len, slownesses.values()))
    centre = of_medians.centre if true_centre is None else min(true_centre, of_medians.centre)
    bias = 2 * (of_medians.centre - centre)
    typical, whose = _value(metric, centre), "faster group's" if healthy else "typical"
    compared = PeerComparison(
        healthy=healthy, centre=centre, resolution=-math.expm1(-of_medians.limit - bias)
    )
    # Where the faster group ends.
    gap = sorted(middles.values())[healthy - 1] - centre if healthy else math.inf
    for subject, own in slownesses.items():
        excess = middles[subject] - centre
        compared.losses[subject] = -math.expm1(-excess)
        limit = bias + (of_medians.limit if len(own) >= usual else max(of_medians.limit, of_runs.limit))
        slow = sum(each - centre > least for each in own)
        stands_out = excess > min(limit, max(least, gap), bias + max(of_medians.bulk, 2 * least))
        if stands_out or max(own) - centre > bias + max(of_runs.limit, of_medians.limit):
            value = median(samples[subject]) if stands_out else samples[subject][own.index(max(own))]
            loss = -math.expm1(centre - slowness(metric, value))
            clause = (
                f"{formatting.percent(100 * loss)} slower than the {whose} {formatting.number(typical, 5)}"
            )
            if stands_out and excess <= limit:
                clause += ", which could be chance"
            reason = describe(
                metric,
                value,
                clause,
                slow,
                repeats[subject],
                {"typical": typical, "slower_by": loss, "like": len(slownesses)},
            )
            compared.slow[subject] = SlowSubject(excess > limit and slow >= repeats[subject], reason)
        elif excess < -max(limit, least if metric.port or metric.is_best_link else 2 * least):
            compared.faster.append(subject)
    if of_nodes and compared.resolution > 1.5 * criteria.margin:
        _add_steadily_slow(metric, samples, slownesses, least, compared)
    return compared
