"""The distributions and tests that the analysis takes from SciPy."""

from __future__ import annotations

import math
from functools import cache, lru_cache
from types import ModuleType

from shakedown.analysis.quick_scipy import special


@cache
def _scipy() -> ModuleType:
    return special("stdtr", "stdtrit", "fdtrc", "chdtrc", "chdtri", "ndtri", "bdtr")


def t_beyond(freedom: float, t: float) -> float:
    """The probability that Student's t is further from zero than `t`, on either side."""
    return 2 * float(_scipy().stdtr(freedom, -abs(t)))


@lru_cache(maxsize=1024)
def t_limit(freedom: float, beyond: float) -> float:
    """The inverse of `t_beyond`."""
    return -float(_scipy().stdtrit(freedom, beyond / 2))


def f_above(top_freedom: float, bottom_freedom: float, ratio: float) -> float:
    return float(_scipy().fdtrc(top_freedom, bottom_freedom, ratio))


def chi_squared_above(freedom: float, value: float) -> float:
    return float(_scipy().chdtrc(freedom, value))


@lru_cache(maxsize=1024)
def variance_limit(freedom: float, above: float) -> float:
    """The multiple of an estimated variance that the true one exceeds with probability `above`."""
    return freedom / float(_scipy().chdtri(freedom, 1 - above))


def normal_limit(above: float) -> float:
    return -float(_scipy().ndtri(above))


def sign_test(one_way: int, other_way: int) -> float:
    """The probability of a split so uneven, either way."""
    return min(2 * float(_scipy().bdtr(min(one_way, other_way), one_way + other_way, 0.5)), 1)


def more_often(count: int, out_of: int, other: int, other_out_of: int) -> float:
    """Fisher's exact test: the probability of so many of the events on the first side, if the rates are equal.

    scipy.stats has it too, but takes a second to import.
    """
    events = count + other
    splits = range(count, min(events, out_of) + 1)
    ways = sum(math.comb(out_of, ours) * math.comb(other_out_of, events - ours) for ours in splits)
    return ways / math.comb(out_of + other_out_of, events)
