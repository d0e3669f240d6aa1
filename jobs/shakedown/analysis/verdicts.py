"""From an estimate to a verdict, allowing for the number of questions and of looks at them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from shakedown.analysis.distributions import normal_limit, t_limit
from shakedown.analysis.estimate import Estimate

ComparisonVerdict = Literal["better", "worse", "same", "undecided"]

MARGIN = 0.02
FALSE_ALARMS = 0.05  # The share of campaigns that may have a false `better` or `worse`.

_MOST_BLOCKS = 1000
_POWER = 0.8


class Judgement(NamedTuple):
    ratio: float
    low: float
    high: float
    p: float  # After allowing for the other questions and the looks.
    verdict: ComparisonVerdict


def as_ratio(log: float) -> float:
    return math.exp(max(-700, min(log, 700)))


def smallest_difference(scatter: float, blocks: int, share: float) -> float:
    """The true difference of two configurations that gets a verdict four times in five, as a fraction.

    `scatter` is that of the logarithm of their ratio in one block; `share` is as in `Standard`.
    """
    freedom, allowance = blocks - 1, FALSE_ALARMS * share
    errors = t_limit(freedom, allowance) + t_limit(freedom, 2 * (1 - _POWER))
    return as_ratio(errors * scatter / math.sqrt(blocks)) - 1


@dataclass(frozen=True)
class Standard:
    """What one question must meet."""

    margin: float
    share: float  # Its part of the campaign's allowance for false verdicts. The parts add up to 1 at most.
    looks: int  # The points at which the campaign could have stopped, which share that part equally.

    @property
    def miss(self) -> float:
        """Stopping early favours intervals that are narrow by luck, so they are widened to keep 95% coverage."""
        return FALSE_ALARMS if self.looks == 1 else FALSE_ALARMS / 2

    def judge(self, estimate: Estimate) -> Judgement:
        low, high = map(as_ratio, estimate.interval(self.miss))
        p = min(estimate.p * self.looks / self.share, 1)
        verdict: ComparisonVerdict = "undecided"
        if low >= 1 - self.margin and high <= 1 + self.margin:
            verdict = "same"
        elif p < FALSE_ALARMS:
            verdict = "better" if estimate.value > 0 else "worse"
        return Judgement(as_ratio(estimate.value), low, high, p, verdict)

    def more_blocks(self, estimate: Estimate) -> int | None:
        """How many more would settle it four times in five, if the estimate is right. None if too many."""
        size, blocks = abs(estimate.value), estimate.blocks
        room = math.log1p(self.margin) - estimate.doubt
        while (blocks := max(blocks + 1, round(1.1 * blocks))) <= _MOST_BLOCKS:
            error = estimate.error * math.sqrt(estimate.blocks / blocks)
            freedom = estimate.freedom + blocks - estimate.blocks
            differs = t_limit(freedom, FALSE_ALARMS * self.share / self.looks) * error + estimate.doubt
            same = room - t_limit(freedom, self.miss) * error
            if (
                differs <= same  # No estimate is left between the two verdicts.
                or size - differs >= normal_limit(1 - _POWER) * error
                or same - size >= normal_limit((1 - _POWER) / 2) * error
            ):
                return blocks - estimate.blocks
        return None
