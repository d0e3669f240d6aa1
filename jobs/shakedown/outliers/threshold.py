"""The threshold beyond which a node or a link counts as slower than its peers.

Every value here is a slowness: the logarithm of a measurement, signed so that more is slower.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

FEWEST = 4  # With three, the spread would rest on one difference.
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
