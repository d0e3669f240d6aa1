"""The threshold beyond which a node or a link counts as slower than its peers.

Every value here is a slowness: the logarithm of a measurement, signed so that more is slower.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, stdtrit

FEWEST = 4  # With three, the spread would rest on one difference.
MOSTLY = 0.7  # With more than this share of the nodes healthy, `fit` finds them.
_BULK_SIGMAS = 3.5
_QUARTILE = 0.6745  # Of the normal distribution, in standard deviations.


class Threshold(NamedTuple):
    centre: float
    bulk: float  # Values within this distance of the centre were taken to be healthy.
    limit: float  # A value this far above the centre is too slow to be chance.


def _reach(healthy: NDArray[np.float64], chance: float) -> float:
    """Student's bound on how far one more healthy value lies beyond their mean."""
    count = len(healthy)
    return -float(stdtrit(count - 1, chance)) * float(np.std(healthy, ddof=1)) * math.sqrt(1 + 1 / count)


def fit(slownesses: Sequence[float], margin: float, chance: float) -> Threshold:
    """`chance` is how often one healthy value may pass the limit.

    The first spread comes from the faster half alone, which slow nodes can't reach while they are a minority.
    The centre and spread are then taken again from the bulk, until that settles.
    """
    values = np.sort(slownesses)
    kept = values
    for _ in range(10):
        centre = float(np.median(kept))
        spread = float(np.median(centre - kept[: (len(kept) + 1) // 2])) / _QUARTILE
        # Among few values the spread can be small by luck, so the bulk is drawn wider.
        bulk = max(margin, _BULK_SIGMAS * spread * (1 + 4 / len(values)))
        distances = np.abs(values - centre)
        within = values[distances <= max(bulk, np.sort(distances)[len(values) // 2])]
        settled, kept = len(within) == len(kept), within
        if settled:
            break
    # Too narrow a bulk understates the spread, so take back the values that its bound can't reject.
    reach = min(_reach(kept, chance), 2 * bulk)
    kept = values[np.abs(values - centre) <= max(reach, float(np.max(np.abs(kept - centre))))]
    return Threshold(float(np.mean(kept)), bulk, max(margin, _reach(kept, chance)))


def faster_group(slownesses: Sequence[float], margin: float, chance: float, fewest: int) -> int:
    """If the values form two groups more than `margin` apart, how many the faster has: `fewest` or more. Else 0.

    `fit` takes the majority to be healthy, and this covers the rest. The split is the one that most raises the
    likelihood, less the cost of saying which value is in which group. Few values may lie between the groups.
    """
    values, count = np.sort(slownesses) - np.median(slownesses), len(slownesses)
    sizes = np.arange(fewest, math.floor(MOSTLY * count) + 1)
    if count < FEWEST or not len(sizes) or not (total := float(np.var(values)) * count):
        return 0
    sums = np.cumsum(values)[sizes - 1]
    apart = (values.sum() - sums) / (count - sizes) - sums / sizes
    within = np.maximum(total - apart**2 * sizes * (count - sizes) / count, 1e-12 * total)
    choices = gammaln(count + 1) - gammaln(sizes + 1) - gammaln(count - sizes + 1)
    merit = np.where(apart > margin, (count - 2) / 2 * np.log(total / within) - choices, -np.inf)
    if merit.max() < -math.log(chance):
        return 0
    size = int(sizes[merit.argmax()])
    fast, third = values[:size].mean(), apart[merit.argmax()] / 3
    peak, valley = (np.sum(np.abs(values - centre) <= third / 2) for centre in (fast, fast + 1.5 * third))
    if 3 * valley > peak:  # It is the tail of one group.
        return 0
    return faster_group(values[:size].tolist(), margin, chance, fewest) or size


def of_group(slownesses: Sequence[float], size: int, margin: float, chance: float) -> Threshold:
    """With the `size` fastest as the healthy ones. Where those are few, the others' scatter may tell more."""
    values = np.sort(slownesses)
    fast, slow = values[:size], values[size:]
    reaches = [_reach(fast, chance)] if size > 1 else []
    reaches.append(
        _reach(np.concatenate([fast - fast.mean(), slow - slow.mean()]), chance) * math.sqrt(1 + 1 / size)
    )
    return Threshold(float(fast.mean()), margin, max(margin, min(reaches)))
