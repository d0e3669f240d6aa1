"""How far apart two sets of runs are, on a log scale, when a few of the runs may be wild.

The model is Box and Tiao's: most values are normal, and a few are several times as scattered. Each guess at
which values those are gives a Student's t distribution for the centre, and a weight for how well the guess
fits. The answer is the weighted mixture. No value is thrown away, so there is no threshold at which the
answer jumps, and doubt about an outlier widens the interval. docs/statistics.md has the simulated rates.

Arrays hold a row for each comparison, so that comparisons with as many runs are worked out together.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shakedown.analysis.quick_scipy import special

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

FALSE_ALARMS = 0.05

_SCATTERS = (4.0, 12.0, 40.0, 160.0)  # An outlier's spread over an ordinary value's; all equally likely.
_OUTLIER_SHARE = (2.0, 12.0)  # The beta prior on the share of outliers.
# Where no run is wild, the mixture's tail of 3.7% is met 5% of the time. The power adds room in the far tail,
# which the verdicts of large campaigns rest on. Both were set by simulation.
_TAIL, _TAIL_POWER = 0.037, 5 / 6
_RANKS = np.array([0, 1, 2, 3, 4, 5, 6, 8, 11, 16, 26, 50, 120])  # Where `_Mixture.merged` cuts.
_BATCH = 200_000  # Components held at once.


@dataclass(frozen=True)
class Sample:
    """Positive values, at least two a side. If `paired`, the two sides line up."""

    top: Sequence[float]
    bottom: Sequence[float]
    paired: bool


class RatioEstimate(NamedTuple):
    """`top` over `bottom`, its interval, and the two-sided probability `p` that tests it against 1."""

    ratio: float
    low: float
    high: float
    p: float


def _t_below(freedom: float, t: Floats) -> Floats:
    return np.asarray(special("stdtr").stdtr(freedom, t))


def _t_quantile(freedom: float, share: float) -> float:
    return float(special("stdtrit").stdtrit(freedom, share))


def _t_density(freedom: float, t: Floats) -> Floats:
    """Only the steps of Newton's method need it, and scipy.stats takes a second to import."""
    peak = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2) - math.log(freedom * math.pi) / 2
    return np.exp(peak - (freedom + 1) / 2 * np.log1p(t * t / freedom))


@dataclass(frozen=True)
class _Mixture:
    weight: Floats
    centre: Floats
    variance: Floats  # The squared scale of each t distribution.
    freedom: float

    def merged(self) -> _Mixture:
        """The heaviest components as they are, and the rest pooled into a few of the same mean and spread."""
        order = np.argsort(-self.weight, axis=1, kind="stable")
        weight, centre, variance = (
            np.take_along_axis(values, order, axis=1) for values in (self.weight, self.centre, self.variance)
        )
        cuts = _RANKS[weight.shape[1] > _RANKS]
        weight = weight + 1e-200
        total = np.add.reduceat(weight, cuts, axis=1)
        mean = np.add.reduceat(weight * centre, cuts, axis=1) / total
        offset = centre - np.repeat(mean, np.diff(cuts, append=weight.shape[1]), axis=1)
        spread = np.add.reduceat(weight * (variance + offset**2), cuts, axis=1) / total
        return _Mixture(total, mean, spread, self.freedom)

    def minus(self, other: _Mixture) -> Iterator[tuple[Rows, _Mixture]]:
        """The difference, in parts whose rows have the same degrees of freedom.

        Those of the smaller side are safe however unlike the spreads are, but miss much. Welch's raise false
        alarms in the far tail when a noisy side looks quiet by luck. So go half-way, to Welch's value for
        two sides of the smaller size.
        """
        ours, theirs = ((side.weight * side.variance).sum(axis=1) for side in (self, other))
        gain = (ours + theirs) ** 2 / (ours**2 + theirs**2)
        freedoms = np.round(min(self.freedom, other.freedom) * (1 + gain)) / 2
        weight = (self.weight[:, :, None] * other.weight[:, None, :]).reshape(len(gain), -1)
        centre = (self.centre[:, :, None] - other.centre[:, None, :]).reshape(len(gain), -1)
        variance = (self.variance[:, :, None] + other.variance[:, None, :]).reshape(len(gain), -1)
        for freedom in set(freedoms.tolist()):
            rows = np.flatnonzero(freedoms == freedom)
            yield rows, _Mixture(weight[rows], centre[rows], variance[rows], freedom)

    def p(self) -> Floats:
        side = np.sign((self.weight * self.centre).sum(axis=1, keepdims=True))
        tails = _t_below(self.freedom, -side * self.centre / np.sqrt(self.variance))
        tail = (self.weight * tails).sum(axis=1)
        return np.asarray(np.clip(2 * np.minimum(tail, 1 - tail), 0, 1))

    def quantile(self, share: float) -> Floats:
        """Newton's method, which falls back on bisection when a step leaves the bracket."""
        nu, scale = self.freedom, np.sqrt(self.variance)
        each = self.centre + _t_quantile(nu, share) * scale
        low, high = each.min(axis=1), each.max(axis=1)
        at: Floats = (self.weight * each).sum(axis=1)
        rows = np.arange(len(at))
        for _ in range(60):
            here, weight = at[rows], self.weight[rows]
            t = (here[:, None] - self.centre[rows]) / scale[rows]
            excess = (weight * _t_below(nu, t)).sum(axis=1) - share
            density = (weight / scale[rows] * _t_density(nu, t)).sum(axis=1)
            low[rows] = np.where(excess < 0, here, low[rows])
            high[rows] = np.where(excess > 0, here, high[rows])
            step = here - excess / (density + 1e-300)
            inside = (step >= low[rows]) & (step <= high[rows])
            at[rows] = np.where(inside, step, (low[rows] + high[rows]) / 2)
            rows = rows[np.abs(excess) > np.where(inside, 1e-2, 1e-7) * min(share, 1 - share)]
            if not rows.size:
                break
        return at


