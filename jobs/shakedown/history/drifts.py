"""Tell a gradual change from steps. The values are those of `peers.slowness`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median
from typing import NamedTuple

import numpy as np

from shakedown.analysis.distributions import t_beyond
from shakedown.history.steps import FEWEST, Step

_SHORTEST = FEWEST - 1  # Changes from one campaign to the next. Fewer make a step.
_BY_CHANCE = 0.001  # How often noise shows a trend, in a series that has no step.
_MOST_KNOTS = 50
_TINY = 1e-12


class Drift(NamedTuple):
    first: int  # The last place at the old level...
    last: int  # ...and the first at the new one, or the series' end.
    rise: float


def _ramp(slownesses: Sequence[float], span: range) -> tuple[Drift, float]:
    """The least-squares fit of a level, a straight line and a level; and its sum of squares."""
    values = np.array(slownesses[span.start : span.stop])
    values -= values.mean()
    knots = np.unique(np.linspace(span.start, span.stop - 1, _MOST_KNOTS).round().astype(int))
    first, last = (knots[each] for each in np.nonzero(knots[None, :] - knots[:, None] >= _SHORTEST))
    shapes = np.clip((np.array(span) - first[:, None]) / (last - first)[:, None], 0, 1)
    shapes -= shapes.mean(axis=1, keepdims=True)
    rises = shapes @ values / (shapes**2).sum(axis=1)
    squares = ((values - rises[:, None] * shapes) ** 2).sum(axis=1)
    best = int(squares.argmin())
    return Drift(int(first[best]), int(last[best]), float(rises[best])), float(squares[best])


def _information(squares: float, count: int, parameters: int) -> float:
    """Schwarz's criterion (BIC). The lower, the better the model."""
    return count * math.log(squares + _TINY) + parameters * math.log(count)


def _has_trend(slownesses: Sequence[float]) -> bool:
    """The t test of a straight line's slope."""
    freedom, explained = len(slownesses) - 2, np.corrcoef(range(len(slownesses)), slownesses)[0, 1] ** 2
    return t_beyond(freedom, math.sqrt(freedom * explained / max(1 - explained, _TINY))) < _BY_CHANCE


def among(slownesses: Sequence[float], steps: Sequence[Step], least: float) -> Iterator[Step | Drift]:
    """The steps, with a drift in place of each flight of them that a ramp describes better."""
    if not steps and len(slownesses) >= FEWEST and max(slownesses) - min(slownesses) > least:
        if (
            _has_trend(slownesses)
            and abs((drift := _ramp(slownesses, range(len(slownesses)))[0]).rise) > least
        ):
            yield drift
        return

    def rises(step: Step) -> bool:
        return median(slownesses[at] for at in step.after) > median(slownesses[at] for at in step.before)

    for _, grouped in groupby(steps, rises):
        flight = list(grouped)
        levels = [flight[0].before, *(step.after for step in flight)]
        span = range(levels[0].start, levels[-1].stop)
        if len(span) > FEWEST:  # A ramp has four parameters.
            drift, squares = _ramp(slownesses, span)
            stairs = sum(len(level) * float(np.var(slownesses[level.start : level.stop])) for level in levels)
            if _information(squares, len(span), 4) < _information(stairs, len(span), 2 * len(flight) + 1):
                yield drift
                continue
        yield from flight
