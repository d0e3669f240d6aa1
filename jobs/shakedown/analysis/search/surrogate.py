"""What the runs so far say of every combination, run or not: a Gaussian process over the factors' levels.

A score is the logarithm of performance. It is taken to be a sum of each factor's effect, each pair's, one of
the combination's own, its block's and noise. How large each kind is comes from the runs.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from shakedown.analysis.linear import Floats

Ints = NDArray[np.int64]

# The usual standard deviation of each kind of effect, and how far its logarithm may stray from that.
_MAIN, _PAIR, _OWN, _BLOCK, _NOISE = (0.04, 1.2), (0.015, 0.6), (0.007, 0.6), (0.03, 0.5), (0.012, 0.7)
_LAG_TOLERANCE = 0.05  # A run far behind the best is fitted only to within this share of its lag.
_DISTURBED_SIGMAS = (
    2.5  # Standard deviations below what the other runs expect, past which a run was disturbed.
)


@dataclass(frozen=True)
class Space:
    """The combinations that can run, a row each, as the places of their levels."""

    rows: Ints
    similarity: Sequence[Floats]  # For each factor, how alike any two of its levels are expected to be.

    @classmethod
    def of(cls, levels: Sequence[Sequence[str]], combinations: Sequence[Sequence[str]]) -> Space:
        places = [{level: place for place, level in enumerate(each)} for each in levels]
        rows = [[own[level] for own, level in zip(places, row, strict=True)] for row in combinations]
        return cls(np.array(rows, dtype=np.int64), [_similarity(each) for each in levels])

    def similarities(self, first: Ints, second: Ints) -> Floats:
        """By factor, then by each of `first`, then by each of `second`."""
        columns = zip(self.similarity, self.rows[first].T, self.rows[second].T, strict=True)
        return np.array([table[np.ix_(ours, theirs)] for table, ours, theirs in columns])


def _similarity(levels: Sequence[str]) -> Floats:
    """Neighbouring numbers tend to behave alike. Names say nothing of each other."""
    if len(levels) < 3 or not all(level.isdecimal() for level in levels):
        return np.eye(len(levels))
    rank = np.argsort(np.argsort([float(level) for level in levels]))
    return np.asarray(np.exp(-4 * np.abs(rank[:, None] - rank) / len(levels)))


def _shared(similarities: Floats, main: Floats, pair: Floats) -> Floats:
    """The covariance of the factors' and the pairs' effects. A pair's variance is the product of `pair`."""
    pairs = np.tensordot(pair, similarities, 1) ** 2 - np.tensordot(pair**2, similarities**2, 1)
    return np.asarray(np.tensordot(main, similarities, 1) + pairs / 2)


class Surrogate:
    def __init__(self, space: Space, tried: Ints, blocks: Sequence[object], scores: Floats) -> None:
        """`tried`, `blocks` and `scores` have an entry for each run that gave a value."""
        self._space, self._tried = space, tried
        self._similarities = space.similarities(tried, tried)
        same_block = np.array([[ours == theirs for theirs in blocks] for ours in blocks])
        self._kinds = np.array([tried[:, None] == tried, same_block, np.eye(len(tried))], dtype=float)
        self._centred = scores - np.median(scores)
        slack = (_LAG_TOLERANCE * np.maximum(np.quantile(scores, 0.8) - scores, 0)) ** 2
        usual = np.array(
            [*[_MAIN] * len(self._similarities), *[_PAIR] * len(self._similarities), _OWN, _BLOCK, _NOISE]
        )
        self._usual, self._stray = np.log(usual[:, 0]), usual[:, 1]
        self._sizes, self._extra = self._usual, slack
        self._discount_disturbed(slack, 2 * _DISTURBED_SIGMAS)
        for _ in range(2):
            bounds = [(size - 5, size + 5) for size in self._usual]
            self._sizes = minimize(
                self._misfit, self._sizes, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 15}
            ).x
            self._discount_disturbed(slack, _DISTURBED_SIGMAS)
        self._inverse = np.linalg.inv(self._of_runs(self._sizes))

    def _parts(self, sizes: Floats) -> tuple[Floats, Floats, Floats]:
        count = len(self._similarities)
        return np.exp(2 * sizes[:count]), np.exp(sizes[count:-3]), np.exp(2 * sizes[-3:])

    def _of_runs(self, sizes: Floats) -> Floats:
        main, pair, rest = self._parts(sizes)
        runs = np.tensordot(rest, self._kinds, 1) + np.diag(self._extra)
        return np.asarray(1 + _shared(self._similarities, main, pair) + runs)

    def _misfit(self, sizes: Floats) -> tuple[float, Floats]:
        """Minus the logarithm of the sizes' posterior density, and its gradient."""
        main, pair, rest = self._parts(sizes)
        covariance = self._of_runs(sizes)
        inverse = np.linalg.inv(covariance)
        weights = inverse @ self._centred
        pull = inverse - np.outer(weights, weights)
        others = np.tensordot(pair, self._similarities, 1) - pair[:, None, None] * self._similarities
        slopes = [
            main * np.tensordot(self._similarities, pull, 2),
            pair * np.tensordot(self._similarities * others, pull, 2) / 2,
            rest * np.tensordot(self._kinds, pull, 2),
        ]
        strayed = (sizes - self._usual) / self._stray
        value = (weights @ self._centred + np.linalg.slogdet(covariance)[1] + strayed @ strayed) / 2
        return float(value), np.concatenate(slopes) + strayed / self._stray

    def _discount_disturbed(self, slack: Floats, limit: float) -> None:
        """Give less weight to runs that are far slower than the others predict; a disturbance only slows a run.

        The worst is discounted first, since it makes the runs of similar combinations look disturbed too.
        """
        self._extra = slack.copy()
        for _ in range(1 + len(slack) // 12):
            inverse = np.linalg.inv(self._of_runs(self._sizes))
            surprise = inverse @ self._centred / np.sqrt(np.diag(inverse))
            worst = int(np.argmin(surprise))
            if surprise[worst] > -limit:
                break
            self._extra[worst] += surprise[worst] ** 2 / inverse[worst, worst]

    @property
    def noise(self) -> float:
        """A run's variance."""
        return float(self._parts(self._sizes)[2][2])

    def _prior(self, first: Ints, second: Ints) -> Floats:
        main, pair, (own, _, _) = self._parts(self._sizes)
        shared = _shared(self._space.similarities(first, second), main, pair)
        return np.asarray(1 + shared + own * (first[:, None] == second))

    def expected(self, chosen: Ints) -> Floats:
        return np.asarray(self._prior(chosen, self._tried) @ (self._inverse @ self._centred))

    def covariance(self, first: Ints, second: Ints) -> Floats:
        ours, theirs = self._prior(first, self._tried), self._prior(self._tried, second)
        return np.asarray(self._prior(first, second) - ours @ self._inverse @ theirs)

    def uncertainty(self, chosen: Ints, leader: int) -> Floats:
        """The standard deviation of each one's difference from the leader."""
        lead = np.array([leader])
        apart = self._prior(chosen, self._tried) - self._prior(lead, self._tried)
        before = 2 * (self._prior(lead, lead)[0, 0] - self._prior(chosen, lead)[:, 0])
        return np.asarray(np.sqrt(np.maximum(before - np.sum(apart @ self._inverse * apart, axis=1), 0)))
