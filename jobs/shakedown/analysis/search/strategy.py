"""Which combinations to run next. Nothing here knows of files or of Slurm."""

from __future__ import annotations

import itertools
import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shakedown.analysis.linear import Floats
from shakedown.analysis.search.surrogate import Ints, Space, Surrogate

SHARES = (0.32, 0.16, 0.13, 0.11, 0.1, 0.09, 0.09)  # Each round's share of the runs, screening first.
FEWEST = 3  # The fewest runs in a round. One is the leader's, which links its block to the other rounds'.
_DROP_SIGMAS = 2.5  # Standard deviations by which a combination must trail the leader to be dropped.
_EXPLORATION = (
    1.5  # Standard deviations of uncertainty that count in a combination's favour, in early rounds.
)
_SHORTLIST = 400
_AT_ONCE = 2000


class Trial(NamedTuple):
    combination: int
    block: object
    score: float | None  # The logarithm of its performance; None if it gave none.


def least_screening(space: Space) -> int:
    """As many runs as there are main effects to tell apart."""
    return min(len(space.rows), 1 + sum(len(np.unique(column)) - 1 for column in space.rows.T))


def round_size(done: int, left: int) -> int:
    """Of the round after `done` rounds, if `left` runs remain for all that follow. Zero ends the rounds."""
    if done >= len(SHARES) or left < FEWEST:
        return 0
    return min(left, max(FEWEST, round(left * SHARES[done] / sum(SHARES[done:]))))


def spread(space: Space, taken: Sequence[int], count: int, seed: str) -> list[int]:
    """`count` more combinations, which with those `taken` cover levels and pairs of levels most evenly."""
    crowding = np.random.default_rng(random.Random(seed).getrandbits(64)).random(len(space.rows))
    chosen = list(dict.fromkeys(taken))
    before = len(chosen)
    for place in range(min(before + count, len(space.rows))):
        if place >= before:
            chosen.append(int(np.argmin(crowding)))
        common = np.sum(space.rows == space.rows[chosen[place]], axis=1)
        crowding += common * (common + len(space.similarity))
        crowding[chosen[place]] = np.inf
    return chosen[before:]


def screening(space: Space, baseline: int, runs: int, seed: str) -> list[int]:
    """The first round of a search that has `runs` runs before its confirmation."""
    return [baseline, *spread(space, [baseline], max(round_size(0, runs), least_screening(space)) - 1, seed)]


def _chance_to_run(space: Space, trials: Sequence[Trial]) -> Floats:
    """Low where a level, or a pair of levels, has so far only failed."""
    chance = np.ones(len(space.rows))
    failed = space.rows[[trial.combination for trial in trials if trial.score is None]]
    worked = space.rows[[trial.combination for trial in trials if trial.score is not None]]
    pairs = itertools.combinations_with_replacement(range(len(space.similarity)), 2)
    for pair in map(list, pairs if len(failed) else ()):
        known_to_work = set(map(tuple, worked[:, pair]))
        for levels, count in Counter(map(tuple, failed[:, pair])).items():
            if levels not in known_to_work:
                having = np.all(space.rows[:, pair] == levels, axis=1)
                chance[having] = np.minimum(chance[having], 0.5**count)
    return chance


class Leaderboard:
    """The leader after some rounds (None while nothing has worked), and the combinations still in contention."""

    def __init__(self, space: Space, trials: Sequence[Trial]) -> None:
        self._space, self._trials = space, trials
        good = [trial for trial in trials if trial.score is not None]
        worked = Counter(trial.combination for trial in good)
        failed = Counter(trial.combination for trial in trials if trial.score is None)
        broken = [each for each, count in failed.items() if count >= worked[each]]
        sound = np.array(sorted(worked.keys() - broken), dtype=np.int64)
        self.leader: int | None = None
        self.contenders: Ints = np.setdiff1d(np.arange(len(space.rows)), broken)
        if not len(sound):
            return
        tried, scores = np.array([t.combination for t in good]), np.array([t.score for t in good])
        self._model = model = Surrogate(space, tried, [trial.block for trial in good], scores)
        self.leader = leader = int(sound[np.argmax(model.expected(sound))])
        parts = np.array_split(self.contenders, 1 + len(self.contenders) // _AT_ONCE)
        lead = model.expected(np.array([leader]))
        best_case = np.concatenate(
            [model.expected(part) - lead + _DROP_SIGMAS * model.uncertainty(part, leader) for part in parts]
        )
        order = np.argsort(-best_case, kind="stable")
        rivals = self.contenders[order][best_case[order] > 0]
        self.contenders = np.array([leader, *rivals[rivals != leader]])

    def next_round(self, done: int, count: int, seed: str) -> list[int]:
        """Empty if only the leader is left. Early rounds favour what is uncertain, and late ones what looks best."""
        if self.leader is None:
            return spread(self._space, [trial.combination for trial in self._trials], count, seed)
        if len(self.contenders) == 1:
            return []
        chance = _chance_to_run(self._space, self._trials)
        shortlist = np.array([self.leader, *sorted(self.contenders[1:], key=lambda each: chance[each] < 0.2)])
        shortlist = shortlist[:_SHORTLIST]
        gain, covariance = self._model.expected(shortlist), self._model.covariance(shortlist, shortlist)
        covariance = covariance - covariance[0] - covariance[:, :1] + covariance[0, 0]
        exploration = _EXPLORATION * min(1.0, 0.3 + (len(SHARES) - 1 - done) / 3)
        chosen = [0]
        for _ in range(min(count, len(shortlist)) - 1):
            promise = gain - gain[0] + exploration * np.sqrt(np.maximum(np.diag(covariance), 0))
            promise *= chance[shortlist] ** np.sign(promise)
            promise[chosen] = -np.inf
            chosen.append(pick := int(np.argmax(promise)))
            # Its run also tells of similar combinations, so they gain less from a run of their own.
            told = covariance[pick]
            covariance = covariance - np.outer(told, told) / (told[pick] + self._model.noise)
        return [int(each) for each in shortlist[chosen]]
