"""A workload's time on more nodes, from a scaling series.

Time is a fixed part, a part that the nodes share, and a cost that grows with them. Nothing says how that cost
grows, so each usual form is fitted, and the range spans all that the series can't rule out.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean, median, stdev
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from shakedown.core import formatting
from shakedown.predict.result import Estimate, Refusal

LEAST_COUNTS = 4
FARTHEST = 8  # Times the largest count that ran.
_APART = 1.2  # Counts that are closer than this factor show one point of a trend.

_GROWTH: dict[str, Callable[[float], float]] = {
    "does not grow": lambda nodes: 0.0,
    "grows as log(nodes)": math.log2,
    "grows as the cube root of nodes": lambda nodes: float(nodes ** (1 / 3)),
    "grows as the square root of nodes": math.sqrt,
    "grows with the nodes": float,
}
_LEAST_NOISE, _WORST_FIT, _WORST_TEST, _WIDEST = 0.01, 0.08, 0.25, 4
_DRAWS = 200


class _Fit(NamedTuple):
    growth: str
    misfit: float  # Root mean square, relative.
    value: float


def _fit(times: Mapping[int, float], growth: str, shared: bool, nodes: int) -> _Fit:
    def terms(count: int) -> list[float]:
        return [1.0, shared / count, _GROWTH[growth](count)]

    weights, error = nnls(
        np.array([np.divide(terms(n), time) for n, time in times.items()]), np.ones(len(times))
    )
    return _Fit(growth, error / math.sqrt(len(times)), float(weights @ terms(nodes)))


def _plausible(times: Mapping[int, float], shared: bool, nodes: int, noise: float) -> list[_Fit]:
    """The forms of growth that fit about as well as the best, the likeliest first."""
    fits = [_fit(times, growth, shared, nodes) for growth in _GROWTH]
    fits.sort(key=lambda fit: round(fit.misfit, 6))
    return [fit for fit in fits if fit.misfit <= fits[0].misfit + noise]


def _require_reach(counts: Sequence[int], nodes: int) -> None:
    """`counts` are in order. A trend is carried no further, as a factor, than it was seen to hold."""
    apart = list(counts[:1])
    for count in counts:
        if count >= _APART * apart[-1]:
            apart.append(count)
    if len(apart) < LEAST_COUNTS:
        ran = formatting.count(len(counts), "node count")
        close = f", each at least {formatting.share(_APART - 1)} above the last" * (len(apart) < len(counts))
        raise Refusal(
            f"it ran at {ran}, and a trend needs {LEAST_COUNTS}{close}; add levels to the factor `nodes`"
        )
    least, largest = counts[0], counts[-1]
    if nodes <= largest:
        raise Refusal(
            f"it has run on {largest} nodes, which is no fewer; see its scaling in `shakedown report`"
        )
    if nodes > (reach := min(FARTHEST, largest / least)) * largest:
        needed = math.ceil(max(nodes / FARTHEST, math.sqrt(nodes * least)))
        raise Refusal(
            f"{nodes:,} nodes are over {formatting.number(reach, 2)} times the {largest:,} that it ran on, which "
            f"is as far as a trend from {least:,} is carried; run it on {needed:,} first"
        )


def on_nodes(series: Mapping[int, Sequence[float]], nodes: int) -> Estimate:
    """`series` has the times of the runs at each node count."""
    if len(series) > LEAST_COUNTS:  # One node uses no network, so it is not on the others' curve.
        series = {count: values for count, values in series.items() if count > 1}
    _require_reach(sorted(series), nodes)
    times = {count: median(series[count]) for count in sorted(series)}
    largest = max(times)
    errors = [stdev(map(math.log, each)) / math.sqrt(len(each)) for each in series.values() if len(each) > 1]
    noise = max(fmean(errors) if errors else 0.0, _LEAST_NOISE)
    shared = min(times.values()) < max(0.9, 1 - 4 * noise) * times[min(times)]
    fits = _plausible(times, shared, nodes, noise)
    if fits[0].misfit > _WORST_FIT:
        raise Refusal(
            f"its times are {formatting.share(fits[0].misfit)} off every usual trend, as when a problem "
            "comes to fit in cache; run more node counts, and leave out those before the change"
        )
    earlier = {count: time for count, time in times.items() if count < largest}
    missed = abs(
        median(fit.value for fit in _plausible(earlier, shared, largest, noise)) / times[largest] - 1
    )
    if missed > _WORST_TEST:
        raise Refusal(
            f"the smaller counts mispredict its time on {largest:,} nodes by {formatting.share(missed)}, "
            "so the trend is changing; run it on more nodes"
        )
    chance, spread = np.random.default_rng(0), max(noise, fits[0].misfit)
    draws = [
        _fit(
            {n: time * chance.lognormal(0, spread) for n, time in times.items()}, fit.growth, shared, nodes
        ).value
        for fit in fits
        for _ in range(_DRAWS)
    ]
    value = median(fit.value for fit in fits)
    least, most = np.quantile(draws, [0.025, 0.975])
    low, high = min(float(least), value / (1 + missed)), max(float(most), value * (1 + missed))
    if high > _WIDEST * low:
        raise Refusal(
            f"trends that fit differ {high / low:.0f}-fold at {nodes:,} nodes; run it on more nodes"
        )
    assumptions = (
        f"The trend from {min(times):,} to {largest:,} nodes goes on, with no new switch tier or algorithm.",
        f"The cost of more nodes {' or '.join(fit.growth for fit in fits)}.",
        f"The trend is as accurate as in a test: fitted without the runs on {largest:,} nodes, "
        f"it misses them by {formatting.share(missed)}.",
    )
    return Estimate(times[largest], value, low, high, assumptions)
