"""From estimates to verdicts, allowing for the number of comparisons and of looks at them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from shakedown.analysis.estimate import FALSE_ALARMS, RatioEstimate, holm

ComparisonVerdict = Literal["better", "worse", "same", "undecided"]

MARGIN = 0.02


class Judgement(NamedTuple):
    ratio: float
    low: float
    high: float
    p: float  # After allowing for the other comparisons and the looks.
    verdict: ComparisonVerdict


def interval_miss(looks: int) -> float:
    """Stopping early favours intervals that are narrow by luck, so widen them to keep 95% coverage."""
    return FALSE_ALARMS if looks == 1 else FALSE_ALARMS / 2


def decide(estimates: Sequence[RatioEstimate], margin: float = MARGIN, looks: int = 1) -> list[Judgement]:
    """Judge one family of comparisons, whose runs could have been stopped at any of `looks` points.

    The looks share the false alarms equally, so the bound holds whatever decided when to stop.
    """
    adjusted = holm(looks * np.array([each.p for each in estimates])).tolist()
    judged = []
    for (ratio, low, high, _), p in zip(estimates, adjusted, strict=True):
        verdict: ComparisonVerdict = "undecided"
        if low >= 1 - margin and high <= 1 + margin:
            verdict = "same"
        elif p < FALSE_ALARMS and not low <= 1 <= high:
            verdict = "better" if ratio > 1 else "worse"
        judged.append(Judgement(ratio, low, high, p, verdict))
    return judged