@cache
def _guesses(n: int) -> tuple[NDArray[np.int64], NDArray[np.int64], Floats, Floats]:
    """For each guess: how many of the lowest and highest values are outliers, their weight, its log prior.

    Outliers are always a minority. Past a dozen, only some counts are tried, so the cost stays linear in n.
    """
    most = (n - 1) // 2
    counts = sorted({*range(min(most, 12) + 1), *(int(12 * 1.25**i) for i in range(60))})
    a, b = _OUTLIER_SHARE
    guesses = [(0, 0, 1.0, math.lgamma(a) + math.lgamma(b + n))]
    for low, high in ((i, j) for i in counts for j in counts if 0 < i + j <= most):
        prior = math.lgamma(a + low + high) + math.lgamma(b + n - low - high) - math.log(len(_SCATTERS))
        guesses += [(low, high, s**-2, prior - (low + high) * math.log(s)) for s in _SCATTERS]
    lows, highs, weights, priors = map(np.array, zip(*guesses, strict=True))
    return lows, highs, weights, priors


def _locate(logs: Floats, least_variance: Floats) -> _Mixture:
    n = logs.shape[1]
    low, high, outlier_weight, prior = _guesses(n)
    ordered = np.sort(logs, axis=1)
    middle = ordered[:, n // 2, None]

    def weighted_sum(values: Floats) -> Floats:
        running = np.concatenate([np.zeros((len(values), 1)), np.cumsum(values, axis=1)], axis=1)
        ordinary = running[:, n - high] - running[:, low]
        return np.asarray(ordinary + outlier_weight * (running[:, -1:] - ordinary))

    count = n - (low + high) * (1 - outlier_weight)
    mean = weighted_sum(ordered - middle) / count
    squares = weighted_sum((ordered - middle) ** 2) - count * mean**2
    variance = np.maximum(squares / (n - 1), least_variance[:, None])
    fit = prior - np.log(count) / 2 - (n - 1) / 2 * np.log(variance)
    weight = np.exp(fit - fit.max(axis=1, keepdims=True))
    return _Mixture(weight / weight.sum(axis=1, keepdims=True), middle + mean, variance / count, n - 1)


def _rounding_variance(values: Floats) -> Floats:
    """What rounding to the printed digits (taken as 3 to 6) hides, so that equal values don't look exact."""
    leading = values / 10 ** np.floor(np.log10(values))
    step = np.full(len(values), 1e-5)
    for coarser in (1e-4, 1e-3, 1e-2):
        steps = leading / coarser
        step[(np.abs(steps - np.round(steps)) < 1e-6).all(axis=1)] = coarser
    ordered, count = np.sort(leading, axis=1), leading.shape[1]
    middle = (ordered[:, (count - 1) // 2] + ordered[:, count // 2]) / 2  # np.median would import numpy.ma.
    return np.asarray((step / middle) ** 2 / 12)


def _summary(whole: _Mixture, miss: float) -> Floats:
    brief = whole.merged()
    tail = _TAIL * (miss / FALSE_ALARMS) ** (1 / _TAIL_POWER)
    logs = [brief.quantile(share) for share in (0.5, tail / 2, 1 - tail / 2)]
    p = np.minimum(FALSE_ALARMS * (whole.p() / _TAIL) ** _TAIL_POWER, 1)
    return np.column_stack([*np.exp(np.clip(logs, -700, 700)), p])


def _estimate_alike(top: Floats, bottom: Floats, paired: bool, miss: float) -> Floats:
    """A row of (ratio, low, high, p) for each row of `top` and `bottom`."""
    floors = _rounding_variance(top), _rounding_variance(bottom)
    if paired:
        return _summary(_locate(np.log(top) - np.log(bottom), floors[0] + floors[1]), miss)
    found = np.empty((len(top), 4))
    for rows, part in (
        _locate(np.log(top), floors[0]).merged().minus(_locate(np.log(bottom), floors[1]).merged())
    ):
        found[rows] = _summary(part, miss)
    return found


def estimate(samples: Sequence[Sample], miss: float = FALSE_ALARMS) -> list[RatioEstimate]:
    """Each interval misses the truth with probability `miss`."""
    alike = defaultdict(list)
    for index, sample in enumerate(samples):
        alike[len(sample.top), len(sample.bottom), sample.paired].append(index)
    found = np.empty((len(samples), 4))
    for (tops, bottoms, paired), indices in alike.items():
        rows = 1 + _BATCH // (len(_guesses(max(tops, bottoms))[0]) + len(_RANKS) ** 2)
        for start in range(0, len(indices), rows):
            batch = indices[start : start + rows]
            top = np.array([samples[index].top for index in batch], dtype=float)
            bottom = np.array([samples[index].bottom for index in batch], dtype=float)
            found[batch] = _estimate_alike(top, bottom, paired, miss)
    return [RatioEstimate(*row) for row in found.tolist()]


def holm(p: Floats) -> Floats:
    """Each p adjusted for the others along the last axis. It holds however the comparisons are related."""
    order = np.argsort(p, axis=-1, kind="stable")
    scaled = np.take_along_axis(p, order, axis=-1) * np.arange(p.shape[-1], 0, -1)
    adjusted = np.empty_like(p)
    np.put_along_axis(adjusted, order, np.minimum(np.maximum.accumulate(scaled, axis=-1), 1), axis=-1)
    return adjusted
