"""Find where a series moved to a new level and stayed there. Its values are those of `peers.slowness`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

FEWEST = 4  # Three to set a level, and one to leave it.
_SIGMAS, _SIGMAS_ALONE = 3.5, 6  # For two values in a row, and for the latest alone.
_MEDIAN_JUMP = 0.954  # Between successive values of normal noise, in standard deviations.


class Step(NamedTuple):
    place: int
    before: range
    after: range


def jumps(slownesses: Sequence[float]) -> list[float]:
    return [abs(later - earlier) for earlier, later in itertools.pairwise(slownesses)]


def scatter(of_jumps: Sequence[float]) -> float:
    """A series' standard deviation, from its median jump, which a step leaves alone.

    A few jumps can all be small by luck, so the estimate is raised for a short series.
    """
    return median(of_jumps) / _MEDIAN_JUMP * (1 + 2 / len(of_jumps)) if of_jumps else 0


def find(slownesses: Sequence[float], least: float, usual: float = 0) -> Iterator[Step]:
    """A step is where a value, and the next if there is one, leave the level by more than `least` and the noise.

    `usual` is the scatter of the peers' series. This series' noise is taken to be at least that.
    """
    noise, starts = max(scatter(jumps(slownesses)), usual), [0]
    for place in range(FEWEST - 1, len(slownesses)):
        level = slownesses[starts[-1] : place]
        sigmas = _SIGMAS if place + 1 < len(slownesses) else _SIGMAS_ALONE
        reach = max(least, sigmas * noise * math.sqrt(1 + 1 / len(level)))
        away = [each - median(level) for each in slownesses[place : place + 2]]
        if len(level) > 1 and (min(away) > reach or max(away) < -reach):
            starts.append(place)
    levels = [range(*pair) for pair in itertools.pairwise([*starts, len(slownesses)])]
    return (Step(after.start, before, after) for before, after in itertools.pairwise(levels))
