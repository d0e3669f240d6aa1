"""Find where a series moved to a new level and stayed there. Its values are those of `peers.slowness`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

FEWEST = 4  # With fewer values, a step can't be told from noise.
_SIGMAS, _SIGMAS_ALONE = 3.5, 6  # For two values in a row, and for the first or the latest alone.
_MEDIAN_JUMP = 0.954  # Between successive values of normal noise, in standard deviations.


class Step(NamedTuple):
    place: int
    before: range
    after: range


def between(bounds: Sequence[int]) -> Iterator[Step]:
    """`bounds` are where each level starts, and where the series ends."""
    levels = [range(*pair) for pair in itertools.pairwise(bounds)]
    return (Step(after.start, before, after) for before, after in itertools.pairwise(levels))


def jumps(slownesses: Sequence[float]) -> list[float]:
    return [abs(later - earlier) for earlier, later in itertools.pairwise(slownesses)]


def scatter(of_jumps: Sequence[float]) -> float:
    """A series' standard deviation, from its median jump, which a step leaves alone.

    A few jumps can all be small by luck, so the estimate is raised for a short series.
    """
    return median(of_jumps) / _MEDIAN_JUMP * (1 + 2 / len(of_jumps)) if of_jumps else 0


def _leaves(level: Sequence[float], later: Sequence[float], least: float, noise: float) -> bool:
    """One odd value can't move the median of three. Of fewer, each must be left behind."""
    sigmas = _SIGMAS if min(len(level), len(later)) > 1 else _SIGMAS_ALONE
    references = [median(level)] if len(level) > 2 else level
    reach = max(least, sigmas * noise * math.sqrt(1 + 1 / len(level)))
    return min(later) - max(references) > reach or min(references) - max(later) > reach


def _deviation(level: Sequence[float]) -> float:
    middle = median(level)
    return sum(abs(each - middle) for each in level)


def find(slownesses: Sequence[float], least: float, usual: float = 0) -> Iterator[Step]:
    """A step is where a value, and the next if there is one, leave the level by more than `least` and the noise.

    `usual` is the scatter of the peers' series. This series' noise is taken to be at least that.
    """
    noise, bounds = max(scatter(jumps(slownesses)), usual), [0]
    for place in range(1, len(slownesses) if len(slownesses) >= FEWEST else 0):
        level = slownesses[bounds[-1] : place]
        if (len(level) > 1 or place == 1) and _leaves(level, slownesses[place : place + 2], least, noise):
            bounds.append(place)
    bounds.append(len(slownesses))
    for at in range(1, len(bounds) - 1):  # Noise can hide the first values of a new level.
        start, stop = bounds[at - 1], bounds[at + 1]
        bounds[at] = min(
            range(bounds[at], start, -1),
            key=lambda cut: _deviation(slownesses[start:cut]) + _deviation(slownesses[cut:stop]),
        )
    return between(bounds)
