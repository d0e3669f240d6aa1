"""Student's t distribution, by table. SciPy's takes longer to import than a `compare` takes to run."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The table is over asinh(t): fine near 0, and far enough out for the tail of one degree of freedom.
_GRID = np.linspace(0, math.sqrt(45), 8000) ** 2


def _log_density(freedom: float, t: Floats) -> Floats:
    peak = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2) - math.log(freedom * math.pi) / 2
    return peak - (freedom + 1) / 2 * np.log1p(t * t / freedom)


def density(freedom: float, t: Floats) -> Floats:
    return np.exp(_log_density(freedom, t))


@lru_cache(maxsize=64)
def _log_tails(freedom: float) -> Floats:
    """Simpson's rule on each step, summed from the far end so that small tails keep their digits."""
    ends, middles = (density(freedom, np.sinh(u)) * np.cosh(u) for u in (_GRID, (_GRID[1:] + _GRID[:-1]) / 2))
    areas = np.diff(_GRID) * (ends[1:] + 4 * middles + ends[:-1]) / 6
    tails = np.cumsum(np.append(areas, 1e-300)[::-1])[::-1]
    return np.asarray(np.log(tails / (2 * tails[0])))


def below(freedom: float, t: Floats) -> Floats:
    """The cumulative distribution."""
    tail = np.exp(np.interp(np.arcsinh(np.abs(t)), _GRID, _log_tails(freedom)))
    return np.where(t < 0, tail, 1 - tail)


def quantile(freedom: float, share: float) -> float:
    distance = np.interp(-math.log(min(share, 1 - share)), -_log_tails(freedom), _GRID)
    return math.copysign(math.sinh(distance), share - 0.5)
