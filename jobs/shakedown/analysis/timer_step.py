"""How finely a metric was measured, as far as its values show."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from shakedown.analysis.linear import Floats

_DIGITS = np.arange(3, 8)  # Fewer than three significant digits are taken for round values.
_DECIMALS = np.arange(0, 13)


def is_coarse(values: Collection[float]) -> bool:
    """Rounding averages out only if the runs scatter over several of the timer's steps."""
    return len(set(values)) < 3


def _first_whole(scaled: Floats) -> int | None:
    """The first row that holds only whole numbers."""
    whole = (np.abs(scaled - np.round(scaled)) <= 1e-12 * scaled).all(axis=1)
    return int(whole.argmax()) if whole.any() else None


def relative_steps(configurations: Sequence[Collection[float]]) -> list[float]:
    """For each configuration's positive values, the step between possible readings, over its least value.

    The step is that of the last decimal or significant digit that any value uses. If repeats alternate between two
    readings, as with a clock that ticks every 4 ms, it is the least gap between any two values.
    """
    values = np.array(sorted({value for each in configurations for value in each}), dtype=float)
    least = np.array([min(each) for each in configurations], dtype=float)
    steps = np.zeros(len(least))
    with np.errstate(all="ignore"):  # Values near the limits of a float.
        if (decimals := _first_whole(np.outer(10.0**_DECIMALS, values))) is not None:
            steps += 10.0 ** -_DECIMALS[decimals]
        leading = values / 10 ** np.floor(np.log10(values))
        if (digits := _first_whole(np.outer(10.0 ** (_DIGITS - 1), leading))) is not None:
            steps = np.maximum(steps, 10 ** (np.floor(np.log10(least)) + 1 - _DIGITS[digits]))
    if any(len(set(each)) == 2 < len(each) for each in configurations):
        steps = np.maximum(steps, np.diff(values).min())
    relative: list[float] = np.clip(steps / least, 1e-7, 1).tolist()
    return relative
